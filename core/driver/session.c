#include "driver/session.h"

#include "driver/feedback.h"
#include "explain/runs.h"
#include "finding/identity.h"

#include <stdlib.h>
#include <string.h>

struct uoplint_session *uoplint_open(void) {
  struct uoplint_session *session = calloc(1, sizeof *session);
  if (session) {
    struct context *context = session->models.context = &session->context;
    arena_init(&context->arena, &context->out_of_memory);
    arena_init(&context->scratch, &context->out_of_memory);
    arena_init(&session->api_arena, &context->out_of_memory);
    arena_init(&session->unit_arena, &context->out_of_memory);
    arena_init(&session->memo_arena, &context->out_of_memory);
    session->names.arena = &context->arena;
  }
  return session;
}

void uoplint_close(struct uoplint_session *session) {
  if (session) {
    for (size_t i = 0; i < session->helper_count; i++) {
      uoplint_close(session->helpers[i]);
    }
    model_cache_close(&session->models);
    arena_free(&session->api_arena);
    arena_free(&session->unit_arena);
    arena_free(&session->memo_arena);
    arena_free(&session->context.scratch);
    arena_free(&session->context.arena);
    free(session);
  }
}

const char *uoplint_error(const struct uoplint_session *session) {
  if (!session) {
    return "out of memory";
  }
  return session->context.error ? session->context.error : "no error";
}

void session_copy_settings(struct uoplint_session *session,
                           const struct uoplint_session *original) {
  struct model_cache own = session->models;
  session->options = original->options;
  session->models = original->models;
  session->models.context = own.context;
  session->models.cpus = own.cpus;
  session->models.cpu_count = own.cpu_count;
  memcpy(session->models.isas, own.isas, sizeof own.isas);
}

struct uoplint_session *session_open_like(struct uoplint_session *original) {
  struct uoplint_session **helper =
      ARENA_PUSH(&original->context.arena, original->helpers, original->helper_count);
  *helper = uoplint_open();
  if (!*helper) {
    longjmp(original->context.out_of_memory, 1);
  }
  session_copy_settings(*helper, original);
  return *helper;
}

void session_forget_memos(struct uoplint_session *session) {
  session->memo = NULL;
  memset(session->decoded, 0, sizeof session->decoded);
  arena_free(&session->memo_arena);
}

void session_start_callees(struct uoplint_session *session, const struct record_names *names) {
  enum {
    MOST_DECODED = 45000,
    MOST_RUNS = 90000,
  };
  struct decoded_pieces *decoded = &session->decoded[session->unit.arch];
  if (decoded->index.count > MOST_DECODED ||
      (session->memo && session->memo->results.count > MOST_RUNS)) {
    session_forget_memos(session);
  }
  decoded->index.arena = &session->memo_arena;
  callees_start(&session->unit.callees, &session->unit_arena, decoded, names);
}

const char *session_first_cpu(const struct uoplint_session *session) {
  const struct model_file *model = session->models.user_file;
  if (session->options.cpus.count > 0) {
    return session->options.cpus.items[0];
  }
  return model ? model_file_cpu(model) : model_choose_cpu(ISA_DEFAULT_ARCH, NULL, NULL);
}

struct input_reader session_reader(struct uoplint_session *session) {
  struct input_reader reader = {
      .models = &session->models,
      .filter = &session->options.filter,
      .all_blocks = session->options.scope == SCOPE_BLOCKS,
      .whole_functions = session->options.scope == SCOPE_FUNCTIONS,
  };
  model_find_arch(session_first_cpu(session), session->models.user_file, &reader.default_arch);
  return reader;
}

struct finding_list session_chosen_findings(struct uoplint_session *session) {
  struct arena *arena = &session->context.arena;
  struct finding_list all = session->findings.chosen;
  if (session->feedback) {
    all = feedback_finish(session);
  } else {
    identity_assign(arena, all);
  }
  identity_link_parents(&session->context.scratch, all);
  /* Functions were chosen before they were analysed. */
  struct finding_filter filter = session->options.filter;
  filter.functions.count = 0;
  return filter_findings(arena, &filter, all, ORDER_BY_INPUT);
}
