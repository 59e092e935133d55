/* Puts verdicts into words. */
#include "gate/compare/comparison.h"

#include "base/text.h"
#include "base/util.h"
#include "finding/name.h"
#include "finding/wording.h"

const char *gate_verdict_name(enum gate_verdict verdict) {
  static const char *const names[GATE_VERDICT_COUNT] = {
      "regressed", "incomparable", "excused", "improved", "new", "vanished", "unchanged",
  };
  return names[verdict];
}

const char *gate_unit_name(const struct gate_change *change) {
  bool is_alone = !change->before || !change->after;
  bool is_per_iteration =
      is_alone ? gate_latest_loop(change)->cost.iterations > 0 : change->basis == GATE_BY_ITERATION;
  return is_per_iteration ? "iteration" : change->basis == GATE_BY_BYTE ? "byte" : "pass";
}

const char *gate_name_function(struct arena *arena, const struct gate_loop *loop) {
  if (same_string(loop->function, loop->origin) ||
      name_matches(loop->function, NULL, name_shorten(arena, loop->origin))) {
    return arena_printf(arena, "'%s'", loop->function);
  }
  return arena_printf(arena, "'%s' (inlined into '%s')", loop->origin, loop->function);
}

static void add_figure(struct text *text, const struct gate_change *change,
                       const struct gate_loop *loop, double figure) {
  enum finding_certainty certainty = loop->cost.certainty;
  if (certainty == FINDING_UNKNOWN) {
    text_add(text, "unknown");
    return;
  }
  bool is_guess = change->measure == GATE_WHOLE_NEST && loop->cost.has_open_loop;
  text_add(text, wording_qualifier(is_guess && certainty == FINDING_SIMULATED ? FINDING_ESTIMATED
                                                                              : certainty));
  text_add(text, wording_figure(text->arena, figure));
}

static void add_costs(struct text *text, const struct gate_change *change) {
  static const char *const measures[] = {
      [GATE_LIKELIEST_PATH] = "",
      [GATE_AVERAGE_PATH] = " on average over its branches",
      [GATE_UNPREDICTED] = " if its branches on data are not predicted",
      [GATE_WHOLE_NEST] = " with the loops that it runs",
  };
  if (change->before) {
    text_add(text, change->after ? "" : "was ");
    add_figure(text, change, change->before, change->old_figure);
  }
  if (change->after) {
    text_add(text, change->before ? " -> " : "");
    add_figure(text, change, change->after, change->new_figure);
  }
  text_printf(text, " cycles per %s%s", gate_unit_name(change), measures[change->measure]);
  if (change->measure != GATE_WHOLE_NEST && gate_runs_loops(&gate_latest_loop(change)->cost)) {
    text_add(text, " without the loops that it runs");
  }
}

static void add_vector_change(struct text *text, const struct gate_change *change) {
  const struct gate_cost *before = &change->before->cost;
  const struct gate_cost *after = &change->after->cost;
  bool has_new_factor = gate_is_per_iteration(change) && before->iterations != after->iterations;
  if (before->is_vectorized != after->is_vectorized) {
    text_add(text, after->is_vectorized ? "; now vectorised" : "; no longer vectorised");
    if (has_new_factor) {
      text_printf(text, " (%u -> %u per pass)", before->iterations, after->iterations);
    }
  } else if (has_new_factor) {
    text_printf(text, "; %u -> %u iterations per pass", before->iterations, after->iterations);
  }
}

static void add_count_change(struct text *text, const char *things, unsigned before,
                             unsigned after) {
  if (before != after) {
    text_printf(text, "; %u -> %u %s", before, after, things);
  }
}

static void add_causes(struct text *text, const struct gate_change *change) {
  const struct gate_cost *before = &change->before->cost;
  const struct gate_cost *after = &change->after->cost;
  add_vector_change(text, change);
  const char *instructions = mnemonics_describe(text->arena, change->went, change->came);
  if (instructions) {
    text_printf(text, "; %s", instructions);
  }
  const char *old_cause = bottleneck_names[before->bottleneck];
  const char *new_cause = bottleneck_names[after->bottleneck];
  if (change->measure == GATE_UNPREDICTED) {
    add_count_change(text, "branches on data", before->data_branches, after->data_branches);
  } else if (old_cause && new_cause && before->bottleneck != after->bottleneck) {
    text_printf(text, "; now bound by %s (was %s)", new_cause, old_cause);
  } else if (new_cause && change->verdict == GATE_REGRESSED && !gate_is_unbounded(change) &&
             change->measure == GATE_LIKELIEST_PATH) {
    text_printf(text, "; %sbound by %s", old_cause ? "still " : "", new_cause);
  }
  add_count_change(text, "spills", before->spills, after->spills);
  add_count_change(text, "calls", before->calls, after->calls);
}

static void add_basis(struct text *text, const struct gate_change *change) {
  if (change->basis == GATE_BY_BYTE && gate_is_per_iteration(change)) {
    text_printf(text, "; compared per byte, since an iteration now covers %g and not %g bytes",
                gate_bytes_per_iteration(change->after), gate_bytes_per_iteration(change->before));
  } else if (change->basis == GATE_BY_BYTE || change->basis == GATE_BY_PASS) {
    text_printf(text, "; compared per %s, since the iterations per pass are unknown",
                gate_unit_name(change));
  }
}

