/* Gives a workload its verdict, or says why it can have none. */
#include "gate/workload/families.h"

#include "base/util.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Cycles that work which is not costed is allowed to hide. These are allowances, not figures. */
static const double UNMODELLED_CYCLES = 100;
static const double SYSTEM_CALL_CYCLES = 1000;

/* Of the old instructions. Under the first, only new code can show that the job is still done. A
 * baseline holds no code, so it gives the benefit of the doubt down to the second. */
static const double FAR_LESS = 0.25;
static const double FAR_LESS_THAN_BASELINE = 0.1;

/* Of a run's cycles, for the dynamic linker to be worth a notice. */
static const double NOTABLE_START = 0.25;

const char *workload_add_totals(struct arena *arena, const char *name,
                                const struct profile *profile, struct workload_totals_list *list) {
  if (profile->has_only_hotness) {
    return arena_printf(arena,
                        "%s holds perf's samples, which give no cycles to compare; make a profile "
                        "with 'uoplint run'",
                        name);
  }
  for (const struct profile_run *run = profile->runs; run < profile->runs + profile->run_count;
       run++) {
    *ARENA_PUSH(arena, list->items, list->count) = (struct workload_totals){
        .name = name,
        .cpu = run->cpu.name,
        .model = run->cpu.version,
        .arguments = profile->arguments ? profile->arguments : "",
        .collected = profile->collected,
        .cycles = profile_total(run->cycles),
        .instructions = run->instructions,
        .unmodelled_instructions = run->unmodelled_instructions,
        .system_calls = profile->system_calls,
        .untraced_programs = profile->untraced_programs,
        .run = run,
    };
  }
  return NULL;
}

static const struct workload_totals *find_cpu(struct workload_totals_list list, const char *cpu) {
  for (size_t i = 0; i < list.count; i++) {
    if (same_string(list.items[i].cpu, cpu)) {
      return &list.items[i];
    }
  }
  return NULL;
}

/* The lists are joined by ", ", in the order in which they were given. */
static bool collects_all_of(struct arena *arena, const char *whole, const char *part) {
  const char *list = arena_printf(arena, ", %s, ", whole);
  while (*part) {
    const char *end = strstr(part, ", ");
    int length = (int)(end ? (size_t)(end - part) : strlen(part));
    if (!strstr(list, arena_printf(arena, ", %.*s, ", length, part))) {
      return false;
    }
    part += length + (end ? 2 : 0);
  }
  return true;
}

static const char *describe_collected(struct arena *arena, const char *collected) {
  return collected ? arena_printf(arena, "only '%s'", collected) : "the whole program";
}

static const char *find_mismatch(struct arena *arena, const struct workload_totals *before,
                                 const struct workload_totals *after) {
  if (!same_string(before->model, after->model)) {
    return arena_printf(arena,
                        "%s and %s were costed by different models of %s (%s and %s); run both "
                        "programs with this uoplint and the same --model",
                        after->name, before->name, after->cpu, after->model, before->model);
  }
  const char *old = before->collected ? before->collected : "";
  const char *new = after->collected ? after->collected : "";
  if (!collects_all_of(arena, old, new) || !collects_all_of(arena, new, old)) {
    return arena_printf(arena,
                        "%s counts %s, but %s counts %s; run both with the same --collect, which "
                        "may hold wildcards",
                        after->name, describe_collected(arena, after->collected), before->name,
                        describe_collected(arena, before->collected));
  }
  return NULL;
}

static double gain(uint64_t before, uint64_t after) {
  return after > before ? (double)(after - before) : 0;
}

static enum workload_verdict judge(const struct workload_totals *before,
                                   const struct workload_totals *after, double threshold) {
  double limit = before->cycles * (1 + threshold);
  if (after->cycles > limit) {
    return WORKLOAD_REGRESSED;
  }
  double hidden =
      UNMODELLED_CYCLES * gain(before->unmodelled_instructions, after->unmodelled_instructions) +
      SYSTEM_CALL_CYCLES * gain(before->system_calls, after->system_calls);
  /* A little of it must not fail a run that is just within the limit. */
  bool may_hide = after->cycles + hidden > limit && hidden > before->cycles * threshold / 2;
  if (may_hide || after->untraced_programs > before->untraced_programs) {
    return WORKLOAD_UNBOUNDED;
  }
  return after->cycles * (1 + threshold) < before->cycles ? WORKLOAD_IMPROVED : WORKLOAD_UNCHANGED;
}

__attribute__((format(printf, 3, 4))) static void
add_notice(struct arena *arena, struct workload_change *change, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  *ARENA_PUSH(arena, change->notices.items, change->notices.count) =
      arena_vprintf(arena, format, arguments);
  va_end(arguments);
}

static double share_of_linker(const struct profile_run *run) {
  double cycles = 0;
  for (uint32_t i = 0; i < run->function_count; i++) {
    const char *object = run->functions[i].object;
    if (object && starts_with(object, "ld-") && strstr(object, ".so")) {
      cycles += profile_total(run->functions[i].cycles);
    }
  }
  return cycles / profile_total(run->cycles);
}

