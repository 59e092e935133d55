/* Turns a graph into the list of its loops and blocks. */
#include "flow/graph.h"

#include "base/table.h"
#include "base/util.h"
#include "flow/effects.h"

#include <inttypes.h>
#include <stdlib.h>

/* Gathers the loop's instructions, unless there are too many or none. */
static void gather(const struct flow_graph *graph, const struct block_code *blocks, uint32_t count,
                   struct flow_loop *loop) {
  for (uint32_t i = 0; i < count; i++) {
    loop->instruction_count += blocks[i].count;
    loop->is_incomplete |= blocks[i].is_incomplete;
  }
  if (loop->instruction_count == 0 && loop->height == 0) {
    loop->problem = "it has no instructions that can be seen";
    return;
  }
  if (loop->instruction_count > FLOW_MOST_INSTRUCTIONS) {
    loop->problem =
        arena_printf(graph->arena, "it has %" PRIu32 " instructions, and the limit is %d",
                     loop->instruction_count, FLOW_MOST_INSTRUCTIONS);
    return;
  }
  const struct flow_instruction **next =
      arena_uninitialized(graph->arena, loop->instruction_count, sizeof *next);
  loop->instructions = next;
  for (uint32_t i = 0; i < count; i++) {
    for (uint32_t j = 0; j < blocks[i].count; j++) {
      const struct flow_instruction *instruction = *next++ = &blocks[i].instructions[j];
      loop->call_count += instruction->code.control == ISA_CALL;
      loop->spill_count += flow_memory(instruction)->is_spill;
    }
  }
}

/* The branch that closes a loop is the test in the loop statement. */
static const struct uoplint_location *location_of(struct block_code code, bool is_loop) {
  for (uint32_t i = 0; i < code.count; i++) {
    const struct flow_instruction *instruction =
        &code.instructions[is_loop ? code.count - 1 - i : i];
    if (instruction->location && instruction->location->line) {
      return instruction->location;
    }
  }
  return NULL;
}

static const char *name_of(const struct flow_graph *graph, const struct flow_loop *loop) {
  if (graph->function || loop->path_count == 0) {
    return NULL;
  }
  const struct flow_path *path = loop->paths[0].step_count > 0 ? loop->paths : loop->whole;
  uint64_t address = path->steps[0].instruction->address;
  if (address) {
    return arena_printf(graph->arena, "0x%" PRIx64, address);
  }
  const struct flow_step *last = &path->steps[path->step_count - 1];
  return last->is_taken && loop->facts.role != UOPLINT_ROLE_FUNCTION
             ? last->instruction->code.symbol
             : NULL;
}

static void list_unfollowed_calls(const struct flow_graph *graph, struct flow_loop *loop,
                                  bool is_followed) {
  const struct flow_instruction **calls = NULL;
  for (uint32_t i = 0; i < loop->instruction_count && loop->call_count > 0; i++) {
    const struct flow_instruction *instruction = loop->instructions[i];
    if (instruction->code.control == ISA_CALL &&
        (!is_followed || !flow_follow_call(graph, instruction))) {
      *ARENA_PUSH(graph->arena, calls, loop->unfollowed_call_count) = instruction;
    }
  }
  loop->unfollowed_calls = calls;
}

struct flow_loop flow_straight_run(const struct flow_graph *graph, struct block_code code,
                                   bool is_loop) {
  struct flow_loop loop = {
      .facts.role = is_loop ? UOPLINT_ROLE_MAIN : UOPLINT_ROLE_BLOCK,
      .facts.location = location_of(code, is_loop),
      .depth = is_loop,
  };
  gather(graph, &code, 1, &loop);
  if (loop.problem) {
    return loop;
  }
  struct flow_step *steps = ARENA_ARRAY(graph->arena, struct flow_step, code.count);
  for (uint32_t i = 0; i < code.count; i++) {
    steps[i].instruction = &code.instructions[i];
  }
  steps[code.count - 1].is_taken = is_loop;
  struct flow_path *path = ARENA_NEW(graph->arena, struct flow_path);
  *path = (struct flow_path){.steps = steps, .step_count = code.count, .is_loop = is_loop};
  flow_find_dependences(graph, path, &loop);
  loop.paths = loop.whole = path;
  loop.path_count = 1;
  list_unfollowed_calls(graph, &loop, false);
  return loop;
}

