#include "driver/run_parts.h"

#include "base/text.h"
#include "base/util.h"
#include "driver/analysis.h"
#include "model/hierarchy.h"

enum {
  PROGRESS_SAMPLE = 256, /* events of each batch, since counting all would slow the run */
};

static enum uoplint_status start_replays(void *context, enum isa_arch arch) {
  struct run_state *state = context;
  struct uoplint_session *session = state->session;
  struct arena *arena = &session->context.arena;
  struct arena_mark mark = arena_mark(&session->context.scratch);
  struct analysis *analysis = analysis_start(session, arch, NULL, NULL);
  enum uoplint_status status = analysis_load_cpus(analysis);
  state->arch = arch;
  struct table started = {.arena = &session->context.scratch};
  for (size_t i = 0; i < analysis->cpu_count && status == UOPLINT_OK; i++) {
    const struct model_info *info = model_info(analysis->cpus[i]);
    if (table_add(&started, info->name, strlen(info->name))) {
      struct arena *own = ARENA_NEW(arena, struct arena);
      arena_init(own, arena->out_of_memory);
      *ARENA_PUSH(arena, state->replays, state->replay_count) = (struct run_replay){
          .arena = own,
          .replay = replay_start(own, model_cache_isa(&session->models, arch), analysis->cpus[i],
                                 model_cache_request(&session->models, info->name)),
          .run = {.cpu = *info, .has_generic_caches = !model_has_own_hierarchy(analysis->cpus[i])},
      };
    }
  }
  arena_release(&session->context.scratch, mark);
  return status;
}

static double estimate_instructions(const struct trace_batch *batch) {
  size_t sampled = MIN(batch->count, PROGRESS_SAMPLE);
  double instructions = 0;
  for (size_t i = 0; i < sampled; i++) {
    if (trace_is_block(batch->events[i])) {
      instructions += batch->blocks[trace_block_number(batch->events[i])]->instruction_count;
    }
  }
  return sampled > 0 ? instructions * (double)batch->count / (double)sampled : 0;
}

static void take_batch(void *context, const struct trace_batch *batch) {
  struct run_state *state = context;
  for (size_t i = 0; i < state->replay_count; i++) {
    replay_take_batch(state->replays[i].replay, batch);
  }
  debug_files_watch(&state->debug_files, batch);
  if (state->request->show_progress) {
    state->rough_instructions += estimate_instructions(batch);
    state->request->show_progress(state->request->context, state->rough_instructions);
  }
}

static void discard(void *context) {
  struct run_state *state = context;
  for (size_t i = 0; i < state->replay_count; i++) {
    replay_discard(state->replays[i].replay);
  }
}

static const char *const *with_null(struct arena *arena, struct word_list words) {
  const char **ended = ARENA_ARRAY(arena, const char *, words.count + 1);
  for (size_t i = 0; i < words.count; i++) {
    ended[i] = words.items[i];
  }
  return ended;
}

static const char *join(struct arena *arena, struct word_list words, const char *separator) {
  struct text text = {.arena = arena};
  for (size_t i = 0; i < words.count; i++) {
    text_add(&text, i > 0 ? separator : "");
    text_add(&text, words.items[i]);
  }
  return words.count > 0 ? text_string(&text) : NULL;
}

static struct replay_result copy_result(const struct run_state *state,
                                        struct replay_result result) {
  struct arena *arena = &state->session->context.arena;
  struct replay_block *blocks =
      arena_copy(arena, result.blocks, result.block_count, sizeof *blocks);
  for (uint32_t i = 0; i < result.block_count; i++) {
    size_t length = blocks[i].count > 0 ? state->outcome.blocks[i]->instruction_count : 0;
    blocks[i].cycles =
        length > 0 ? arena_copy(arena, blocks[i].cycles, length, sizeof *blocks[i].cycles) : NULL;
    blocks[i].edges = NULL;
    blocks[i].edge_count = 0;
  }
  result.blocks = blocks;
  return result;
}

static bool finish_replays(struct run_state *state) {
  for (size_t i = 0; i < state->replay_count; i++) {
    struct run_replay *replay = &state->replays[i];
    replay->result = copy_result(state, replay_finish(replay->replay));
    replay_close(replay->replay);
    arena_free(replay->arena);
    replay->run.instructions = replay->result.instructions;
    replay->run.unmodelled_instructions = replay->result.unmodelled_instructions;
    replay->run.cycles = run_round_cycles(replay->result.cycles);
    replay->run.sampling_error = replay->result.sampling_error;
  }
  return state->replay_count > 0 && profile_total(state->replays[0].run.cycles) > 0;
}

enum uoplint_status run_program(struct uoplint_session *session, const struct run_request *request,
                                struct profile *profile, int *exit_status) {
  struct arena *arena = &session->context.arena;
  struct run_state state = {.session = session, .request = request, .debug_files.arena = arena};
  struct trace_request tracing = {
      .words = with_null(arena, request->words),
      .collected = request->collected.count > 0 ? with_null(arena, request->collected) : NULL,
      .context = &state,
      .start = start_replays,
      .take_batch = take_batch,
      .discard = discard,
  };
  enum uoplint_status status = trace_program(&session->context, &tracing, &state.outcome);
  *exit_status = state.outcome.exit_status;
  if (status != UOPLINT_OK) {
    for (size_t i = 0; i < state.replay_count; i++) {
      replay_close(state.replays[i].replay);
      arena_free(state.replays[i].arena);
    }
  } else if (finish_replays(&state)) {
    status = run_find_functions(&state);
  } else {
    status = context_fail(&session->context, UOPLINT_BAD_INPUT,
                          "'%s' ran, but none of it was collected", request->words.items[0]);
  }
  debug_files_close(&state.debug_files);
  if (status != UOPLINT_OK) {
    return status;
  }
  struct profile_run *runs = ARENA_ARRAY(arena, struct profile_run, state.replay_count);
  for (size_t i = 0; i < state.replay_count; i++) {
    runs[i] = state.replays[i].run;
  }
  *profile = (struct profile){
      .command = join(arena, request->words, " "),
      .arguments =
          join(arena, (struct word_list){request->words.items + 1, request->words.count - 1}, " "),
      .collected = join(arena, request->collected, ", "),
      .process_count = state.outcome.process_count,
      .thread_count = state.outcome.thread_count,
      .system_calls = state.outcome.system_calls,
      .untraced_programs = state.outcome.untraced_programs,
      .runs = runs,
      .run_count = state.replay_count,
  };
  return status;
}
