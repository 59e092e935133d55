/* What the gate needs in order to tell a slower loop from one whose estimate has merely moved. */
#include "explain/nest.h"

#include "base/util.h"
#include "explain/branches.h"
#include "flow/graph.h"

enum {
  /* Data equals a small number often, as a flag or a state does. */
  LARGEST_COMMON_VALUE = 8,
  LEVELS_SEARCHED = 2, /* a callee, and the loops in it */
};

static uint32_t count_unknown_calls(const struct study *study, const struct flow_path *path) {
  uint32_t count = 0;
  for (const struct flow_step *step = path->steps; step < path->steps + path->step_count; step++) {
    count += !step->is_nested && gaps_is_uncounted_call(study->cpu, step);
  }
  return count;
}

/* Among many paths the likeliest is a poor guess, and a call counts only if all of them make it. */
static uint32_t count_usual_calls(const struct study *study) {
  const struct flow_loop *loop = study->loop;
  uint32_t count = count_unknown_calls(study, loop->paths);
  for (uint32_t i = 1; i < loop->path_count && loop->has_untried_paths; i++) {
    count = MIN(count, count_unknown_calls(study, &loop->paths[i]));
  }
  return count;
}

bool summary_has_branchy_callee(const struct flow_path *path) {
  for (const struct flow_step *step = path->steps; step < path->steps + path->step_count; step++) {
    enum isa_control control = step->instruction->code.control;
    if (step->is_inner && !step->is_nested &&
        (control == ISA_CONDITIONAL_BRANCH || control == ISA_INDIRECT_JUMP)) {
      return true;
    }
  }
  for (uint32_t i = 0; i < path->visit_count; i++) {
    const struct flow_loop *callee = path->visits[i].loop;
    if (callee->facts.role == UOPLINT_ROLE_FUNCTION && callee->has_untried_paths) {
      return true;
    }
  }
  return false;
}

enum value_test {
  NO_RARE_VALUE,
  MISSES_RARE_VALUE,
  MEETS_RARE_VALUE,
};

static enum value_test test_for_rare_value(const struct study *study, struct path_place place) {
  const struct flow_step *last = branch_step(study->branches, place);
  struct block_code block = {last->instruction, .count = 1};
  for (; block.count <= place.step; block.count++, block.instructions--) {
    if ((last - block.count)->instruction + 1 != block.instructions) {
      break;
    }
  }
  struct branch_test test = flow_branch_test(study->isa, &block);
  bool is_rare =
      test.instruction && test.relation <= ISA_NOT_EQUAL && !test.value.second &&
      test.instruction->code.opcode_class == ISA_CLASS_COMPARE &&
      MIN((uint64_t)test.value.constant, -(uint64_t)test.value.constant) > LARGEST_COMMON_VALUE;
  if (!is_rare) {
    return NO_RARE_VALUE;
  }
  return last->is_taken == (test.relation == ISA_EQUAL) ? MEETS_RARE_VALUE : MISSES_RARE_VALUE;
}

static bool meets_rare_value(const struct study *study, uint32_t path) {
  const struct branch_map *map = study->branches;
  for (struct path_place place = {path, 0}; place.step < map->paths[path]->step_count;
       place.step++) {
    if (branch_goes_by_data(branch_at(map, place)) &&
        test_for_rare_value(study, place) == MEETS_RARE_VALUE) {
      return true;
    }
  }
  return false;
}

/* Neither a test for a rare value counts, nor a branch that only such a value leads to. */
static uint32_t count_even_branches(const struct study *study) {
  const struct branch_map *map = study->branches;
  if (!map) {
    return 0;
  }
  uint64_t rare_paths = 0;
  for (uint32_t i = 0; i < map->path_count; i++) {
    rare_paths |= meets_rare_value(study, i) ? bit(i) : 0;
  }
  uint32_t count = 0;
  for (uint32_t i = 0; i < map->branch_count; i++) {
    const struct branch *branch = map->branches[i];
    count += branch_goes_by_data(branch) && (branch->path_mask & ~rare_paths) != 0 &&
             test_for_rare_value(study, branch->ways[0]) == NO_RARE_VALUE;
  }
  return MIN(count, study->data_branch_count);
}

static double time_unnested_steps(const struct study *study, const struct explain_request *request,
                                  const struct flow_path *path) {
  struct flow_step *steps = ARENA_ARRAY(study->arena, struct flow_step, path->step_count);
  uint32_t count = 0;
  for (uint32_t i = 0; i < path->step_count; i++) {
    if (!path->steps[i].is_nested) {
      steps[count++] = path->steps[i];
    }
  }
  struct flow_path own = branch_join_steps(study, steps, count);
  struct model_lowering lowering = explain_lower(study->cpu, study->arena, study->loop, &own);
  struct scenario scenario = {study->scenario.machine, lowering.program};
  return runs_cycles(study->runs, study->arena, &scenario, request->passes);
}

/* A callee's loops have verdicts of their own, and an assumed number of their passes says nothing:
 * vectorising one makes each pass dearer. */
static double time_without_callees_loops(const struct study *study,
                                         const struct explain_request *request) {
  const struct flow_path *path = study->loop->paths;
  bool assumes_trips = false;
  double in_other_callees = 0;
  for (uint32_t i = 0; i < path->visit_count; i++) {
    struct flow_path one_visit = {.visits = &path->visits[i], .visit_count = 1};
    struct rest rest = nest_rest_of(request, study->arena, &one_visit);
    assumes_trips |= rest.callee_gaps.assumed_count > 0;
    in_other_callees += rest.callee_gaps.assumed_count > 0 ? 0 : rest.in_callees;
  }
  return assumes_trips ? time_unnested_steps(study, request, path) + in_other_callees : 0;
}

static void note_inner_loops(struct pass_summary *summary, const struct flow_path *path,
                             unsigned levels) {
  for (uint32_t i = 0; path && levels > 0 && i < path->visit_count; i++) {
    const struct flow_loop *loop = path->visits[i].loop;
    summary->inner_width = MAX(summary->inner_width, loop->facts.iterations_per_pass);
    summary->has_vector_kernel |= loop->facts.role == UOPLINT_ROLE_MAIN && loop->height == 0 &&
                                  loop->facts.vector_factor == 1 &&
                                  !loop->facts.is_slp_vectorized && loop->whole &&
                                  flow_has_vector_work(loop->whole);
    note_inner_loops(summary, loop->whole, levels - 1);
  }
}

static uint32_t count_unmodelled(const struct study *study, const struct finding *finding) {
  const struct flow_loop *loop = study->loop;
  if (finding->unmodelled_count == 0 || loop->paths->step_count == 0) {
    return loop->is_incomplete;
  }
  return loop->is_incomplete +
         explain_lower(study->cpu, study->arena, loop, loop->paths).unmodelled_count;
}

struct pass_summary summary_of_pass(const struct study *study,
                                    const struct explain_request *request,
                                    const struct finding *finding) {
  const struct flow_loop *loop = study->loop;
  struct pass_summary summary = {
      .is_known = true,
      .own_cycles = finding->has_assumed_trips ? time_without_callees_loops(study, request) : 0,
      .unknown_calls = count_usual_calls(study),
      .unmodelled = count_unmodelled(study, finding),
      .even_branches = count_even_branches(study),
      .has_branchy_callee = summary_has_branchy_callee(loop->paths),
      .is_rare = loop->is_rare,
      .entry_odds = loop->entry_odds,
  };
  note_inner_loops(&summary, loop->paths, LEVELS_SEARCHED);
  return summary;
}
