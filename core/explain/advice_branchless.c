/* Advice to do both arms of a branch on data, and to select between their results. */
#include "base/util.h"
#include "explain/advice.h"
#include "explain/branch_arms.h"
#include "explain/samples.h"
#include "explain/whatif.h"

/* Real data is seldom wholly random, so the gain must be large. */
static const double LARGEST_SHARE_LEFT = 0.7;
/* The what-if spends an instruction on each condition, which a compiler can often save. */
static const double CLEARLY_SLOWER = 1.25;

enum {
  LONGEST_LOOP = 96, /* steps */
  MOST_RESULTS = 4,
  NO_STEP = UINT32_MAX,
};

/* The loop with both arms of each branch on data in line. */
struct merged {
  const struct study *study;
  const struct branch_map *map;
  struct isa_instruction select;
  struct fork fork; /* the latest */
  struct flow_step *steps;
  uint32_t *conditions; /* for each step, the one whose condition it waits for, or NO_STEP */
  uint32_t count;
  uint32_t condition_count;
  bool stores_ahead; /* as any fork does */
  bool stores_back;
};

static void add_step(struct merged *merged, const struct flow_instruction *instruction,
                     uint32_t condition) {
  struct arena *arena = merged->study->arena;
  *ARENA_PUSH(arena, merged->steps, merged->count) = (struct flow_step){.instruction = instruction};
  *ARENA_PUSH(arena, merged->conditions, merged->condition_count) = condition;
}

/* A selection that reads these registers, and writes the first if `has_result`. */
static void add_select(struct merged *merged, const struct isa_register_access *sources,
                       unsigned count, bool has_result, uint32_t condition) {
  struct flow_instruction *select = ARENA_NEW(merged->study->arena, struct flow_instruction);
  select->code = merged->select;
  select->code.reads = select->code.writes = sources;
  select->code.read_count = count;
  select->code.write_count = has_result;
  add_step(merged, select, condition);
}

/* To such a value the condition can add zero, which keeps the selection off its chain. */
static bool accumulates(const struct study *study, const struct isa_instruction *code,
                        isa_register reg) {
  enum isa_class kind = code->opcode_class;
  return arms_is_among(study, code->reads, code->read_count, reg) &&
         (kind == ISA_CLASS_ADD || kind == ISA_CLASS_SUBTRACT || kind == ISA_CLASS_OR ||
          kind == ISA_CLASS_XOR);
}

/* The registers whose old or new value is selected once both arms are done. */
struct results {
  struct isa_register_access items[MOST_RESULTS];
  unsigned count;
};

static void add_guarded(struct merged *merged, const struct flow_instruction *instruction,
                        uint32_t condition, struct path_place join, struct results *results) {
  const struct study *study = merged->study;
  const struct isa_instruction *code = &instruction->code;
  isa_register reg = code->write_count > 0 ? code->writes[0].reg : 0;
  bool is_result = reg && isa_register_info(study->isa, reg)->kind != ISA_REGISTER_FLAGS &&
                   !arms_is_among(study, results->items, results->count, reg) &&
                   arms_is_live(study, join, reg);
  bool is_masked = is_result && accumulates(study, code, reg);
  if (is_masked && code->read_count == 1) {
    /* The condition itself is the step of a counter. */
    add_step(merged, instruction, condition);
  } else if (is_masked || (code->may_store && !merged->fork.stores_ahead)) {
    add_select(merged, NULL, 0, false, condition);
    add_step(merged, instruction, merged->count - 1);
  } else {
    add_step(merged, instruction, NO_STEP);
    if (is_result && results->count < MOST_RESULTS) {
      results->items[results->count++] = (struct isa_register_access){.reg = reg};
    }
  }
}

static void add_arms(struct merged *merged, const struct arm arms[2], struct path_place join,
                     bool adds_shared) {
  uint32_t condition = merged->count - 1;
  struct results *results = ARENA_NEW(merged->study->arena, struct results);
  for (const struct arm *arm = arms; arm < arms + 2; arm++) {
    for (uint32_t i = 0; i < arm->count; i++) {
      if (arms_guarded(arm, i)) {
        add_guarded(merged, arms_guarded(arm, i), condition, join, results);
      }
    }
  }
  for (unsigned i = 0; i < results->count; i++) {
    add_select(merged, &results->items[i], 1, true, condition);
  }
  for (uint32_t i = 0; i < arms[0].count && adds_shared; i++) {
    if (arms[0].is_shared[i] && arms[0].steps[i]->instruction->code.control != ISA_JUMP) {
      add_step(merged, arms[0].steps[i]->instruction, NO_STEP);
    }
  }
}

