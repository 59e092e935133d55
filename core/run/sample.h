/* Keeps a uniform sample of a trace's windows, in bounded memory.
 *
 * Each block steps its own phase by the golden ratio, and a low phase starts a window. So every
 * block's runs are sampled evenly, and which are chosen owes nothing to what other code does. When
 * the sample is full, the bar is lowered, and the windows above it are dropped. */
#ifndef UOPLINT_RUN_SAMPLE_H
#define UOPLINT_RUN_SAMPLE_H

#include "run/blocks.h"

enum {
  SAMPLE_WARM_UP = 400, /* instructions that only fill the pipeline */
  SAMPLE_MEASURED = 1600,
};

enum {
  NOTE_FOLLOWS_MISPREDICT = 1 << 2,
};

/* Places in the sample's events. The first two are those of blocks. */
struct sample_window {
  uint32_t start;
  uint32_t measured;
  uint32_t end;
  uint32_t rank; /* those below any rank are a uniform sample too */
  uint64_t instructions_before;
};

struct window_list {
  const struct sample_window *items;
  uint32_t count;
};

struct sample {
  trace_event *events;
  /* For an access, its cache_outcome. For a block, its fetch_level and the flag above. */
  uint8_t *notes;
  uint32_t event_count;
  struct sample_window *windows; /* by start */
  uint32_t window_count;
  uint32_t warmed_count; /* of windows, as is the next */
  uint32_t closed_count;
  uint64_t bar;          /* for a rank */
  uint64_t record_until; /* in instructions */
  bool was_thinned;
};

struct sample sample_new(struct arena *arena);
void sample_clear(struct sample *sample);
uint32_t sample_first_phase(const struct trace_block *block);
/* For one more batch. */
void sample_make_room(struct sample *sample);

/* Steps the block's phase. A long block starts more windows, so that all code has the same odds. */
static inline bool sample_starts_window(uint64_t bar, struct counted_block *block) {
  const uint32_t golden_ratio = 0x9e3779b9;
  block->phase += golden_ratio;
  return block->phase < bar * block->instruction_count;
}

/* Before a block's event is added, if it starts a window or is before `record_until`. */
void sample_mark_block(struct sample *sample, const struct counted_block *block,
                       uint64_t instructions_before);

static inline void sample_add(struct sample *sample, trace_event event, uint8_t note) {
  sample->events[sample->event_count] = event;
  sample->notes[sample->event_count++] = note;
}

/* Puts the windows in the order of their ranks. A short run is instead cut into windows that
 * measure all of it once, and true is returned. */
bool sample_finish(struct sample *sample, const struct counted_block *blocks,
                   uint64_t instructions);

#endif
