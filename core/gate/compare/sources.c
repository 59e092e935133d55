/* Groups copies into source loops, and finds the narrow loops that only finish a wide one's job. */
#include "gate/compare/steps.h"

#include "base/util.h"

enum {
  LEAST_WIDENING = 2,
};

/* A wide loop may share loads between elements, or use other instructions. */
static const double MOST_STREAM_RATIO = 1.5;
static const double LEAST_TAIL_LIKENESS = 0.5;

static bool stores(const struct gate_loop *loop) {
  return loop->histogram.counts[BIN_STORE] > 0;
}

bool sources_have_same_data(const struct gate_loop *first, const struct gate_loop *second) {
  return first->strides.bytes > 0 && (uint64_t)first->strides.bytes * second->cost.iterations ==
                                         (uint64_t)second->strides.bytes * first->cost.iterations;
}

static double count_streams(const struct gate_loop *loop) {
  return (double)loop->strides.bytes / loop->strides.stride;
}

static bool finishes_job(const struct gate_loop *wide, const struct gate_loop *narrow) {
  bool has_known_width = wide->cost.iterations > 0 || !wide->cost.is_vectorized;
  if (wide->cost.is_outer || narrow->cost.is_outer || narrow->strides.stride == 0 ||
      !has_known_width ||
      gate_bytes_per_iteration(wide) < LEAST_WIDENING * gate_bytes_per_iteration(narrow)) {
    return false;
  }
  double streams = count_streams(wide) / count_streams(narrow);
  return MAX(streams, 1 / streams) <= MOST_STREAM_RATIO && stores(wide) == stores(narrow) &&
         (histogram_includes(&wide->histogram, &narrow->histogram) ||
          histogram_likeness(&wide->histogram, &narrow->histogram) >= LEAST_TAIL_LIKENESS);
}

static void mark_if_tail(struct source_loop *wide, struct source_loop *narrow) {
  if (!finishes_job(wide->first, narrow->first)) {
    return;
  }
  bool has_one_element = wide->first->strides.element >= gate_bytes_per_iteration(wide->first);
  narrow->width = has_one_element ? WIDTH_MAYBE_TAIL : WIDTH_TAIL;
  wide->width = source_is_tail(wide) ? wide->width : WIDTH_WIDE;
}

/* Between it and the last loop lie at most those of the other CPUs. */
static struct source_loop *find_previous(struct source_list list, struct source_loop *loop) {
  for (size_t i = loop - list.items; i-- > 0;) {
    struct source_loop *other = &list.items[i];
    if (!same_string(other->first->origin, loop->first->origin) ||
        !same_string(other->first->file, loop->first->file)) {
      return NULL;
    }
    if (same_string(other->first->cpu, loop->first->cpu)) {
      return other;
    }
  }
  return NULL;
}

struct source_list sources_list(struct arena *arena, struct gate_loop_list loops) {
  struct source_list list = {ARENA_ARRAY(arena, struct source_loop, loops.count), 0};
  for (size_t i = 0; i < loops.count;) {
    struct source_loop *loop = &list.items[list.count++];
    loop->copies = gate_copies_at(loops, i);
    loop->first = loop->copies.items;
    loop->previous = find_previous(list, loop);
    if (loop->previous) {
      loop->previous->next = loop;
      mark_if_tail(loop->previous, loop);
      mark_if_tail(loop, loop->previous); /* which brings the data to an alignment */
    }
    i += loop->copies.count;
  }
  return list;
}

bool source_spans_iteration(const struct source_loop *inner, const struct gate_loop *whole) {
  const struct source_loop *parent = inner->previous;
  return parent && !parent->partner && parent->first->depth + 1 == inner->first->depth &&
         whole->strides.stride > 0 &&
         parent->first->cost.inner_trips * gate_bytes_per_iteration(inner->first) ==
             gate_bytes_per_iteration(whole);
}
