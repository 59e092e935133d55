/* Reads assembly text, as compilers print it and as people write it. */
#include "input/source.h"

#include "base/util.h"
#include "input/lines.h"
#include "input/listing.h"
#include "input/syntax.h"
#include "input/text_functions.h"
#include "isa/assembler.h"
#include "isa/expander.h"
#include "isa/llvm.h"

#define STILL_OPEN UINT32_MAX

struct region {
  const char *name;
  const struct uoplint_location *location;
  uint32_t first;
  uint32_t end; /* or STILL_OPEN */
};

struct assembly {
  struct input_source *source;
  struct text_dialect dialect;
  struct isa_assembler assembler;
  struct assembly_lines lines;
  struct table declared; /* the names that `.type` declares as functions */
  struct text_functions functions;
  struct label_tables tables;
  bool is_in_debug_section;
  bool follows_semicolon; /* the statement in hand does */
  bool wants_first_line;  /* no `.loc` has followed the latest entry */
  /* Regions are visited as they end, and nothing of them is kept. */
  bool has_regions;
  struct arena *code_arena;
  struct text_stretch stretch; /* since the last declared function or group of regions */
  struct region *regions;
  uint32_t region_count;
  uint32_t open_count;
  struct arena_mark empty;
};

static void start_stretch(struct assembly *assembly, const char *function) {
  struct arena *arena = assembly->code_arena;
  arena_release(assembly->source->scratch, assembly->empty);
  assembly->stretch = (struct text_stretch){
      .function = function, .labels = {.by_name.arena = arena, .tables = &assembly->tables}};
  assembly->assembler.output = (struct isa_instruction_list){0};
  assembly->regions = NULL;
  assembly->region_count = 0;
  if (assembly->has_regions) {
    assembly->tables = label_tables_start(arena);
  }
}

static enum uoplint_status visit_regions(struct assembly *assembly) {
  const struct text_stretch *stretch = &assembly->stretch;
  struct arena *scratch = assembly->source->scratch;
  struct flow_listing whole = {.instructions = stretch->instructions,
                               .instruction_count = stretch->count};
  labels_find_jumps(&stretch->labels, assembly->assembler.isa, scratch, 0, false, &whole);
  enum uoplint_status status = UOPLINT_OK;
  for (uint32_t i = 0; i < assembly->region_count && status == UOPLINT_OK; i++) {
    const struct region *region = &assembly->regions[i];
    struct flow_listing listing =
        listing_slice(scratch, &whole, region->first, MIN(region->end, stretch->count));
    listing.name =
        region->name || assembly->source->reader->llvm_mca ? region->name : stretch->function;
    listing.location = region->location;
    listing.is_one_result = true;
    status = input_visit(assembly->source, &listing);
  }
  return status;
}

static enum uoplint_status finish_stretch(struct assembly *assembly) {
  if (assembly->has_regions) {
    return visit_regions(assembly);
  }
  struct text_stretch *stretch = &assembly->stretch;
  stretch->instructions = arena_copy(assembly->code_arena, stretch->instructions, stretch->count,
                                     sizeof *stretch->instructions);
  text_functions_add(&assembly->functions, stretch);
  return UOPLINT_OK;
}

static void complain_of(const struct assembly *assembly, uint32_t line, const char *text) {
  struct input_source *source = assembly->source;
  const char *excerpt = input_excerpt(source->scratch, span_of(text));
  if (starts_with(text, ".include")) {
    input_complain(source, line, "'%s' is not followed; assemble the file, and give the object",
                   excerpt);
  } else if (text[0] == '.' && !starts_with(text, ".byte")) {
    input_complain(source, line,
                   "'%s' is not constant, has no end, or expands past the limit of %d MB", excerpt,
                   SYNTAX_EXPANSION_BUDGET >> 20);
  } else if (source->reader->llvm_mca && source->reader->llvm_mca->skips_unparsed) {
    input_warn(source, line, "'%s' is not an %s instruction, and is left out", excerpt,
               isa_arch_name(source->arch));
  } else {
    input_complain(source, line, "'%s' is not an %s instruction%s", excerpt,
                   isa_arch_name(source->arch),
                   assembly->follows_semicolon ? "; in this dialect ';' starts no comment" : "");
  }
}

