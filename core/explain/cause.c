/* No change but lifting the highest bound can bring a program below that bound. So a program that
 * runs at that bound needs no what-if run: the cause is proven, and the next bound limits the gain.
 * Where the run is slower than every bound, each likely limit is lifted in turn. */
#include "explain/cause.h"

#include "base/util.h"
#include "explain/whatif.h"

static const double TIED_SHARE = 0.97;
/* A run this close to a bound is held by it. */
static const double HELD_RATIO = 1.1;
/* A recurrence below this share of the cycles does not explain them. */
static const double LIKELY_SHARE = 0.7;

/* In a tie the machine's own limits come first, as shortening a chain would gain nothing. */
static const enum bottleneck_kind PRECEDENCE[] = {
    BOTTLENECK_PORTS,  BOTTLENECK_DISPATCH, BOTTLENECK_FRONT_END,
    BOTTLENECK_MEMORY, BOTTLENECK_LATENCY,
};

struct inquiry {
  struct runs *runs;
  struct arena *arena;
  const struct scenario *scenario;
  const struct bounds *bounds;
};

bool cause_is_tied(double cycles, double highest) {
  return cycles > 0 && cycles >= TIED_SHARE * highest;
}

static const struct recurrence *slowest_recurrence(const struct bounds *bounds,
                                                   enum bottleneck_kind kind) {
  for (uint32_t i = 0; i < bounds->recurrences.count; i++) {
    const struct recurrence *recurrence = &bounds->recurrences.items[i];
    if (bounds_kind_of(recurrence) == kind && recurrence->cycles == bounds->cycles[kind]) {
      return recurrence;
    }
  }
  return NULL;
}

static void lift(const struct inquiry *inquiry, struct scenario *scenario,
                 enum bottleneck_kind kind) {
  const struct bounds *bounds = inquiry->bounds;
  double least_cycles = TIED_SHARE * bounds->cycles[kind];
  switch (kind) {
  case BOTTLENECK_PORTS:
    for (uint32_t i = 0; i < bounds->port_sets.count; i++) {
      if (bounds->port_sets.items[i].cycles >= least_cycles) {
        whatif_free_ports(inquiry->arena, scenario, bounds->port_sets.items[i].ports);
      }
    }
    break;
  case BOTTLENECK_DISPATCH:
    whatif_widen_dispatch(inquiry->arena, scenario);
    break;
  case BOTTLENECK_FRONT_END:
    whatif_perfect_front_end(inquiry->arena, scenario);
    break;
  default:
    whatif_cut_recurrences(inquiry->arena, scenario, &bounds->recurrences, kind, least_cycles);
    break;
  }
}

/* Lifts the limits in the mask together. */
static struct cause try_lifting(const struct inquiry *inquiry, uint64_t kinds, bool is_run) {
  struct arena_mark mark = arena_mark(inquiry->arena);
  struct scenario lifted = *inquiry->scenario;
  struct cause cause = {.was_run = is_run};
  for (size_t i = 0; i < COUNT_OF(PRECEDENCE); i++) {
    if (!(kinds & bit(PRECEDENCE[i]))) {
      continue;
    }
    lift(inquiry, &lifted, PRECEDENCE[i]);
    if (cause.kind == BOTTLENECK_NONE) {
      cause.kind = PRECEDENCE[i];
    } else {
      cause.ties |= bit(PRECEDENCE[i]);
    }
  }
  cause.recurrence = slowest_recurrence(inquiry->bounds, cause.kind);
  cause.cycles_without =
      is_run ? runs_cycles(inquiry->runs, inquiry->arena, &lifted, 0)
             : bounds_after_lifting(inquiry->arena, &lifted, inquiry->bounds, kinds);
  arena_release(inquiry->arena, mark);
  return cause;
}

/* Whether running at the highest bound would keep enough operations waiting to fill a queue. */
static bool is_deep(const struct inquiry *inquiry) {
  enum {
    QUEUES_IN_REORDER_BUFFER = 4,
  }; /* roughly, for a scheduler or a load queue */
  const struct scenario *scenario = inquiry->scenario;
  uint32_t depth = recurrence_deepest_chain(inquiry->arena, &scenario->program).latency;
  double in_flight = (double)depth * scenario->program.op_count / inquiry->bounds->highest;
  return scenario->machine->is_in_order ||
         in_flight * QUEUES_IN_REORDER_BUFFER >= scenario->machine->reorder_buffer_size;
}

/* A recurrence can be delayed by other work. And long chains within a pass hold entries in the
 * queues, so that too few passes overlap. */
