/* Turns a loop into a finding: its cost, the cause, and what could be gained. */
#ifndef UOPLINT_EXPLAIN_EXPLAIN_H
#define UOPLINT_EXPLAIN_EXPLAIN_H

#include "explain/runs.h"
#include "finding/finding.h"

struct explain_request {
  struct runs *runs;     /* what one loop's analysis keeps for the next */
  struct table *tallies; /* the costs of loops, for as long as those of one function exist */
  struct isa *isa;
  struct model_cpu *cpu;
  const struct flow_loop *loop;
  uint32_t passes; /* exactly this many, and no what-if runs; 0 for the steady state */
  const struct uoplint_function *compiled; /* NULL for a listing */
  bool wants_strides;
};

/* Sets what the loop itself shows: its place, role and factors. */
void explain_start(struct finding *finding, const struct flow_loop *loop);

/* Sets the rest but for the names and the hotness. What it sets points into `arena` and the loop.
 */
void explain_loop(struct arena *arena, const struct explain_request *request,
                  struct finding *finding);

/* If so, the loop must be finished before the next is called. */
bool explain_screens_other_paths(struct isa *isa, const struct flow_loop *loop);

/* False only if its finding would show no gain. It takes a fraction of the time. */
bool explain_may_show_gain(struct arena *arena, const struct explain_request *request);

/* Takes away what each pass waits for from earlier ones, as between independent calls. */
void explain_separate_calls(struct arena *arena, struct sim_program *program);

/* The loop must have no `problem`. */
bool explain_is_vectorized(const struct flow_loop *loop);

#endif
