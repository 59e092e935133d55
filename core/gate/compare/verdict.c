/* Judges one old copy of a loop against one new copy. */
#include "gate/compare/steps.h"

#include "base/util.h"

/* A baseline keeps six digits. */
static const double ROUNDING = 1e-4;
static const double LEAST_RESCALING = 1.5;

/* These are fitted on real commits. The threshold is a share of what a pass really takes, which is
 * more than its figure if it calls unknown code or has branches to mispredict. */
static const double UNKNOWN_CALL_CYCLES = 20;
static const double BRANCH_CYCLES = 1;
static const double MISPREDICTED_SHARE = 0.25;
/* Where the figures rest on a guess, only this much is surely a regression. */
static const double DOUBTFUL_THRESHOLD = 0.5;
static const double SURE_FACTOR = 2;

bool gate_is_per_iteration(const struct gate_change *change) {
  return change->before->cost.iterations > 0 && change->after->cost.iterations > 0;
}

/* A baseline has the code of only the first copy. */
static bool has_own_code(const struct gate_loop *loop) {
  return *loop->symbol;
}

/* Whether the passes of two loops can be taken to do the same number of iterations. */
static bool are_passes_alike(const struct gate_loop *before, const struct gate_loop *after) {
  if (before->strides.stride > 0 && after->strides.stride > 0) {
    return before->strides.stride == after->strides.stride;
  }
  if (before->cost.is_vectorized != after->cost.is_vectorized) {
    return false;
  }
  if (!has_own_code(before)) {
    return before->cost.iterations == after->cost.iterations;
  }
  if (before->cost.iterations > 0 || after->cost.iterations > 0) {
    return histogram_equals(&before->histogram, &after->histogram);
  }
  return !histogram_is_multiple(&before->histogram, &after->histogram);
}

/* Whether the second loop does the work of the first on more or fewer elements at a time than
 * `expected` times as many, and not on elements of another size or spacing. */
static bool is_rescaled(struct stride_summary first, struct stride_summary second,
                        double expected) {
  if (!first.stride || !first.bytes || !second.stride || !second.bytes ||
      (first.element && second.element && first.element != second.element)) {
    return false;
  }
  double further = (double)second.stride / first.stride / expected;
  double more = (double)second.bytes / first.bytes / expected;
  if (further < 1) {
    further = 1 / further;
    more = 1 / more;
  }
  /* The bytes may grow less than the stride, since unrolled iterations can share loads. */
  return further >= LEAST_RESCALING && more * more >= further;
}

static enum gate_basis choose_basis(const struct gate_change *change, bool is_same_job) {
  const struct gate_loop *before = change->before;
  const struct gate_loop *after = change->after;
  bool has_iterations = gate_is_per_iteration(change);
  if (has_iterations && before->cost.has_guessed_path && after->cost.has_guessed_path &&
      before->cost.is_outer) {
    return GATE_BY_ITERATION; /* its strides are only those of one path */
  }
  double expected = has_iterations ? (double)after->cost.iterations / before->cost.iterations : 1;
  bool has_same_precision =
      (before->histogram.counts[BIN_DOUBLE] > 0) == (after->histogram.counts[BIN_DOUBLE] > 0);
  bool walk_arrays = before->strides.stride > 0 && after->strides.stride > 0;
  bool has_other_width = gate_bytes_per_iteration(before) != gate_bytes_per_iteration(after);
  if ((walk_arrays && has_other_width && (is_same_job || !has_iterations)) ||
      (has_same_precision && is_rescaled(before->strides, after->strides, expected))) {
    return GATE_BY_BYTE;
  }
  if (has_iterations) {
    return GATE_BY_ITERATION;
  }
  return are_passes_alike(before, after) ? GATE_BY_PASS : GATE_BY_NOTHING;
}

static double work_per_pass(const struct gate_loop *loop, enum gate_basis basis) {
  return basis == GATE_BY_BYTE        ? loop->strides.stride
         : basis == GATE_BY_ITERATION ? loop->cost.iterations
                                      : 1;
}

bool verdict_exceeds(double ratio, double threshold) {
  return ratio > (1 + threshold) * (1 + ROUNDING);
}

