#include "isa/assembler.h"

#include "base/util.h"
#include "isa/dialect.h"
#include "isa/expander.h"
#include "isa/llvm.h"
#include "isa/parse_cache.h"

enum {
  INLINE_EXPANSION_BUDGET = 1 << 17,
};

static struct isa_instruction *add_instruction(struct isa_assembler *assembler) {
  return ARENA_PUSH(assembler->arena, assembler->output.items, assembler->output.count);
}

static void add_not_understood(struct isa_assembler *assembler, struct span text) {
  *add_instruction(assembler) = (struct isa_instruction){
      .source = arena_substring(assembler->arena, text.start, text.length)};
  assembler->pending_size = 0;
}

void isa_assembler_flush(struct isa_assembler *assembler) {
  if (assembler->pending_size > 0) {
    const char *text = arena_printf(assembler->arena, ".byte 0x%02x", assembler->pending[0]);
    add_not_understood(assembler, span_of(text));
  }
}

/* Returns whether the bytes end an instruction. */
static bool add_bytes(struct isa_assembler *assembler, const uint8_t *bytes, size_t size) {
  if (assembler->pending_size >= ISA_LONGEST_INSTRUCTION) {
    isa_assembler_flush(assembler);
  }
  size = MIN(size, sizeof assembler->pending - assembler->pending_size);
  memcpy(assembler->pending + assembler->pending_size, bytes, size);
  assembler->pending_size += size;
  while (assembler->pending_size > 0) {
    struct isa_instruction instruction;
    if (!isa_decode(assembler->isa, assembler->arena, assembler->pending, assembler->pending_size,
                    &instruction)) {
      unsigned fixed_length = isa_target_of(assembler->isa)->fixed_length;
      if (fixed_length > 0 && assembler->pending_size >= fixed_length) {
        isa_assembler_flush(assembler);
      }
      return false;
    }
    *add_instruction(assembler) = instruction;
    assembler->pending_size -= instruction.length;
    memmove(assembler->pending, assembler->pending + instruction.length, assembler->pending_size);
  }
  return size > 0;
}

static bool add_code(struct isa_assembler *assembler, const struct isa_assembled *code) {
  if (!code->decoded || assembler->pending_size > 0) {
    return add_bytes(assembler, code->bytes, code->size);
  }
  *add_instruction(assembler) = *code->decoded;
  return true;
}

static void add_text(struct isa_assembler *assembler, const struct isa_statement *statement) {
  const struct isa_syntax *syntax = isa_target_of(assembler->isa)->syntax;
  bool is_intel_syntax = assembler->is_intel_syntax && syntax->has_intel_syntax;
  struct isa_assembled code;
  if (!isa_assemble_quickly(assembler->isa, assembler->arena, statement, is_intel_syntax, &code)) {
    add_not_understood(assembler, statement->text);
    return;
  }
  uint8_t room[ISA_LONGEST_INSTRUCTION];
  if (!assembler->follows_llvm && syntax->encode_as_gnu) {
    syntax->encode_as_gnu(statement, &code, room);
  }
  if (!add_code(assembler, &code)) {
    /* Only a prefix may wait for the next statement. */
    if (code.size > 1 && assembler->pending_size > 0 && statement->arguments.length > 0) {
      add_not_understood(assembler, statement->text);
    }
  } else if (code.symbol.length > 0) {
    isa_set_symbol(assembler->isa, assembler->arena,
                   &assembler->output.items[assembler->output.count - 1],
                   arena_substring(assembler->arena, code.symbol.start, code.symbol.length),
                   code.symbol_offset);
  }
}

/* Numbers among code are instructions that the assembler was not trusted to know. Anything else is
 * a table of addresses. */
static void add_numbers(struct isa_assembler *assembler, struct span list, size_t size) {
  while (list.length > 0) {
    int64_t value = 0;
    if (!isa_evaluate_safely(assembler->isa, span_take_field(&list, ','), &value)) {
      return;
    }
    uint8_t bytes[4];
    for (size_t i = 0; i < size; i++) {
      bytes[i] = (uint64_t)value >> (8 * i);
    }
    add_bytes(assembler, bytes, size);
  }
}

static void define(struct isa_assembler *assembler, struct span name, struct span expression) {
  int64_t value = 0;
  if (name.length > 0 && isa_evaluate_safely(assembler->isa, expression, &value)) {
    isa_define_constant(assembler->isa, name, value);
  }
}

