#include "run/crew.h"

#include "base/util.h"
#include "run/helper.h"

enum {
  MOST_HELPERS = 3,
  WINDOWS_FOR_A_HELPER = 16, /* fewer do not repay opening a CPU */
  SLOTS = 32,
  SCRATCH_BYTES = 8 << 20, /* enough for a window */
};

struct slot {
  struct arena arena;
  struct timed_window window;
  bool is_ready;
};

struct crew {
  const struct window_source *source;
  struct model_request request;
  struct window_list windows;
  pthread_mutex_t lock; /* for the rest */
  pthread_cond_t has_moved;
  uint32_t claimed;
  uint32_t taken;
  bool is_over;
  bool has_failed;
  struct slot slots[SLOTS];
};

struct member {
  struct crew *crew;
  pthread_t thread;
  jmp_buf out_of_memory;
  struct arena arena;
  struct arena scratch;
  struct window_source source;
  struct decoder decoder;
};

static void start_member(struct member *member, struct crew *crew) {
  *member = (struct member){.crew = crew, .source = *crew->source};
  arena_init(&member->arena, &member->out_of_memory);
  arena_init(&member->scratch, &member->out_of_memory);
  arena_init(&member->decoder.arena, &member->out_of_memory);
}

static void end_member(struct member *member) {
  arena_free(&member->decoder.arena);
  arena_free(&member->scratch);
  arena_free(&member->arena);
}

static void time_window(struct member *member, const struct sample_window *place,
                        struct slot *slot) {
  if (!member->source.decoder) {
    member->source.decoder = &member->decoder;
    member->decoder.isa = member->source.isa;
    member->decoder.instructions =
        ARENA_ARRAY(&member->arena, const struct flow_instruction *, member->source.block_count);
    arena_reserve(&member->scratch, SCRATCH_BYTES);
  }
  struct arena_mark mark = arena_mark(&member->scratch);
  struct window window = window_read(&member->source, &member->scratch, place);
  uint32_t count = window.visit_count - window.first_measured;
  arena_release(&slot->arena, (struct arena_mark){0});
  slot->arena.out_of_memory = &member->out_of_memory;
  slot->window = (struct timed_window){0};
  if (count > 0) {
    const struct profile_cycles *cycles = window_time(&member->source, &member->scratch, &window);
    slot->window = (struct timed_window){
        arena_copy(&slot->arena, window.visits + window.first_measured, count,
                   sizeof *window.visits),
        count, arena_copy(&slot->arena, cycles, window.path.step_count, sizeof *cycles)};
  }
  arena_release(&member->scratch, mark);
  decoder_trim(&member->decoder);
}

static bool try_timing(struct member *member, uint32_t index) {
  if (setjmp(member->out_of_memory)) {
    return false;
  }
  time_window(member, &member->crew->windows.items[index], &member->crew->slots[index % SLOTS]);
  return true;
}

/* Times the next window, or waits for a change if none may be. The lock is held before and after.
 */
static void work_or_wait(struct member *member) {
  struct crew *crew = member->crew;
  if (crew->claimed == crew->windows.count || crew->claimed == crew->taken + SLOTS) {
    pthread_cond_wait(&crew->has_moved, &crew->lock);
    return;
  }
  uint32_t index = crew->claimed++;
  pthread_mutex_unlock(&crew->lock);
  bool is_timed = try_timing(member, index);
  pthread_mutex_lock(&crew->lock);
  crew->slots[index % SLOTS].is_ready = is_timed;
  crew->has_failed |= !is_timed;
  crew->is_over |= !is_timed;
  pthread_cond_broadcast(&crew->has_moved);
}

static bool try_opening(struct member *member) {
  member->source.cpu = NULL;
  member->source.isa = isa_open(model_info(member->crew->source->cpu)->arch);
  if (!member->source.isa || setjmp(member->out_of_memory)) {
    return false;
  }
  const char *error = NULL;
  member->source.cpu =
      model_open(member->source.isa, &member->arena, member->crew->request, &error);
  return member->source.cpu != NULL;
}

static void *help(void *context) {
  struct member *member = context;
  struct crew *crew = member->crew;
  if (try_opening(member)) {
    pthread_mutex_lock(&crew->lock);
    while (!crew->is_over) {
      work_or_wait(member);
    }
    pthread_mutex_unlock(&crew->lock);
    model_close(member->source.cpu);
  }
  isa_close(member->source.isa);
  return NULL;
}

static void lead(struct member *member, window_taker *take, void *context) {
  struct crew *crew = member->crew;
  pthread_mutex_lock(&crew->lock);
  while (!crew->is_over && crew->taken < crew->windows.count) {
    struct slot *slot = &crew->slots[crew->taken % SLOTS];
    if (!slot->is_ready) {
      work_or_wait(member);
      continue;
    }
    pthread_mutex_unlock(&crew->lock);
    bool wants_more = take(context, &slot->window);
    pthread_mutex_lock(&crew->lock);
    slot->is_ready = false;
    crew->taken++;
    crew->is_over |= !wants_more;
    pthread_cond_broadcast(&crew->has_moved);
  }
  crew->is_over = true;
  pthread_cond_broadcast(&crew->has_moved);
  pthread_mutex_unlock(&crew->lock);
}

bool crew_time_windows(const struct window_source *source, struct model_request request,
                       struct window_list windows, window_taker *take, void *context) {
  struct crew crew = {source, request, windows, PTHREAD_MUTEX_INITIALIZER,
                      .has_moved = PTHREAD_COND_INITIALIZER};
  struct member members[1 + MOST_HELPERS];
  unsigned spare = helper_spare_processors();
  unsigned wanted = MIN(MIN(spare, MOST_HELPERS), windows.count / WINDOWS_FOR_A_HELPER);
  start_member(&members[0], &crew);
  unsigned count = 1;
  for (; count <= wanted; count++) {
    start_member(&members[count], &crew);
    if (!helper_start(&members[count].thread, help, &members[count])) {
      break;
    }
  }
  lead(&members[0], take, context);
  for (unsigned i = 0; i < count; i++) {
    if (i > 0) {
      pthread_join(members[i].thread, NULL);
    }
    end_member(&members[i]);
  }
  for (unsigned i = 0; i < SLOTS; i++) {
    arena_free(&crew.slots[i].arena);
  }
  return !crew.has_failed;
}
