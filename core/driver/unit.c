/* A translation unit's life in a compiler: the calls of uoplint/compiler.h. */
#include "base/util.h"
#include "driver/feedback.h"
#include "driver/kept.h"
#include "driver/ranking.h"
#include "isa/target.h"

/* A CPU that cannot serve this target is an error at once, and not at the first loop. */
static enum uoplint_status check_cpus(struct uoplint_session *session) {
  const struct options *options = &session->options;
  for (size_t i = 0; i < options->cpus.count; i++) {
    enum isa_arch arch;
    if (model_find_arch(options->cpus.items[i], session->models.user_file, &arch) &&
        arch == session->unit.arch) {
      return UOPLINT_OK;
    }
  }
  if (options->cpus.count == 0 ||
      model_cache_cpu(&session->models, session->unit.arch, options->cpus.items[0])) {
    return UOPLINT_OK;
  }
  return UOPLINT_BAD_OPTION;
}

static bool shows_only_top(const struct uoplint_session *session) {
  const struct options *options = &session->options;
  enum remark_choice choice = options->remarks.choice;
  return (choice == REMARKS_DEFAULT || choice == REMARKS_TOP) && !options->filter.loop &&
         !options->remarks.warnings && !session->unit.facts.log && !session->feedback;
}

enum uoplint_status uoplint_begin_unit(struct uoplint_session *session,
                                       const struct uoplint_unit *unit) {
  CONTEXT_ENTER(&session->context);
  session->findings = (struct record_findings){0};
  session->unit = (struct session_unit){.facts = *unit, .budgets = session->unit.budgets};
  session->unit.numbering = numbering_start(&session->context.arena);
  session->unit.is_supported = unit->target && isa_find_arch(unit->target, &session->unit.arch);
  session_start_callees(session, &session->unit.numbering->names);
  enum uoplint_status status = options_check(session);
  if (status == UOPLINT_OK && session->unit.is_supported) {
    status = check_cpus(session);
  }
  if (status == UOPLINT_OK && session->unit.is_supported && session->feedback) {
    feedback_start_unit(session, unit->is_link_time ? NULL : unit->main_file);
    status = feedback_check_arch(session, session->unit.arch);
  }
  session->unit.is_open = status == UOPLINT_OK;
  session->unit.ranking = shows_only_top(session) ? ranking_start(session) : NULL;
  return status;
}

static bool makes_code(const struct session_unit *unit) {
  return unit->is_open && unit->is_supported && !unit->facts.defers_code_generation;
}

static bool shows_all(const struct options *options) {
  return options->remarks.choice == REMARKS_ALL ||
         (options->filter.loop && options->remarks.choice != REMARKS_NONE);
}

/* Whether findings that are not notable are of use too. */
static bool wants_every_finding(const struct uoplint_session *session) {
  return session->unit.is_from_record || session->unit.facts.log || shows_all(&session->options);
}

static bool wants_any_finding(const struct uoplint_session *session) {
  return wants_every_finding(session) || session->options.remarks.choice != REMARKS_NONE ||
         session->options.remarks.warnings;
}

/* With a profile, remarks come from a second analysis of the hot code. */
static bool wants_plain_findings(const struct uoplint_session *session) {
  return session->feedback ? wants_every_finding(session) : wants_any_finding(session);
}

static bool wants_code(const struct uoplint_session *session) {
  return wants_any_finding(session) || session->options.record;
}

/* If so, no function may be passed over: any of them might hold a copy of a budget's loop. */
static bool has_budgets(const struct uoplint_session *session) {
  return session->unit.budgets.all.count > 0;
}

static bool is_chosen(struct uoplint_session *session, const char *name, const char *symbol) {
  const struct finding_filter *filter = &session->options.filter;
  if (!wants_code(session)) {
    return false;
  }
  if (filter_chooses_function(filter, name, symbol)) {
    return true;
  }
  struct arena_mark mark = arena_mark(&session->context.scratch);
  bool matches =
      !name && symbol &&
      filter_chooses_function(filter, isa_demangle(&session->context.scratch, symbol), NULL);
  arena_release(&session->context.scratch, mark);
  return matches;
}

