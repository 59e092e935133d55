/* An out-of-order core that issues the oldest operation first.
 *
 * There no operation can delay an older one. So its cycle of issue is booked as soon as it is
 * dispatched: the first with its operands ready and its units not yet booked. Nothing waits to be
 * woken, and the run goes from one operation to the next, not from cycle to cycle. */
#ifndef UOPLINT_SIM_BOOKING_H
#define UOPLINT_SIM_BOOKING_H

#include "sim/engine.h"
#include "sim/front_end.h"

enum {
  BACKLOG_BITS = 8,
  ALLOWANCE_BITS = 12,
  MOST_BUSES = 16,
};

/* What is left of a cycle's dispatch slots, in the lowest field, and of each quota in the others.
 * The top bit of a field stays set until too much is taken from it. */
typedef uint64_t allowance;
#define ALLOWANCE_SLOTS ((allowance)0x7ff)
#define ALLOWANCE_GUARDS ((allowance)0x800800800800800)

/* Units are numbered in the order in which they are preferred, so a choice is the lowest bit. */
struct booked_use {
  uint64_t units;
  uint16_t cycles;
};

/* A lane that an operation may be assigned to, or its one way if it is not assigned. */
struct way {
  uint64_t units;      /* for its first use */
  uint64_t backlog;    /* one in the lane's field, if its operations are counted */
  uint32_t first_open; /* no earlier cycle has room */
  uint8_t backlog_shift;
  uint8_t next_turn;
};

/* How the operations that have the same needs get their units. */
struct route {
  struct way *ways;
  struct booked_use *uses;
  uint64_t buffer_counts;
  uint64_t yielded_buses; /* the units on which it is not picked a cycle before a result is due */
  uint8_t way_count;
  uint8_t use_count;
  uint8_t rule; /* enum sim_assignment_rule */
  uint8_t assignment;
  uint8_t way_at_turn[SIM_MAX_LANES];
  bool has_long_use;
  bool wakes_early;
};

struct booked_cycle {
  uint64_t units;
  uint64_t buffers_freed;
  uint64_t backlogs_freed;
  uint64_t results; /* the units whose buses are taken */
};

/* The low bits of the numbers of the operations that have a cycle's buses. */
typedef uint16_t bus_owners[MOST_BUSES];

/* One run of an operation. */
struct booked_op {
  uint32_t times[2];    /* by enum booked_time */
  uint64_t retire_turn; /* a cycle has `retire_turns` of them */
};

enum booked_time {
  TIME_ISSUED,
  TIME_READY,
};

struct watched_op {
  uint64_t units;
  uint32_t dispatched;
};

/* How far the observer has been shown the run. */
struct showing {
  uint32_t dispatched;
  uint32_t retired;
  lanes used;
};

struct booking {
  struct engine engine;
  uint32_t now;

  allowance allowed;
  allowance full_allowance;
  uint32_t owed_slots; /* by an operation that is wider than the machine */
  struct deliveries deliveries;
  uint32_t delivery_cycle;
  uint32_t delivered;
  uint32_t held_from; /* the operation after the next mispredicted branch, or NO_OP */

  uint64_t retire_turn;
  uint64_t turns_passed; /* by the end of this cycle */
  uint32_t retire_turns;

  /* Each buffer's count is a field, and starts where filling it sets its top bit. */
  uint64_t buffer_counts;
  uint8_t buffer_of_flag[SIM_MAX_RESOURCES];
  uint64_t full_flags;

  uint64_t backlogs;      /* each lane's waiting operations, in a field of BACKLOG_BITS */
  uint64_t seen_backlogs; /* at the start of the cycle, which is all that dispatch knows */
  uint64_t assigned;      /* a unit of its lane for each operation assigned in this cycle */
  uint8_t turns[SIM_MAX_ASSIGNMENTS];

  /* The latest operations in order. When it is full, the last `kept` move to its start. */
  struct booked_op *history;
  uint32_t history_size;
  uint32_t first_in_history;
  uint32_t kept;
  struct watched_op *watched; /* a ring, if the run is watched */
  uint32_t watched_mask;
  struct booked_cycle *calendar; /* a ring, as is the next, if any bus is contended */
  bus_owners *owners;
  uint32_t calendar_mask;
  uint32_t reach;    /* a booking further ahead of `now` needs a longer calendar */
  uint32_t held_end; /* no long use lasts until this cycle */

  uint64_t bus_units; /* those that are contended */
  uint8_t bus_of_unit[SIM_MAX_RESOURCES];
  uint8_t resource_of_unit[SIM_MAX_RESOURCES];
  struct showing showing;
  struct booked_state *snapshot; /* NULL until the first is taken */
};

/* `engine` is filled in, and the rest is zero. False if the program cannot be booked. */
bool booking_init(struct booking *booking, const struct sim_program *program, bool is_watched);
bool booking_run(struct engine *engine, uint32_t passes);
uint32_t booking_run_once(struct engine *engine, struct sim_passage *passages);
/* Lengthens the calendar, so that `cycle` is within reach. */
void booking_reach(struct booking *booking, uint32_t cycle);

void booking_take_snapshot(struct engine *engine);
bool booking_matches_snapshot(struct engine *engine);

/* Shows the observer the cycle that is ending. */
void booking_show_cycle(struct booking *booking);

static inline struct booked_op *booked_op(const struct booking *booking, uint32_t number) {
  return &booking->history[number - booking->first_in_history];
}

static inline struct booked_cycle *booked_cycle(const struct booking *booking, uint32_t cycle) {
  return &booking->calendar[cycle & booking->calendar_mask];
}

static inline uint32_t booking_retired(const struct booking *booking, const struct booked_op *op) {
  return (uint32_t)(op->retire_turn / booking->retire_turns);
}

static inline bool booking_has_retired(const struct booking *booking, const struct booked_op *op) {
  return op->retire_turn < booking->turns_passed;
}

static inline uint64_t lowest_unit(uint64_t units) {
  return units & -units;
}

#endif
