#include "unit/unit.h"

#include "base/text.h"
#include "base/util.h"
#include "isa/dialect.h"
#include "isa/parse_cache.h"
#include "isa/registers.h"

static struct isa *isa;

static void use(enum isa_arch arch) {
  isa_close(isa);
  isa = isa_open(arch);
}

static struct isa_instruction_list parse_all(const char *text, bool is_intel) {
  return isa_parse_lines(isa, test_arena, text, strlen(text), is_intel);
}

static struct isa_instruction parse_one(const char *text, bool is_intel) {
  struct isa_instruction_list list = parse_all(text, is_intel);
  if (list.count != 1 || !list.items[0].name) {
    CU_assertImplementation(false, __LINE__, text, __FILE__, "", false);
    return (struct isa_instruction){.name = "", .symbol = ""};
  }
  return list.items[0];
}

static struct isa_instruction parse(const char *text) {
  return parse_one(text, false);
}

static void expect_text(const char *actual, const char *expected) {
  CU_assertImplementation(same_string(actual, expected), __LINE__,
                          arena_printf(test_arena, "'%s' is not '%s'", actual, expected), __FILE__,
                          "", false);
}

static void expect_printed(const char *text, bool is_intel, const char *expected) {
  struct isa_instruction instruction = parse_one(text, is_intel);
  expect_text(isa_print(isa, test_arena, &instruction), expected);
}

/* Written as "size@symbol+BASE+INDEX*scale+displacement", or "?" if it is not known. */
static void expect_address(const char *text, const char *expected) {
  struct isa_instruction instruction = parse(text);
  struct isa_address address = instruction.address;
  struct text actual = {.arena = test_arena};
  text_printf(&actual, "%u@%s", address.size, address.has_symbol ? instruction.symbol : "");
  if (address.base) {
    text_printf(&actual, "+%s", isa_register_info(isa, address.base)->name);
  }
  if (address.index) {
    text_printf(&actual, "+%s*%u", isa_register_info(isa, address.index)->name, address.scale);
  }
  text_printf(&actual, "%+d", (int)address.displacement);
  expect_text(address.is_known && !address.is_gather ? text_string(&actual) : "?", expected);
}

static void prefixes_join_their_instruction(void) {
  use(ISA_X86_64);
  static const char *const spellings[] = {"lock addl $1, (%rdi)", "lock; addl $1, (%rdi)",
                                          "lock\naddl $1, (%rdi)", ".byte 0xf0, 0x83, 7, 1"};
  for (size_t i = 0; i < COUNT_OF(spellings); i++) {
    struct isa_instruction locked = parse(spellings[i]);
    expect_text(locked.name, "ADD32mi8");
    CU_ASSERT(locked.traits & ISA_LOCKED);
    ASSERT_NUMBER(locked.length, 4);
  }
  CU_ASSERT(parse("rep stosq").traits & ISA_REPEATED);
  expect_text(parse("rep bsfl %eax, %eax").name, "TZCNT32rr");
  expect_text(parse("{vex} vpdpbusd %ymm0, %ymm1, %ymm2").name, "VPDPBUSDYrr");
  ASSERT_NUMBER(parse(".value 0x6666\nrex64\ncall __tls_get_addr@PLT").length, 8);
}

static void x86_addresses_have_sizes(void) {
  use(ISA_X86_64);
  expect_address("vaddps -32(%rsi,%rax,4), %ymm0, %ymm0", "32@+RSI+RAX*4-32");
  expect_address("movzbl (%rdi), %eax", "1@+RDI+0");
  expect_address("vaddps (%rdi){1to16}, %zmm0, %zmm0", "4@+RDI+0");
  expect_address("addq %rax, 8+total(%rip)", "8@total+8");
  expect_address("movl $0, table-4(%rax)", "4@table+RAX-4");
  expect_address("movl $table, (%rax)", "4@+RAX+0");
  expect_address("pushq %rbx", "8@+RSP-8");
  expect_address("popq %rbx", "8@+RSP+0");
  expect_address("vgatherdps %ymm2, (%rdi,%ymm1,4), %ymm0", "?");
  expect_address("leaq 8(%rdi), %rax", "?");
}

