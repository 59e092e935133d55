/* The least cycles per pass that each part of the machine allows, worked out without a run. */
#ifndef UOPLINT_EXPLAIN_BOUNDS_H
#define UOPLINT_EXPLAIN_BOUNDS_H

#include "explain/pressure.h"
#include "explain/recurrence.h"
#include "finding/finding.h"

/* A program on a machine: the real ones, or a what-if. */
struct scenario {
  const struct sim_machine *machine;
  struct sim_program program;
};

struct bounds {
  double cycles[BOTTLENECK_KIND_COUNT];
  double highest;
  struct recurrence_list recurrences;
  struct port_set_list port_sets; /* those that are nearly as busy as the highest bound */
  uint32_t slots;                 /* dispatch slots per pass */
  uint32_t held_cycles;           /* per pass, by estimated calls and repeats */
  const struct sim_quota *quota;  /* set if it limits dispatch more than the width does */
};

struct bounds bounds_find(struct arena *arena, const struct scenario *scenario);

/* The highest bound of a what-if that lifts only the limits in the mask of `kinds`. */
double bounds_after_lifting(struct arena *arena, const struct scenario *lifted,
                            const struct bounds *before, uint64_t kinds);

enum bottleneck_kind bounds_kind_of(const struct recurrence *recurrence);

#endif
