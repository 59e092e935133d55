/* Rules out a gain without most of the work that a finding takes.
 *
 * Each test here is a condition that some advice or hazard needs. What is left out (the cost of
 * mispredicts, of inner loops and callees, and of overlap in a parent) can only take advice away.
 */
#include "explain/describe_hazard.h"
#include "explain/nest.h"

#include "base/util.h"

static bool has_uncounted_call(const struct study *study) {
  for (uint32_t step = 0; step < study->path->step_count; step++) {
    if (gaps_is_uncounted_call(study->cpu, &study->path->steps[step])) {
      return true;
    }
  }
  return false;
}

static bool may_wait_needlessly(const struct study *study) {
  enum {
    MOST_TRIED = 64, /* each may look at the whole path */
  };
  unsigned tried = 0;
  /* The passes of an inner loop repeat its instructions. */
  const struct isa_instruction *prompt[128] = {0};
  for (uint32_t step = 0; step < study->path->step_count; step++) {
    const struct isa_instruction *code = &study->path->steps[step].instruction->code;
    size_t slot = (uintptr_t)code / sizeof(struct flow_instruction) % COUNT_OF(prompt);
    uint64_t writes = prompt[slot] == code ? 0 : model_false_waits(study->cpu, code);
    prompt[slot] = writes ? prompt[slot] : code;
    while (writes) {
      isa_register reg = code->writes[take_lowest_bit(&writes)].reg;
      if (++tried > MOST_TRIED || !hazard_needs_merge(study, step, reg)) {
        return true;
      }
    }
  }
  return false;
}

static bool may_hold_trap(const struct study *study) {
  const struct flow_path *path = study->path;
  for (uint32_t i = 0; i < path->dependence_count; i++) {
    if (path->dependences[i].overlap == FLOW_PARTIAL_OVERLAP) {
      return true;
    }
  }
  for (uint32_t step = 0; step < path->step_count; step++) {
    if (path->steps[step].instruction->code.traits & ISA_LOCKED) {
      return true;
    }
  }
  return may_wait_needlessly(study);
}

static bool may_name_hazard(struct study *study) {
  const struct recurrence_list *recurrences = &study->bounds.recurrences;
  for (uint32_t i = 0; i < recurrences->count; i++) {
    const struct recurrence *recurrence = study->cause.recurrence = &recurrences->items[i];
    if (cause_may_be(&study->bounds, recurrence) &&
        describe_hazard(study, &recurrence->slowest).kind != HAZARD_NONE) {
      return true;
    }
  }
  return false;
}

static bool has_advice(struct study *study) {
  if (!advice_may_exist(study)) {
    return false;
  }
  study->timing = runs_simulate(study->runs, study->arena, &study->scenario, 0);
  if (study->timing.window == SIM_WINDOW_NONE) {
    return false;
  }
  study->cycles = (double)study->timing.cycles / study->timing.passes;
  study->cause = cause_find(study->runs, study->arena, &study->scenario, &study->bounds,
                            study->cycles, CAUSE_PROVEN);
  return advice_find(study).text != NULL;
}

bool explain_screens_other_paths(struct isa *isa, const struct flow_loop *loop) {
  return loop->whole && branches_suit_merging(&(struct study){.isa = isa, .path = loop->whole});
}

bool explain_may_show_gain(struct arena *arena, const struct explain_request *request) {
  const struct flow_loop *loop = request->loop;
  if (loop->problem || loop->is_incomplete || loop->facts.role == UOPLINT_ROLE_FUNCTION) {
    return false;
  }
  struct study study = explain_start_study(arena, request);
  if (has_uncounted_call(&study)) {
    return false;
  }
  bool may_advise = request->passes == 0 && !study.is_unoptimized;
  if (may_advise && branches_may_merge(&study)) {
    return true;
  }
  /* Of the other advice, only that on harmful vectors is given to a loop with callees. */
  may_advise &=
      loop->height == 0 && (study.path->visit_count == 0 || loop->facts.is_slp_vectorized);
  flow_complete_path(arena, study.path);
  if (!may_advise && !may_hold_trap(&study)) {
    return false;
  }
  struct model_lowering lowering = explain_lower(request->cpu, arena, loop, study.path);
  if (lowering.unmodelled_count > 0) {
    return false;
  }
  study.scenario = (struct scenario){model_machine(request->cpu), lowering.program};
  study.bounds = bounds_find(arena, &study.scenario);
  return may_name_hazard(&study) || (may_advise && has_advice(&study));
}