static void aarch64_addresses_have_sizes(void) {
  use(ISA_AARCH64);
  expect_address("ldr q0, [x1, #32]", "16@+X1+32");
  expect_address("ldr s0, [x1, x2, lsl #2]", "4@+X1+X2*4+0");
  expect_address("ldrsh w0, [x1, x2]", "2@+X1+X2*1+0");
  expect_address("ldur x0, [x1, #-3]", "8@+X1-3");
  expect_address("stp x29, x30, [sp, #-32]!", "16@+SP-32");
  expect_address("ldr d0, [x1], #8", "8@+X1+0");
  expect_address("ldr w0, [x1, #:lo12:count+4]", "4@count+X1+4");
  expect_address("ld3 {v0.4s-v2.4s}, [x0], #48", "48@+X0+0");
  expect_address("st1 {v0.h}[1], [x0]", "2@+X0+0");
  expect_address("ld1r {v0.4s}, [x0]", "4@+X0+0");
  expect_address("ldaddal w0, w1, [x2]", "4@+X2+0");
  expect_address("ld1w z0.s, p0/z, [x0, x3, lsl 2]", "16@+X0+X3*4+0");
  expect_address("ld1rd z0.d, p0/z, [x0, 16]", "8@+X0+16");
  expect_address("ld1w z0.s, p0/z, [x0, #1, mul vl]", "16@+X0+16");
  expect_address("ld1sh z0.d, p0/z, [x0, #-1, mul vl]", "4@+X0-4");
  expect_address("str p1, [sp, #3, mul vl]", "2@+SP+6");
  expect_address("ld1w z0.s, p0/z, [x0, z1.s, sxtw 2]", "?");
}

static void expect_class(const char *text, enum isa_class expected, unsigned float_bits) {
  struct isa_instruction code = parse(text);
  bool is_right = code.opcode_class == expected && code.float_bits == float_bits &&
                  (code.traits & ISA_FLOAT) == (float_bits ? ISA_FLOAT : 0);
  CU_assertImplementation(is_right, __LINE__, text, __FILE__, "", false);
}

static void instructions_carry_their_class(void) {
  use(ISA_X86_64);
  expect_class("vfmadd231pd (%rdi), %ymm1, %ymm0", ISA_CLASS_MULTIPLY_ADD, 64);
  expect_class("addss %xmm1, %xmm0", ISA_CLASS_ADD, 32);
  expect_class("vpmaxsd %ymm2, %ymm1, %ymm0", ISA_CLASS_MAXIMUM, 0);
  expect_class("vbroadcastss (%rdi), %ymm0", ISA_CLASS_LOAD, 32);
  expect_class("movq %rax, (%rdi)", ISA_CLASS_STORE, 0);
  ASSERT_NUMBER(parse("vpaddd %zmm2, %zmm1, %zmm0").vector_bits, 512);
  use(ISA_AARCH64);
  expect_class("fmla v0.2d, v1.2d, v2.2d", ISA_CLASS_MULTIPLY_ADD, 64);
  expect_class("fdiv s0, s1, s2", ISA_CLASS_DIVIDE, 32);
  /* Each pair shares an opcode, so the second must not inherit from the first. */
  expect_class("mov x0, x1", ISA_CLASS_MOVE, 0);
  expect_class("orr x0, x1, x2", ISA_CLASS_OR, 0);
  expect_class("cmp x0, x1", ISA_CLASS_COMPARE, 0);
  expect_class("subs x0, x0, x1", ISA_CLASS_SUBTRACT, 0);
  expect_class("mul x0, x1, x2", ISA_CLASS_MULTIPLY, 0);
  expect_class("madd x0, x1, x2, x3", ISA_CLASS_MULTIPLY_ADD, 0);
}

