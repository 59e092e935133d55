#include "explain/runs.h"

#include "base/util.h"

struct key {
  uint64_t program;
  uint64_t size;
  uint64_t machine;
  uint32_t passes;
  uint32_t uses_legacy_decoders;
};

/* An operation's plain fields are hashed whole, so that a new one cannot be forgotten here. */
enum {
  FIELDS_START = offsetof(struct sim_op, edge_count),
  FIELDS_SIZE = sizeof(struct sim_op) - FIELDS_START,
  NEEDS_WORDS = 3,
  OP_WORDS = FIELDS_SIZE / sizeof(uint64_t) + NEEDS_WORDS,
};

static uint64_t pack(uint32_t high, uint16_t middle, uint16_t low) {
  return (uint64_t)high << 32 | (uint64_t)middle << 16 | low;
}

static uint64_t *put_op(uint64_t *word, const struct sim_op *op) {
  const struct sim_needs *needs = op->needs;
  memcpy(word, (const char *)op + FIELDS_START, FIELDS_SIZE);
  word += FIELDS_SIZE / sizeof *word;
  *word++ = pack(needs->use_count, needs->has_overlapping_groups, needs->issues_at_dispatch);
  *word++ = needs->buffers;
  *word++ = needs->groups;
  for (const struct sim_use *use = needs->uses; use < needs->uses + needs->use_count; use++) {
    *word++ = pack(use->resource << 8 | use->units_needed, use->reserves_group, use->cycles);
  }
  for (const struct sim_edge *edge = op->edges; edge < op->edges + op->edge_count; edge++) {
    *word++ = pack(edge->producer, edge->distance, edge->latency);
  }
  return word;
}

static uint64_t hash_machine(const struct sim_machine *machine) {
  const size_t rest = offsetof(struct sim_machine, resource_count);
  _Static_assert(offsetof(struct sim_machine, resource_count) == sizeof machine->resources,
                 "they come first");
  uint64_t resources =
      hash_bytes(machine->resources, machine->resource_count * sizeof *machine->resources, 0);
  return resources ^ hash_bytes((const char *)machine + rest, sizeof *machine - rest, 0);
}

static struct key key_of(struct arena *arena, const struct scenario *scenario, uint32_t passes) {
  const struct sim_program *program = &scenario->program;
  size_t count = 0;
  for (const struct sim_op *op = program->ops; op < program->ops + program->op_count; op++) {
    count += OP_WORDS + op->needs->use_count + op->edge_count;
  }
  struct arena_mark mark = arena_mark(arena);
  uint64_t *words = arena_uninitialized(arena, count, sizeof *words);
  uint64_t *next = words;
  for (const struct sim_op *op = program->ops; op < program->ops + program->op_count; op++) {
    next = put_op(next, op);
  }
  struct key key = {
      .program = hash_bytes(words, count * sizeof *words, 0),
      .size = count,
      .machine = hash_machine(scenario->machine),
      .passes = passes,
      .uses_legacy_decoders = program->uses_legacy_decoders,
  };
  arena_release(arena, mark);
  return key;
}

struct sim_result runs_simulate(struct runs *runs, struct arena *arena,
                                const struct scenario *scenario, uint32_t passes) {
  struct key key = key_of(arena, scenario, passes);
  struct table_entry *entry = table_insert(&runs->results, &key, sizeof key);
  if (!entry->value) {
    struct sim_result result = sim_run(arena, scenario->machine, &scenario->program,
                                       (struct sim_options){.passes = passes});
    entry->value = arena_copy(runs->results.arena, &result, 1, sizeof result);
  }
  return *(const struct sim_result *)entry->value;
}

double runs_cycles(struct runs *runs, struct arena *arena, const struct scenario *scenario,
                   uint32_t passes) {
  struct sim_result result = runs_simulate(runs, arena, scenario, passes);
  return result.window == SIM_WINDOW_NONE ? 0 : (double)result.cycles / result.passes;
}

static void keep_longest_stay(void *context, const struct sim_op_times *times) {
  uint32_t *longest = context;
  *longest = MAX(*longest, times->retired - times->dispatched);
}

uint32_t runs_longest_stay(struct runs *runs, struct arena *arena,
                           const struct scenario *scenario) {
  struct key key = key_of(arena, scenario, UINT32_MAX); /* passes that no run has */
  struct table_entry *entry = table_insert(&runs->results, &key, sizeof key);
  if (!entry->value) {
    uint32_t longest = 0;
    struct sim_observer observer = {.context = &longest, .retired = keep_longest_stay};
    sim_run(arena, scenario->machine, &scenario->program,
            (struct sim_options){.observer = &observer});
    entry->value = arena_copy(runs->results.arena, &longest, 1, sizeof longest);
  }
  return *(const uint32_t *)entry->value;
}