static const char *const caveat_texts[GATE_CAVEAT_COUNT] = {
    [GATE_GAINS_CALL] = "its main path has gained a call whose cost is unknown",
    [GATE_GAINS_UNMODELLED] = "its main path has gained code whose cost is unknown",
    [GATE_GAINS_LOOP] = "its main path has gained a loop whose trips are unknown",
    [GATE_GAINS_COLUMNS] = "it now uses a little of each cache line, and misses are not counted",
    [GATE_LOSES_COST] = "it can no longer be analysed",
    [GATE_LOSES_WIDE_LOOP] = "the wide loop is gone, and its tail does all the work",
    [GATE_EXTRA_COPY] = "this is a further copy of the loop, or another copy is from a stale file",
    [GATE_TAKES_OVER] = "the old loop is left beside it for a less likely case",
    [GATE_SPLIT] = "that is with the new loops beside it, which took over some of its work",
    [GATE_GUESSED_PATH] = "only a run can tell, since the path that it takes is a guess",
    [GATE_OPEN_TRIPS] =
        "only a run can tell, since the trips of the loops that it runs are unknown",
    [GATE_UNKNOWN_CALLS] = "only a run can tell, since the cost of some of its code is unknown",
    [GATE_UNKNOWN_COST] = "only a run can tell, since a cost is unknown",
    [GATE_OTHER_PASSES] = "only a run can tell, since the iterations per pass may differ",
    [GATE_OTHER_SEARCH] = "only a run can tell, since it searches in another way",
    [GATE_OTHER_NEST] = "only a run can tell, since its many branches now form other loops",
    [GATE_RARE_LOOP] = "only a run can tell, since it seems seldom to enter its new inner loop",
    [GATE_OTHER_ORDER] = "only timing can tell, since it has the same instructions",
    [GATE_UNROLLED] = "it seems to have been unrolled by hand",
    [GATE_NARROWED] = "only a run can tell, since a narrower loop suits short inputs",
    [GATE_FUSED] = "it seems to do the work of a vanished loop too",
    [GATE_MIXED_COPIES] = "only a run can tell, since most of its changed copies are no slower",
};

static void add_caveat(struct text *text, const struct gate_change *change) {
  const struct finding *finding = change->after->finding;
  bool has_reason = gate_is_unbounded(change) && change->caveat != GATE_GAINS_COLUMNS &&
                    change->caveat != GATE_GAINS_LOOP && finding && finding->reason;
  if (change->caveat && (!change->excuse || change->caveat < GATE_GUESSED_PATH)) {
    text_printf(text, "; %s", caveat_texts[change->caveat]);
  }
  if (has_reason) {
    text_printf(text, " (%s)", finding->reason);
  }
}

static void add_copies(struct text *text, const struct gate_change *change) {
  uint64_t count = gate_count_copies(change->new_copies);
  if (count > 1 && change->slower_count > 0) {
    text_printf(text, "; %u of its %llu copies %s slower", change->slower_count,
                (unsigned long long)count, change->slower_count == 1 ? "is" : "are");
  }
  if (change->after->object) {
    text_printf(text, "; this copy is in %s", change->after->object);
  }
}

static void add_old_place(struct text *text, const struct gate_change *change) {
  const struct gate_loop *before = change->before;
  const struct gate_loop *after = change->after;
  bool has_same_origin = same_string(before->origin, after->origin);
  if (has_same_origin && before->line == after->line && same_string(before->file, after->file)) {
    return;
  }
  text_add(text, "; it was");
  if (*before->file) {
    text_printf(text, before->line ? " at %s:%u" : " in %s", before->file, before->line);
  }
  if (!*before->file || !has_same_origin) {
    text_printf(text, " in '%s'", before->origin);
  }
}

const char *gate_describe_change(struct arena *arena, const struct gate_change *change) {
  struct text text = {.arena = arena};
  if (change->has_share) {
    text_printf(&text, "%s of the run: ", wording_share(arena, change->share));
  }
  add_costs(&text, change);
  if (!change->before || !change->after) {
    return text_string(&text);
  }
  add_causes(&text, change);
  add_basis(&text, change);
  add_caveat(&text, change);
  add_copies(&text, change);
  if (change->verdict != GATE_UNCHANGED) {
    add_old_place(&text, change);
  }
  if (change->excuse) {
    text_printf(&text, "; %s", change->excuse);
  }
  return text_string(&text);
}

static size_t count_broken_budgets(struct budget_breach_list breaches) {
  size_t count = 0;
  for (size_t i = 0; i < breaches.count; i++) {
    count += i == 0 || breaches.items[i].budget != breaches.items[i - 1].budget;
  }
  return count;
}

static size_t count_loosely_compared(const struct gate_comparison *comparison) {
  size_t count = 0;
  for (size_t i = 0; i < comparison->change_count; i++) {
    const struct gate_change *change = &comparison->changes[i];
    count += change->verdict == GATE_UNCHANGED &&
             (change->basis != GATE_BY_ITERATION || gate_is_bound(&change->after->cost));
  }
  return count;
}

const char *gate_summarize(struct arena *arena, const struct gate_comparison *comparison) {
  struct text text = {.arena = arena};
  for (enum gate_verdict verdict = 0; verdict < GATE_VERDICT_COUNT; verdict++) {
    if (comparison->verdict_counts[verdict] > 0) {
      text_printf(&text, "%s%zu %s", text.length ? ", " : "", comparison->verdict_counts[verdict],
                  gate_verdict_name(verdict));
    }
  }
  size_t loose = count_loosely_compared(comparison);
  if (loose > 0) {
    text_printf(&text, " (%zu of those compared per pass, per byte or as lower bounds)", loose);
  }
  size_t budgets = comparison->budget_count;
  size_t broken = count_broken_budgets(comparison->breaches);
  if (budgets > 0) {
    text_printf(&text, "%s%zu of %zu budget%s %s", text.length ? "; " : "",
                broken ? broken : budgets, budgets, budgets == 1 ? "" : "s",
                broken ? "broken" : "met");
  }
  workloads_summarize(&text, &comparison->workloads);
  return text_string(&text);
}