static bool is_data_section(struct span arguments) {
  struct span name = isa_unquote(span_take_field(&arguments, ','));
  struct span flags = span_take_field(&arguments, ',');
  if (span_starts_with(flags, "\"")) {
    return !memchr(flags.start, 'x', flags.length);
  }
  if (span_starts_with(name, "__") && flags.length > 0) { /* Mach-O's segment, then its section */
    return !span_is(flags, "__text") &&
           !memmem(arguments.start, arguments.length, "instructions", strlen("instructions"));
  }
  static const char *const data_names[] = {
      ".rdata",   ".xdata", ".data", ".rodata",   ".bss", ".tbss",       ".tdata",      ".ldata",
      ".lrodata", ".debug", ".note", ".eh_frame", ".gcc", ".init_array", ".fini_array", ".comment"};
  for (size_t i = 0; i < COUNT_OF(data_names); i++) {
    if (span_starts_with(name, data_names[i])) {
      return true;
    }
  }
  return false;
}

static void enter_section(struct isa_assembler *assembler, bool is_data) {
  isa_assembler_flush(assembler);
  assembler->was_in_data = assembler->is_in_data;
  assembler->is_in_data = is_data;
}

static bool changes_section(struct isa_assembler *assembler, struct span name,
                            struct span arguments) {
  if (span_is(name, ".text")) {
    enter_section(assembler, false);
  } else if (span_is(name, ".data") || span_is(name, ".bss") || span_is(name, ".seh_handlerdata")) {
    enter_section(assembler, true);
  } else if (span_is(name, ".section")) {
    enter_section(assembler, is_data_section(arguments));
  } else if (span_is(name, ".previous")) {
    enter_section(assembler, assembler->was_in_data);
  } else if (span_is(name, ".pushsection")) {
    assembler->pushed_sections = assembler->pushed_sections << 1 | assembler->is_in_data;
    enter_section(assembler, is_data_section(arguments));
  } else if (span_is(name, ".popsection")) {
    enter_section(assembler, assembler->pushed_sections & 1);
    assembler->pushed_sections >>= 1;
  } else {
    return false;
  }
  return true;
}

/* What the expander could not obey. */
static bool hides_code(struct span name) {
  return span_is(name, ".rept") || span_starts_with(name, ".irp") ||
         span_starts_with(name, ".if") || span_is(name, ".macro") || span_is(name, ".include") ||
         span_starts_with(name, ".else") || span_is(name, ".exitm");
}

static void add_directive(struct isa_assembler *assembler, const struct isa_statement *statement) {
  struct span name = statement->name;
  struct span arguments = statement->arguments;
  if (changes_section(assembler, name, arguments)) {
    return;
  }
  if (span_is(name, ".intel_syntax") || span_is(name, ".att_syntax")) {
    assembler->is_intel_syntax = span_is(name, ".intel_syntax");
  } else if (span_is(name, ".set") || span_is(name, ".equ") || span_is(name, ".equiv")) {
    struct span constant = span_take_field(&arguments, ',');
    define(assembler, constant, arguments);
  } else if (assembler->is_in_data) {
    return;
  } else if (span_is(name, ".byte")) {
    add_numbers(assembler, arguments, 1);
  } else if (span_is(name, ".value")) {
    add_numbers(assembler, arguments, 2);
  } else if (span_is(name, ".inst")) {
    add_numbers(assembler, arguments, 4);
  } else if (hides_code(name)) {
    add_not_understood(assembler, statement->text);
  }
}

void isa_assembler_add(struct isa_assembler *assembler, const struct isa_statement *statement) {
  if (statement->kind == ISA_STATEMENT_INSTRUCTION && !assembler->is_in_data) {
    add_text(assembler, statement);
  } else if (statement->kind == ISA_STATEMENT_DIRECTIVE) {
    add_directive(assembler, statement);
  } else if (statement->kind == ISA_STATEMENT_ASSIGNMENT) {
    define(assembler, statement->name, statement->arguments);
  }
}

struct isa_instruction_list isa_parse_lines(struct isa *isa, struct arena *arena, const char *text,
                                            size_t size, bool is_intel_syntax) {
  struct isa_expander expander =
      isa_expander_start(isa, arena, (struct span){text, size}, INLINE_EXPANSION_BUDGET);
  struct isa_assembler assembler = {.isa = isa, .arena = arena, .is_intel_syntax = is_intel_syntax};
  struct isa_statement statement;
  while (isa_expand(&expander, &statement)) {
    isa_assembler_add(&assembler, &statement);
  }
  isa_assembler_flush(&assembler);
  return assembler.output;
}