/* As the source has it, or as it would be mangled for ELF. */
static struct span plain_name(const struct assembly *assembly, struct span name) {
  if (assembly->dialect.is_apple && name.length > 1 && name.start[0] == '_') {
    return span_after(name, 1);
  }
  return isa_demangle_microsoft(assembly->source->arena, name);
}

static void take_instructions(struct assembly *assembly, uint32_t line) {
  struct input_source *source = assembly->source;
  struct text_stretch *stretch = &assembly->stretch;
  struct isa_instruction_list *output = &assembly->assembler.output;
  for (size_t i = 0; i < output->count; i++) {
    struct isa_instruction *code = &output->items[i];
    code->symbol = code->symbol ? plain_name(assembly, span_of(code->symbol)).start : NULL;
    const struct uoplint_location *location =
        lines_location(&assembly->lines, assembly->code_arena, line);
    struct flow_instruction *added =
        ARENA_PUSH(source->scratch, stretch->instructions, stretch->count);
    *added = (struct flow_instruction){.code = *code, .location = location};
    if (!code->name && (!assembly->has_regions || assembly->open_count > 0)) {
      complain_of(assembly, line, code->source);
    }
  }
  output->count = 0;
}

static bool is_local_label(const struct assembly *assembly, struct span name) {
  char first = name.start[0];
  return first == '.' || first == '$' || is_digit(first) ||
         (assembly->dialect.is_apple && to_lower_case(first) == 'l');
}

static void add_name(struct table *names, struct span name) {
  struct table_entry *entry = table_insert(names, name.start, name.length);
  entry->value = (void *)entry->key;
}

static bool is_cold_part(const char *function, struct span name) {
  return function && span_starts_with(name, function) &&
         span_starts_with(span_after(name, strlen(function)), ".cold");
}

static enum uoplint_status add_label(struct assembly *assembly, struct span name, uint32_t line) {
  struct text_stretch *stretch = &assembly->stretch;
  bool is_code = !assembly->assembler.is_in_data;
  enum uoplint_status status = UOPLINT_OK;
  bool is_entry = is_code && !is_local_label(assembly, name);
  /* Mach-O declares no functions, but gives every name from the source an underscore. */
  bool is_declared = assembly->dialect.is_apple && name.start[0] == '_';
  name = plain_name(assembly, name);
  if (is_entry && is_declared) {
    add_name(&assembly->declared, name);
  }
  if (is_entry) {
    const char *function = table_find(&assembly->declared, name.start, name.length);
    if (function && !is_cold_part(stretch->function, name) && assembly->open_count == 0) {
      status = finish_stretch(assembly);
      start_stretch(assembly, function);
      lines_start_function(&assembly->lines);
    }
    *ARENA_PUSH(assembly->code_arena, stretch->entries, stretch->entry_count) = (struct text_entry){
        name, stretch->count, location_new(assembly->code_arena, assembly->source->name, line, 0)};
    assembly->wants_first_line = true;
  }
  if (is_code) {
    labels_define(&stretch->labels, name, stretch->count);
  }
  /* Debugging information takes the address of nearly every label. */
  assembly->tables.latest = assembly->is_in_debug_section ? (struct span){0} : name;
  return status;
}

static void set_place(struct assembly *assembly, struct span arguments) {
  struct text_stretch *stretch = &assembly->stretch;
  lines_set_place(&assembly->lines, arguments);
  if (!assembly->wants_first_line || !assembly->lines.file || assembly->lines.line == 0) {
    return;
  }
  for (uint32_t i = stretch->entry_count; i-- > 0 && stretch->entries[i].index == stretch->count;) {
    stretch->entries[i].location = lines_location(&assembly->lines, assembly->code_arena, 0);
  }
  assembly->wants_first_line = false;
}

static bool is_table_directive(struct span name) {
  static const char *const names[] = {".long", ".quad",  ".byte",  ".2byte",
                                      ".word", ".hword", ".xword", ".4byte"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    if (name.length >= 5 && name.start[1] == names[i][1] && span_is(name, names[i])) {
      return true;
    }
  }
  return false;
}