void verdict_withhold(struct gate_change *change, enum gate_caveat caveat) {
  change->verdict = GATE_INCOMPARABLE;
  change->caveat = caveat;
}

/* A copy's costs for one unit of work. */
struct figures {
  const struct gate_cost *cost;
  double likeliest;
  double fastest;
  double slowest;
  double average; /* 0 if unknown */
  double inner;
  double mispredicts;
  double unseen; /* what a real pass is taken to add */
};

static struct figures figures_of(const struct gate_loop *loop, double work) {
  const struct gate_cost *cost = &loop->cost;
  unsigned branches = MAX(loop->histogram.counts[BIN_BRANCH], 1) - 1;
  double unseen = UNKNOWN_CALL_CYCLES * cost->unknown_calls + BRANCH_CYCLES * branches +
                  MISPREDICTED_SHARE * cost->mispredicts + cost->inner;
  return (struct figures){
      .cost = cost,
      .likeliest = cost->cycles / work,
      .fastest = gate_fastest_path(cost) / work,
      .slowest = gate_slowest_path(cost) / work,
      .average = gate_average_path(cost) / work,
      .inner = cost->inner / work,
      .mispredicts = cost->mispredicts / work,
      .unseen = unseen / work,
  };
}

/* How much dearer the second is than the first. */
struct rise {
  enum gate_measure measure;
  double cycles;
  double from; /* what that is to be a share of */
  enum gate_caveat doubt;
};

static bool has_far_slower_fastest_path(const struct figures *from, const struct figures *to) {
  return to->fastest > SURE_FACTOR * from->fastest;
}

/* The guess at the likeliest path can change while no path does, and a slowdown may lie on the
 * other side of an even branch. */
static struct rise rise_over_paths(const struct figures *from, const struct figures *to) {
  double likeliest = to->likeliest - from->likeliest;
  double fastest = to->fastest - from->fastest;
  double slowest = to->slowest - from->slowest;
  struct rise rise = {GATE_LIKELIEST_PATH, MIN(likeliest, MAX(fastest, slowest)),
                      from->likeliest + from->unseen, GATE_NO_CAVEAT};
  if (from->cost->has_guessed_path || to->cost->has_guessed_path) {
    bool are_all_slower = slowest > 0 && has_far_slower_fastest_path(from, to);
    rise.cycles = are_all_slower ? rise.cycles : MIN(likeliest, slowest);
    rise.doubt = GATE_GUESSED_PATH;
    return rise;
  }
  /* A call that is made only sometimes tends to handle an error. */
  bool has_averages = from->average > 0 && to->average > 0 && to->cost->calls <= from->cost->calls;
  double average = has_averages ? MIN(slowest, to->average - from->average) : 0;
  if (average > MAX(rise.cycles, 0)) {
    rise.measure = GATE_AVERAGE_PATH;
    rise.cycles = average;
    rise.from = MAX(from->likeliest, from->average) + from->unseen;
  }
  return rise;
}

static double branches_per_iteration(const struct gate_loop *loop) {
  return (double)loop->histogram.counts[BIN_BRANCH] / MAX(loop->cost.iterations, 1);
}

/* An old branch may only have come to look less lopsided, or have come out of a callee. */
static bool gains_branch(const struct gate_loop *before, const struct gate_loop *after) {
  const struct gate_cost *old_cost = &before->cost;
  const struct gate_cost *new_cost = &after->cost;
  bool has_more =
      old_cost->slowest == 0 || (!new_cost->has_guessed_path &&
                                 branches_per_iteration(after) > branches_per_iteration(before));
  bool spares_call = after->histogram.counts[BIN_CALL] < before->histogram.counts[BIN_CALL];
  return new_cost->data_branches > old_cost->data_branches && has_more &&
         !old_cost->has_guessed_path && new_cost->calls <= old_cost->calls && !spares_call &&
         !old_cost->is_outer && !new_cost->is_outer;
}

