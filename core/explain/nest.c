/* A pass of a nest costs what its steps take in the simulator, and then each pass of an inner loop
 * that is not among them at that loop's own cost. Each loop's cost is worked out once. */
#include "explain/nest.h"

#include "base/util.h"

/* Keeps the product of a deep nest's trips a number that can be printed and stored. */
static const double MOST_CYCLES = 1e15;
/* A short loop gets its cost in its parent if that is at most this share of its steady one. */
static const double NOTABLE_OVERLAP = 0.85;
/* With known trips the figure changes sooner, by a step that is too small to fail the gate. */
static const double LEAST_OVERLAP = 0.93;

/* One pass of a loop, or one call of a function. */
struct tally {
  bool has_rest;
  double rest;
  struct gaps rest_gaps;
  bool is_simulated;
  double steps;
  struct gaps step_gaps;
};

static struct table *memo_of(const struct explain_request *request, const struct flow_loop *loop) {
  return loop->memo ? loop->memo : request->tallies;
}

static struct tally *tally_of(const struct explain_request *request, const struct flow_loop *loop) {
  const void *key[] = {loop, request->cpu};
  return table_value(memo_of(request, loop), key, sizeof key, sizeof(struct tally));
}

static const struct tally *with_rest(const struct explain_request *request, struct arena *arena,
                                     const struct flow_loop *loop) {
  struct tally *tally = tally_of(request, loop);
  if (!tally->has_rest) {
    tally->has_rest = true;
    tally->rest_gaps.unseen = loop->is_incomplete ? UNSEEN_CODE : NULL;
    struct rest rest = nest_rest_of(request, arena, loop->whole);
    tally->rest = rest.in_loops + rest.in_callees;
    gaps_add(&tally->rest_gaps, &rest.loop_gaps);
    gaps_add(&tally->rest_gaps, &rest.callee_gaps);
  }
  return tally;
}

static const struct tally *with_steps(const struct explain_request *request, struct arena *arena,
                                      const struct flow_loop *loop) {
  struct tally *tally = tally_of(request, loop);
  if (!tally->is_simulated) {
    tally->is_simulated = true;
    flow_complete_path(arena, loop->whole);
    struct arena_mark mark = arena_mark(arena);
    struct model_lowering lowering = explain_lower(request->cpu, arena, loop, loop->whole);
    struct scenario scenario = {model_machine(request->cpu), lowering.program};
    tally->steps = runs_cycles(request->runs, arena, &scenario, 0);
    lowering.estimate = arena_string(memo_of(request, loop)->arena, lowering.estimate);
    gaps_of_steps(&tally->step_gaps, request->cpu, loop->whole, &lowering);
    tally->step_gaps.unseen = tally->steps == 0 ? "some of its code is too slow to simulate" : NULL;
    arena_release(arena, mark);
  }
  return tally;
}

static double add_visit(const struct explain_request *request, struct arena *arena,
                        const struct flow_visit *visit, struct gaps *gaps) {
  if (!visit->loop->whole) {
    gaps_add(gaps, &(struct gaps){.unseen = "a loop inside it is not analysed"});
    return 0;
  }
  if (visit->is_assumed) {
    gaps_add(gaps, &(struct gaps){.assumed_count = 1, .longest_assumed = *visit});
  }
  const struct tally *tally = with_rest(request, arena, visit->loop);
  gaps_add(gaps, &tally->rest_gaps);
  double cycles = visit->passes * tally->rest;
  if (visit->passes > visit->passes_among_steps) {
    cycles += (visit->passes - visit->passes_among_steps) *
              with_steps(request, arena, visit->loop)->steps;
    gaps_add(gaps, &tally->step_gaps);
  }
  if (cycles > MOST_CYCLES) {
    gaps_add(gaps, &(struct gaps){.unseen = "its inner loops run too long to count"});
  }
  return MIN(cycles, MOST_CYCLES);
}

struct rest nest_rest_of(const struct explain_request *request, struct arena *arena,
                         const struct flow_path *path) {
  struct rest rest = {0};
  for (uint32_t i = 0; i < path->visit_count; i++) {
    const struct flow_visit *visit = &path->visits[i];
    if (visit->loop->facts.role == UOPLINT_ROLE_FUNCTION) {
      rest.in_callees += add_visit(request, arena, visit, &rest.callee_gaps);
    } else {
      rest.in_loops += add_visit(request, arena, visit, &rest.loop_gaps);
    }
  }
  return rest;
}

/* The parent's own steps take their dispatch slots. Its loops share the other cycles in proportion
 * to what they would take in long runs, but none gets faster than its ports and widths allow. */
double nest_cycles_in_parent(const struct explain_request *request, const struct study *study,
                             struct flow_visit *visit) {
  const struct flow_loop *parent = study->loop->parent;
  const double *bounds = study->bounds.cycles;
  double least =
      MAX(bounds[BOTTLENECK_PORTS], MAX(bounds[BOTTLENECK_DISPATCH], bounds[BOTTLENECK_FRONT_END]));
  if (!parent || !parent->whole || least > LEAST_OVERLAP * study->cycles) {
    return 0;
  }
  const struct flow_path *path = parent->whole;
  *visit = (struct flow_visit){0};
  for (uint32_t i = 0; i < path->visit_count; i++) {
    *visit = path->visits[i].loop == study->loop ? path->visits[i] : *visit;
  }
  if (visit->passes_among_steps < 2) {
    return 0;
  }
  double steady = 0;
  for (uint32_t i = 0; i < path->visit_count; i++) {
    const struct flow_visit *other = &path->visits[i];
    if (other->passes_among_steps > 0) {
      steady += other->passes_among_steps * with_steps(request, study->arena, other->loop)->steps;
    }
  }
  double own = (double)parent->paths[0].step_count / study->scenario.machine->dispatch_width;
  double share = (with_steps(request, study->arena, parent)->steps - own) / steady;
  double overlapped = MAX(share * study->cycles, least);
  double weight = MIN(visit->passes_among_steps / visit->passes, 1);
  double cycles = weight * overlapped + (1 - weight) * study->cycles;
  double most_share = visit->is_assumed ? NOTABLE_OVERLAP : LEAST_OVERLAP;
  return cycles <= most_share * study->cycles ? cycles : 0;
}

bool nest_hides_cause(const struct study *study, double cycles_in_parent) {
  return cycles_in_parent > 0 && cycles_in_parent <= NOTABLE_OVERLAP * study->cycles;
}
