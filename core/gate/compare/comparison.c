#include "gate/compare/comparison.h"

#include "base/util.h"
#include "finding/identity.h"
#include "gate/compare/steps.h"

#include <math.h>
#include <stdlib.h>

const struct gate_loop *gate_latest_loop(const struct gate_change *change) {
  return change->after ? change->after : change->before;
}

bool gate_fails(const struct gate_comparison *comparison) {
  return comparison->verdict_counts[GATE_REGRESSED] > 0 || comparison->breaches.count > 0 ||
         workloads_fail(&comparison->workloads);
}

void gate_add_notice(struct arena *arena, struct gate_comparison *comparison, const char *notice) {
  if (notice) {
    *ARENA_PUSH(arena, comparison->notices, comparison->notice_count) = notice;
  }
}

/* A known loop keeps its old id, so a new one may find its own taken. */
static void name_new_loops(struct arena *arena, struct gate_comparison *comparison,
                           struct gate_loop_list old) {
  struct table taken = {.arena = arena};
  struct table given = {.arena = arena};
  for (size_t i = 0; i < comparison->change_count; i++) {
    struct gate_change *change = &comparison->changes[i];
    if (change->id || !change->after) {
      continue;
    }
    for (size_t j = taken.count > 0 ? old.count : 0; j < old.count; j++) {
      table_add(&taken, old.items[j].id, strlen(old.items[j].id));
    }
    const char *id = change->after->id;
    const char **same = table_value(&given, id, strlen(id), sizeof *same);
    while (!*same && !table_add(&taken, id, strlen(id))) {
      id = identity_next(arena, id);
    }
    change->id = *same = *same ? *same : id;
  }
}

static double weight_of(const struct gate_change *change) {
  double ratio = change->verdict == GATE_IMPROVED ? 1 / change->ratio : change->ratio;
  return change->has_share ? change->share : change->verdict == GATE_UNCHANGED ? 0 : ratio;
}

static int most_important_first(const void *left, const void *right) {
  const struct gate_change *first = left;
  const struct gate_change *second = right;
  int order = COMPARE(first->verdict, second->verdict);
  order = order ? order : COMPARE(weight_of(second), weight_of(first));
  return order ? order : COMPARE(gate_latest_loop(first), gate_latest_loop(second));
}

void gate_tally(struct gate_comparison *comparison) {
  memset(comparison->verdict_counts, 0, sizeof comparison->verdict_counts);
  for (size_t i = 0; i < comparison->change_count; i++) {
    comparison->verdict_counts[comparison->changes[i].verdict]++;
  }
  if (comparison->change_count > 0) {
    qsort(comparison->changes, comparison->change_count, sizeof *comparison->changes,
          most_important_first);
  }
}

static struct gate_allowance find_allowance(const struct gate_change *change,
                                            const struct gate_rules *rules) {
  for (size_t i = rules->allowance_count; i-- > 0;) {
    if (lookup_names(change, rules->allowances[i].subject)) {
      return rules->allowances[i];
    }
  }
  const struct finding *finding = change->after->finding;
  const struct budget *pragma =
      rules->pragmas && finding ? budget_find_allowance(rules->pragmas, finding) : NULL;
  return pragma ? (struct gate_allowance){NULL, pragma->threshold, pragma->reason}
                : (struct gate_allowance){.threshold = rules->threshold};
}

static struct gate_change judge(struct arena *arena, const struct source_loop *old,
                                double threshold) {
  const struct source_loop *partner = old->partner;
  struct gate_change change = {
      .id = old->first->id, .old_copies = old->copies, .new_copies = partner->copies};
  struct verdict_terms terms = {
      .threshold = threshold,
      .is_same_job = old->width == WIDTH_WIDE || partner->width == WIDTH_WIDE ||
                     source_spans_iteration(partner, old->first) ||
                     source_spans_iteration(old, partner->first),
      .has_new_tail = old->width == WIDTH_ALONE && partner->width == WIDTH_WIDE,
  };
  copies_judge(arena, &change, terms);
  neighbours_review(&change, old, threshold);
  if (change.verdict == GATE_REGRESSED && partner->width == WIDTH_TAIL && source_is_tail(old)) {
    change.verdict = GATE_EXCUSED;
    change.was_spared = true;
    change.excuse = "it only finishes the job of a wider loop";
  } else if (change.verdict == GATE_REGRESSED && !change.caveat && change.basis == GATE_BY_BYTE &&
             old->width == WIDTH_WIDE && partner->width == WIDTH_ALONE) {
    change.caveat = GATE_LOSES_WIDE_LOOP;
  }
  return change;
}

