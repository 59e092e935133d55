#include "run/relay.h"

#include "run/helper.h"

enum {
  SLICES = 16,
};

struct relay {
  jmp_buf *out_of_memory; /* the caller's */
  jmp_buf own_out_of_memory;
  struct arena arena; /* the counter's */
  struct counter *counter;
  struct slice *slices;
  pthread_t thread;
  bool has_thread;
  pthread_mutex_t lock; /* for the rest */
  pthread_cond_t has_moved;
  uint64_t sent;
  uint64_t taken;
  uint64_t awaited; /* the number taken at which to wake the sender */
  bool is_closing;
  bool has_failed;
};

struct relay *relay_new(struct arena *arena, const struct model_cpu *cpu) {
  struct relay *relay = ARENA_NEW(arena, struct relay);
  relay->out_of_memory = arena->out_of_memory;
  relay->slices = arena_uninitialized(arena, SLICES, sizeof *relay->slices);
  relay->slices->batch_count = relay->slices->block_count = relay->slices->access_count = 0;
  arena_init(&relay->arena, arena->out_of_memory);
  relay->counter = counter_new(&relay->arena, cpu);
  relay->arena.out_of_memory = &relay->own_out_of_memory;
  pthread_mutex_init(&relay->lock, NULL);
  pthread_cond_init(&relay->has_moved, NULL);
  return relay;
}

struct slice *relay_slice(struct relay *relay) {
  return &relay->slices[relay->sent % SLICES];
}

static bool try_counting(struct relay *relay, const struct slice *slice) {
  if (setjmp(relay->own_out_of_memory)) {
    return false;
  }
  counter_take(relay->counter, slice);
  return true;
}

/* The lock is held before and after. */
static void take_next(struct relay *relay) {
  bool has_failed = relay->has_failed;
  const struct slice *slice = &relay->slices[relay->taken % SLICES];
  pthread_mutex_unlock(&relay->lock);
  has_failed = has_failed || !try_counting(relay, slice);
  pthread_mutex_lock(&relay->lock);
  relay->has_failed = has_failed;
  if (++relay->taken == relay->awaited) {
    pthread_cond_broadcast(&relay->has_moved);
  }
}

static void *take_slices(void *context) {
  struct relay *relay = context;
  pthread_mutex_lock(&relay->lock);
  while (!relay->is_closing) {
    if (relay->taken < relay->sent) {
      take_next(relay);
    } else {
      pthread_cond_wait(&relay->has_moved, &relay->lock);
    }
  }
  pthread_mutex_unlock(&relay->lock);
  return NULL;
}

/* Each side sleeps until half of the slices are ready for it, since waking a thread is dear. */
static void send(struct relay *relay, bool drains) {
  if (relay->sent == 0 && helper_spare_processors() > 0) {
    relay->has_thread = helper_start(&relay->thread, take_slices, relay);
  }
  pthread_mutex_lock(&relay->lock);
  uint64_t waiting = ++relay->sent - relay->taken;
  if (!relay->has_thread) {
    take_next(relay);
  } else if (drains || waiting >= SLICES / 2) {
    pthread_cond_broadcast(&relay->has_moved);
  }
  if (drains || waiting == SLICES) {
    relay->awaited = drains ? relay->sent : relay->sent - SLICES / 2;
  }
  while (relay->taken < relay->awaited) {
    pthread_cond_wait(&relay->has_moved, &relay->lock);
  }
  bool has_failed = relay->has_failed;
  pthread_mutex_unlock(&relay->lock);
  if (has_failed) {
    longjmp(*relay->out_of_memory, 1);
  }
  struct slice *slice = relay_slice(relay);
  slice->batch_count = slice->block_count = slice->access_count = 0;
}

void relay_send(struct relay *relay) {
  send(relay, false);
}

struct counter *relay_drain(struct relay *relay) {
  send(relay, true);
  return relay->counter;
}

void relay_close(struct relay *relay) {
  if (relay->has_thread) {
    pthread_mutex_lock(&relay->lock);
    relay->is_closing = true;
    pthread_cond_broadcast(&relay->has_moved);
    pthread_mutex_unlock(&relay->lock);
    pthread_join(relay->thread, NULL);
  }
  pthread_cond_destroy(&relay->has_moved);
  pthread_mutex_destroy(&relay->lock);
  arena_free(&relay->arena);
}