/* A target that leaves one of these out would crash, and on some inputs only. */
static void every_target_is_whole(void) {
  for (enum isa_arch arch = 0; arch < ISA_ARCH_COUNT; arch++) {
    use(arch);
    const struct isa_target *target = isa_target(arch);
    const struct isa_linking *linking = target->linking;
    CU_ASSERT(target->name && target->title && target->default_cpu && target->generic_cpus);
    CU_ASSERT(target->decoding->classify && target->decoding->read_operands);
    CU_ASSERT(target->semantics->arithmetic && target->semantics->base_update);
    CU_ASSERT(target->semantics->comparison && target->semantics->relation);
    CU_ASSERT(target->pipeline->variant && target->pipeline->variants);
    CU_ASSERT(target->syntax->register_prefix && target->syntax->repair);
    CU_ASSERT(linking->elf_machine && linking->relocations && linking->range_checks);
    CU_ASSERT(linking->symbolic_operand && linking->relative_target);
    CU_ASSERT(linking->reads_plt_slot && linking->finish_jump_table);
    const struct isa_register_info *stack = isa_register_info(isa, isa_stack_pointer(isa));
    CU_ASSERT(stack->kind == ISA_REGISTER_GENERAL && stack->survives_call);
    for (size_t i = 0; i < ISA_CALL_RESULTS; i++) {
      isa_register result = isa_find_register(isa, target->call_results[i]);
      CU_ASSERT(result != 0 && !isa_register_info(isa, result)->survives_call);
    }
  }
}

static void patterns_match_the_start_of_a_name(void) {
  CU_ASSERT(isa_is_named("ADC32rr", "SBB ADC#"));
  CU_ASSERT(!isa_is_named("ADCX32rr", "SBB ADC#"));
  CU_ASSERT(isa_is_named("ADR", "ADR$ B"));
  CU_ASSERT(!isa_is_named("ADRP", "ADR$ B"));
  CU_ASSERT(isa_is_named("MADDWrrr", "*rr$"));
  CU_ASSERT(!isa_is_named("MADDWrrr", "ADD"));
  CU_ASSERT(!isa_is_named("AD", "ADD"));
  CU_ASSERT(!isa_is_named("ADD", ""));
}

static void a_base_that_is_also_data_is_still_updated(void) {
  use(ISA_AARCH64);
  struct isa_instruction store = parse("st1 {v0.16b}, [x2], x2");
  CU_ASSERT(store.write_count == 1 && store.writes[0].forms_address);
}

static void triples_name_their_target(void) {
  enum isa_arch arch = ISA_DEFAULT_ARCH;
  CU_ASSERT(isa_find_arch("arm64-apple-darwin", &arch) && arch == ISA_AARCH64);
  CU_ASSERT(isa_find_arch("x86_64-linux-gnu", &arch) && arch == ISA_X86_64);
  CU_ASSERT(!isa_find_arch("riscv64-linux-gnu", &arch));
  CU_ASSERT(!isa_find_arch("", &arch));
}

static void branches_are_classified(void) {
  use(ISA_X86_64);
  ASSERT_NUMBER(parse("jne .L3").control, ISA_CONDITIONAL_BRANCH);
  ASSERT_NUMBER(parse("loop 1b").control, ISA_CONDITIONAL_BRANCH);
  ASSERT_NUMBER(parse("jmp .L3").control, ISA_JUMP);
  ASSERT_NUMBER(parse("notrack jmp *%rax").control, ISA_INDIRECT_JUMP);
  ASSERT_NUMBER(parse("call *8(%rax)").control, ISA_CALL);
  ASSERT_NUMBER(parse("rep ret").control, ISA_RETURN);
  ASSERT_NUMBER(parse("ud2").control, ISA_TRAP);
  expect_printed("jne 12b", false, "jne 12b");
  use(ISA_AARCH64);
  ASSERT_NUMBER(parse("bne .L3").control, ISA_CONDITIONAL_BRANCH);
  ASSERT_NUMBER(parse("br x1").control, ISA_INDIRECT_JUMP);
  ASSERT_NUMBER(parse("ret").control, ISA_RETURN);
  ASSERT_NUMBER(parse("brk #1000").control, ISA_TRAP);
  expect_printed("tbz w0, 3, .L4", false, "tbz w0, #3, .L4");
  struct isa_instruction back = parse(".inst 0x54ffffc1");
  uint64_t target = 0;
  CU_ASSERT(isa_relative_target(isa, &back, 100, &target));
  ASSERT_NUMBER(target, 92);
}

