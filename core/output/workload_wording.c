#include "output/workloads.h"

#include "base/path.h"
#include "base/util.h"
#include "finding/name.h"
#include "finding/wording.h"
#include "output/run_wording.h"

#include <math.h>

enum {
  MOST_NAMES = 4,
};

/* Of an account's difference, for a cause to be named. */
static const double NOTABLE_PART = 0.25;
/* Counts that differ by less are the same. */
static const double NOTABLE_COUNT = 0.01;

static const char *signed_amount(struct arena *arena, double amount) {
  return arena_printf(arena, "%c%s", amount < 0 ? '-' : '+',
                      run_wording_amount(arena, fabs(amount)));
}

static void add_amounts(struct text *text, double before, double after, const char *unit) {
  text_printf(text, "%s -> %s %s", run_wording_amount(text->arena, before),
              run_wording_amount(text->arena, after), unit);
}

static void add_uncounted(struct text *text, uint64_t before, uint64_t after, const char *what) {
  if (after > before) {
    text_add(text, "; ");
    add_amounts(text, (double)before, (double)after, what);
  }
}

const char *workload_headline(struct arena *arena, const struct workload_change *change) {
  static const char *const verbs[WORKLOAD_VERDICT_COUNT] = {"regressed", "may have regressed",
                                                            "improved", "is unchanged"};
  const struct workload_totals *before = &change->before;
  const struct workload_totals *after = &change->after;
  struct text text = {.arena = arena};
  text_printf(&text, "%s %s on %s: ", after->name, verbs[change->verdict], after->cpu);
  add_amounts(&text, before->cycles, after->cycles, "cycles");
  double percent = 100 * (after->cycles / before->cycles - 1);
  text_printf(&text, " (%+.*f%%)", fabs(percent) < 9.95, fabs(percent) < 0.05 ? 0 : percent);
  if (change->verdict == WORKLOAD_UNBOUNDED) {
    text_add(&text, ", and it gained work that is not costed");
    add_uncounted(&text, before->unmodelled_instructions, after->unmodelled_instructions,
                  "unmodelled instructions");
    add_uncounted(&text, before->system_calls, after->system_calls, "system calls");
    add_uncounted(&text, before->untraced_programs, after->untraced_programs, "untraced programs");
  } else if (!before->run && change->verdict != WORKLOAD_UNCHANGED) {
    text_add(&text, "; ");
    add_amounts(&text, (double)before->instructions, (double)after->instructions, "instructions");
  }
  return text_string(&text);
}

static void add_names(struct text *text, struct word_list names, bool are_functions) {
  size_t shown = MIN(names.count, MOST_NAMES);
  for (size_t i = 0; i < shown; i++) {
    text_add(text, i == 0 ? "" : i + 1 == names.count ? " and " : ", ");
    text_printf(text, "'%s'",
                are_functions ? name_shorten(text->arena, names.items[i]) : names.items[i]);
  }
  if (names.count > shown) {
    text_printf(text, " and %zu more", names.count - shown);
  }
}

static void add_functions(struct text *text, const char *opening, struct word_list names,
                          const char *state) {
  if (names.count > 0) {
    text_printf(text, "; %s", opening);
    add_names(text, names, true);
    if (state) {
      text_printf(text, " %s %s", names.count == 1 ? "is" : "are", state);
    }
  }
}

static void add_instructions(struct text *text, struct word_list came, struct word_list went) {
  if (came.count == 1 && went.count == 1) {
    text_printf(text, "; '%s' became '%s'", went.items[0], came.items[0]);
    return;
  }
  if (came.count > 0) {
    text_add(text, "; gained ");
    add_names(text, came, false);
  }
  if (went.count > 0) {
    text_add(text, "; lost ");
    add_names(text, went, false);
  }
}

static const char *plural(struct arena *arena, const char *unit) {
  return arena_printf(arena, "%s%s", unit, same_string(unit, "pass") ? "es" : "s");
}

static const char *cost_of_each(struct arena *arena, const struct workload_side *side) {
  double cycles = profile_total(side->cycles) / side->count;
  return cycles < 1000 ? wording_figure(arena, cycles) : run_wording_amount(arena, cycles);
}

static void add_one_side(struct text *text, const struct workload_account *account) {
  const struct workload_side *side = workload_latest(account);
  bool is_new = side == &account->after;
  if (account->kind == WORKLOAD_LOOP) {
    text_add(text,
             is_new ? "it is new, or took under 1% before" : "it is gone, or takes under 1% now");
  } else {
    text_add(text, is_new ? "it did not run before" : "it no longer runs");
  }
  if (side->count > 0) {
    text_printf(text, "; %s %s of %s cycles", run_wording_amount(text->arena, side->count),
                side->count == 1 ? account->unit : plural(text->arena, account->unit),
                cost_of_each(text->arena, side));
  }
}

