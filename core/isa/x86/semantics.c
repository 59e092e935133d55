/* The integer values that x86 instructions compute. */
#include "isa/arithmetic.h"
#include "isa/x86/x86.h"

enum mnemonic {
  MNEMONIC_OTHER,
  MNEMONIC_MOV,
  MNEMONIC_ADD,
  MNEMONIC_SUB,
  MNEMONIC_INC,
  MNEMONIC_DEC,
  MNEMONIC_NEG,
  MNEMONIC_NOT,
  MNEMONIC_SHL,
  MNEMONIC_IMUL,
  MNEMONIC_XOR,
  MNEMONIC_MOVSX,
  /* The rest are known by more than their letters. */
  MNEMONIC_CDQE,
  MNEMONIC_STACK,
  MNEMONIC_CMP,
  MNEMONIC_TEST,
  MNEMONIC_COUNT,
};

_Static_assert(MNEMONIC_COUNT == 16, "a mnemonic is four bits of the traits");

/* LLVM names an opcode by mnemonic, width and the form of its operands: ADD, 64, ri8. */
static const char *const MNEMONICS[] = {"",    "MOV", "ADD", "SUB",  "INC", "DEC",
                                        "NEG", "NOT", "SHL", "IMUL", "XOR", "MOVSX"};
static const size_t WIDTH_LENGTH = 2;

static enum mnemonic read_mnemonic(const char *name) {
  static const struct isa_names others[] = {{MNEMONIC_CDQE, "CDQE$"},
                                            {MNEMONIC_STACK, "PUSH64r$ POP64r$"},
                                            {MNEMONIC_CMP, "CMP#"},
                                            {MNEMONIC_TEST, "TEST#"},
                                            {0}};
  for (enum mnemonic mnemonic = MNEMONIC_MOV; mnemonic < COUNT_OF(MNEMONICS); mnemonic++) {
    const char *width =
        starts_with(name, MNEMONICS[mnemonic]) ? name + strlen(MNEMONICS[mnemonic]) : "";
    if (starts_with(width, "64") || starts_with(width, "32")) {
      /* APX's forms with a new destination have their operands elsewhere. */
      return strstr(width, "ND") ? MNEMONIC_OTHER : mnemonic;
    }
  }
  return isa_first_named(name, others);
}

uint32_t x86_mnemonic_traits(const char *name) {
  return read_mnemonic(name) * X86_FIRST_MNEMONIC_BIT;
}

static enum mnemonic mnemonic_of(const struct isa_instruction *code) {
  return code->traits / X86_FIRST_MNEMONIC_BIT % MNEMONIC_COUNT;
}

/* Reads the last operand, whose kind the form's letter gives, times `factor`. */
static bool add_source(const struct isa_instruction *code, char letter, uint64_t factor,
                       struct isa_arithmetic *arithmetic) {
  unsigned last = code->operand_count - 1U;
  if (letter == 'i') {
    arithmetic->constant = factor * number_operand(code, last);
    arithmetic->adds_symbol = isa_last_operand(code)->kind == ISA_OPERAND_SYMBOLIC;
    return factor == 1 || !arithmetic->adds_symbol;
  }
  arithmetic->second = letter == 'm' ? ISA_MEMORY : register_operand(code, last);
  arithmetic->second_factor = factor;
  return letter == 'm' || letter == 'r';
}

static bool load_address(struct isa *isa, const struct isa_instruction *code, uint64_t pc,
                         struct isa_arithmetic *arithmetic) {
  arithmetic->result = register_operand(code, 0);
  arithmetic->first = register_operand(code, code->address_operand + X86_BASE);
  arithmetic->second_factor = number_operand(code, code->address_operand + X86_SCALE);
  arithmetic->second = register_operand(code, code->address_operand + X86_INDEX);
  arithmetic->constant = number_operand(code, code->address_operand + X86_DISPLACEMENT);
  arithmetic->adds_symbol = code->symbol != NULL;
  if (x86_is_pc_relative(isa, code)) {
    arithmetic->first = 0;
    isa_relative_target(isa, code, pc, &arithmetic->constant);
  }
  return true;
}

static bool multiply(const struct isa_instruction *code, const char *form,
                     struct isa_arithmetic *arithmetic) {
  if (form[0] != 'r' || form[1] == '\0' || form[1] == '_') {
    return false; /* the forms that write two registers */
  }
  if (form[2] != 'i') {
    arithmetic->is_product = true;
    return add_source(code, form[1], 1, arithmetic);
  }
  arithmetic->first = form[1] == 'm' ? ISA_MEMORY : register_operand(code, 1);
  arithmetic->first_factor = number_operand(code, code->operand_count - 1U);
  return true;
}

static bool shift_left(const struct isa_instruction *code, const char *form,
                       struct isa_arithmetic *arithmetic) {
  uint64_t count = form[1] == '1' ? 1 : number_operand(code, code->operand_count - 1U);
  if ((form[1] != '1' && form[1] != 'i') || count > ISA_LONGEST_SHIFT) {
    return false;
  }
  arithmetic->first_factor = bit((unsigned)count);
  return true;
}