enum uoplint_status uoplint_announce_callee(struct uoplint_session *session, const char *called,
                                            const char *symbol) {
  CONTEXT_ENTER(&session->context);
  /* A link may learn of a budget only when it comes to that function. */
  if (makes_code(&session->unit) &&
      (wants_code(session) || has_budgets(session) || session->unit.facts.is_link_time)) {
    struct session_unit *unit = &session->unit;
    callees_announce(&unit->callees, called, symbol);
    if (session->options.record && !same_string(called, symbol)) {
      struct arena *arena = &session->context.arena;
      *ARENA_PUSH(arena, unit->aliases, unit->alias_count) =
          (struct record_alias){arena_string(arena, called), arena_string(arena, symbol)};
    }
  }
  return UOPLINT_OK;
}

bool uoplint_wants_scalar_reasons(const struct uoplint_session *session) {
  return makes_code(&session->unit) && (wants_code(session) || has_budgets(session));
}

bool uoplint_wants_function(struct uoplint_session *session, const char *name, const char *symbol,
                            bool may_have_loops) {
  bool has_work = may_have_loops || session->options.scope > SCOPE_LOOPS ||
                  session->unit.budgets.has_function_budgets;
  bool is_callee = callees_await(&session->unit.callees, symbol);
  bool may_be_hot = makes_code(&session->unit) && session->feedback &&
                    feedback_wants_function(session, symbol, may_have_loops);
  if (!makes_code(&session->unit) ||
      !(has_work || may_be_hot || is_callee || session->options.record)) {
    return false;
  }
  if (setjmp(session->context.out_of_memory)) {
    return true; /* so that uoplint_add_function() reports it */
  }
  bool is_wanted = is_chosen(session, name, symbol);
  if (is_wanted) {
    gate_note_function(session, symbol);
  }
  bool wants_loops = is_wanted && (wants_plain_findings(session) || session->options.record);
  return is_callee || (is_wanted && may_be_hot) ||
         (has_work && (wants_loops || has_budgets(session)));
}

static void add_finding(struct uoplint_session *session, struct finding *finding) {
  finding_list_add(&session->context.arena, &session->findings.chosen, finding);
  const struct uoplint_unit *facts = &session->unit.facts;
  if (facts->log) {
    remark_show(&session->context.scratch, finding, UOPLINT_REMARK,
                (struct remark_sink){facts->log, facts->context});
  }
}

static bool has_cpu(const struct analysis *analysis, const struct model_cpu *cpu) {
  for (size_t i = 0; i < analysis->cpu_count; i++) {
    if (same_string(model_info(analysis->cpus[i])->name, model_info(cpu)->name)) {
      return true;
    }
  }
  return false;
}

static enum uoplint_status add_loop(struct analysis *analysis, struct flow_loop_list all,
                                    const struct flow_loop *loop, bool is_function_chosen) {
  struct uoplint_session *session = analysis->session;
  struct finding outline = analysis_outline(analysis, loop);
  struct arena *arena = &session->context.arena;
  struct budget_list budgets =
      budget_find(&session->context.scratch, &session->unit.budgets, &outline);
  if (budgets.count > 0 && loop->height > 0) {
    outline.nest.scalar_count = gate_count_scalar_loops(all, loop);
  }
  if (outline.role == UOPLINT_ROLE_FUNCTION) {
    outline.call_count += analysis->compiled->tail_call_count;
    is_function_chosen &= session->options.scope == SCOPE_FUNCTIONS;
  }
  bool is_wanted = is_function_chosen && filter_may_choose_loop(&session->options.filter, &outline);
  if (is_wanted && !wants_every_finding(session) && !finding_is_notable(&outline)) {
    session->unit.unanalyzed_count++;
    is_wanted = false;
  }
  if (!is_wanted && budgets.count == 0) {
    return UOPLINT_OK;
  }
  enum uoplint_status status = analysis->cpus ? UOPLINT_OK : analysis_load_cpus(analysis);
  if (status == UOPLINT_OK && session->unit.ranking && budgets.count == 0 &&
      ranking_passes_over(analysis, loop, (size_t)(loop - all.items), &outline)) {
    return UOPLINT_OK;
  }
  for (size_t i = 0; i < analysis->cpu_count && status == UOPLINT_OK; i++) {
    struct finding *finding = analysis_run(analysis, loop, outline, analysis->cpus[i]);
    if (is_wanted) {
      add_finding(session, finding);
    } else {
      finding_list_add(arena, &session->findings.for_budgets, finding);
    }
  }
  struct word_list named = gate_cpus_of_budgets(session, budgets);
  for (size_t i = 0; i < named.count && status == UOPLINT_OK; i++) {
    struct model_cpu *cpu = model_cache_cpu(&session->models, analysis->arch, named.items[i]);
    if (!cpu) {
      status = UOPLINT_BAD_OPTION;
    } else if (!has_cpu(analysis, cpu)) {
      finding_list_add(arena, &session->findings.on_budget_cpus,
                       analysis_run(analysis, loop, outline, cpu));
    }
  }
  return status;
}