static struct gate_change judge_by_rules(struct arena *arena, const struct source_loop *old,
                                         const struct gate_rules *rules) {
  struct gate_change change = judge(arena, old, rules->threshold);
  bool is_dearer = change.verdict <= GATE_EXCUSED || verdict_exceeds(change.ratio, 0);
  struct gate_allowance allowance = {.threshold = rules->threshold};
  allowance = is_dearer ? find_allowance(&change, rules) : allowance;
  if (allowance.threshold < rules->threshold) {
    return judge(arena, old, allowance.threshold);
  }
  bool is_exempt = isinf(allowance.threshold);
  if (allowance.threshold > rules->threshold && change.verdict <= GATE_EXCUSED &&
      (is_exempt || judge(arena, old, allowance.threshold).verdict != GATE_REGRESSED)) {
    change.was_spared = false;
    change.verdict = GATE_EXCUSED;
    change.excuse = is_exempt ? arena_printf(arena, "it is exempt: %s", allowance.reason)
                              : arena_printf(arena, "its threshold is %g%%: %s",
                                             100 * allowance.threshold, allowance.reason);
  }
  return change;
}

static void list_instructions(struct arena *arena, struct gate_change *change) {
  const struct gate_loop *before = change->before;
  const struct gate_loop *after = change->after;
  bool is_alike =
      change->basis != GATE_BY_BYTE && before->cost.iterations == after->cost.iterations;
  change->went = mnemonics_beyond(arena, before->mnemonics, after->mnemonics, is_alike);
  change->came = mnemonics_beyond(arena, after->mnemonics, before->mnemonics, is_alike);
}

static struct gate_change change_of_pair(struct arena *arena, struct source_loop *old,
                                         const struct gate_rules *rules) {
  bool is_handed_over = neighbours_hand_over(old);
  struct gate_change change = judge_by_rules(arena, old, rules);
  if (is_handed_over && change.verdict == GATE_REGRESSED && !change.caveat) {
    change.caveat = GATE_TAKES_OVER;
  }
  if (change.verdict != GATE_UNCHANGED) {
    list_instructions(arena, &change);
  }
  return change;
}

struct gate_comparison gate_compare(struct arena *arena, struct gate_loop_list old,
                                    struct gate_loop_list new, struct gate_rules rules) {
  struct source_list olds = sources_list(arena, old);
  struct source_list news = sources_list(arena, new);
  match_sources(arena, olds, news);
  struct gate_comparison comparison = {
      .changes = arena_uninitialized(arena, olds.count + news.count, sizeof(struct gate_change)),
      .threshold = rules.threshold,
  };
  for (struct source_loop *loop = olds.items; loop < olds.items + olds.count; loop++) {
    comparison.changes[comparison.change_count++] =
        loop->partner ? change_of_pair(arena, loop, &rules)
                      : (struct gate_change){GATE_VANISHED, loop->first->id, .before = loop->first,
                                             .old_copies = loop->copies,
                                             .old_figure = gate_unit_cost(&loop->first->cost)};
  }
  for (const struct source_loop *loop = news.items; loop < news.items + news.count; loop++) {
    if (!loop->partner) {
      comparison.changes[comparison.change_count++] =
          (struct gate_change){GATE_NEW, .after = loop->first, .new_copies = loop->copies,
                               .new_figure = gate_unit_cost(&loop->first->cost)};
    }
  }
  name_new_loops(arena, &comparison, old);
  gate_tally(&comparison);
  return comparison;
}