static void add_both_sides(struct text *text, const struct workload_account *account) {
  const struct workload_side *before = &account->before;
  const struct workload_side *after = &account->after;
  if (!(before->count > 0 && after->count > 0)) {
    add_amounts(text, profile_total(before->cycles), profile_total(after->cycles), "cycles");
    return;
  }
  if (fabs(after->count - before->count) > NOTABLE_COUNT * before->count) {
    add_amounts(text, before->count, after->count, plural(text->arena, account->unit));
    text_add(text, ", at ");
  }
  const char *old = cost_of_each(text->arena, before);
  const char *new = cost_of_each(text->arena, after);
  if (!same_string(old, new)) {
    text_printf(text, "%s -> ", old);
  }
  text_printf(text, "%s cycles per %s", new, account->unit);
}

/* More passes bring more misses with them, so a cause counts only if its share has moved too. */
static void add_cause(struct text *text, const struct workload_account *account, double before,
                      double after, const char *cause) {
  double growth = workload_growth(account);
  double old_share = before / MAX(profile_total(account->before.cycles), 1);
  double beyond_share = after - before - old_share * growth;
  if ((after - before) / growth >= NOTABLE_PART && beyond_share / growth >= NOTABLE_PART / 2) {
    text_printf(text, "; %s from %s", signed_amount(text->arena, after - before), cause);
  }
}

static void add_bottleneck(struct text *text, const struct finding *before,
                           const struct finding *after) {
  if (!before || !after || !finding_path_explains_run(after)) {
    return;
  }
  struct bottleneck was = before->bottleneck;
  struct bottleneck now = after->bottleneck;
  if (now.hazard != HAZARD_NONE && now.hazard != was.hazard) {
    text_printf(text, "; now held by %s", wording_hazard(now.hazard));
  } else if (now.kind != was.kind && now.kind != BOTTLENECK_NONE && was.kind != BOTTLENECK_NONE &&
             finding_path_explains_run(before)) {
    text_printf(text, "; now bound by %s (was %s)", bottleneck_names[now.kind],
                bottleneck_names[was.kind]);
  }
}

static void add_subject(struct text *text, const struct workload_account *account) {
  const struct workload_side *side = workload_latest(account);
  const char *function = name_shorten(text->arena, side->function);
  const struct uoplint_location *at = side->location;
  if (account->kind == WORKLOAD_FUNCTION) {
    const char *old =
        account->is_renamed ? name_shorten(text->arena, account->before.function) : NULL;
    bool differs_in_types = old && same_string(old, function);
    text_printf(text, "in '%s'", differs_in_types ? side->function : function);
    if (old) {
      text_printf(text, " (was '%s')", differs_in_types ? account->before.function : old);
    }
    return;
  }
  bool is_loop = account->kind == WORKLOAD_LOOP;
  if (!at || !at->file || at->line == 0) {
    text_printf(text, "in a loop of '%s'", function);
  } else if (side == &account->before) {
    text_printf(text, "%s %s:%u of the old code", is_loop ? "in the loop at" : "on",
                path_name(at->file), at->line);
  } else {
    text_add(text, is_loop ? "in this loop" : "on this line");
  }
}

const char *workload_describe(struct arena *arena, const struct workload_account *account) {
  const struct workload_side *before = &account->before;
  const struct workload_side *after = &account->after;
  struct text text = {.arena = arena};
  text_printf(&text, "%s ", signed_amount(arena, workload_growth(account)));
  add_subject(&text, account);
  text_add(&text, ": ");
  if (account->kind == WORKLOAD_LINE || (before->function && after->function)) {
    add_both_sides(&text, account);
  } else {
    add_one_side(&text, account);
  }
  add_cause(&text, account, before->cycles.mispredicts, after->cycles.mispredicts, "mispredicts");
  add_cause(&text, account, before->cycles.cache, after->cycles.cache, "cache misses");
  add_functions(&text, "", account->outlined, "no longer inlined");
  add_functions(&text, "", account->inlined, "now inlined");
  add_functions(&text, "now calls ", account->new_callees, NULL);
  add_functions(&text, "no longer calls ", account->lost_callees, NULL);
  /* Those changes bring many instructions, which say no more. */
  if (account->vectors != WORKLOAD_VECTORS_SAME) {
    text_add(&text, account->vectors == WORKLOAD_VECTORS_LOST ? "; no longer vectorised"
                                                              : "; now vectorised");
  } else if (account->outlined.count + account->inlined.count + account->new_callees.count +
                 account->lost_callees.count ==
             0) {
    add_instructions(&text, account->came, account->went);
    add_bottleneck(&text, before->finding, after->finding);
  }
  return text_string(&text);
}
