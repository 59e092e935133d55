/* What a path costs beyond its steps: the further passes of inner loops, and long callees. */
#ifndef UOPLINT_EXPLAIN_NEST_H
#define UOPLINT_EXPLAIN_NEST_H

#include "explain/explain.h"
#include "explain/study.h"

#define UNSEEN_CODE "some of its code, such as inline assembly, cannot be seen"

/* What keeps a cost from being exact. */
struct gaps {
  const struct flow_instruction *call; /* that is not counted */
  const struct flow_instruction *unmodelled;
  const char *unseen;     /* why some code cannot be seen */
  const char *estimate;   /* of a timed cost */
  uint32_t assumed_count; /* loops whose passes are assumed */
  struct flow_visit longest_assumed;
};

static inline bool gaps_make_bound(const struct gaps *gaps) {
  return gaps->call || gaps->unmodelled || gaps->unseen;
}

/* Adds those among the path's own steps. */
void gaps_of_steps(struct gaps *gaps, const struct model_cpu *cpu, const struct flow_path *path,
                   const struct model_lowering *lowering);
bool gaps_is_uncounted_call(const struct model_cpu *cpu, const struct flow_step *step);
/* Sets the finding's certainty and its reason. `call_count` is of those that are not counted. */
void gaps_label(const struct study *study, const struct gaps *gaps, uint32_t call_count,
                struct finding *finding);

/* In cycles per pass. */
struct rest {
  double in_loops;
  double in_callees;
  struct gaps loop_gaps;
  struct gaps callee_gaps;
};

void gaps_add(struct gaps *gaps, const struct gaps *more);
struct rest nest_rest_of(const struct explain_request *request, struct arena *arena,
                         const struct flow_path *path);

/* The cycles of a short loop's pass where it runs, inside its parent, if successive entries overlap
 * enough to matter; else 0. `visit` is set to the stay that this is for. */
double nest_cycles_in_parent(const struct explain_request *request, const struct study *study,
                             struct flow_visit *visit);
/* Whether so much overlaps that what bounds a long run is no cause. */
bool nest_hides_cause(const struct study *study, double cycles_in_parent);

/* Sets the range of the finding's costs, and its own part. Returns what makes any path a bound. */
struct gaps paths_time(const struct study *study, const struct explain_request *request,
                       struct finding *finding);
void paths_note(struct study *study, const struct finding *finding, bool is_bound);

/* The rest of the finding must be set. */
struct pass_summary summary_of_pass(const struct study *study,
                                    const struct explain_request *request,
                                    const struct finding *finding);
bool summary_has_branchy_callee(const struct flow_path *path);

/* The loop must have no `problem`. */
struct study explain_start_study(struct arena *arena, const struct explain_request *request);

/* model_lower(), with a function's calls separated. */
struct model_lowering explain_lower(struct model_cpu *cpu, struct arena *arena,
                                    const struct flow_loop *loop, const struct flow_path *path);

/* The cycles from a function's arguments to its result; 0 if no chain links them. */
double function_latency(const struct study *study);

#endif
