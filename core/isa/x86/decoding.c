/* What x86 instructions are. LLVM names one by its mnemonic, its size and its operands: ADC32rr. */
#include "isa/x86/x86.h"

/* Without AVX's leading V, and without the P of packed integers. */
static const struct isa_names CLASSES[] = {
    {ISA_CLASS_SHUFFLE, "MOVHL MOVLH MOVSHDUP MOVSLDUP MOVDDUP SRLDQ SLLDQ ADDSUB"},
    {ISA_CLASS_MOVE, "MOV LDDQU PUSH POP16 POP64 LD_F ST_F XCH_F"},
    {ISA_CLASS_ADD, "ADD INC LEA"},
    {ISA_CLASS_COMPARE, "CMP TEST UCOMI COMI COM_F COMP_F UCOM_F FCOM"},
    {ISA_CLASS_SUBTRACT, "SUB DEC"},
    {ISA_CLASS_MULTIPLY, "MUL IMUL MADD"},
    {ISA_CLASS_MULTIPLY_ADD, "FMADD FMSUB FNMADD FNMSUB DPBUS DPWSS"},
    {ISA_CLASS_LOGIC, "ANDN NOT NEG TERNLOG BSWAP BLS BZHI BEXTR"},
    {ISA_CLASS_AND, "AND"},
    {ISA_CLASS_XOR, "XOR"},
    {ISA_CLASS_OR, "OR"},
    {ISA_CLASS_SHIFT, "SHL SHR SAR SLL SRL SRA"},
    {ISA_CLASS_ROTATE, "ROL ROR"},
    {ISA_CLASS_SHUFFLE, "SHUF PERM UNPCK ALIGN INSERT INSR EXTR BROADCAST PACK COMPRESS EXPAND"},
    {ISA_CLASS_SELECT, "CMOV BLEND SET"},
    {ISA_CLASS_CONVERT, "CVT CDQ CQO CWD ILD_F IST_F ISTT_F"},
    {ISA_CLASS_DIVIDE, "DIV IDIV"},
    {ISA_CLASS_SQUARE_ROOT, "SQRT"},
    {ISA_CLASS_MINIMUM, "MIN"},
    {ISA_CLASS_MAXIMUM, "MAX"},
    {ISA_CLASS_CARRY, "ADC ADOX SBB"},
    {ISA_CLASS_BIT_COUNT, "POPCNT LZCNT TZCNT BSF BSR"},
    {ISA_CLASS_GATHER, "GATHER"},
    {ISA_CLASS_SCATTER, "SCATTER"},
    {ISA_CLASS_CRYPTO, "AES SHA CLMUL CRC32"},
    {0},
};

static const struct isa_names SCALAR_TRAITS[] = {
    {ISA_FENCES_LOADS, "LFENCE MFENCE"},
    {ISA_FENCES_STORES, "SFENCE MFENCE"},
    {ISA_FALSE_LOAD | ISA_FALSE_STORE, "PREFETCH"},
    {ISA_EXTENDS, "MOVZX MOVSX"},
    {ISA_MERGES, "BSF# BSR#"}, /* a source of 0 leaves the destination as it was */
    {ISA_NOP, "NOOP"},
    {ISA_UNUSUAL, "IN8 IN32 INS OUT LRET IRET CLI STI CMC XLAT ENTER FAR LOOPE LOOPNE WAIT SAHF "
                  "LODS SCAS XCHG32ar"},
    {ISA_PREFIX, "*_PREFIX$"},
    /* Fences, counters and caches; saved state; and the operating system's instructions. */
    {ISA_SYSTEM, "PAUSE LFENCE MFENCE SFENCE SERIALIZE CPUID RDTSC RDPMC RDPID RDPRU RDRAND RDSEED "
                 "CLFLUSH CLWB CLZERO CLDEMOTE MOVDIR MONITOR MWAIT CMPXCHG8B CMPXCHG16B ENQCMD"},
    {ISA_SYSTEM, "XGETBV XSAVE XRSTOR FXSAVE FXRSTOR POPF STD$ ENTER FNINIT FNCLEX FLDENV FSTENV "
                 "FSAVE FRSTOR FBLD FBSTP RDFSBASE RDGSBASE WRFSBASE WRGSBASE RDPKRU WRPKRU FEMMS "
                 "MOV16s MOV32s MOV64s"},
    {ISA_SYSTEM, "SYS FAR LRET IRET IN# INS INV OUT RDMSR WRMSR XSETBV WBI VM CLI$ STI$ CLAC STAC "
                 "CLTS SWAPGS LAR LSL VERR VERW SMSW SGDT SIDT SLDT STR LMSW LGDT LIDT LLDT LTR"},
    {X86_PUSH, "PUSH"},
    {X86_POP, "POP# POPF POPG POPP"},
    {X86_LEA, "LEA#"},
    {X86_CONDITIONAL, "JCC_ SETCC CMOV#"},
    {0},
};

