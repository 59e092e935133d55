#include "explain/explain.h"

#include "base/util.h"
#include "explain/nest.h"
#include "finding/wording.h"

/* Resources at least this busy are listed as saturated. */
static const double SATURATED_SHARE = 0.9;
/* With more of a pass than this outside its steps, they do not show its cause. */
static const double LARGEST_UNSIMULATED_SHARE = 0.1;

enum {
  SHORTEST_SCALABLE_BITS = 128,
};

void explain_start(struct finding *finding, const struct flow_loop *loop) {
  *finding = (struct finding){
      .name = loop->name,
      .location = loop->facts.location,
      .reported_at = finding_user_frame(loop->facts.location),
      .role = loop->facts.role,
      .iterations_per_pass = loop->facts.iterations_per_pass,
      .vector_factor = loop->facts.vector_factor,
      .path_count = loop->path_count,
      .has_untried_paths = loop->has_untried_paths,
      .is_cold = loop->is_cold,
      .depth = loop->depth,
      .header = loop->header,
      .passes_per_entry = loop->passes,
      .nest.height = loop->height,
      .spill_count = loop->spill_count,
      .call_count = loop->call_count,
  };
}

bool explain_is_vectorized(const struct flow_loop *loop) {
  return loop->facts.vector_factor > 1 || flow_has_vector_work(loop->whole);
}

/* Of sets that overlap, the busiest stands for the others. */
static void list_saturated(const struct study *study, struct finding *finding) {
  const struct port_set_list *sets = &study->bounds.port_sets;
  struct finding_saturation *saturated = NULL;
  uint64_t listed = 0;
  for (const struct port_set *set = sets->items; set < sets->items + sets->count; set++) {
    double busy = MIN(set->cycles / study->cycles, 1);
    if (busy >= SATURATED_SHARE && !(set->ports & listed)) {
      listed |= set->ports;
      *ARENA_PUSH(study->arena, saturated, finding->saturated_count) = (struct finding_saturation){
          pressure_label(study->arena, study->scenario.machine, set), busy};
    }
  }
  finding->saturated = saturated;
}

static void find_cause(struct study *study, bool may_run, bool is_exact, struct finding *finding) {
  study->cause = cause_find(study->runs, study->arena, &study->scenario, &study->bounds,
                            study->cycles, may_run && is_exact ? CAUSE_PROVEN : CAUSE_FROM_BOUNDS);
  if (study->cause.kind == BOTTLENECK_PORTS && study->bounds.port_sets.count == 0) {
    return;
  }
  struct advice advice = may_run ? advice_find(study) : (struct advice){0};
  describe_cause(study, !advice.text);
  advice_add_notes(study, &advice);
  finding->bottleneck = (struct bottleneck){
      .kind = study->cause.kind,
      .ties = study->cause.ties,
      .cycles_without = study->cause.cycles_without,
      .cycles_advised = advice.text ? advice.cycles : 0,
      .is_at_peak = study->is_at_peak,
      .hazard = study->hazard,
  };
  if (study->cause.kind == BOTTLENECK_PORTS) {
    finding->bottleneck.resource =
        pressure_label(study->arena, study->scenario.machine, study->bounds.port_sets.items);
  }
}

static struct finding_code code_of(const struct study *study) {
  const struct flow_path *path = study->path;
  struct finding_step *steps = arena_uninitialized(study->arena, path->step_count, sizeof *steps);
  for (uint32_t i = 0; i < path->step_count; i++) {
    const struct flow_instruction *instruction = path->steps[i].instruction;
    steps[i] = (struct finding_step){
        .length = instruction->code.length,
        .is_taken = path->steps[i].is_taken,
        .is_followed = path->steps[i].is_followed,
        .is_culprit = study->is_culprit[i],
        .is_nested = path->steps[i].is_nested,
        .line_place = instruction->line_place,
        .symbol_offset = (uint32_t)isa_symbol_offset(&instruction->code),
        .symbol = instruction->code.symbol,
        .location = instruction->location,
    };
    memcpy(steps[i].bytes, instruction->code.bytes, sizeof steps[i].bytes);
  }
  return (struct finding_code){steps, path->step_count, path->is_loop, path->dependences,
                               path->dependence_count};
}

/* An innermost loop that calls what is unknown on any path has only a bound, since the gate and the
 * budgets must not take the call for free. In larger code such paths are mostly for errors. */