/* Whether the loops inside them are no longer what their own verdicts compare. */
static bool differ_in_nesting(const struct gate_change *change) {
  const struct gate_cost *before = &change->before->cost;
  const struct gate_cost *after = &change->after->cost;
  bool has_other_trips =
      before->inner_trips > 0 && after->inner_trips > 0 &&
      before->inner_trips != after->inner_trips && change->before->strides.stride > 0 &&
      gate_bytes_per_iteration(change->before) == gate_bytes_per_iteration(change->after);
  return gate_runs_loops(before) != gate_runs_loops(after) ||
         (has_other_trips && !before->has_open_loop && !after->has_open_loop);
}

/* The order and the sizes of instructions decide how each is fetched and which port it is given, in
 * the model and in the CPU, but not always alike. */
static bool is_only_reordered(const struct gate_change *change, const struct gate_cost *slower) {
  return (slower->bottleneck == BOTTLENECK_PORTS || slower->bottleneck == BOTTLENECK_DISPATCH ||
          slower->bottleneck == BOTTLENECK_FRONT_END) &&
         change->before->cost.iterations == change->after->cost.iterations &&
         histogram_equals(&change->before->histogram, &change->after->histogram) &&
         mnemonics_equal(change->before->mnemonics, change->after->mnemonics);
}

/* No choice of path explains that. */
static bool is_far_slower_on_every_path(const struct figures *from, const struct figures *to) {
  return to->fastest > from->slowest && has_far_slower_fastest_path(from, to);
}

static struct rise find_rise(const struct gate_change *change, const struct figures *from,
                             const struct figures *to) {
  struct rise rise = rise_over_paths(from, to);
  double whole = to->likeliest + to->inner - from->likeliest - from->inner;
  if (gains_branch(change->before, change->after) || gains_branch(change->after, change->before)) {
    double unpredicted = from->likeliest + from->mispredicts;
    rise = (struct rise){GATE_UNPREDICTED, to->likeliest + to->mispredicts - unpredicted,
                         unpredicted + UNKNOWN_CALL_CYCLES * from->cost->unknown_calls,
                         GATE_NO_CAVEAT};
  } else if (differ_in_nesting(change)) {
    rise.measure = GATE_WHOLE_NEST;
    rise.cycles = whole;
  } else if (gate_runs_loops(from->cost)) {
    rise.cycles = MIN(rise.cycles, whole); /* an inner loop may have been unrolled into it */
  }
  if (!rise.doubt && (from->cost->has_open_loop || to->cost->has_open_loop)) {
    rise.doubt = GATE_OPEN_TRIPS;
  } else if (!rise.doubt && from->cost->unknown_calls > 0) {
    rise.doubt = GATE_UNKNOWN_CALLS; /* work may have come out of them */
  } else if (!rise.doubt && rise.measure == GATE_LIKELIEST_PATH &&
             is_only_reordered(change, to->cost)) {
    rise.doubt = GATE_OTHER_ORDER;
  }
  if (rise.doubt == GATE_GUESSED_PATH && rise.measure == GATE_LIKELIEST_PATH &&
      is_far_slower_on_every_path(from, to)) {
    rise.doubt = GATE_NO_CAVEAT;
  }
  return rise;
}

static double figure_by(const struct figures *figures, enum gate_measure measure) {
  switch (measure) {
  case GATE_AVERAGE_PATH:
    return figures->average;
  case GATE_UNPREDICTED:
    return figures->likeliest + figures->mispredicts;
  case GATE_WHOLE_NEST:
    return figures->likeliest + figures->inner;
  default:
    return figures->likeliest;
  }
}

