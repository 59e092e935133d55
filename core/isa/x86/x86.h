/* What the files of the x86-64 target share. */
#ifndef UOPLINT_ISA_X86_X86_H
#define UOPLINT_ISA_X86_X86_H

#include "base/util.h"
#include "isa/llvm.h"

enum x86_trait {
  X86_PUSH = ISA_OWN_TRAIT,
  X86_POP = ISA_OWN_TRAIT << 1,
  X86_LEA = ISA_OWN_TRAIT << 2,
  X86_STRING = ISA_OWN_TRAIT << 3,
  X86_CONDITIONAL = ISA_OWN_TRAIT << 4,        /* its last operand is a condition */
  X86_FIRST_MNEMONIC_BIT = ISA_OWN_TRAIT << 5, /* it and three more hold a number for semantics.c */
};

/* LLVM's flags for the prefixes that are not part of the opcode. */
enum x86_prefix {
  X86_PREFIX_OPERAND_SIZE = 1,
  X86_PREFIX_REPNE = 4,
  X86_PREFIX_REP = 8,
  X86_PREFIX_LOCK = 16,
};

/* The operands that make up an address, in order. */
enum {
  X86_BASE,
  X86_SCALE,
  X86_INDEX,
  X86_DISPLACEMENT,
  X86_SEGMENT,
  X86_ADDRESS_OPERANDS,
};

/* LLVM's condition codes, with the lowest bit, which negates them, dropped. */
enum x86_condition {
  X86_OVERFLOW,
  X86_BELOW,
  X86_EQUAL,
  X86_BELOW_OR_EQUAL,
  X86_SIGN,
  X86_PARITY,
  X86_LESS,
  X86_LESS_OR_EQUAL,
};

static inline enum x86_condition x86_condition_of(const struct isa_instruction *code) {
  return (enum x86_condition)(isa_last_operand(code)->value / 2);
}

extern const struct isa_cpus x86_cpus;
extern const struct isa_decoding x86_decoding;
extern const struct isa_semantics x86_semantics;
extern const struct isa_pipeline x86_pipeline;
extern const struct isa_register_stack x86_register_stack;
extern const struct isa_syntax x86_syntax;
extern const struct isa_linking x86_linking;
extern const struct isa_samples x86_samples;

bool x86_assemble_by_template(struct isa *isa, struct arena *arena, struct isa_parse_cache *cache,
                              struct span statement, struct isa_assembled *assembled);
bool x86_has_opcode(struct isa_extensions *extensions, const struct isa_instruction *code);
bool x86_lacks_registers(struct isa *isa, const struct isa_extensions *extensions,
                         const struct isa_instruction *code);
/* What the semantics need to know of an opcode, as traits. */
uint32_t x86_mnemonic_traits(const char *name);
bool x86_is_pc_relative(struct isa *isa, const struct isa_instruction *code);
/* Sets `address_operand` and the address's size. */
void x86_find_address(struct isa *isa, struct isa_instruction *code);
/* Writes the shortest encoding of an opcode and its operands, and returns its length. `bytes` has
 * room for twice the longest instruction. */
size_t x86_encode(struct isa *isa, const struct isa_instruction *code, uint8_t *bytes);
/* Encodes them likewise, and sets the rest of `code` as decoding would, which gives `prefixes`. */
void x86_complete(struct isa *isa, struct arena *arena, struct isa_instruction *code,
                  uint16_t prefixes);

#endif