static uint32_t count_uncounted_calls(const struct study *study, struct gaps *gaps) {
  const struct flow_loop *loop = study->loop;
  uint32_t count = 0;
  if (loop->height > 0 || loop->facts.role == UOPLINT_ROLE_FUNCTION) {
    struct table callees = {.arena = study->arena};
    for (uint32_t step = 0; step < study->path->step_count; step++) {
      const struct flow_step *call = &study->path->steps[step];
      const char *symbol = call->instruction->code.symbol;
      if (gaps_is_uncounted_call(study->cpu, call)) {
        count += symbol ? table_add(&callees, symbol, strlen(symbol)) : !call->is_inner;
      }
    }
    return count;
  }
  for (uint32_t i = 0; i < loop->unfollowed_call_count; i++) {
    if (!model_estimates_call(study->cpu, &loop->unfollowed_calls[i]->code) && count++ == 0) {
      gaps_add(gaps, &(struct gaps){.call = loop->unfollowed_calls[i]});
    }
  }
  return count;
}

static void describe_inner_loops(struct study *study, struct finding *finding) {
  struct finding_nest *nest = &finding->nest;
  const struct flow_visit *inner = NULL;
  for (uint32_t i = 0; i < study->path->visit_count; i++) {
    if (study->path->visits[i].loop->facts.role == UOPLINT_ROLE_MAIN) {
      inner = &study->path->visits[i];
      nest->inner_count++;
    }
  }
  if (inner && nest->inner_count == 1 && !inner->is_assumed) {
    nest->inner_passes = inner->passes;
    nest->inner_trips = inner->passes * inner->loop->facts.iterations_per_pass;
  }
  if (inner && finding->role != UOPLINT_ROLE_FUNCTION && nest->own_cycles > 0) {
    study_add_note(study, FINDING_NOTE_CAVEAT, NULL,
                   arena_printf(study->arena, "without its inner loop%s it takes %s%s",
                                nest->inner_count == 1 ? "" : "s",
                                nest->is_own_bound ? "at least " : "",
                                study_figure(study, nest->own_cycles)));
  }
}

/* Where the trips are known, the cost inside the parent is the loop's own, and the chain that would
 * bound a long run is no cause. */
static void note_overlap(struct study *study, struct flow_visit visit, double cycles,
                         struct finding *finding) {
  const char *count = wording_count(study->arena, visit.passes * MAX(study->iterations_per_pass, 1),
                                    study->iterations_per_pass > 0);
  const char *text;
  if (visit.is_assumed) {
    text = arena_printf(study->arena, "with only %s, successive entries overlap and it takes %s",
                        count, study_figure(study, cycles));
  } else {
    text = arena_printf(study->arena,
                        "it runs %s, so successive entries overlap; a long run would take %s",
                        count, study_figure(study, study->cycles));
    finding->cycles_per_pass = cycles;
  }
  study_add_note(study, FINDING_NOTE_CAVEAT, NULL, text);
}

/* `rest` is what a pass takes beyond its steps. */
static void explain_cost(struct study *study, const struct explain_request *request,
                         const struct gaps *gaps, double rest, struct finding *finding) {
  bool may_run = request->passes == 0;
  if (may_run) {
    branches_study(study);
    study->cycles_unpredictable += study->cycles_unpredictable > 0 ? rest : 0;
  }
  if (rest > LARGEST_UNSIMULATED_SHARE * finding->cycles_per_pass) {
    return;
  }
  list_saturated(study, finding);
  if (gaps_make_bound(gaps)) {
    return;
  }
  struct flow_visit visit = {0};
  double in_parent = may_run && rest == 0 ? nest_cycles_in_parent(request, study, &visit) : 0;
  study->is_overlapped = !visit.is_assumed && nest_hides_cause(study, in_parent);
  if (study->is_overlapped) {
    struct advice advice = advice_find(study);
    advice_add_notes(study, &advice);
  } else {
    find_cause(study, may_run, gaps->assumed_count == 0, finding);
  }
  if (in_parent > 0) {
    note_overlap(study, visit, in_parent, finding);
  }
}

