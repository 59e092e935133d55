#include "trace/blocks.h"

#include "base/text.h"
#include "base/util.h"

struct block_table block_table_start(struct context *context, struct isa *isa,
                                     const char *const *collected) {
  struct block_table table = {.context = context,
                              .isa = isa,
                              .files = {.arena = &context->arena},
                              .by_content = {.arena = &context->arena}};
  for (; collected && *collected; collected++) {
    *ARENA_PUSH(&context->arena, table.names.items, table.names.count) =
        (struct collected_name){.pattern = *collected};
  }
  return table;
}

const struct code_file *block_table_file(struct block_table *table, const char *path,
                                         size_t length) {
  size_t known_count = table->files.count;
  struct table_entry *entry = table_insert(&table->files, path, length);
  if (table->files.count > known_count) {
    entry->value = code_file_open(table->context, entry->key, table->names);
  }
  return entry->value;
}

static void give_number(struct block_table *table, struct known_block *known) {
  known->number = table->count;
  *ARENA_PUSH(&table->context->arena, table->blocks, table->count) = &known->block;
}

static void describe_refusal(struct block_table *table, struct known_block *known) {
  const struct trace_block *block = &known->block;
  struct arena *scratch = &table->context->scratch;
  struct isa_instruction code;
  known->cannot_run = true;
  if (block->size == 0 || !isa_decode(table->isa, scratch, block->bytes, block->size, &code) ||
      code.control == ISA_TRAP) {
    return;
  }
  known->refusal = arena_printf(
      &table->context->arena, "'%s' at %#llx in %s", isa_print(table->isa, scratch, &code),
      (unsigned long long)(block->object ? block->object_address : block->address),
      block->object ? block->object->path : "generated code");
}

static void decode(struct block_table *table, struct known_block *known) {
  struct trace_block *block = &known->block;
  uint16_t count = 0;
  for (size_t offset = 0; offset < block->size; count++) {
    struct isa_instruction code;
    bool is_known = isa_decode(table->isa, &table->context->scratch, block->bytes + offset,
                               block->size - offset, &code);
    block->control = is_known ? code.control : ISA_FALLS_THROUGH;
    known->repeated_address = is_known && code.traits & ISA_REPEATED ? block->address + offset : 0;
    if (block->control == ISA_JUMP || block->control == ISA_CONDITIONAL_BRANCH) {
      isa_relative_target(table->isa, &code, block->address + offset, &block->jump_target);
    }
    offset += MAX(code.length, 1);
  }
  /* A client request is several instructions that Valgrind counts as one. */
  block->instruction_count = MAX(block->instruction_count, count);
}

static void add_block(struct block_table *table, struct known_block *known,
                      const struct code_file *file) {
  decode(table, known);
  give_number(table, known);
  if (known->block.object && table->names.count > 0) {
    known->is_in_collected = code_file_runs_collected(file, known->block.object_address);
    known->function = code_file_function(file, known->block.object_address);
  }
  if (known->repeated_address && known->repeated_address == known->block.address) {
    struct known_block *continuation = arena_copy(&table->context->arena, known, 1, sizeof *known);
    continuation->block.is_continuation = true;
    give_number(table, continuation);
    known->continuation = continuation;
  }
}

const struct known_block *block_table_define(struct block_table *table,
                                             const struct wire_definition *definition,
                                             const uint8_t *code, const struct code_file *file) {
  struct arena *scratch = &table->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  struct text key = {.arena = scratch};
  text_add_bytes(&key, code, definition->size);
  text_add_bytes(&key, definition, sizeof *definition);
  text_add_bytes(&key, &file, sizeof file);
  struct table_entry *entry = table_insert(&table->by_content, key.characters, key.length);
  if (!entry->value) {
    struct known_block *known = entry->value =
        ARENA_NEW(&table->context->arena, struct known_block);
    known->block = (struct trace_block){.address = definition->address,
                                        .bytes = entry->key,
                                        .size = definition->size,
                                        .instruction_count = definition->instruction_count};
    if (file) {
      known->block.object =
          code_file_locate(file, definition->file_offset, &known->block.object_address);
    }
    if (definition->instruction_count == 0) {
      describe_refusal(table, known);
    } else {
      add_block(table, known, file);
    }
  }
  arena_release(scratch, mark);
  return entry->value;
}