static bool is_same_place(const struct uoplint_location *left,
                          const struct uoplint_location *right) {
  while (left && right && left->line == right->line && left->column == right->column) {
    left = left->inlined_at;
    right = right->inlined_at;
  }
  return !left && !right;
}

bool flow_share_statement(const struct flow_loop *first, const struct flow_loop *second) {
  const struct uoplint_location *left = first ? first->facts.location : NULL;
  const struct uoplint_location *right = second ? second->facts.location : NULL;
  if (!left || !right || left->line == 0 || left->column == 0) {
    return false;
  }
  return is_same_place(left, right);
}

bool flow_is_part_of_parent(const struct flow_loop *loop) {
  return flow_share_statement(loop, loop->parent) &&
         (loop->passes == 0 || loop->passes == loop->parent->passes);
}

struct block_list flow_own_blocks(const struct flow_graph *graph, const struct loop_body *body) {
  uint32_t given_count = graph->function ? graph->function->block_count : graph->block_count;
  struct block_list blocks = {ARENA_ARRAY(graph->arena, uint32_t, body->node_count), 0};
  for (const struct body_node *node = body->nodes; node < body->nodes + body->node_count; node++) {
    if (!node->inner && node->block < given_count) {
      blocks.items[blocks.count++] = node->block;
    }
  }
  return blocks;
}

static void gather_body(const struct flow_graph *graph, const struct loop_body *body,
                        struct block_list blocks) {
  struct flow_loop *loop = body->loop;
  uint32_t *layout = arena_copy(graph->arena, blocks.items, blocks.count, sizeof *layout);
  qsort(layout, blocks.count, sizeof *layout, compare_uint32s);
  struct block_code *code = ARENA_ARRAY(graph->arena, struct block_code, blocks.count);
  for (uint32_t i = 0; i < blocks.count; i++) {
    code[i] = *flow_code_of(graph, layout[i]);
  }
  gather(graph, code, blocks.count, loop);
  for (const struct body_node *node = body->nodes; node < body->nodes + body->node_count; node++) {
    if (node->inner) {
      loop->call_count += node->inner->loop->call_count;
      loop->spill_count += node->inner->loop->spill_count;
    }
  }
  if (body->height > FLOW_MOST_LEVELS) {
    loop->problem =
        arena_printf(graph->arena, "it holds loops %" PRIu32 " deep, and the limit is %d",
                     body->height, FLOW_MOST_LEVELS);
  }
}

static bool is_inlined_by(const struct uoplint_location *location,
                          const struct uoplint_location *call) {
  while (location && !is_same_place(location->inlined_at, call)) {
    location = location->inlined_at;
  }
  return location != NULL;
}

static bool is_mostly_inlined_by(const struct flow_loop *loop,
                                 const struct uoplint_location *call) {
  uint32_t located = 0;
  uint32_t inlined = 0;
  for (uint32_t i = 0; i < loop->instruction_count && !loop->problem; i++) {
    const struct uoplint_location *location = loop->instructions[i]->location;
    located += location && location->line;
    inlined += location && location->line && is_inlined_by(location, call);
  }
  return 2 * inlined >= located;
}

/* The last block that leads back to the header has the test of the loop statement. */
static const struct uoplint_location *locate_loop(const struct flow_graph *graph,
                                                  const struct flow_loop *loop,
                                                  struct block_list blocks) {
  const struct uoplint_location *location = NULL;
  for (uint32_t i = blocks.count; i-- > 0 && !location;) {
    location = location_of(graph->code[blocks.items[i]], true);
  }
  /* That block may end in the code of a small function that the loop calls. */
  while (location && location->inlined_at && !is_mostly_inlined_by(loop, location->inlined_at)) {
    location = location->inlined_at;
  }
  return location;
}

/* Whether it can only end by one test, which a compiler may have copied. */
static bool has_one_exit(const struct flow_graph *graph, const struct loop_body *body) {
  const struct uoplint_location *first = NULL;
  uint32_t count = 0;
  for (const struct body_node *node = body->nodes; node < body->nodes + body->node_count; node++) {
    const struct uoplint_block *block = &graph->blocks[node->block];
    for (uint32_t edge = 0; edge < block->edge_count && !node->inner; edge++) {
      if (flow_stays_in_body(node, edge) || flow_is_dead_end(graph, block->edges[edge].target)) {
        continue;
      }
      const struct uoplint_location *test = location_of(graph->code[node->block], true);
      if (count++ > 0 &&
          !(first && test && test->line == first->line && test->column == first->column)) {
        return false;
      }
      first = test;
    }
  }
  return true;
}