/* The destination, which for most instructions is the first source too. */
static bool find_destination(const struct isa_instruction *code, const char **form,
                             struct isa_arithmetic *arithmetic) {
  if (**form == 'i' && code->read_count > 0) {
    arithmetic->result = arithmetic->first = code->reads[0].reg; /* the accumulator's short form */
    *form = "ri";
  } else if (**form == 'm' && code->may_store) {
    arithmetic->result = arithmetic->first = ISA_MEMORY;
  } else if (**form == 'r') {
    arithmetic->result = register_operand(code, 0);
    arithmetic->first = register_operand(code, 1);
  }
  return arithmetic->result != 0;
}

static bool find_arithmetic(struct isa *isa, const struct isa_instruction *code, uint64_t pc,
                            struct isa_arithmetic *arithmetic) {
  *arithmetic = (struct isa_arithmetic){.first_factor = 1};
  enum mnemonic mnemonic = mnemonic_of(code);
  if (mnemonic == MNEMONIC_CDQE && code->read_count > 0) {
    arithmetic->result = arithmetic->first = code->reads[0].reg;
    return true;
  }
  if (mnemonic == MNEMONIC_STACK) {
    bool pushes = code->traits & X86_PUSH;
    arithmetic->result = pushes ? ISA_MEMORY : register_operand(code, 0);
    arithmetic->first = pushes ? register_operand(code, 0) : ISA_MEMORY;
    return true;
  }
  if (code->traits & X86_LEA) {
    return !starts_with(code->name, "LEA16") && load_address(isa, code, pc, arithmetic);
  }
  if (mnemonic == MNEMONIC_OTHER || mnemonic >= COUNT_OF(MNEMONICS)) {
    return false;
  }
  const char *form = code->name + strlen(MNEMONICS[mnemonic]) + WIDTH_LENGTH;
  if (!find_destination(code, &form, arithmetic)) {
    return false;
  }
  switch (mnemonic) {
  case MNEMONIC_MOVSX:
  case MNEMONIC_MOV:
    arithmetic->first = 0;
    return (mnemonic == MNEMONIC_MOV || starts_with(form + 2, "32")) &&
           add_source(code, form[1], 1, arithmetic);
  case MNEMONIC_ADD:
  case MNEMONIC_SUB:
    return add_source(code, form[1], mnemonic == MNEMONIC_ADD ? 1 : -1, arithmetic);
  case MNEMONIC_INC:
  case MNEMONIC_DEC:
    arithmetic->constant = mnemonic == MNEMONIC_INC ? 1 : -1;
    return true;
  case MNEMONIC_NEG:
  case MNEMONIC_NOT:
    arithmetic->first_factor = -1;
    arithmetic->constant = mnemonic == MNEMONIC_NEG ? 0 : -1;
    return true;
  case MNEMONIC_SHL:
    return shift_left(code, form, arithmetic);
  case MNEMONIC_IMUL:
    return multiply(code, form, arithmetic);
  default:
    arithmetic->first_factor = 0;
    return starts_with(form, "rr") && arithmetic->first == register_operand(code, 2);
  }
}

static bool find_base_update(struct isa *isa, const struct isa_instruction *code,
                             struct isa_arithmetic *update) {
  if (!(code->traits & (X86_PUSH | X86_POP))) {
    return false;
  }
  isa_register stack = isa_stack_pointer(isa);
  uint64_t size = code->address.size ? code->address.size : 8;
  *update = (struct isa_arithmetic){.result = stack, .first = stack, .first_factor = 1};
  update->constant = code->traits & X86_PUSH ? -size : size;
  return true;
}

static bool find_comparison(const struct isa_instruction *code, struct isa_arithmetic *value) {
  *value = (struct isa_arithmetic){.first = register_operand(code, 0), .first_factor = 1};
  enum mnemonic mnemonic = mnemonic_of(code);
  if (mnemonic != MNEMONIC_CMP && mnemonic != MNEMONIC_TEST) {
    return false;
  }
  const char *form = code->name + strcspn(code->name, "rmi");
  if (mnemonic == MNEMONIC_TEST) {
    return starts_with(form, "rr") && value->first == register_operand(code, 1);
  }
  if (code->read_count == 0) {
    return false;
  }
  if (*form == 'i') {
    value->first = code->reads[0].reg; /* the accumulator's short form */
    return add_source(code, 'i', -1, value);
  }
  value->first = *form == 'm' ? ISA_MEMORY : value->first;
  return add_source(code, form[1], -1, value);
}

static enum isa_relation find_relation(const struct isa_instruction *branch) {
  static const enum isa_relation relations[] = {
      [X86_OVERFLOW] = ISA_OTHER_RELATION,
      [X86_BELOW] = ISA_LESS,
      [X86_EQUAL] = ISA_EQUAL,
      [X86_BELOW_OR_EQUAL] = ISA_AT_MOST,
      [X86_SIGN] = ISA_LESS,
      [X86_PARITY] = ISA_OTHER_RELATION,
      [X86_LESS] = ISA_LESS,
      [X86_LESS_OR_EQUAL] = ISA_AT_MOST,
  };
  if (!(branch->traits & X86_CONDITIONAL) || x86_condition_of(branch) >= COUNT_OF(relations)) {
    return ISA_OTHER_RELATION;
  }
  return relations[x86_condition_of(branch)] ^ (isa_last_operand(branch)->value & 1);
}

const struct isa_semantics x86_semantics = {find_arithmetic, find_base_update, find_comparison,
                                            find_relation};