static struct cause try_without_dependences(const struct inquiry *inquiry, double cycles) {
  const double *bounds = inquiry->bounds->cycles;
  enum bottleneck_kind kind = bounds[BOTTLENECK_MEMORY] > bounds[BOTTLENECK_LATENCY]
                                  ? BOTTLENECK_MEMORY
                                  : BOTTLENECK_LATENCY;
  struct cause cause = {.kind = BOTTLENECK_LATENCY, .was_run = true};
  if (bounds[kind] > 1 && bounds[kind] >= LIKELY_SHARE * cycles) {
    cause.kind = kind;
    cause.recurrence = slowest_recurrence(inquiry->bounds, kind);
  }
  struct arena_mark mark = arena_mark(inquiry->arena);
  if (cause.recurrence || is_deep(inquiry)) {
    struct scenario lifted = *inquiry->scenario;
    whatif_cut_all_dependences(inquiry->arena, &lifted);
    cause.cycles_without = runs_cycles(inquiry->runs, inquiry->arena, &lifted, 0);
  }
  arena_release(inquiry->arena, mark);
  return cause;
}

static void keep_better(struct cause *best, struct cause other) {
  bool is_better =
      best->cycles_without == 0 || !cause_is_tied(other.cycles_without, best->cycles_without);
  if (other.cycles_without > 0 && is_better) {
    *best = other;
  }
}

/* Nothing else can do much better than a what-if that reaches the highest bound. */
static bool is_settled(const struct inquiry *inquiry, const struct cause *cause) {
  return cause->cycles_without > 0 &&
         cause->cycles_without <= HELD_RATIO * inquiry->bounds->highest;
}

static struct cause search(const struct inquiry *inquiry, uint64_t highest_kinds, double cycles) {
  struct cause first = try_lifting(inquiry, highest_kinds, true);
  struct cause best = first;
  if (!is_settled(inquiry, &best)) {
    keep_better(&best, try_without_dependences(inquiry, cycles));
  }
  for (enum bottleneck_kind kind = BOTTLENECK_PORTS; kind < BOTTLENECK_KIND_COUNT; kind++) {
    if (!is_settled(inquiry, &best) && !(highest_kinds & bit(kind))) {
      keep_better(&best, try_lifting(inquiry, bit(kind), true));
    }
  }
  if (cause_is_tied(best.cycles_without, cycles)) {
    first.cycles_without = 0;
    return first;
  }
  return best;
}

bool cause_may_be(const struct bounds *bounds, const struct recurrence *recurrence) {
  /* A cause names only the slowest of its kind. This leaves room for a run that beats its bound. */
  return recurrence->cycles == bounds->cycles[bounds_kind_of(recurrence)] &&
         recurrence->cycles >= LIKELY_SHARE * LIKELY_SHARE * bounds->highest;
}

/* What a pass loses to the assignment of ports, if it would otherwise be held by its bound. */
static double find_clashes(const struct inquiry *inquiry, double cycles) {
  if (inquiry->scenario->machine->assignment_count == 0) {
    return 0;
  }
  struct arena_mark mark = arena_mark(inquiry->arena);
  struct scenario lifted = *inquiry->scenario;
  whatif_take_any_port(inquiry->arena, &lifted);
  double without = runs_cycles(inquiry->runs, inquiry->arena, &lifted, 0);
  arena_release(inquiry->arena, mark);
  return without > 0 && without <= HELD_RATIO * inquiry->bounds->highest ? cycles - without : 0;
}

struct cause cause_find(struct runs *runs, struct arena *arena, const struct scenario *scenario,
                        const struct bounds *bounds, double cycles, enum cause_effort effort) {
  struct inquiry inquiry = {runs, arena, scenario, bounds};
  uint64_t highest_kinds = 0;
  for (enum bottleneck_kind kind = BOTTLENECK_LATENCY; kind < BOTTLENECK_KIND_COUNT; kind++) {
    highest_kinds |= cause_is_tied(bounds->cycles[kind], bounds->highest) ? bit(kind) : 0;
  }
  if (effort == CAUSE_FROM_BOUNDS || cycles <= HELD_RATIO * bounds->highest) {
    return try_lifting(&inquiry, highest_kinds, effort == CAUSE_ALWAYS_RUN);
  }
  double clash_cycles = find_clashes(&inquiry, cycles);
  if (clash_cycles == 0) {
    return search(&inquiry, highest_kinds, cycles);
  }
  struct cause cause = try_lifting(&inquiry, highest_kinds, effort == CAUSE_ALWAYS_RUN);
  cause.clash_cycles = clash_cycles;
  return cause;
}