static void describe_body(const struct flow_graph *graph, const struct loop_body *body,
                          const double *entries, struct table *memo) {
  struct flow_loop *loop = body->loop;
  const struct uoplint_function *function = graph->function;
  const struct uoplint_block *header = &graph->blocks[body->nodes[0].block];
  loop->depth = body->depth;
  loop->height = body->height;
  loop->memo = memo;
  struct block_list blocks = flow_own_blocks(graph, body);
  loop->blocks = blocks.items;
  loop->block_count = blocks.count;
  loop->header = body->nodes[0].block;
  gather_body(graph, body, blocks);
  if (body->depth == 0) {
    loop->facts = (struct uoplint_loop_facts){.role = UOPLINT_ROLE_FUNCTION};
    loop->facts.location = function ? function->location : NULL;
    loop->frequency = 1;
    return;
  }
  loop->parent = body->depth > 1 ? body->place.body->loop : NULL;
  loop->frequency = header->frequency;
  loop->is_cold = header->is_cold;
  loop->facts.most_passes = body->most_passes;
  loop->passes = (double)body->counted_passes;
  if (function && function->get_loop_facts && blocks.count > 0) {
    loop->facts =
        function->get_loop_facts(function->context, blocks.items, blocks.count, body->height);
    if (loop->facts.passes && has_one_exit(graph, body)) {
      loop->passes = (double)loop->facts.passes;
    }
  }
  double entered = entries && body->place.node > 0 ? entries[body->nodes[0].block] : 0;
  if (loop->passes == 0 && entered > 0) {
    loop->passes = MAX(header->frequency / entered, 1);
  }
  if (graph->counts) {
    flow_measure_passes(graph, body);
  }
  if (!loop->facts.location) {
    loop->facts.location = locate_loop(graph, loop, blocks);
  }
}

static uint32_t count_branches(const struct flow_loop *loop) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < loop->instruction_count && !loop->problem; i++) {
    count += loop->instructions[i]->code.control == ISA_CONDITIONAL_BRANCH;
  }
  return count;
}

static uint64_t hash_statement(const struct flow_loop *loop) {
  uint64_t hash = 0;
  for (const struct uoplint_location *at = loop->facts.location; at; at = at->inlined_at) {
    hash = scramble(hash + ((uint64_t)at->line << 32 | at->column));
  }
  return hash;
}

/* GCC copies an outer loop for when its inner loop has nothing to do, or so little that it can be
 * unrolled away. No time goes there. A full copy inside its original is just a `continue`. */
static bool is_idle_copy(const struct flow_graph *graph, const struct flow_loop *loop,
                         const struct flow_loop *outer) {
  if (loop->height > 0 || !flow_share_statement(loop, outer)) {
    return false;
  }
  bool is_empty = count_branches(loop) <= 2 && loop->instruction_count <= outer->instruction_count;
  return is_empty || (graph->function && !flow_share_statement(loop, loop->parent));
}

static void demote_idle_copies(const struct flow_graph *graph, const struct loop_tree *tree) {
  struct table outer_loops = {.arena = graph->arena};
  for (uint32_t i = 1; i < tree->body_count; i++) {
    const struct flow_loop *loop = tree->bodies[i]->loop;
    if (loop->parent && !flow_share_statement(loop, loop->parent)) {
      uint64_t key = hash_statement(loop->parent);
      table_insert(&outer_loops, &key, sizeof key)->value = (void *)loop->parent;
    }
  }
  for (uint32_t i = 1; i < tree->body_count && outer_loops.count > 0; i++) {
    struct flow_loop *loop = tree->bodies[i]->loop;
    uint64_t key = hash_statement(loop);
    if (is_idle_copy(graph, loop, table_find(&outer_loops, &key, sizeof key))) {
      loop->facts.role = UOPLINT_ROLE_FALLBACK;
    }
  }
}

/* Larger code has too many paths for a fourth to add much to the longest and the shortest. */
static uint32_t most_paths(const struct loop_body *body, struct flow_options options) {
  if (options.is_callee || (body->depth == 0 && body->height > 0)) {
    return 1;
  }
  return body->depth == 0 || body->height > 0 ? FLOW_MOST_PATHS - 1 : FLOW_MOST_PATHS;
}

