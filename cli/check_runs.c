/* The part of check, baseline and accept that takes profiles. */
#include "cli.h"

#include "base/path.h"
#include "base/util.h"
#include "gate/baseline/baseline.h"
#include "profile/file.h"
#include "profile/perf.h"

#include <sys/stat.h>

/* A run that fails leaves no file, and a damaged one may have no magic, so the name counts too. */
static bool is_profile(const char *path) {
  struct stat status;
  const char *ending = strrchr(path, '.');
  bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
  return profile_is_at(path) || perf_is_at(path) ||
         (!is_folder && ending && strcasecmp(ending, ".profile") == 0);
}

struct cli_runs cli_take_runs(struct cli *cli) {
  struct cli_runs runs = {0};
  size_t kept = 0;
  for (size_t i = 0; i < cli->operand_count; i++) {
    if (is_profile(cli->operands[i])) {
      *ARENA_PUSH(cli->arena, runs.new.items, runs.new.count) = cli->operands[i];
    } else {
      cli->operands[kept++] = cli->operands[i];
    }
  }
  cli->operand_count = kept;
  bool has_builds = kept > 0;
  kept = 0;
  for (size_t i = 0; i < cli->setting_count; i++) {
    struct cli_setting setting = cli->settings[i];
    if (same_string(setting.name, "against") && (!has_builds || is_profile(setting.value))) {
      *ARENA_PUSH(cli->arena, runs.old.items, runs.old.count) = setting.value;
    } else {
      cli->settings[kept++] = setting;
    }
  }
  cli->setting_count = kept;
  return runs;
}

static enum cli_status refuse(struct cli *cli, enum cli_status status, const char *why) {
  cli_write_refusal(cli, why);
  return cli_fail(status, "%s", why);
}

static enum cli_status load_totals(struct cli *cli, const char *path,
                                   struct workload_totals_list *totals) {
  struct profile *profile = ARENA_NEW(cli->arena, struct profile);
  profile->has_only_hotness = perf_is_at(path);
  const char *problem = profile->has_only_hotness ? NULL : profile_load(cli->arena, path, profile);
  if (problem) {
    return refuse(cli, CLI_BAD_INPUT, problem);
  }
  problem = workload_add_totals(cli->arena, path, profile, totals);
  return problem ? refuse(cli, CLI_NOTHING_TO_COMPARE, problem) : CLI_OK;
}

static enum cli_status compare_pair(struct cli *cli, const char *old, const char *new,
                                    struct workload_list *changes) {
  struct workload_totals_list before = {0};
  struct workload_totals_list after = {0};
  enum cli_status status = load_totals(cli, new, &after);
  if (status == CLI_OK) {
    status = load_totals(cli, old, &before);
  }
  if (status != CLI_OK) {
    return status;
  }
  const char *problem = workload_compare(cli->arena, before, after, changes);
  return problem ? refuse(cli, CLI_NOTHING_TO_COMPARE, problem) : CLI_OK;
}

enum cli_status cli_load_workloads(struct cli *cli, struct word_list paths,
                                   struct workload_totals_list *totals) {
  struct table names = {.arena = cli->arena};
  enum cli_status status = CLI_OK;
  for (size_t i = 0; i < paths.count && status == CLI_OK; i++) {
    const char *name = path_name(paths.items[i]);
    if (!table_add(&names, name, strlen(name))) {
      return cli_fail(CLI_BAD_INPUT,
                      "two profiles are named %s, and a baseline knows a workload by that name",
                      name);
    }
    status = load_totals(cli, paths.items[i], totals);
  }
  return status;
}

static enum cli_status compare_with_baseline(struct cli *cli, struct word_list paths,
                                             const struct gate_costs *baseline,
                                             struct gate_comparison *comparison) {
  struct workload_totals_list runs = {0};
  enum cli_status status = cli_load_workloads(cli, paths, &runs);
  if (status != CLI_OK) {
    return status;
  }
  if (runs.count > 0) {
    const char *problem =
        baseline_compare_workloads(cli->arena, baseline->workloads, runs, &comparison->workloads);
    return problem ? refuse(cli, CLI_NOTHING_TO_COMPARE, problem) : CLI_OK;
  }
  struct word_list names = baseline_other_workloads(cli->arena, baseline->workloads, runs);
  for (size_t i = 0; i < names.count; i++) {
    gate_add_notice(
        cli->arena, comparison,
        arena_printf(cli->arena,
                     "the baseline's workload %s is not checked, as no profile was given",
                     names.items[i]));
  }
  return CLI_OK;
}

enum cli_status cli_compare_runs(struct cli *cli, struct cli_runs runs,
                                 const struct gate_costs *baseline,
                                 struct gate_comparison *comparison) {
  comparison->workloads.threshold = WORKLOAD_DEFAULT_THRESHOLD;
  enum cli_status status = cli_read_threshold(cli, &comparison->workloads.threshold);
  if (status == CLI_OK && baseline) {
    return compare_with_baseline(cli, runs.new, baseline, comparison);
  }
  if (status == CLI_OK && runs.old.count != runs.new.count) {
    return cli_fail(CLI_BAD_INPUT,
                    "each new profile needs one --against=OLD.profile, in the same order");
  }
  for (size_t i = 0; status == CLI_OK && i < runs.new.count; i++) {
    status = compare_pair(cli, runs.old.items[i], runs.new.items[i], &comparison->workloads);
  }
  return status;
}

enum cli_status cli_check_runs(struct cli *cli, struct cli_runs runs) {
  static const char *const for_builds[] = {"file", "function", "exempt", "profile"};
  for (size_t i = 0; i < COUNT_OF(for_builds); i++) {
    if (cli_value(cli, for_builds[i])) {
      return cli_fail(
          CLI_BAD_INPUT,
          "--%s is for builds; to compare a part of a run, give 'uoplint run' --collect=FUNCTION",
          for_builds[i]);
    }
  }
  const char *path = cli_value(cli, "baseline");
  struct gate_costs baseline = {0};
  struct gate_comparison comparison = {.has_baseline = path != NULL};
  enum cli_status status = path ? cli_load_baseline(cli, path, &baseline) : CLI_OK;
  if (status == CLI_OK) {
    status = cli_compare_runs(cli, runs, path ? &baseline : NULL, &comparison);
  }
  if (status != CLI_OK) {
    return status;
  }
  if (baseline.loops.count > 0) {
    gate_add_notice(cli->arena, &comparison,
                    "the baseline's loops are not checked, as no build was given");
  }
  comparison.threshold = comparison.workloads.threshold;
  cli_write_comparison(cli, &comparison);
  return gate_fails(&comparison) ? CLI_FAILED : CLI_OK;
}
