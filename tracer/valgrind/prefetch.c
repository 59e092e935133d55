/* Valgrind works out a prefetch's address on x86-64, and at once drops it as unused. Just before
 * that, it is put in a hint, which survives and generates no code. */
#include "instrument.h"

static Bool is_prefix(UChar byte) {
  return (byte & 0xf0) == 0x40 || byte == 0x64 || byte == 0x65 || byte == 0x67;
}

/* Its opcode is 0F 18 or 0F 0D, and its operand is in memory. */
static Bool is_prefetch(const IRStmt *mark) {
#ifndef __x86_64__
  return False;
#endif
  const UChar *code = (const UChar *)mark->Ist.IMark.addr;
  const UChar *end = code + mark->Ist.IMark.len;
  while (code < end && is_prefix(*code)) {
    code++;
  }
  return end - code >= 3 && code[0] == 0x0f && (code[1] == 0x18 || code[1] == 0x0d) &&
         code[2] < 0xc0;
}

static Bool has_prefetch(const IRSB *block) {
  for (Int i = 0; i < block->stmts_used; i++) {
    if (block->stmts[i]->tag == Ist_IMark && is_prefetch(block->stmts[i])) {
      return True;
    }
  }
  return False;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for what rules.mk wraps. */

IRSB *__real_do_minimal_initial_iropt_BB(IRSB *block);
IRSB *__wrap_do_minimal_initial_iropt_BB(IRSB *block) {
  if (!has_prefetch(block)) {
    return __real_do_minimal_initial_iropt_BB(block);
  }
  IRSB *out = deepCopyIRSBExceptStmts(block);
  Bool awaits_address = False;
  for (Int i = 0; i < block->stmts_used; i++) {
    IRStmt *statement = block->stmts[i];
    addStmtToIRSB(out, statement);
    if (statement->tag == Ist_IMark) {
      awaits_address = is_prefetch(statement);
    } else if (awaits_address && statement->tag == Ist_WrTmp) {
      IRExpr *address = IRExpr_RdTmp(statement->Ist.WrTmp.tmp);
      addStmtToIRSB(out, IRStmt_AbiHint(address, PREFETCH_HINT_LENGTH, address));
      awaits_address = False;
    }
  }
  return __real_do_minimal_initial_iropt_BB(out);
}

/* NOLINTEND(bugprone-reserved-identifier) */
