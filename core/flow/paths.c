/* Turns routes into steps, with those of callees and inner loops in their places.
 *
 * A nest is one long path, so that the simulator sees successive entries of a short loop overlap.
 * That matters only for as many steps as a core holds at once, which also bounds every path. */
#include "flow/graph.h"

#include "base/util.h"

#include <math.h>

enum {
  WINDOW_STEPS = 640,        /* more than any reorder buffer holds */
  LONG_STAY_STEPS = 3000,    /* beside these, what overlaps at the two ends is small */
  ASSUMED_STAY_STEPS = 160,  /* the most that are spent on a guess */
  MOST_INNER_STEPS = 2500,   /* in one path of a loop */
  MOST_FUNCTION_STEPS = 160, /* and of a function, whose calls are costed apart */
};

struct tracer {
  const struct flow_graph *graph;
  struct flow_step *steps;
  struct flow_visit *visits;
  struct flow_path path;
  uint32_t room; /* for steps of inner loops and callees */
  bool enters_loops;
};

static struct flow_step *add_step(struct tracer *tracer, struct flow_step step) {
  struct flow_step *added =
      ARENA_PUSH(tracer->graph->arena, tracer->steps, tracer->path.step_count);
  *added = step;
  return added;
}

/* Adds as many of the wanted passes as there is room for, and returns their number. */
static uint32_t add_visit(struct tracer *tracer, struct flow_visit visit, uint32_t wanted) {
  const struct flow_path *pass = visit.loop->whole;
  bool is_loop = visit.loop->facts.role != UOPLINT_ROLE_FUNCTION;
  if (pass && pass->step_count <= WINDOW_STEPS) {
    visit.passes_among_steps = MIN(wanted, tracer->room / pass->step_count);
    tracer->room -= visit.passes_among_steps * pass->step_count;
  }
  for (uint32_t copy = 0; copy < visit.passes_among_steps; copy++) {
    for (const struct flow_step *step = pass->steps; step < pass->steps + pass->step_count;
         step++) {
      add_step(tracer,
               (struct flow_step){step->instruction, step->is_taken, step->is_followed,
                                  .is_inner = true, .is_nested = is_loop || step->is_nested});
    }
  }
  *ARENA_PUSH(tracer->graph->arena, tracer->visits, tracer->path.visit_count) = visit;
  return visit.passes_among_steps;
}

static struct flow_visit visit_of(const struct flow_loop *loop) {
  if (flow_is_part_of_parent(loop)) {
    return (struct flow_visit){loop, 1, .is_assumed = true};
  }
  if (loop->passes > 0) {
    return (struct flow_visit){loop, loop->passes, .is_assumed = false};
  }
  uint64_t usual = loop->facts.role == UOPLINT_ROLE_MAIN ? FLOW_ASSUMED_PASSES : 1;
  uint64_t passes = loop->facts.passes ? loop->facts.passes : usual;
  passes = loop->facts.most_passes ? MIN(passes, loop->facts.most_passes) : passes;
  return (struct flow_visit){loop, (double)passes, .is_assumed = true};
}

static uint32_t passes_to_simulate(struct flow_visit visit) {
  double length = visit.loop->whole ? visit.loop->whole->step_count : WINDOW_STEPS;
  double room = visit.is_assumed                          ? ASSUMED_STAY_STEPS
                : visit.passes * length > LONG_STAY_STEPS ? MIN(length, WINDOW_STEPS)
                                                          : WINDOW_STEPS;
  return (uint32_t)MIN(MAX(floor(visit.passes), 1), room / length);
}

static void add_inner_loop(struct tracer *tracer, const struct flow_loop *loop) {
  struct flow_visit visit = visit_of(loop);
  if (add_visit(tracer, visit, tracer->enters_loops ? passes_to_simulate(visit) : 0) > 0) {
    struct flow_step *last = &tracer->steps[tracer->path.step_count - 1];
    last->is_taken &= last->instruction->code.control != ISA_CONDITIONAL_BRANCH;
  }
}