static void add_notices(struct arena *arena, struct workload_change *change, double threshold) {
  const struct workload_totals *before = &change->before;
  const struct workload_totals *after = &change->after;
  if (!same_string(before->arguments, after->arguments)) {
    add_notice(arena, change, "the arguments differ: '%s' was '%s'", after->arguments,
               before->arguments);
  }
  if (after->untraced_programs > 0 && after->untraced_programs <= before->untraced_programs) {
    add_notice(arena, change, "%s leaves out %" PRIu64 " of the host's programs that it started",
               after->name, after->untraced_programs);
  }
  if (UNMODELLED_CYCLES * (double)before->unmodelled_instructions > threshold * before->cycles) {
    add_notice(arena, change,
               "the old cycles on %s are a lower bound, as the model lacks %" PRIu64
               " of the instructions that ran",
               after->cpu, before->unmodelled_instructions);
  }
  double linker = share_of_linker(after->run);
  if (linker >= NOTABLE_START) {
    add_notice(arena, change,
               "%.0f%% of %s is the dynamic linker's; give it more work, or use --collect",
               100 * linker, after->name);
  }
  double error = hypot(after->run->sampling_error, before->run ? before->run->sampling_error : 0);
  if (fabs(after->cycles / before->cycles - 1 - threshold) < 2 * error) {
    add_notice(arena, change,
               "the change on %s is within twice the sampling error (%.1f%%) of the threshold",
               after->cpu, 100 * error);
  }
}

static const char *explain(struct arena *arena, struct workload_change *change) {
  const struct workload_totals *before = &change->before;
  const struct workload_totals *after = &change->after;
  double work = (double)after->instructions / (double)MAX(before->instructions, 1);
  if (!before->run) {
    return work < FAR_LESS_THAN_BASELINE
               ? arena_printf(arena,
                              "%s ran only %.2g%% as many instructions as the baseline has, so it "
                              "may not have done its work; if it did, 'uoplint accept' it",
                              after->name, 100 * work)
               : NULL;
  }
  struct families families = families_find(arena, before->run, after->run);
  if (work < FAR_LESS && !families_show_new_code(&families, before->run, after->run) &&
      change->verdict != WORKLOAD_REGRESSED) {
    return arena_printf(arena,
                        "%s ran only %.2g%% as many instructions as %s, and no change to its code "
                        "explains that; see that it had the same input, and did not stop early",
                        after->name, 100 * work, before->name);
  }
  if (change->verdict != WORKLOAD_REGRESSED &&
      families_are_strangers(&families, before->run, after->run)) {
    return arena_printf(
        arena, "%s and %s have little code in common, so they are not runs of one workload",
        after->name, before->name);
  }
  accounts_find(arena, &families, change);
  return NULL;
}

const char *workload_compare(struct arena *arena, struct workload_totals_list before,
                             struct workload_totals_list after, struct workload_list *changes) {
  size_t first = changes->count;
  for (const struct workload_totals *old = before.items; old < before.items + before.count; old++) {
    const struct workload_totals *new = find_cpu(after, old->cpu);
    if (!new) {
      return arena_printf(arena,
                          "%s was costed on %s, and %s was not; run both with the same --cpu",
                          old->name, old->cpu, after.items[0].name);
    }
    struct workload_change change = {
        .verdict = judge(old, new, changes->threshold), .before = *old, .after = *new};
    const char *problem = find_mismatch(arena, old, new);
    problem = problem ? problem : explain(arena, &change);
    if (problem) {
      return problem;
    }
    add_notices(arena, &change, changes->threshold);
    *ARENA_PUSH(arena, changes->items, changes->count) = change;
  }
  for (const struct workload_totals *totals = after.items; totals < after.items + after.count;
       totals++) {
    if (!find_cpu(before, totals->cpu)) {
      add_notice(arena, &changes->items[first], "%s is not compared on %s, which %s lacks",
                 totals->name, totals->cpu, before.items[0].name);
    }
  }
  return NULL;
}

bool workloads_fail(const struct workload_list *list) {
  for (size_t i = 0; i < list->count; i++) {
    if (list->items[i].verdict <= WORKLOAD_UNBOUNDED) {
      return true;
    }
  }
  return false;
}

const char *workload_verdict_name(enum workload_verdict verdict) {
  static const char *const names[WORKLOAD_VERDICT_COUNT] = {"regressed", "unbounded", "improved",
                                                            "unchanged"};
  return names[verdict];
}

void workloads_summarize(struct text *summary, const struct workload_list *list) {
  bool is_first = true;
  for (enum workload_verdict verdict = 0; verdict < WORKLOAD_VERDICT_COUNT; verdict++) {
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
      count += list->items[i].verdict == verdict;
    }
    if (count == 0) {
      continue;
    }
    text_add(summary, summary->length == 0 ? "" : is_first ? "; " : ", ");
    text_printf(summary, "%zu %s%s", count,
                !is_first    ? ""
                : count == 1 ? "workload "
                             : "workloads ",
                workload_verdict_name(verdict));
    is_first = false;
  }
}