struct flow_unfinished {
  struct flow_graph graph;
  const struct loop_body *body;
  struct route_list routes;
  bool lists_calls;
};

static void finish(const struct flow_unfinished *work) {
  flow_make_other_paths(&work->graph, work->body, &work->routes);
  if (work->lists_calls) {
    list_unfollowed_calls(&work->graph, work->body->loop, true);
  }
}

void flow_finish_loop(const struct flow_loop *loop) {
  const struct flow_unfinished *work = loop->unfinished;
  if (work) {
    work->body->loop->unfinished = NULL;
    finish(work);
  }
}

static void add_paths(const struct flow_graph *graph, const struct loop_body *body,
                      struct flow_options options) {
  struct flow_unfinished work = {
      .graph = *graph,
      .body = body,
      .routes = flow_choose_routes(graph, body, most_paths(body, options)),
      .lists_calls =
          body->height == 0 && body->depth > 0 && !options.is_callee && body->loop->call_count > 0,
  };
  flow_make_first_path(graph, body, &work.routes);
  if (body->loop->problem || (work.routes.count == 1 && !work.lists_calls)) {
    return;
  }
  if (options.leaves_unfinished) {
    body->loop->unfinished = arena_copy(graph->arena, &work, 1, sizeof work);
  } else {
    finish(&work);
  }
}

static void describe_loops(const struct flow_graph *graph, const struct loop_tree *tree,
                           struct flow_options options) {
  flow_count_passes(graph, tree);
  const double *entries = graph->function ? flow_weigh_entries(graph, tree) : NULL;
  entries = entries && graph->function->has_profile && !graph->counts ? entries : NULL;
  uint32_t first = options.whole_function ? 0 : 1;
  for (uint32_t i = tree->body_count; i-- > first;) {
    describe_body(graph, tree->bodies[i], entries,
                  options.is_callee ? &graph->callees->memo : NULL);
  }
  demote_idle_copies(graph, tree);
  for (uint32_t i = tree->body_count; i-- > first;) {
    struct flow_loop *loop = tree->bodies[i]->loop;
    if (!loop->problem) {
      add_paths(graph, tree->bodies[i], options);
    }
    loop->name = name_of(graph, loop);
  }
}

static struct flow_loop describe_block(const struct flow_graph *graph,
                                       const struct block_place *places, uint32_t block) {
  struct flow_loop loop = flow_straight_run(graph, graph->code[block], false);
  loop.name = name_of(graph, &loop);
  loop.depth = places[block].body->depth;
  loop.frequency = graph->blocks[block].frequency;
  loop.is_cold = graph->blocks[block].is_cold;
  return loop;
}

static void place_loop(struct loop_body *body, struct flow_loop *items, size_t index) {
  if (items) {
    body->loop = &items[index];
  }
}

/* Counts the results in their order, and gives each loop and block its place if there are `items`.
 */
static size_t place_results(const struct flow_graph *graph, const struct loop_tree *tree,
                            struct flow_options options, struct flow_loop *items) {
  size_t count = 0;
  for (uint32_t block = 0; block < graph->block_count; block++) {
    struct loop_body *body = tree->places[block].body;
    bool is_header = body->depth > 0 && tree->places[block].node == 0;
    if (is_header && body->depth > 1 && body->place.node == 0) {
      place_loop(body->place.body, items, count++); /* they share the header */
    }
    if (is_header) {
      place_loop(body, items, count++);
    }
    bool is_whole_loop = body->depth > 0 && body->node_count == 1;
    if (options.all_blocks && !is_whole_loop && flow_code_of(graph, block)->count > 0) {
      if (items) {
        items[count] = describe_block(graph, tree->places, block);
      }
      count++;
    }
  }
  place_loop(tree->bodies[0], items, count);
  return count + options.whole_function;
}

struct flow_loop_list flow_loops_of_graph(struct flow_graph *graph, struct flow_options options) {
  if (graph->block_count == 0) {
    return (struct flow_loop_list){0};
  }
  flow_share_dispatch(graph);
  struct loop_tree tree = flow_find_loops(graph);
  struct flow_loop_list list = {.count = place_results(graph, &tree, options, NULL)};
  if (list.count > 0) {
    list.items = ARENA_ARRAY(graph->arena, struct flow_loop, list.count);
    place_results(graph, &tree, options, list.items);
    flow_find_ways(graph, &tree);
    describe_loops(graph, &tree, options);
  }
  return list;
}
