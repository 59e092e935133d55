#include "driver/analysis.h"

#include "base/util.h"
#include "driver/feedback.h"
#include "explain/explain.h"

#include <math.h>

/* Guessed frequencies are per call. A function that is marked hot is taken to have this many. */
static const double HOT_CALLS = 100;
/* With no frequency at all, each level of nesting is taken to run this many times. */
static const double GUESSED_TRIPS = 10;

struct analysis *analysis_start(struct uoplint_session *session, enum isa_arch arch,
                                const char *function, const char *symbol) {
  struct analysis *analysis = ARENA_NEW(&session->context.scratch, struct analysis);
  analysis->session = session;
  analysis->copier.names = &session->names;
  analysis->arch = arch;
  analysis->tallies.arena = analysis->numbers.arena = &session->unit_arena;
  analysis->function =
      function || !symbol ? function : isa_demangle(&session->context.scratch, symbol);
  analysis->symbol = symbol;
  return analysis;
}

static const char *default_cpu(const struct analysis *analysis) {
  const struct model_file *model = analysis->session->models.user_file;
  const struct uoplint_function *compiled = analysis->compiled;
  enum isa_arch arch;
  if (model && model_find_arch(model_file_cpu(model), model, &arch) && arch == analysis->arch) {
    return model_file_cpu(model);
  }
  /* A compiler's choice stands, since its records and budgets must not change with a profile. */
  if (!compiled && analysis->session->feedback && feedback_cpu(analysis->session)) {
    return feedback_cpu(analysis->session);
  }
  return model_choose_cpu(analysis->arch, compiled ? compiled->tune_cpu : NULL,
                          compiled ? compiled->arch_cpu : NULL);
}

/* One list of CPUs may serve builds for several architectures, as long as each has one in it. */
static bool is_for_another_arch(const struct analysis *analysis, const char *name) {
  const struct options *options = &analysis->session->options;
  enum isa_arch arch;
  return options->cpus.count > 1 &&
         model_find_arch(name, analysis->session->models.user_file, &arch) &&
         arch != analysis->arch;
}

enum uoplint_status analysis_add_cpu(struct analysis *analysis, const char *name) {
  struct model_cpu *cpu = model_cache_cpu(&analysis->session->models, analysis->arch, name);
  if (cpu) {
    *ARENA_PUSH(&analysis->session->context.scratch, analysis->cpus, analysis->cpu_count) = cpu;
  }
  return cpu ? UOPLINT_OK : UOPLINT_BAD_OPTION;
}

enum uoplint_status analysis_load_cpus(struct analysis *analysis) {
  const struct options *options = &analysis->session->options;
  for (size_t i = 0; i < options->cpus.count; i++) {
    if (!is_for_another_arch(analysis, options->cpus.items[i]) &&
        analysis_add_cpu(analysis, options->cpus.items[i]) != UOPLINT_OK) {
      return UOPLINT_BAD_OPTION;
    }
  }
  if (analysis->cpu_count > 0) {
    return UOPLINT_OK;
  }
  /* If every CPU named is another architecture's, loading the first says so. */
  const char *name = options->cpus.count > 0 ? options->cpus.items[0] : default_cpu(analysis);
  return analysis_add_cpu(analysis, name);
}

static double hotness_of(const struct analysis *analysis, const struct flow_loop *loop) {
  const struct uoplint_function *compiled = analysis->compiled;
  double passes = loop->frequency;
  if (passes <= 0) {
    passes = 1;
    for (uint32_t level = 0; level < MIN(loop->depth, 8); level++) {
      passes *= GUESSED_TRIPS;
    }
  }
  if (compiled && compiled->has_profile) {
    return passes * (double)MAX(compiled->calls, 1);
  }
  /* Guesses multiply up from level to level of a nest, far beyond what they deserve. */
  return sqrt(compiled && compiled->is_hot ? passes * HOT_CALLS : passes);
}

/* Only a loop that holds others needs one. */
static uint32_t number_of(struct analysis *analysis, const struct flow_loop *loop) {
  if (!loop || loop->height == 0) {
    return 0;
  }
  uint32_t *number = table_value(&analysis->numbers, &loop, sizeof loop, sizeof *number);
  return *number ? *number : (*number = ++analysis->session->numbered_count);
}

struct finding analysis_outline(struct analysis *analysis, const struct flow_loop *loop) {
  struct finding finding;
  explain_start(&finding, loop);
  finding.function = analysis->function;
  finding.symbol = analysis->symbol;
  finding.number = number_of(analysis, loop);
  finding.parent_number = number_of(analysis, loop->parent);
  finding.is_from_file = !analysis->compiled;
  finding.hotness = hotness_of(analysis, loop);
  if (analysis->compiled) {
    finding.is_cold |= analysis->compiled->is_cold;
    if (!finding.reported_at) {
      finding.reported_at = analysis->compiled->location;
    }
  }
  return finding;
}