static void add_type(struct assembly *assembly, struct span arguments) {
  struct span name = isa_unquote(span_take_field(&arguments, ','));
  if (memmem(arguments.start, arguments.length, "function", strlen("function")) ||
      span_is(arguments, "STT_FUNC")) {
    add_name(&assembly->declared, name);
  }
  if (memmem(arguments.start, arguments.length, "indirect", strlen("indirect"))) {
    add_name(&assembly->functions.resolved, name);
  }
}

/* For Mach-O, a jump table's entries are names that stand for differences of labels. */
static void add_alias(struct assembly *assembly, struct span name, struct span value) {
  if (assembly->dialect.is_apple && span_starts_with(name, "L")) {
    label_tables_add_difference(&assembly->tables, name, span_trim(value));
  }
  text_functions_add_alias(&assembly->functions, plain_name(assembly, isa_unquote(name)),
                           plain_name(assembly, isa_unquote(span_trim(value))));
}

static void add_directive(struct assembly *assembly, const struct isa_statement *statement) {
  struct span arguments = statement->arguments;
  if (span_is(statement->name, ".loc")) {
    set_place(assembly, arguments);
  } else if (span_is(statement->name, ".cv_loc")) {
    span_take_word(&arguments); /* the function's number */
    set_place(assembly, arguments);
  } else if (span_is(statement->name, ".file")) {
    lines_add_file(&assembly->lines, arguments, true);
  } else if (span_is(statement->name, ".cv_file")) {
    lines_add_file(&assembly->lines, arguments, false);
  } else if (span_is(statement->name, ".def")) {
    add_name(&assembly->declared, plain_name(assembly, isa_unquote(arguments)));
  } else if (span_is(statement->name, ".type")) {
    add_type(assembly, arguments);
  } else if (is_table_directive(statement->name)) {
    label_tables_add_entries(&assembly->tables, arguments);
  } else if (span_is(statement->name, ".set")) {
    struct span name = span_take_field(&arguments, ',');
    add_alias(assembly, name, arguments);
  } else if (span_is(statement->name, ".section")) {
    assembly->is_in_debug_section =
        span_starts_with(arguments, ".debug") || span_starts_with(arguments, "__DWARF");
    assembly->tables.latest.length = 0;
  } else if (span_is(statement->name, ".text") || span_is(statement->name, ".data")) {
    assembly->is_in_debug_section = false;
  }
}

/* An end without a name closes the region without one, or else the latest. */
static struct region *find_open_region(struct assembly *assembly, struct span name) {
  struct region *latest = NULL;
  uint32_t seen = 0;
  for (uint32_t i = assembly->region_count; i-- > 0 && seen < assembly->open_count;) {
    struct region *region = &assembly->regions[i];
    if (region->end == STILL_OPEN) {
      if (span_is(name, region->name ? region->name : "")) {
        return region;
      }
      latest = seen++ == 0 ? region : latest;
    }
  }
  return name.length == 0 ? latest : NULL;
}

static void open_region(struct assembly *assembly, struct span name, uint32_t line) {
  struct input_source *source = assembly->source;
  *ARENA_PUSH(source->scratch, assembly->regions, assembly->region_count) = (struct region){
      .name = name.length > 0 ? arena_substring(source->scratch, name.start, name.length) : NULL,
      .location = location_new(source->scratch, source->name, line, 0),
      .first = assembly->stretch.count,
      .end = STILL_OPEN};
  assembly->open_count++;
}

static enum uoplint_status add_comment(struct assembly *assembly,
                                       const struct isa_statement *comment) {
  struct input_source *source = assembly->source;
  struct text_stretch *stretch = &assembly->stretch;
  const struct input_llvm_mca_rules *rules = source->reader->llvm_mca;
  struct span name = comment->text;
  enum region_mark mark = syntax_take_region_mark(&name);
  if (mark == REGION_BEGIN) {
    open_region(assembly, name, comment->line);
  } else if (rules && !rules->ignores_instruments && span_starts_with(name, "LLVM-MCA-LATENCY")) {
    input_complain(
        source, comment->line,
        "'%s' cannot be honoured; set latencies in a model file, or pass over it with -disable-im",
        input_excerpt(source->scratch, comment->text));
  } else if (mark == REGION_END) {
    struct region *region = find_open_region(assembly, name);
    if (!region) {
      input_complain(source, comment->line, "'%s' ends no open region",
                     input_excerpt(source->scratch, comment->text));
      return UOPLINT_OK;
    }
    region->end = stretch->count;
    if (--assembly->open_count == 0) {
      enum uoplint_status status = finish_stretch(assembly);
      start_stretch(assembly, stretch->function);
      return status;
    }
  }
  return UOPLINT_OK;
}