/* Adds the branch's condition and arms, and moves `place` past them. False if they must stay. */
static bool merge_branch(struct merged *merged, const struct branch *branch,
                         struct path_place *place) {
  struct fork *fork = &merged->fork;
  const struct isa_instruction *jump = &branch->instruction->code;
  if (jump->control != ISA_CONDITIONAL_BRANCH) {
    return false;
  }
  if (branch->way_count == 1 && branch_is_copy(branch, fork->branch)) {
    /* No path takes the other way of this unrolled copy, so the arms of the one before stand in. */
    *place = branch_next(merged->map, *place);
  } else {
    *fork = (struct fork){.study = merged->study, .branch = branch};
    if (!arms_find(fork)) {
      return false;
    }
    *place = fork->join;
    merged->stores_ahead |= fork->stores_ahead;
    merged->stores_back |= fork->stores_back;
  }
  add_select(merged, jump->reads, jump->read_count, false, NO_STEP);
  add_arms(merged, fork->arms, *place, fork->branch == branch);
  return true;
}

static bool merge_loop(struct merged *merged) {
  const struct branch_map *map = merged->map;
  struct path_place place = map->anchor->ways[0];
  do {
    const struct branch *branch = branch_at(map, place);
    if (branch_goes_by_data(branch)) {
      if (!merge_branch(merged, branch, &place)) {
        return false;
      }
      continue;
    }
    const struct flow_step *step = branch_step(map, place);
    if (step->instruction->code.control != ISA_JUMP) {
      add_step(merged, step->instruction, NO_STEP);
    }
    place = branch_next(map, place);
  } while (branch_at(map, place) != map->anchor);
  for (uint32_t step = merged->count; step-- > 0;) {
    if (merged->steps[step].instruction->code.control == ISA_CONDITIONAL_BRANCH) {
      merged->steps[step].is_taken = true;
      break;
    }
  }
  return true;
}

static double time_merged(const struct merged *merged) {
  const struct study *study = merged->study;
  struct flow_path path = branch_join_steps(study, merged->steps, merged->count);
  struct scenario scenario = {study->scenario.machine,
                              model_lower(study->cpu, study->arena, &path).program};
  whatif_wait_for_steps(study->arena, &scenario, merged->conditions, merged->count);
  return runs_cycles(study->runs, study->arena, &scenario, 0);
}

static bool try_merging(const struct study *study, const struct branch_map *map,
                        struct merged *merged) {
  if (!map || study->path->step_count > LONGEST_LOOP || map->first_on_data->ways[0].path != 0) {
    return false;
  }
  *merged = (struct merged){study, map, .select = samples_instruction(study, ISA_SAMPLE_SELECT)};
  return merge_loop(merged);
}

bool branches_suit_merging(const struct study *study) {
  const struct flow_path *path = study->path;
  for (uint32_t i = 0; i < path->step_count && path->step_count <= LONGEST_LOOP; i++) {
    if (path->steps[i].other_way == FLOW_OTHER_WAY_STAYS &&
        path->steps[i].instruction->code.control == ISA_CONDITIONAL_BRANCH &&
        !arms_seek_one_value(study, i)) {
      return true;
    }
  }
  return false;
}

/* Which branches go by the data is dear to find out, and tells arms apart only among copies. */
static bool may_have_arms(const struct study *study) {
  const struct branch_map *map = study->branches;
  for (uint32_t i = 0; i < map->branch_count && map->branches[i]->ways[0].path == 0; i++) {
    const struct branch *branch = map->branches[i];
    if (!branch->is_lopsided && branch->way_count == 2 &&
        branch->instruction->code.control == ISA_CONDITIONAL_BRANCH &&
        (branch_may_meet_copy(map, branch) ||
         arms_find(&(struct fork){.study = study, .branch = branch}))) {
      return true;
    }
  }
  return false;
}

bool branches_may_merge(const struct study *study) {
  struct branch_map *map = branches_suit_merging(study) ? branches_map(study) : NULL;
  struct study mapped = *study;
  mapped.branches = map;
  struct merged merged;
  return map && may_have_arms(&mapped) && branches_find_data(study, map) > 0 &&
         try_merging(&mapped, map, &merged);
}

struct advice advice_on_branches(const struct study *study) {
  struct advice advice = {.kind = ADVICE_BRANCHLESS, .pays_at_once = true};
  const struct branch_map *map = study->branches;
  struct merged merged;
  if (!try_merging(study, map, &merged)) {
    return advice;
  }
  advice.cycles = time_merged(&merged);
  if (advice.cycles == 0 || advice.cycles > LARGEST_SHARE_LEFT * study->cycles_unpredictable) {
    return advice;
  }
  bool may_lose = advice.cycles > CLEARLY_SLOWER * study->cycles;
  advice.location = map->first_on_data->instruction->location;
  advice.text = arena_printf(
      study->arena, "%s; without %s the loop would take %s on any data%s%s",
      branch_describe(study, map->first_on_data),
      study->data_branch_count == 1 ? "a branch" : "branches", study_figure(study, advice.cycles),
      may_lose ? ", which is slower than a predicted branch" : "",
      merged.stores_ahead  ? " (it then stores every time, so the output needs room for one more)"
      : merged.stores_back ? " (it then stores every time)"
                           : "");
  return advice;
}