struct function_loops {
  struct flow_loop_list plain;
  const struct feedback_match *profiled; /* may be NULL */
};

static bool costs_whole(struct uoplint_session *session, const struct uoplint_function *function) {
  return session->options.scope == SCOPE_FUNCTIONS || gate_has_function_budget(session, function);
}

struct flow_loop_list unit_find_loops(struct uoplint_session *session,
                                      const struct uoplint_function *function) {
  struct flow_options options = {
      .all_blocks = session->options.scope == SCOPE_BLOCKS,
      .whole_function = costs_whole(session, function),
      .leaves_unfinished = session->unit.ranking != NULL,
      .callees = &session->unit.callees.flow,
  };
  return flow_loops_of_function(model_cache_isa(&session->models, session->unit.arch),
                                &session->context.scratch, function, options);
}

static struct function_loops find_loops(struct uoplint_session *session,
                                        const struct uoplint_function *function) {
  struct function_loops loops = {0};
  if (wants_plain_findings(session) || has_budgets(session)) {
    loops.plain = unit_find_loops(session, function);
  }
  if (session->feedback && is_chosen(session, function->name, function->symbol)) {
    loops.profiled = feedback_match_function(session, function);
  }
  return loops;
}

static enum uoplint_status add_loops(struct uoplint_session *session,
                                     const struct uoplint_function *function,
                                     struct function_loops loops) {
  if (loops.plain.count == 0 && !loops.profiled) {
    return UOPLINT_OK;
  }
  size_t first_finding = session->findings.chosen.count;
  bool is_function_chosen =
      wants_plain_findings(session) && is_chosen(session, function->name, function->symbol);
  struct analysis *analysis =
      analysis_start(session, session->unit.arch, function->name, function->symbol);
  analysis->compiled = function;
  enum uoplint_status status = UOPLINT_OK;
  for (size_t i = 0; i < loops.plain.count && status == UOPLINT_OK; i++) {
    status = add_loop(analysis, loops.plain, &loops.plain.items[i], is_function_chosen);
  }
  bool is_profiled = status == UOPLINT_OK && loops.profiled;
  return is_profiled ? feedback_add(analysis, loops.profiled, first_finding) : status;
}

enum uoplint_status unit_analyze_function(struct uoplint_session *session,
                                          const struct uoplint_function *function) {
  enum uoplint_status status = add_loops(session, function, find_loops(session, function));
  callees_end_search(&session->unit.callees);
  return status;
}

/* A function whose loops call one that the compiler has not yet emitted. */
struct waiting_function {
  const struct record_code *code;
  struct record_findings earlier; /* only the counts matter */
};

static void add_range(struct arena *arena, struct finding_list *list, struct finding_list from,
                      struct finding_list start, struct finding_list end) {
  for (size_t i = start.count; i < end.count; i++) {
    finding_list_add(arena, list, from.items[i]);
  }
}

