/* What `uoplint check` found: how each source loop compares with the old build or the baseline, and
 * the broken budgets. */
#ifndef UOPLINT_GATE_COMPARE_COMPARISON_H
#define UOPLINT_GATE_COMPARE_COMPARISON_H

#include "gate/budget/budget.h"
#include "gate/loop.h"
#include "gate/workload/workload.h"

#define GATE_DEFAULT_THRESHOLD 0.1

/* In the order in which they are shown. */
enum gate_verdict {
  GATE_REGRESSED,
  GATE_INCOMPARABLE, /* only a run can tell */
  GATE_EXCUSED,      /* slower, but it is cold or exempt */
  GATE_IMPROVED,
  GATE_NEW,
  GATE_VANISHED,
  GATE_UNCHANGED,
  GATE_VERDICT_COUNT,
};

/* What the two costs of a loop are divided by. */
enum gate_basis {
  GATE_BY_NOTHING,
  GATE_BY_ITERATION,
  GATE_BY_BYTE, /* of the data that it moves through */
  GATE_BY_PASS,
};

/* Which of a loop's costs is shown. */
enum gate_measure {
  GATE_LIKELIEST_PATH,
  GATE_AVERAGE_PATH,
  GATE_UNPREDICTED,
  GATE_WHOLE_NEST,
};

/* What the verdict rests on, besides the two costs. */
enum gate_caveat {
  GATE_NO_CAVEAT,
  /* Of a regressed loop. */
  GATE_GAINS_CALL,
  GATE_GAINS_UNMODELLED,
  GATE_GAINS_LOOP,
  GATE_GAINS_COLUMNS,
  GATE_LOSES_COST,
  GATE_LOSES_WIDE_LOOP,
  GATE_EXTRA_COPY,
  GATE_TAKES_OVER,
  GATE_SPLIT,
  /* Of an incomparable one. */
  GATE_GUESSED_PATH,
  GATE_OPEN_TRIPS,
  GATE_UNKNOWN_CALLS,
  GATE_UNKNOWN_COST,
  GATE_OTHER_PASSES,
  GATE_OTHER_SEARCH,
  GATE_OTHER_NEST,
  GATE_RARE_LOOP,
  GATE_OTHER_ORDER,
  GATE_UNROLLED,
  GATE_NARROWED,
  GATE_FUSED,
  GATE_MIXED_COPIES,
  GATE_CAVEAT_COUNT,
};

/* One source loop on one CPU. */
struct gate_change {
  enum gate_verdict verdict;
  const char *id;
  /* The copies that decided the verdict. */
  const struct gate_loop *before; /* NULL if it is new */
  const struct gate_loop *after;  /* NULL if it vanished */
  struct gate_loop_list old_copies;
  struct gate_loop_list new_copies;
  uint32_t slower_count; /* of the new copies */

  enum gate_caveat caveat;
  enum gate_basis basis;
  enum gate_measure measure;
  double old_figure; /* in cycles, by the basis and the measure; 0 if unknown */
  double new_figure;
  double ratio; /* of the new cost to the old; 0 if they were not compared */
  struct mnemonic_list went;
  struct mnemonic_list came;

  const char *excuse; /* why it does not fail, or NULL */
  bool was_spared;    /* it would have regressed, but for a guess that it hardly runs */
  bool has_share;
  double share; /* of a run, with its callees */
};

struct gate_comparison {
  struct gate_change *changes; /* by verdict, then the largest change first */
  size_t change_count;
  size_t verdict_counts[GATE_VERDICT_COUNT];
  struct budget_breach_list breaches;
  size_t budget_count;
  double threshold;      /* 0.1 is 10% */
  bool has_baseline;     /* and not an old build */
  bool has_other_models; /* the two sides were not costed alike, so there is no verdict */
  bool has_coverage;
  double coverage;      /* the share of a run that the compared loops have */
  const char **notices; /* things that bear on every verdict */
  size_t notice_count;
  struct workload_list workloads;
};

struct gate_rules {
  double threshold;
  const struct gate_allowance *allowances; /* a later one overrides an earlier one */
  size_t allowance_count;
  const struct budget_set *pragmas; /* may be NULL */
};

/* Every source loop of either list gets one change for each of its CPUs. */
struct gate_comparison gate_compare(struct arena *arena, struct gate_loop_list old,
                                    struct gate_loop_list new, struct gate_rules rules);

/* Sorts and counts the changes again, after their verdicts or their number have changed. */
void gate_tally(struct gate_comparison *comparison);

void gate_add_notice(struct arena *arena, struct gate_comparison *comparison, const char *notice);

/* "regressed", "incomparable", "excused", "improved", "new", "vanished" or "unchanged". */
const char *gate_verdict_name(enum gate_verdict verdict);

/* The loop as it is now, or as it was if it vanished. */
const struct gate_loop *gate_latest_loop(const struct gate_change *change);

/* Whether its new figure leaves out a cost that the old one did not have. */
static inline bool gate_is_unbounded(const struct gate_change *change) {
  return change->caveat >= GATE_GAINS_CALL && change->caveat <= GATE_LOSES_COST;
}

/* Whether the iterations per pass of both sides are known. It must have both. */
bool gate_is_per_iteration(const struct gate_change *change);

/* "'dot'", or "'dot' (inlined into 'solve')" */
const char *gate_name_function(struct arena *arena, const struct gate_loop *loop);

/* "iteration", "byte" or "pass": what the change's figures are for. */
const char *gate_unit_name(const struct gate_change *change);

/* "0.15 -> 1.04 cycles per iteration; no longer vectorised (32 -> 1 per pass)" */
const char *gate_describe_change(struct arena *arena, const struct gate_change *change);

/* "1 regressed, 2 improved, 40 unchanged; 1 of 3 budgets broken" */
const char *gate_summarize(struct arena *arena, const struct gate_comparison *comparison);

/* Whether the user's word is the change's id, or its line, function or file. */
bool lookup_names(const struct gate_change *change, const char *name);
/* Puts the id of the one loop that `name` means into `ids`. Returns why it cannot, or NULL. */
const char *lookup_loop(const struct gate_comparison *comparison, const char *name,
                        struct table *ids);
/* "loop ID in 'dot' (dot.c:4) on znver5: ..." */
const char *lookup_describe(struct arena *arena, const struct gate_change *change);

bool gate_fails(const struct gate_comparison *comparison);

#endif
