/* Decodes the blocks that a compiler hands over. */
#include "flow/graph.h"

#include "base/span.h"
#include "base/util.h"

struct loader {
  const struct flow_graph *graph;
  struct decoded_pieces *decoded; /* may be NULL */
  struct flow_instruction *instructions;
  uint32_t count;
  uint32_t room;
};

static void add_instruction(struct loader *loader, const struct isa_instruction *code,
                            const struct uoplint_piece *piece) {
  if (loader->count == loader->room) {
    loader->room *= 2;
    size_t size = sizeof *loader->instructions;
    loader->instructions = memcpy(arena_uninitialized(loader->graph->arena, loader->room, size),
                                  loader->instructions, loader->count * size);
  }
  loader->instructions[loader->count++] = (struct flow_instruction){
      .code = *code,
      .location = piece->location,
      .variable = piece->variable,
      .memory = isa_touches_memory(code) ? &piece->memory : NULL,
  };
}

/* The label that is the last operand of a line such as "jne .L12"; else it is empty. */
static struct span find_final_label(const char *text, size_t size) {
  static const char prefix[] = ".L";
  size_t end = size - (size > 0 && text[size - 1] == '\n');
  size_t start = end;
  while (start > 0 && is_digit(text[start - 1])) {
    start--;
  }
  if (start == end || start <= strlen(prefix)) {
    return (struct span){0};
  }
  start -= strlen(prefix);
  bool is_label = memcmp(text + start, prefix, strlen(prefix)) == 0 && is_blank(text[start - 1]);
  return is_label ? (struct span){text + start, end - start} : (struct span){0};
}

static bool is_branch_to(const struct isa_instruction *code, struct span label) {
  return (code->control == ISA_JUMP || code->control == ISA_CONDITIONAL_BRANCH) && code->symbol &&
         strlen(code->symbol) == label.length &&
         memcmp(code->symbol, label.start, label.length) == 0;
}

/* A third of all distinct lines are branches that differ only in their labels. */
static void load_text(struct loader *loader, const struct uoplint_piece *piece) {
  const struct flow_graph *graph = loader->graph;
  bool is_intel = graph->function->is_intel_syntax;
  size_t size = piece->size ? piece->size : strlen(piece->text);
  struct span label = find_final_label(piece->text, size);
  struct piece_key key = {is_intel ? PIECE_FORM_INTEL_TEXT : PIECE_FORM_TEXT, piece->text, size};
  if (label.length > 0) {
    key.form = is_intel ? PIECE_FORM_INTEL_BEFORE_LABEL : PIECE_FORM_BEFORE_LABEL;
    key.size = (size_t)(label.start - piece->text);
  }
  struct decoded_search search = decoded_find(loader->decoded, key);
  if (search.found) {
    add_instruction(loader, search.found, piece);
    if (label.length > 0) {
      loader->instructions[loader->count - 1].code.symbol =
          arena_substring(graph->arena, label.start, label.length);
    }
    return;
  }
  struct arena_mark mark = arena_mark(graph->arena);
  struct isa_instruction_list list =
      isa_parse_lines(graph->isa, graph->arena, piece->text, size, is_intel);
  if (search.slot && list.count == 1 && list.items->name &&
      (label.length == 0 || is_branch_to(list.items, label))) {
    const struct isa_instruction *code = decoded_add(loader->decoded, search, key, list.items);
    arena_release(graph->arena, mark);
    add_instruction(loader, code, piece);
    return;
  }
  for (size_t i = 0; i < list.count; i++) {
    add_instruction(loader, &list.items[i], piece);
  }
}

/* The pieces are decoded as one run, so that a prefix joins the instruction after it. An
 * instruction belongs to the piece that holds its last byte. */
static void load_bytes(struct loader *loader, const struct uoplint_piece *pieces, size_t count) {
  const struct flow_graph *graph = loader->graph;
  size_t size = 0;
  for (size_t i = 0; i < count; i++) {
    size += pieces[i].size;
  }
  uint8_t *bytes = arena_uninitialized(graph->arena, size, 1);
  size_t copied = 0;
  for (size_t i = 0; i < count; i++) {
    if (pieces[i].size) {
      memcpy(bytes + copied, pieces[i].bytes, pieces[i].size);
      copied += pieces[i].size;
    }
  }
  const struct uoplint_piece *piece = pieces;
  size_t piece_end = piece->size;
  for (size_t offset = 0; offset < size;) {
    struct isa_instruction code;
    isa_decode(graph->isa, graph->arena, bytes + offset, size - offset, &code);
    offset = MIN(offset + MAX(code.length, 1), size);
    while (piece_end < offset) {
      piece_end += (++piece)->size;
    }
    if (piece->symbol && offset == piece_end) {
      isa_set_symbol(graph->isa, graph->arena, &code, piece->symbol, piece->symbol_offset);
    }
    add_instruction(loader, &code, piece);
  }
}

/* Inline assembly can branch, and even loop, where the compiler sees a straight run. */
static bool hides_branches(const struct loader *loader) {
  for (uint32_t i = 1; i < loader->count; i++) {
    if (flow_is_branch(&loader->instructions[i - 1]) && !flow_is_branch(&loader->instructions[i])) {
      return true;
    }
  }
  return false;
}

static struct block_code load_block(const struct flow_graph *graph, uint32_t block) {
  struct uoplint_block_code given = graph->function->get_code(graph->function->context, block);
  struct loader loader = {graph, graph->callees ? graph->callees->decoded : NULL,
                          .room = (uint32_t)given.piece_count};
  loader.instructions = arena_uninitialized(graph->arena, loader.room, sizeof *loader.instructions);
  for (size_t start = 0; start < given.piece_count;) {
    size_t end = start + 1;
    if (given.pieces[start].text) {
      load_text(&loader, &given.pieces[start]);
    } else {
      while (end < given.piece_count && !given.pieces[end].text) {
        end++;
      }
      load_bytes(&loader, &given.pieces[start], end - start);
    }
    start = end;
  }
  return (struct block_code){
      .instructions = loader.instructions,
      .count = loader.count,
      .is_incomplete = given.is_incomplete || hides_branches(&loader),
      .is_loaded = true,
  };
}

const struct block_code *flow_code_of(const struct flow_graph *graph, uint32_t block) {
  if (!graph->code[block].is_loaded) {
    graph->code[block] = load_block(graph, block);
  }
  return &graph->code[block];
}

struct flow_graph flow_graph_of_function(struct isa *isa, struct arena *arena,
                                         const struct uoplint_function *function,
                                         struct flow_callees *callees) {
  return (struct flow_graph){
      .isa = isa,
      .arena = arena,
      .blocks = function->blocks,
      .block_count = function->block_count,
      .code = ARENA_ARRAY(arena, struct block_code, function->block_count),
      .function = function,
      .callees = callees,
  };
}

struct flow_loop_list flow_loops_of_function(struct isa *isa, struct arena *arena,
                                             const struct uoplint_function *function,
                                             struct flow_options options) {
  struct flow_graph graph = flow_graph_of_function(isa, arena, function, options.callees);
  return flow_loops_of_graph(&graph, options);
}