/* Adds those of `all` that were made between two moments. */
static void add_findings_again(struct uoplint_session *session, const struct record_findings *all,
                               const struct record_findings *start,
                               const struct record_findings *end) {
  struct arena *arena = &session->context.arena;
  struct record_findings *findings = &session->findings;
  add_range(arena, &findings->chosen, all->chosen, start->chosen, end->chosen);
  add_range(arena, &findings->for_budgets, all->for_budgets, start->for_budgets, end->for_budgets);
  add_range(arena, &findings->on_budget_cpus, all->on_budget_cpus, start->on_budget_cpus,
            end->on_budget_cpus);
}

/* Their findings go where they would have been. */
static enum uoplint_status add_waiting_functions(struct uoplint_session *session) {
  struct session_unit *unit = &session->unit;
  if (unit->waiting_count == 0) {
    return UOPLINT_OK;
  }
  struct record_findings all = session->findings;
  struct record_findings done = session->findings = (struct record_findings){0};
  enum uoplint_status status = UOPLINT_OK;
  for (size_t i = 0; i < unit->waiting_count && status == UOPLINT_OK; i++) {
    const struct waiting_function *waiting = &unit->waiting[i];
    add_findings_again(session, &all, &done, &waiting->earlier);
    done = waiting->earlier;
    struct arena_mark mark = arena_mark(&session->context.scratch);
    status =
        unit_analyze_function(session, record_unpack(&session->context.scratch,
                                                     &unit->numbering->names, waiting->code, true));
    arena_release(&session->context.scratch, mark);
  }
  add_findings_again(session, &all, &done, &all);
  unit->waiting = NULL;
  unit->waiting_count = 0;
  return status;
}

static struct keep_request request_keeping(struct uoplint_session *session,
                                           const struct uoplint_function *function) {
  bool wants_blocks = session->options.scope == SCOPE_BLOCKS;
  return (struct keep_request){
      .numbering = session->unit.numbering,
      .scratch = &session->context.scratch,
      .models = &session->models,
      .arch = session->unit.arch,
      .survey = flow_survey(&session->context.scratch, function),
      .wants_loops = true,
      .wants_whole = wants_blocks || costs_whole(session, function),
      .wants_blocks = wants_blocks,
  };
}

/* `kept` is what a record holds of it, or NULL. */
static enum uoplint_status add_or_keep(struct uoplint_session *session,
                                       const struct uoplint_function *function,
                                       const struct record_code *kept) {
  struct session_unit *unit = &session->unit;
  struct function_loops loops = find_loops(session, function);
  if (callees_end_search(&unit->callees)) {
    return add_loops(session, function, loops);
  }
  if (!kept || !kept->is_searched || session->feedback) {
    struct keep_request request = request_keeping(session, function);
    request.wants_whole |= session->feedback != NULL;
    kept = keep_function(&request, function);
  }
  *ARENA_PUSH(&session->unit_arena, unit->waiting, unit->waiting_count) =
      (struct waiting_function){kept, session->findings};
  return UOPLINT_OK;
}

static enum uoplint_status add_function(struct uoplint_session *session,
                                        const struct uoplint_function *given) {
  struct session_unit *unit = &session->unit;
  if (!makes_code(unit)) {
    return UOPLINT_OK;
  }
  const struct uoplint_function *function = keep_answers(&session->context.scratch, given);
  bool is_searched = has_budgets(session) || is_chosen(session, function->name, function->symbol);
  struct keep_request request = request_keeping(session, function);
  bool is_ranked = is_searched && unit->ranking &&
                   (has_budgets(session) || request.wants_whole ||
                    !ranking_passes_over_all(session, function, &request.survey));
  request.wants_loops = is_ranked || (is_searched && session->options.record);
  request.wants_callee = callees_await(&unit->callees, function->symbol);
  const struct record_code *kept =
      request.wants_loops || request.wants_callee ? keep_function(&request, function) : NULL;
  if (kept && session->options.record) {
    *ARENA_PUSH(&session->context.arena, unit->recorded, unit->recorded_count) = *kept;
  }
  if (is_ranked && kept && kept->is_searched) {
    ranking_add(session, kept);
  }
  enum uoplint_status status =
      is_searched && !unit->ranking ? add_or_keep(session, function, kept) : UOPLINT_OK;
  if (request.wants_callee) {
    callees_receive(&unit->callees, function->symbol, kept && kept->is_callee ? kept : NULL);
  }
  return status == UOPLINT_OK && unit->callees.awaited_count == 0 ? add_waiting_functions(session)
                                                                  : status;
}