static enum uoplint_status add_statement(struct assembly *assembly,
                                         const struct isa_statement *statement) {
  if (statement->kind == ISA_STATEMENT_LABEL) {
    return add_label(assembly, statement->name, statement->line);
  }
  if (statement->kind == ISA_STATEMENT_COMMENT) {
    return assembly->has_regions ? add_comment(assembly, statement) : UOPLINT_OK;
  }
  if (statement->kind == ISA_STATEMENT_DIRECTIVE) {
    add_directive(assembly, statement);
  } else if (statement->kind == ISA_STATEMENT_ASSIGNMENT) {
    add_alias(assembly, statement->name, statement->arguments);
  }
  isa_assembler_add(&assembly->assembler, statement);
  take_instructions(assembly, statement->line);
  return UOPLINT_OK;
}

static struct isa_expander start_reading(struct assembly *assembly, struct span text) {
  struct input_source *source = assembly->source;
  assembly->assembler.is_intel_syntax = assembly->dialect.is_intel_syntax;
  assembly->assembler.isa = model_cache_isa(source->reader->models, source->arch);
  struct isa_expander expander =
      isa_expander_start(assembly->assembler.isa, source->arena, text, SYNTAX_EXPANSION_BUDGET);
  expander.scanner.has_semicolon_comments = assembly->dialect.has_semicolon_comments;
  enum region_mark first_mark = syntax_first_region_mark(expander.scanner);
  assembly->has_regions = first_mark != REGION_NO_MARK || source->reader->llvm_mca;
  assembly->code_arena = assembly->has_regions ? source->scratch : source->arena;
  assembly->assembler.arena = assembly->code_arena;
  start_stretch(assembly, NULL);
  /* For llvm-mca, a region is open from the start unless a marker begins one first. */
  if (source->reader->llvm_mca && first_mark != REGION_BEGIN) {
    open_region(assembly, span_of(""), first_mark == REGION_END);
  }
  return expander;
}

enum uoplint_status input_read_assembly(struct input_source *source, struct span text) {
  struct assembly assembly = {
      .source = source,
      .assembler.follows_llvm = source->reader->models->llvm_tables_only,
      .lines = {.files.arena = source->arena, .own_name = source->name},
      .declared.arena = source->arena,
      .functions = text_functions_start(source),
      .tables = label_tables_start(source->arena),
      .empty = arena_mark(source->scratch),
  };
  enum uoplint_status status = syntax_detect(source, text, &assembly.dialect);
  if (status != UOPLINT_OK) {
    return status;
  }
  struct isa_expander expander = start_reading(&assembly, text);
  struct isa_statement statement;
  uint32_t latest_line = 0; /* that ended in an instruction */
  while (status == UOPLINT_OK && isa_expand(&expander, &statement)) {
    assembly.follows_semicolon =
        statement.line == latest_line && statement.kind == ISA_STATEMENT_INSTRUCTION;
    latest_line =
        statement.kind == ISA_STATEMENT_INSTRUCTION && !expander.expansion ? statement.line : 0;
    status = add_statement(&assembly, &statement);
    if (statement.kind == ISA_STATEMENT_LABEL && !expander.expansion) {
      input_show_progress(source, text.length - expander.scanner.rest.length,
                          text.length * (assembly.has_regions ? 1 : 2));
    } else if (span_is(statement.name, ".section") &&
               span_starts_with(statement.arguments, ".debug_")) {
      syntax_skip_data(&expander.scanner);
    }
  }
  if (status == UOPLINT_OK) {
    isa_assembler_flush(&assembly.assembler);
    take_instructions(&assembly, expander.scanner.line);
    status = finish_stretch(&assembly);
  }
  if (source->reader->llvm_mca) {
    source->reader->llvm_mca->is_intel_syntax = assembly.assembler.is_intel_syntax;
  }
  isa_forget_definitions(assembly.assembler.isa);
  return status == UOPLINT_OK ? text_functions_visit(&assembly.functions) : status;
}
