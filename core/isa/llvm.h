/* What the C++ files offer to the rest of core/isa and to the assembly reader. */
#ifndef UOPLINT_ISA_LLVM_H
#define UOPLINT_ISA_LLVM_H

#include "isa/target.h"

enum {
  ISA_LONGEST_STATEMENT = 65536,
};

/* Sets what depends on the opcode alone, given its name, operands and registers. */
void isa_classify(struct isa *isa, struct isa_instruction *code);

/* The first operand that is no register, or ISA_NO_OPERAND. */
int isa_first_number(const struct isa_instruction *instruction);

static inline const struct isa_operand *isa_last_operand(const struct isa_instruction *code) {
  return &code->operands[code->operand_count - 1];
}

/* Valid until the parser is next used. */
struct isa_assembled {
  const uint8_t *bytes;
  size_t size;
  struct span symbol;
  int64_t symbol_offset;
  const struct isa_instruction *decoded; /* what the bytes are, if that is known already */
};

/* Encodes one statement, which holds no label or comment. */
bool isa_assemble(struct isa *isa, struct span statement, bool is_intel_syntax,
                  struct isa_assembled *assembled);
bool isa_evaluate(struct isa *isa, struct span expression, int64_t *value);
void isa_define_constant(struct isa *isa, struct span name, int64_t value);
/* Returns `symbol` itself unless it is mangled as on Windows. */
struct span isa_demangle_microsoft(struct arena *arena, struct span symbol);
/* Forgets the constants and register aliases. */
void isa_forget_definitions(struct isa *isa);

#endif
