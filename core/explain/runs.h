/* Runs the simulator, once for each distinct program: inlining and templates repeat loops, often
 * with other registers and addresses, and the simulator sees neither. */
#ifndef UOPLINT_EXPLAIN_RUNS_H
#define UOPLINT_EXPLAIN_RUNS_H

#include "base/table.h"
#include "explain/bounds.h"

struct runs {
  struct table results; /* in an arena of its own: the runs release their scratch */
};

/* `arena` is scratch. `passes` is 0 for the steady state. */
struct sim_result runs_simulate(struct runs *runs, struct arena *arena,
                                const struct scenario *scenario, uint32_t passes);

/* Cycles per pass; 0 if there is no result. */
double runs_cycles(struct runs *runs, struct arena *arena, const struct scenario *scenario,
                   uint32_t passes);

/* The most cycles from an operation's dispatch to its retirement, on the way to the steady state.
 */
uint32_t runs_longest_stay(struct runs *runs, struct arena *arena, const struct scenario *scenario);

#endif