enum uoplint_status uoplint_add_function(struct uoplint_session *session,
                                         const struct uoplint_function *function) {
  CONTEXT_ENTER(&session->context);
  struct arena_mark mark = arena_mark(&session->context.scratch);
  struct uoplint_function restored = native_restore(
      &session->context.scratch, &session->unit.native, &session->unit.facts, function);
  enum uoplint_status status = add_function(session, &restored);
  arena_release(&session->context.scratch, mark);
  return status;
}

static void show_on_unit(struct uoplint_session *session, const char *kind, const char *text) {
  struct uoplint_diagnostic diagnostic = {.severity = UOPLINT_REMARK, .text = text, .kind = kind};
  session->unit.facts.show(session->unit.facts.context, &diagnostic);
}

static void show_findings(struct uoplint_session *session) {
  const struct options *options = &session->options;
  const struct uoplint_unit *facts = &session->unit.facts;
  struct remark_options remarks = options->remarks;
  if (shows_all(options)) {
    remarks.choice = REMARKS_ALL;
  } else if (remarks.choice == REMARKS_DEFAULT) {
    remarks.choice = REMARKS_TOP;
  }
  remarks.is_one_file = !facts->is_link_time;
  remarks.lacks_locations = facts->lacks_locations;
  remarks.unanalyzed_count = session->unit.unanalyzed_count;
  remark_show_list(&session->models, session_chosen_findings(session), &remarks,
                   (struct remark_sink){facts->show, facts->context});
  const char *fit = session->feedback ? feedback_describe_fit(session) : NULL;
  if (fit && wants_code(session)) {
    show_on_unit(session, "profile", arena_printf(&session->context.scratch, "%s [uoplint]", fit));
  }
}

static void show_unit(struct uoplint_session *session) {
  const struct uoplint_unit *facts = &session->unit.facts;
  if (!session->unit.is_supported) {
    show_on_unit(
        session, "unsupported-target",
        arena_printf(&session->context.scratch,
                     "nothing is analysed: the target is %s, and only %s are supported [uoplint]",
                     facts->target ? facts->target : "unknown",
                     isa_list_targets(&session->context.scratch, " and ")));
  } else if (facts->defers_code_generation) {
    show_on_unit(session, "deferred",
                 "-flto leaves code generation to the link, so loops are analysed only if the "
                 "link has the flags that 'uoplint flags --link' prints [uoplint]");
  } else {
    show_findings(session);
  }
}

enum uoplint_status uoplint_finish_unit(struct uoplint_session *session,
                                        struct uoplint_record *record) {
  *record = (struct uoplint_record){0};
  CONTEXT_ENTER(&session->context);
  session->unit.callees.awaited_count = 0;
  enum uoplint_status status = add_waiting_functions(session);
  if (status == UOPLINT_OK && session->unit.ranking) {
    status = ranking_finish(session);
  }
  /* Writing the record takes as much again. */
  session_forget_memos(session);
  arena_free(&session->unit_arena);
  if (session->unit.is_open) {
    struct arena_mark mark = arena_mark(&session->context.scratch);
    show_unit(session);
    *record = gate_finish_unit(session);
    arena_release(&session->context.scratch, mark);
  }
  session->unit = (struct session_unit){0};
  return status;
}

const char *uoplint_describe_mismatch(struct uoplint_session *session, const char *built_for,
                                      const char *loaded_into) {
  static const char without_memory[] = "this uoplint plugin was built for another compiler";
  if (!session) {
    return without_memory;
  }
  if (setjmp(session->context.out_of_memory)) {
    return without_memory;
  }
  return arena_printf(&session->context.arena,
                      "this uoplint plugin was built for %s and cannot run in %s; 'uoplint flags "
                      "COMPILER' prints the flags that load the right one",
                      built_for, loaded_into);
}
