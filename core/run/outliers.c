#include "run/outliers.h"

#include "base/util.h"

#include <stdlib.h>

enum {
  TIMES_THE_MEAN = 3,
  WINDOWS_FOR_AN_OUTLIER = 32, /* at least */
};

/* The cycles that it would take if nothing waited for a value, and no delay hid another. */
static double guess_cycles(const struct window_source *source, const struct sample_window *window) {
  const struct sim_machine *machine = model_machine(source->cpu);
  const struct sample *sample = source->sample;
  uint64_t instructions = 0;
  double delays = 0;
  for (uint32_t i = window->measured; i < window->end; i++) {
    trace_event event = sample->events[i];
    uint8_t note = sample->notes[i];
    const struct counted_block *block =
        &source->blocks[trace_is_block(event) * trace_block_number(event)];
    instructions += trace_is_block(event) * block->instruction_count;
    if (note == 0) {
      continue;
    }
    if (!trace_is_block(event)) {
      delays += source->miss_weights->of[trace_is_store(event)][note];
      continue;
    }
    struct fetch_cost fetch = fetcher_cost(source->fetcher, block, note & ~NOTE_FOLLOWS_MISPREDICT);
    delays += fetch.cycles;
    delays += note & NOTE_FOLLOWS_MISPREDICT ? machine->mispredict_penalty + fetch.latency : 0;
  }
  return (double)instructions / machine->dispatch_width + delays;
}

static int dearest_first(const void *first, const void *second) {
  return COMPARE(*(const double *)second, *(const double *)first);
}

struct window_groups outliers_set_aside(struct arena *arena, const struct window_source *source) {
  const struct sample_window *windows = source->sample->windows;
  uint32_t count = source->sample->window_count;
  if (count == 0) {
    return (struct window_groups){0};
  }
  double *guesses = ARENA_ARRAY(arena, double, count);
  double sum = 0;
  for (uint32_t i = 0; i < count; i++) {
    guesses[i] = guess_cycles(source, &windows[i]);
    sum += guesses[i];
  }
  double *sorted = arena_copy(arena, guesses, count, sizeof *sorted);
  qsort(sorted, count, sizeof *sorted, dearest_first);
  double most_usual = MAX(TIMES_THE_MEAN * sum / count, sorted[count / WINDOWS_FOR_AN_OUTLIER]);
  struct sample_window *usual = ARENA_ARRAY(arena, struct sample_window, count);
  struct sample_window *outliers = ARENA_ARRAY(arena, struct sample_window, count);
  struct window_groups groups = {{usual, 0}, {outliers, 0}};
  for (uint32_t i = 0; i < count; i++) {
    if (guesses[i] > most_usual) {
      outliers[groups.outliers.count++] = windows[i];
    } else {
      usual[groups.usual.count++] = windows[i];
    }
  }
  return groups;
}