/* What the main path has gained whose cost no figure holds. */
static enum gate_caveat find_unbounded(const struct gate_change *change, double scale) {
  const struct gate_cost *before = &change->before->cost;
  const struct gate_cost *after = &change->after->cost;
  bool lost_loop = gate_runs_loops(before) && !gate_runs_loops(after);
  bool gains_call = before->unknown_calls == 0
                        ? after->unknown_calls > 0
                        : scale * after->unknown_calls >= 2 * before->unknown_calls;
  bool is_new_call = after->calls > before->calls || !after->has_guessed_path;
  if (gains_call && is_new_call && !lost_loop) {
    return GATE_GAINS_CALL;
  }
  bool has_new_work = has_own_code(change->before) &&
                      !histogram_includes(&change->before->histogram, &change->after->histogram);
  if (after->unmodelled > 0 && (before->unmodelled == 0 || has_new_work)) {
    return GATE_GAINS_UNMODELLED;
  }
  bool lost_call = after->unknown_calls < before->unknown_calls;
  bool ran_loops = gate_runs_loops(before) || before->inner_width > 0;
  if (after->has_open_loop && !ran_loops && !lost_call && !before->has_guessed_path) {
    return GATE_GAINS_LOOP;
  }
  bool walks_otherwise =
      gate_bytes_per_iteration(change->before) != gate_bytes_per_iteration(change->after) ||
      !sources_have_same_data(change->before, change->after);
  bool gains_columns = after->walks_columns && !before->walks_columns && walks_otherwise;
  return gains_columns ? GATE_GAINS_COLUMNS : GATE_NO_CAVEAT;
}

/* Where no array is walked, a loop that was unrolled by hand shows it by counting faster, or by
 * testing for its end more often, in step with its work. */
static bool looks_unrolled(const struct gate_change *change, double threshold) {
  const struct gate_loop *before = change->before;
  const struct gate_loop *after = change->after;
  if (before->strides.stride > 0 || after->strides.stride > 0) {
    return false;
  }
  double factor = before->strides.counter > 0
                      ? (double)after->strides.counter / before->strides.counter
                      : (double)after->histogram.counts[BIN_BRANCH] /
                            MAX(before->histogram.counts[BIN_BRANCH], 1);
  return factor >= LEAST_RESCALING &&
         histogram_is_scaled(&before->histogram, &after->histogram, factor) &&
         !verdict_exceeds(after->cost.cycles / before->cost.cycles / factor, threshold);
}

/* Where its blocks lie decides how many branches a pass takes. That counts only in a long stay, and
 * a loop with several ways out or round tends to have short ones. */
static bool is_only_layout(const struct gate_change *change, const struct figures *old, double work,
                           double threshold) {
  const struct gate_loop *after = change->after;
  double without = after->finding ? after->finding->bottleneck.cycles_without : 0;
  return after->cost.bottleneck == BOTTLENECK_FRONT_END &&
         after->histogram.counts[BIN_BRANCH] > 1 &&
         change->before->histogram.counts[BIN_BRANCH] > 1 && without > 0 &&
         !verdict_exceeds(without / work / old->likeliest, threshold);
}

/* Passes of half the width, and no dearer, are a bet on short inputs, if they only copy or a loop
 * has been added for the rest. */
static bool is_narrowed(const struct gate_change *change, struct verdict_terms terms) {
  static const struct opcode_histogram copying = {.counts = {[BIN_LOAD] = 1, [BIN_STORE] = 1}};
  const struct gate_loop *before = change->before;
  const struct gate_loop *after = change->after;
  bool only_copies =
      after->histogram.counts[BIN_STORE] > 0 && histogram_includes(&copying, &after->histogram);
  return (terms.has_new_tail || only_copies) && change->basis == GATE_BY_BYTE &&
         2 * after->strides.stride >= before->strides.stride &&
         !verdict_exceeds(after->cost.cycles / before->cost.cycles, terms.threshold);
}

/* One looks through an array for something, and the other jumps about in it, as a binary search
 * does. Their trips have nothing in common. */
static bool searches_otherwise(const struct gate_loop *scan, const struct gate_loop *other) {
  static const struct opcode_histogram loading = {.counts = {[BIN_LOAD] = 1}};
  return scan->strides.stride > 0 && scan->histogram.counts[BIN_BRANCH] > 1 &&
         histogram_includes(&loading, &scan->histogram) && other->strides.stride == 0 &&
         !histogram_includes(&loading, &other->histogram) && other->cost.calls == 0;
}

/* A wider inner loop takes longer to start and to end, as does one that has moved into a callee.
 * And nobody writes vector code for a few trips. */