static void study_loop(struct study *study, const struct explain_request *request,
                       struct finding *finding) {
  const struct flow_loop *loop = study->loop;
  struct model_lowering lowering = explain_lower(request->cpu, study->arena, loop, study->path);
  study->scenario = (struct scenario){model_machine(request->cpu), lowering.program};
  study->timing = runs_simulate(study->runs, study->arena, &study->scenario, request->passes);
  finding->timing = study->timing;
  finding->unmodelled_count = lowering.unmodelled_count;
  if (study->timing.window == SIM_WINDOW_NONE) {
    finding->certainty = FINDING_UNKNOWN;
    finding->reason = "it runs past the simulator's limit on cycles";
    return;
  }
  struct gaps gaps = {.unseen = loop->is_incomplete ? UNSEEN_CODE : NULL};
  gaps_of_steps(&gaps, request->cpu, study->path, &lowering);
  struct rest rest = nest_rest_of(request, study->arena, study->path);
  gaps_add(&gaps, &rest.loop_gaps);
  gaps_add(&gaps, &rest.callee_gaps);
  double beyond_steps = rest.in_loops + rest.in_callees;
  study->cycles = (double)study->timing.cycles / study->timing.passes;
  finding->cycles_per_pass = study->cycles + beyond_steps;
  if (finding->role == UOPLINT_ROLE_FUNCTION) {
    finding->latency = MAX(function_latency(study), study->cycles) + beyond_steps;
  } else {
    study->bounds = bounds_find(study->arena, &study->scenario);
    explain_cost(study, request, &gaps, beyond_steps, finding);
  }
  struct gaps on_any_path = paths_time(study, request, finding);
  if (loop->height == 0 && finding->role != UOPLINT_ROLE_FUNCTION) {
    gaps_add(&gaps, &on_any_path);
  }
  uint32_t call_count = count_uncounted_calls(study, &gaps);
  gaps_label(study, &gaps, call_count, finding);
  describe_inner_loops(study, finding);
  paths_note(study, finding, gaps_make_bound(&gaps) || gaps_make_bound(&on_any_path));
}

static bool reads_data(const struct study *study, const struct flow_instruction *instruction) {
  const struct isa_instruction *code = &instruction->code;
  const struct uoplint_memory *memory = flow_memory(instruction);
  return code->may_load && code->control != ISA_RETURN && !memory->is_spill &&
         !code->address.is_pc_relative &&
         !(code->address.base == isa_stack_pointer(study->isa) && !code->address.index);
}

static uint32_t scale_of(const struct explain_request *request) {
  uint32_t scale = model_info(request->cpu)->scalable_bits / SHORTEST_SCALABLE_BITS;
  return request->loop->facts.is_scalable ? MAX(scale, 1) : 1;
}

struct study explain_start_study(struct arena *arena, const struct explain_request *request) {
  const struct flow_loop *loop = request->loop;
  return (struct study){
      .arena = arena,
      .runs = request->runs,
      .isa = request->isa,
      .loop = loop,
      .path = loop->whole,
      .cpu = request->cpu,
      .compiled = request->compiled,
      .is_unoptimized = request->compiled && request->compiled->is_unoptimized,
      .iterations_per_pass = loop->facts.iterations_per_pass * scale_of(request),
      .is_culprit = ARENA_ARRAY(arena, bool, loop->whole->step_count),
  };
}

void explain_loop(struct arena *arena, const struct explain_request *request,
                  struct finding *finding) {
  const struct flow_loop *loop = request->loop;
  finding->cpu = *model_info(request->cpu);
  finding->iterations_per_pass *= scale_of(request);
  finding->vector_factor *= scale_of(request);
  if (loop->problem) {
    finding->certainty = FINDING_UNKNOWN;
    finding->reason = loop->problem;
    return;
  }
  flow_complete_path(arena, loop->whole);
  for (uint32_t i = 0; i < loop->path_count; i++) {
    flow_complete_path(arena, &loop->paths[i]);
  }
  struct study study = explain_start_study(arena, request);
  finding->is_vectorized = explain_is_vectorized(loop);
  for (uint32_t step = 0; step < study.path->step_count; step++) {
    finding->reads_data |= reads_data(&study, study.path->steps[step].instruction);
  }
  study_loop(&study, request, finding);
  finding->assumes_no_aliasing = study.path->assumes_no_aliasing;
  finding->data_branch_count = study.data_branch_count;
  finding->cycles_unpredictable = study.cycles_unpredictable;
  finding->notes = study.notes;
  finding->note_count = study.note_count;
  finding->code = code_of(&study);
  if ((request->wants_strides || loop->passes > 0) && finding->role == UOPLINT_ROLE_MAIN) {
    finding->strides = strides_of_path(request->isa, arena, loop->paths, finding);
  }
  if (request->wants_strides && finding->role == UOPLINT_ROLE_MAIN) {
    finding->summary = summary_of_pass(&study, request, finding);
  } else if (finding->bottleneck.hazard != HAZARD_NONE) {
    finding->summary.has_branchy_callee = summary_has_branchy_callee(loop->paths);
  }
  finding->trips = finding->passes_per_entry * finding_iterations_shown(finding);
}