static void what_gcc_prints_is_understood(void) {
  use(ISA_X86_64);
  expect_printed("movsx rax, DWORD PTR [rdi+4]", true, "movslq 4(%rdi), %rax");
  expect_printed("call [QWORD PTR [rax+16]]", true, "callq *16(%rax)");
  expect_printed("jmp [QWORD PTR .L4[0+rax*8]]", true, "jmpq *.L4(,%rax,8)");
  expect_printed("mov edi, OFFSET FLAT:.LC0", true, "movl $.LC0, %edi");
  expect_printed("movss xmm0, DWORD PTR .LC1[rip+4]", true, "movss .LC1+4(%rip), %xmm0");
  expect_text(parse("cmpq $table+64, %rbx").name, "CMP64ri32");
  use(ISA_AARCH64);
  expect_printed("movi v7.16b, 0xffffffffffffff80", false, "movi v7.16b, #128");
  expect_printed("uxtw x3, w17", false, "mov w3, w17");
  parse("movprfx z0, z1");
  expect_printed("add x0, x0, 1", false, "add x0, x0, #1");
}

static void only_code_becomes_instructions(void) {
  use(ISA_X86_64);
  struct isa_instruction_list list =
      parse_all(".L2: 1: incl %eax # a; comment\r\n .p2align 4\n .pushsection .note,\"a\"\n"
                ".byte 0x90\n.popsection\n/* nop */ STEP = 4; ADDL $STEP*2, %EBX\n bogus %eax\n",
                false);
  CU_ASSERT_EQUAL_FATAL(list.count, 3);
  expect_text(isa_print(isa, test_arena, &list.items[0]), "incl %eax");
  expect_text(isa_print(isa, test_arena, &list.items[1]), "addl $8, %ebx");
  CU_ASSERT_PTR_NULL(list.items[2].name);
  expect_text(list.items[2].source, "bogus %eax");
  CU_ASSERT_PTR_NULL(parse_all("mov eax, 1/0", true).items[0].name);
}

static void macros_and_repetitions_are_expanded(void) {
  use(ISA_X86_64);
  struct isa_instruction_list list = parse_all(
      ".macro step to, by=1\n .if \\by == 1\n inc \\to\n .elseif \\by\n add $\\by, \\to\n .else\n"
      "nop\n .endif\n .endm\n i = 0\n .rept 2\n step %rax, i*8\n i = i + 1\n .endr\n"
      ".irp r, bx, cx\n step %r\\r\n .endr\n .rept 1000000000\n nop\n .endr",
      false);
  static const char *const expected[] = {"nop", "addq $8, %rax", "incq %rbx", "incq %rcx",
                                         ".rept 1000000000"};
  CU_ASSERT_EQUAL_FATAL(list.count, COUNT_OF(expected));
  for (size_t i = 0; i < list.count; i++) {
    expect_text(isa_print(isa, test_arena, &list.items[i]), expected[i]);
  }
  list = parse_all(".macro forever\n forever\n .endm\n forever", false);
  CU_ASSERT(list.count == 1 && !list.items[0].name);
}

/* Numbers on both sides of each limit on the size of an immediate or a displacement. */
static int64_t edgy_number(void) {
  static const int64_t limits[] = {0, 128, 256, 32768, 65408, 65536, INT32_MAX, UINT32_MAX};
  int64_t number = limits[test_random(COUNT_OF(limits))] + test_random(9) - 4;
  return test_random(2) ? number : -number;
}

/* The text of a random instruction, with some of its numbers changed. */
static const char *random_statement(void) {
  static const uint8_t starts[] = {0x48, 0x4d, 0x0f, 0x66, 0xc4, 0xc5, 0x62, 0xf3, 0x41};
  uint8_t bytes[ISA_LONGEST_INSTRUCTION];
  for (size_t i = 0; i < sizeof bytes; i++) {
    bytes[i] = i == 0 && test_random(4) ? starts[test_random(sizeof starts)] : test_random(256);
  }
  struct isa_instruction instruction;
  isa_decode(isa, test_arena, bytes, sizeof bytes, &instruction);
  const char *text = isa_print(isa, test_arena, &instruction);
  const char *dollar = strchr(text, '$');
  if (!dollar || !strchr(dollar, ',')) {
    return text;
  }
  return arena_printf(test_arena, "%.*s$%lld%s", (int)(dollar - text), text,
                      (long long)edgy_number(), strchr(dollar, ','));
}