static const struct isa_names OPERAND_ORDERS[] = {
    {ISA_ADDS_TO_SECOND, "*132"}, {ISA_ADDS_TO_THIRD, "*213"}, {0}};

static const struct isa_names PREFIXES[] = {
    {X86_PREFIX_LOCK, "LOCK_"}, {X86_PREFIX_REP, "REP_"}, {X86_PREFIX_REPNE, "REPNE_"}, {0}};

static const struct isa_names FLOAT_BITS[] = {
    {64, "*SD *PD"}, {32, "*SS *PS"}, {16, "*SH *PH"}, {80, "*_F"}, {0}};

static const char LOWEST_LANE_WRITERS[] = "SQRTS RSQRTS RSQRT14S RCPS RCP14S ROUNDS RNDSCALES "
                                          "CVTSI CVTUSI CVTSS2SD CVTSD2SS";

static void find_class(struct isa_instruction *code) {
  const char *name = code->name + (code->name[0] == 'V');
  bool is_vector = code->vector_bits > 0;
  bool is_packed_integer = is_vector && name[0] == 'P';
  enum isa_class found = isa_first_named(name, CLASSES);
  if (found == ISA_CLASS_OTHER && is_packed_integer) {
    found = isa_first_named(name + 1, CLASSES);
    found = found == ISA_CLASS_MOVE ? ISA_CLASS_SHUFFLE : found; /* it widens or narrows lanes */
  }
  bool only_loads = found == ISA_CLASS_SHUFFLE && code->may_load && strstr(name, "BROADCAST");
  code->opcode_class = only_loads ? ISA_CLASS_LOAD : found;
  if (is_vector ? !is_packed_integer : isa_is_named(name, "*_F")) {
    code->traits |= ISA_FLOAT;
    code->float_bits = isa_first_named(name, FLOAT_BITS);
  }
  if (is_vector && isa_is_named(name, "P *PS *PD *DQ")) {
    code->traits |= ISA_PACKED;
  } else if (is_vector && isa_is_named(name, LOWEST_LANE_WRITERS)) {
    code->traits |= ISA_MERGES;
  }
}

static enum isa_flags flags_among(const char *name, const char *carry_only, const char *others) {
  if (isa_is_named(name, carry_only)) {
    return ISA_CARRY;
  }
  return isa_is_named(name, others) ? ISA_OTHER_FLAGS : ISA_ALL_FLAGS;
}

/* An operand-size prefix shortens an immediate of more than a byte. */
static bool has_length_changing_prefix(const char *name) {
  return isa_is_named(name, "ADC16 ADD16 AND16 CMP16 IMUL16 MOV16 OR16 SBB16 SUB16 TEST16 XOR16") &&
         isa_is_named(name, "*i$ *i_ *i16");
}

static void find_stack_address(struct isa *isa, struct isa_instruction *code) {
  bool is_pair = isa_is_named(code->name, "PUSH2 POP2");
  code->address.base = isa_stack_pointer(isa);
  code->address.size = is_pair ? 16 : strstr(code->name, "16") ? 2 : 8;
  code->address.size = isa_is_named(code->name, "PUSH32 POP32") ? 4 : code->address.size;
  code->address.displacement = code->traits & X86_PUSH ? -code->address.size : 0;
  code->address.is_known = true;
}