/* The call is the last step. Whatever the callee does is reported there. */
static bool add_callee(struct tracer *tracer) {
  uint32_t first = tracer->path.step_count;
  const struct flow_instruction *call = tracer->steps[first - 1].instruction;
  const struct flow_loop *callee = flow_follow_call(tracer->graph, call);
  if (!callee) {
    return false;
  }
  tracer->steps[first - 1].is_taken = true;
  tracer->steps[first - 1].is_followed = call->code.control == ISA_CALL;
  if (add_visit(tracer, (struct flow_visit){callee, .passes = 1}, 1) == 0) {
    /* Its return alone keeps the stack in step. */
    add_step(tracer, callee->whole->steps[callee->whole->step_count - 1])->is_inner = true;
  }
  for (uint32_t i = first; i < tracer->path.step_count && call->location; i++) {
    struct flow_instruction *placed =
        arena_copy(tracer->graph->arena, tracer->steps[i].instruction, 1, sizeof *placed);
    placed->location = call->location;
    tracer->steps[i].instruction = placed;
  }
  return true;
}

/* The index of the branch that takes this edge, or the block's length if none does. */
static uint32_t taken_branch(const struct uoplint_block *block, const struct block_code *code,
                             uint32_t edge) {
  uint32_t first = code->count;
  while (first > 0 && flow_is_branch(&code->instructions[first - 1])) {
    first--;
  }
  if (first == code->count) {
    return code->count;
  }
  uint32_t last = code->count - 1;
  bool always_jumps = code->instructions[last].code.control != ISA_CONDITIONAL_BRANCH;
  if (block->edges[edge].is_fall_through) {
    return always_jumps ? last : code->count;
  }
  if (always_jumps && edge == block->edge_count - 1) {
    return last;
  }
  uint32_t branch = first;
  for (uint32_t i = 0; i < edge && branch < last; i++) {
    branch += !block->edges[i].is_fall_through;
  }
  return branch;
}

static enum flow_other_way other_way_of(const struct flow_graph *graph, struct hop hop) {
  const struct way *ways = hop.node->ways;
  if (hop.node->way_count == 1) {
    return FLOW_OTHER_WAY_LEAVES;
  }
  for (const struct way *way = ways; way < ways + hop.node->way_count; way++) {
    if (way != hop.way && !flow_is_rare(graph, way->block, way->edge)) {
      bool is_rare = flow_is_rare(graph, hop.way->block, hop.way->edge);
      return is_rare ? FLOW_OTHER_WAY_IS_RARE : FLOW_OTHER_WAY_STAYS;
    }
  }
  return FLOW_OTHER_WAY_IS_RARE;
}

static void add_block(struct tracer *tracer, struct hop hop) {
  const struct flow_graph *graph = tracer->graph;
  const struct uoplint_block *block = &graph->blocks[hop.node->block];
  const struct block_code *code = &graph->code[hop.node->block];
  bool returns = hop.way->edge == FLOW_NO_EDGE;
  uint32_t taken = returns ? code->count - 1 : taken_branch(block, code, hop.way->edge);
  for (uint32_t i = 0; i < code->count && i <= taken; i++) {
    const struct flow_instruction *instruction = &code->instructions[i];
    enum isa_control control = instruction->code.control;
    struct flow_step *step =
        add_step(tracer, (struct flow_step){instruction, .is_taken = i == taken});
    if (returns && i == taken) {
      step->is_followed = control == ISA_RETURN;
      tracer->path.tail_call = step->is_followed || add_callee(tracer) ? NULL : instruction;
    } else if (control == ISA_CALL) {
      add_callee(tracer);
    } else if (control == ISA_CONDITIONAL_BRANCH && block->edge_count > 1) {
      step->other_way = other_way_of(graph, hop);
      bool has_profile = flow_has_profile(graph, hop.node->block);
      step->odds = has_profile ? block->edges[hop.way->edge].probability : 0;
    } else if (control == ISA_INDIRECT_JUMP) {
      step->other_way = FLOW_OTHER_WAY_STAYS;
    }
    const struct block_counts *counts = graph->counts ? &graph->counts[hop.node->block] : NULL;
    if (counts && counts->is_known && flow_is_branch(instruction)) {
      step->has_miss_rate = true;
      step->miss_rate = (float)(counts->mispredicts / MAX(counts->runs, 1));
    }
  }
}