static bool decodes_to_itself(const struct isa_instruction *code) {
  struct isa_instruction again;
  bool is_same = isa_decode(isa, test_arena, code->bytes, code->length, &again) &&
                 again.opcode == code->opcode && again.length == code->length &&
                 again.prefixes == code->prefixes && again.traits == code->traits &&
                 again.operand_count == code->operand_count;
  for (unsigned i = 0; is_same && i < code->operand_count; i++) {
    is_same = again.operands[i].kind == code->operands[i].kind &&
              again.operands[i].value == code->operands[i].value;
  }
  return is_same;
}

static void check_templates(enum isa_arch arch, int rounds) {
  use(arch);
  int from_templates = 0;
  for (int round = 0; round < rounds; round++) {
    struct arena_mark mark = arena_mark(test_arena);
    const char *text = random_statement();
    struct isa_assembled quick;
    struct isa_assembled plain;
    if (isa_target(arch)->syntax->assemble_by_template(isa, test_arena, isa_parse_cache(isa),
                                                       span_of(text), &quick)) {
      from_templates++;
      /* LLVM refuses some AArch64 statements for naming one register twice. */
      bool is_same = isa_assemble_text(isa, test_arena, span_of(text), false, &plain)
                         ? plain.size == quick.size && !memcmp(plain.bytes, quick.bytes, plain.size)
                         : arch == ISA_AARCH64;
      is_same &= !quick.decoded || decodes_to_itself(quick.decoded);
      CU_assertImplementation(is_same, __LINE__, text, __FILE__, "", false);
    }
    arena_release(test_arena, mark);
  }
  CU_ASSERT(from_templates > rounds / 5);
}

static void templates_give_the_code_that_parsing_does(void) {
  check_templates(ISA_X86_64, 100000);
  check_templates(ISA_AARCH64, 60000);
}

static void printed_aarch64_is_read_back(void) {
  use(ISA_AARCH64);
  int read_back = 0;
  for (int round = 0; round < 30000; round++) {
    const char *text = random_statement();
    struct isa_instruction *instruction = parse_all(text, false).items;
    if (instruction->name) {
      read_back++;
      expect_text(isa_print(isa, test_arena, instruction), text);
    }
  }
  CU_ASSERT(read_back > 10000);
}

static void random_bytes_always_make_progress(void) {
  for (enum isa_arch arch = 0; arch < ISA_ARCH_COUNT; arch++) {
    use(arch);
    for (int round = 0; round < 20000; round++) {
      uint8_t bytes[16];
      size_t size = 1 + test_random(sizeof bytes);
      for (size_t i = 0; i < size; i++) {
        bytes[i] = test_random(256);
      }
      struct isa_instruction instruction;
      bool is_decoded = isa_decode(isa, test_arena, bytes, size, &instruction);
      CU_ASSERT(instruction.length >= 1 && instruction.length <= size);
      CU_ASSERT_EQUAL(is_decoded, instruction.name != NULL);
      CU_ASSERT(isa_print(isa, test_arena, &instruction)[0] != '\0');
    }
  }
}

static void names_are_demangled(void) {
  expect_text(isa_demangle(test_arena, "_ZN2ns3dotEPKfm"), "ns::dot(float const*, unsigned long)");
  expect_text(isa_demangle(test_arena, "_start"), "_start");
}

CU_TestInfo isa_tests[] = {
    TEST(prefixes_join_their_instruction),
    TEST(x86_addresses_have_sizes),
    TEST(aarch64_addresses_have_sizes),
    TEST(instructions_carry_their_class),
    TEST(every_target_is_whole),
    TEST(patterns_match_the_start_of_a_name),
    TEST(a_base_that_is_also_data_is_still_updated),
    TEST(triples_name_their_target),
    TEST(branches_are_classified),
    TEST(what_gcc_prints_is_understood),
    TEST(only_code_becomes_instructions),
    TEST(macros_and_repetitions_are_expanded),
    TEST(templates_give_the_code_that_parsing_does),
    TEST(printed_aarch64_is_read_back),
    TEST(random_bytes_always_make_progress),
    TEST(names_are_demangled),
    CU_TEST_INFO_NULL,
};