/* No instruction with a vector register is any of these. */
static void classify_scalar(struct isa *isa, struct isa_instruction *code) {
  const char *name = code->name;
  code->traits |= isa_all_named(name, SCALAR_TRAITS);
  code->control = isa_is_named(name, "INT3$ HLT$ UD1") ? ISA_TRAP : code->control;
  code->prefixes = code->traits & ISA_PREFIX ? isa_first_named(name, PREFIXES) : 0;
  code->flags_read = flags_among(name, "ADC# SBB# ADCX# RCL# RCR# CMC$", "ADOX#");
  code->flags_written =
      flags_among(name, "ADCX# BT# BTC# BTR# BTS# ROL# ROR# CLC$ STC$ CMC$", "INC# DEC# ADOX#");
  code->traits |= has_length_changing_prefix(name) ? ISA_LENGTH_CHANGING : 0;
  code->traits |= code->may_store && isa_is_named(name, "XCHG#") ? ISA_ATOMIC | ISA_LOCKED : 0;
  code->traits |=
      strlen(name) == 5 && isa_is_named(name, "MOVS STOS LODS CMPS SCAS") ? X86_STRING : 0;
  for (unsigned i = 0; i < code->write_count; i++) {
    bool is_x87_status = same_string(isa_register_info(isa, code->writes[i].reg)->name, "FPSW");
    code->traits |= is_x87_status ? ISA_REGISTER_STACK : 0;
  }
}

/* LLVM has these load as well, but no lane waits for what memory held. Those that mask bytes
 * bypass the caches. */
static void classify_vector_store(struct isa_instruction *code) {
  code->traits |= isa_is_named(code->name, "*MASKMOV MMX_MOVNT") ? ISA_FALSE_LOAD : 0;
  code->traits |= isa_is_named(code->name, "*MASKMOVDQU MMX_MASKMOV") ? ISA_SYSTEM : 0;
}

static void classify(struct isa *isa, struct isa_instruction *code) {
  find_class(code);
  code->traits |= x86_mnemonic_traits(code->name);
  if (code->vector_bits == 0) {
    classify_scalar(isa, code);
  } else if (code->opcode_class == ISA_CLASS_MULTIPLY_ADD) {
    code->traits |= isa_first_named(code->name, OPERAND_ORDERS);
  }
  if (code->may_store && code->vector_bits > 0) {
    classify_vector_store(code);
  }
  x86_find_address(isa, code);
  if (code->traits & (X86_PUSH | X86_POP) && code->address_operand == ISA_NO_OPERAND &&
      isa_touches_memory(code)) {
    find_stack_address(isa, code);
  }
}

static void read_address(struct isa *isa, struct isa_instruction *code) {
  const struct isa_operand *operands = &code->operands[code->address_operand];
  struct isa_address *address = &code->address;
  address->base = operands[X86_BASE].value;
  address->scale = operands[X86_SCALE].value;
  address->index = operands[X86_INDEX].value;
  address->displacement = operands[X86_DISPLACEMENT].value;
  address->segment = operands[X86_SEGMENT].value;
  /* Pushing or popping memory touches two places. */
  address->is_known = !(code->traits & (X86_PUSH | X86_POP));
  if (address->base && same_string(isa_register_info(isa, address->base)->name + 1, "IP")) {
    address->is_pc_relative = true;
    address->base = 0;
  }
  if (address->index) {
    const struct isa_register_info *index = isa_register_info(isa, address->index);
    address->is_gather = index->kind == ISA_REGISTER_VECTOR;
    /* RIZ and EIZ are LLVM's names for an index field that holds no register. */
    address->index = same_string(index->name + 1, "IZ") ? 0 : address->index;
  }
}

static void read_operands(struct isa *isa, struct isa_instruction *code) {
  if (code->traits & X86_LEA) {
    bool scales = code->operands[code->address_operand + X86_SCALE].value != 1;
    code->traits |= scales ? ISA_SCALES_OPERAND : 0;
  } else if (code->address_operand != ISA_NO_OPERAND && isa_touches_memory(code)) {
    read_address(isa, code);
  }
  if (code->traits & X86_CONDITIONAL && x86_condition_of(code) != X86_BELOW_OR_EQUAL) {
    code->flags_read = x86_condition_of(code) == X86_BELOW ? ISA_CARRY : ISA_OTHER_FLAGS;
  }
  if (code->prefixes & X86_PREFIX_LOCK && code->may_store) {
    code->traits |= ISA_ATOMIC | ISA_LOCKED;
  }
  if (code->prefixes & (X86_PREFIX_REP | X86_PREFIX_REPNE) && code->traits & X86_STRING) {
    code->traits |= ISA_REPEATED;
  }
  /* It is part of a vector's opcode, though LLVM reports it for the shorter VEX encoding. */
  if (code->vector_bits > 0) {
    code->prefixes &= ~X86_PREFIX_OPERAND_SIZE;
  }
  /* Only the shortest opcodes are common in data. */
  if (code->prefixes || code->length >= 4) {
    code->traits &= ~ISA_UNUSUAL;
  }
}

const struct isa_decoding x86_decoding = {classify, read_operands};