/* 0 if the compiler gave no probabilities. */
static double probability_of_route(const struct flow_graph *graph, const struct route *route) {
  double probability = 1;
  for (const struct hop *hop = route->hops; hop < route->hops + route->count; hop++) {
    const struct uoplint_block *block = &graph->blocks[hop->way->block];
    if (block->edge_count > 1 && !hop->node->inner) {
      probability *= block->edges[hop->way->edge].probability;
    }
  }
  return probability;
}

static struct flow_path path_of_route(const struct flow_graph *graph, const struct loop_body *body,
                                      const struct route *route, bool enters_loops) {
  uint32_t top = 0;
  for (uint32_t i = 0; i < route->count && body->depth > 0; i++) {
    top = route->hops[i].node->block < route->hops[top].node->block ? i : top;
  }
  struct tracer tracer = {graph, .room = body->depth > 0 ? MOST_INNER_STEPS : MOST_FUNCTION_STEPS,
                          .enters_loops = enters_loops};
  for (uint32_t i = 0; i < route->count; i++) {
    struct hop hop = route->hops[(top + i) % route->count];
    if (hop.node->inner) {
      add_inner_loop(&tracer, hop.node->inner->loop);
    } else {
      add_block(&tracer, hop);
    }
  }
  /* A pass may be nothing but an inner loop that is too long to copy. Its branch stands for it. */
  const struct flow_path *inner = tracer.visits ? tracer.visits[0].loop->whole : NULL;
  if (enters_loops && tracer.path.step_count == 0 && inner) {
    add_step(&tracer, (struct flow_step){inner->steps[inner->step_count - 1].instruction,
                                         .is_taken = true, .is_inner = true});
  }
  struct flow_path path = tracer.path;
  path.steps = tracer.steps;
  path.visits = tracer.visits;
  path.is_loop = true;
  path.probability = probability_of_route(graph, route);
  flow_plan_dependences(graph, &path, body->loop);
  return path;
}

static bool meets_loop(const struct route *route) {
  for (uint32_t i = 0; i < route->count; i++) {
    if (route->hops[i].node->inner) {
      return true;
    }
  }
  return false;
}

void flow_make_first_path(const struct flow_graph *graph, const struct loop_body *body,
                          const struct route_list *routes) {
  struct flow_loop *loop = body->loop;
  if (routes->count == 0) {
    loop->problem = body->depth == 0 ? "it never returns" : "no way round it was found";
    return;
  }
  struct flow_path *paths = ARENA_ARRAY(graph->arena, struct flow_path, routes->count + 1);
  paths[0] = path_of_route(graph, body, routes->items, false);
  struct flow_path *whole = paths;
  if (meets_loop(routes->items)) {
    whole = &paths[routes->count];
    *whole = path_of_route(graph, body, routes->items, true);
  }
  if (whole->step_count == 0) {
    loop->problem = "none of its instructions can be seen";
    return;
  }
  loop->paths = paths;
  loop->whole = whole;
  loop->path_count = routes->count;
  loop->has_untried_paths = routes->has_more;
}

void flow_make_other_paths(const struct flow_graph *graph, const struct loop_body *body,
                           const struct route_list *routes) {
  struct flow_path *paths = (struct flow_path *)body->loop->paths;
  for (uint32_t i = 1; i < body->loop->path_count; i++) {
    paths[i] = path_of_route(graph, body, &routes->items[i], false);
  }
}