static bool expects_long_stays(const struct gate_cost *before, const struct gate_cost *after) {
  uint32_t old_width = before->has_open_loop ? before->inner_width : MAX(before->inner_width, 1);
  bool is_outlined = before->has_open_loop && before->is_outer && !after->is_outer;
  return after->has_open_loop &&
         (after->inner_width > old_width || is_outlined || after->has_vector_kernel);
}

static void judge_slower(struct gate_change *change, struct rise rise, struct verdict_terms terms) {
  const struct gate_cost *before = &change->before->cost;
  const struct gate_cost *after = &change->after->cost;
  change->verdict = GATE_REGRESSED;
  if (after->unknown_calls < before->unknown_calls || after->unmodelled < before->unmodelled) {
    verdict_withhold(change, GATE_UNKNOWN_CALLS);
  } else if (rise.doubt && !verdict_exceeds(1 + rise.cycles / rise.from, DOUBTFUL_THRESHOLD)) {
    verdict_withhold(change, rise.doubt);
  } else if (expects_long_stays(before, after)) {
    verdict_withhold(change, GATE_OPEN_TRIPS);
  } else if (looks_unrolled(change, terms.threshold)) {
    verdict_withhold(change, GATE_UNROLLED);
  } else if (is_narrowed(change, terms)) {
    verdict_withhold(change, GATE_NARROWED);
  }
}

static void judge_figures(struct gate_change *change, struct verdict_terms terms) {
  const struct gate_loop *before = change->before;
  const struct gate_loop *after = change->after;
  double old_work = work_per_pass(before, change->basis);
  double new_work = work_per_pass(after, change->basis);
  /* With nothing to divide by, a pass is given credit for as many iterations as it might do. */
  double credit = change->basis ? 1 : histogram_growth(&before->histogram, &after->histogram);
  struct figures old = figures_of(before, old_work);
  struct figures new = figures_of(after, new_work * credit);
  struct rise rise = find_rise(change, &old, &new);
  struct rise fall = find_rise(change, &new, &old);
  bool is_slower = verdict_exceeds(1 + rise.cycles / rise.from, terms.threshold) &&
                   (rise.measure == GATE_UNPREDICTED ||
                    !is_only_layout(change, &old, new_work, terms.threshold));
  bool is_faster = verdict_exceeds(1 + fall.cycles / fall.from, terms.threshold);
  change->measure = is_slower ? rise.measure : is_faster ? fall.measure : GATE_LIKELIEST_PATH;
  change->old_figure = figure_by(&old, change->measure);
  change->new_figure = figure_by(&new, change->measure) * credit;
  change->ratio = change->new_figure / change->old_figure / credit;
  change->caveat = find_unbounded(change, old_work / new_work / credit);
  if (change->caveat) {
    change->verdict = GATE_REGRESSED;
  } else if (has_own_code(before) &&
             (searches_otherwise(before, after) || searches_otherwise(after, before))) {
    verdict_withhold(change, GATE_OTHER_SEARCH);
  } else if (is_slower && (change->basis || !after->cost.is_vectorized)) {
    judge_slower(change, rise, terms);
  } else if (!change->basis) {
    verdict_withhold(change, GATE_OTHER_PASSES);
  } else if (after->cost.unknown_calls * old_work > before->cost.unknown_calls * new_work) {
    verdict_withhold(change, GATE_UNKNOWN_CALLS);
  } else {
    change->verdict = is_faster ? GATE_IMPROVED : GATE_UNCHANGED;
  }
}

void verdict_judge(struct gate_change *change, struct verdict_terms terms) {
  const struct gate_cost *before = &change->before->cost;
  const struct gate_cost *after = &change->after->cost;
  if (before->certainty != FINDING_UNKNOWN && after->certainty != FINDING_UNKNOWN) {
    change->basis = choose_basis(change, terms.is_same_job);
    judge_figures(change, terms);
    return;
  }
  change->old_figure = before->cycles;
  change->new_figure = after->cycles;
  verdict_withhold(change, GATE_UNKNOWN_COST);
  if (before->certainty != FINDING_UNKNOWN) {
    change->verdict = GATE_REGRESSED;
    change->caveat = GATE_LOSES_COST;
  }
}