static struct explain_request request_for(struct analysis *analysis, const struct flow_loop *loop,
                                          struct model_cpu *cpu) {
  struct uoplint_session *session = analysis->session;
  if (!session->memo) {
    session->memo = ARENA_NEW(&session->memo_arena, struct runs);
    session->memo->results.arena = &session->memo_arena;
  }
  return (struct explain_request){
      .runs = session->memo,
      .tallies = &analysis->tallies,
      .isa = model_cache_isa(&session->models, analysis->arch),
      .cpu = cpu,
      .loop = loop,
      .passes = session->options.passes,
      .compiled = analysis->compiled,
      .wants_strides = session->unit.is_from_record,
  };
}

bool analysis_may_show_gain(struct analysis *analysis, const struct flow_loop *loop) {
  struct arena *scratch = &analysis->session->context.scratch;
  if (explain_screens_other_paths(model_cache_isa(&analysis->session->models, analysis->arch),
                                  loop)) {
    flow_finish_loop(loop);
  }
  bool may_show = false;
  for (size_t i = 0; i < analysis->cpu_count && !may_show; i++) {
    struct explain_request request = request_for(analysis, loop, analysis->cpus[i]);
    struct arena_mark mark = arena_mark(scratch);
    may_show = explain_may_show_gain(scratch, &request);
    arena_release(scratch, mark);
  }
  return may_show;
}

struct finding *analysis_run(struct analysis *analysis, const struct flow_loop *loop,
                             struct finding outline, struct model_cpu *cpu) {
  struct uoplint_session *session = analysis->session;
  struct explain_request request = request_for(analysis, loop, cpu);
  flow_finish_loop(loop);
  struct arena_mark mark = arena_mark(&session->context.scratch);
  explain_loop(&session->context.scratch, &request, &outline);
  if (session->unit.trimmer.trim) {
    session->unit.trimmer.trim(session->unit.trimmer.context, &outline);
  }
  struct finding *finding = copy_finding(&analysis->copier, &outline);
  arena_release(&session->context.scratch, mark);
  return finding;
}

/* A call of a whole function is the dearest thing to work out, so it is not if it would be hidden.
 */
static struct flow_loop_list find_loops(const struct analysis *analysis,
                                        const struct flow_listing *listing) {
  struct uoplint_session *session = analysis->session;
  struct isa *isa = model_cache_isa(&session->models, analysis->arch);
  struct flow_options options = {.all_blocks = session->options.scope == SCOPE_BLOCKS};
  bool wants_whole = session->options.scope == SCOPE_FUNCTIONS;
  if (!wants_whole ||
      (session->options.filter.nestless_roles & bit(UOPLINT_ROLE_FUNCTION) && !session->feedback)) {
    struct flow_loop_list loops =
        flow_loops_of_listing(isa, &session->context.scratch, listing, options);
    if (!wants_whole || loops.count > 0) {
      return loops;
    }
  }
  options.whole_function = true;
  return flow_loops_of_listing(isa, &session->context.scratch, listing, options);
}

static enum uoplint_status analyze_listing(struct analysis *analysis,
                                           const struct flow_listing *listing) {
  struct uoplint_session *session = analysis->session;
  const struct finding_filter *filter = &session->options.filter;
  if (!filter_chooses_function(filter, analysis->function, analysis->symbol)) {
    return UOPLINT_OK;
  }
  enum uoplint_status status =
      session->feedback ? feedback_check_arch(session, analysis->arch) : UOPLINT_OK;
  status = status == UOPLINT_OK ? analysis_load_cpus(analysis) : status;
  if (status != UOPLINT_OK) {
    return status;
  }
  size_t first_finding = session->findings.chosen.count;
  struct flow_loop_list loops = find_loops(analysis, listing);
  /* A loop's id and its parent depend on the others of its function. */
  bool is_wanted = !filter->loop;
  for (size_t i = 0; i < loops.count && !is_wanted; i++) {
    struct finding outline = analysis_outline(analysis, &loops.items[i]);
    is_wanted = filter_may_choose_loop(filter, &outline);
  }
  for (const struct flow_loop *loop = loops.items; is_wanted && loop < loops.items + loops.count;
       loop++) {
    struct finding outline = analysis_outline(analysis, loop);
    for (size_t i = 0; i < analysis->cpu_count && filter_chooses_nesting(filter, &outline); i++) {
      struct finding *finding = analysis_run(analysis, loop, outline, analysis->cpus[i]);
      finding_list_add(&session->context.arena, &session->findings.chosen, finding);
    }
  }
  const struct feedback_match *match =
      session->feedback ? feedback_match_listing(session, analysis->arch, listing) : NULL;
  return match ? feedback_add(analysis, match, first_finding) : UOPLINT_OK;
}

enum uoplint_status session_analyze_listing(struct uoplint_session *session, enum isa_arch arch,
                                            const struct flow_listing *listing) {
  struct arena_mark mark = arena_mark(&session->context.scratch);
  enum uoplint_status status =
      analyze_listing(analysis_start(session, arch, NULL, listing->name), listing);
  arena_release(&session->context.scratch, mark);
  return status;
}
