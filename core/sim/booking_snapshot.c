/* The state of a booked run at the end of a pass. Most snapshots never match, so one is a plain
 * copy, and what cannot affect the future is left out only when it is compared. */
#include "sim/booking.h"

/* All but the operations in flight and the calendar. */
struct outline {
  uint64_t turns_to_retire;
  uint64_t buffer_counts;
  uint64_t backlogs;
  uint64_t seen_backlogs;
  uint64_t assigned;
  allowance allowed;
  uint8_t turns[SIM_MAX_ASSIGNMENTS];
  uint32_t owed_slots;
  uint32_t queued;
  uint32_t delivery_cycle;
  uint32_t until_released;
  uint32_t until_held;
};

struct booked_state {
  struct outline outline;
  uint32_t now;
  uint32_t in_flight;
  uint32_t op_count;     /* no older one matters */
  struct booked_op *ops; /* the oldest first */
  uint32_t cycle_count;
  uint32_t cycle_room;
  struct booked_cycle *cycles; /* from the next one */
  bool *has_lost_bus;          /* by operation of the program, if any bus is contended */
};

static uint32_t cycles_until(uint32_t now, uint32_t cycle) {
  return cycle > now ? cycle - now : 0;
}

static uint64_t turns_until(const struct booking *booking, uint32_t now, uint64_t turn) {
  return turn - (uint64_t)now * booking->retire_turns;
}

static struct outline outline_of(const struct booking *booking) {
  uint32_t next = booking->engine.next;
  struct outline outline = {
      .turns_to_retire = turns_until(booking, booking->now, booking->retire_turn),
      .buffer_counts = booking->buffer_counts,
      .backlogs = booking->backlogs,
      .seen_backlogs = booking->seen_backlogs,
      .assigned = booking->assigned,
      .allowed = booking->allowed,
      .owed_slots = booking->owed_slots,
      .queued = booking->deliveries.cycles == 0 ? 0 : booking->delivered - next,
      .delivery_cycle = booking->delivery_cycle,
      .until_released = cycles_until(booking->now, booking->held_end),
      .until_held = booking->held_from == NO_OP ? NO_OP : booking->held_from - next,
  };
  memcpy(outline.turns, booking->turns, sizeof outline.turns);
  return outline;
}

static uint32_t count_cycles_booked(const struct booking *booking) {
  uint32_t end = MAX(booking->engine.progress.cycle, booking->held_end);
  end += booking->bus_units != 0 ? booking->engine.plan.longest_influence : 0;
  return MIN(cycles_until(booking->now + 1, end), booking->calendar_mask - 1);
}

static void copy_calendar(struct booked_cycle *to, const struct booking *booking, uint32_t count) {
  uint32_t first = (booking->now + 1) & booking->calendar_mask;
  uint32_t before_end = MIN(count, booking->calendar_mask + 1 - first);
  memcpy(to, booking->calendar + first, before_end * sizeof *to);
  memcpy(to + before_end, booking->calendar, (count - before_end) * sizeof *to);
}

static uint32_t count_in_flight(const struct booking *booking) {
  const struct booked_op *end = booked_op(booking, booking->engine.next);
  const struct booked_op *retired = end - booking->kept;
  for (uint32_t span = booking->kept; span > 1; span -= span / 2) {
    retired += booking_has_retired(booking, retired + span / 2) ? span / 2 : 0;
  }
  return (uint32_t)(end - retired) - 1;
}

void booking_take_snapshot(struct engine *engine) {
  struct booking *booking = (struct booking *)engine;
  const struct plan *plan = &engine->plan;
  struct booked_state *state = booking->snapshot;
  if (state == NULL) {
    state = booking->snapshot = ARENA_NEW(engine->arena, struct booked_state);
    state->ops = arena_uninitialized(engine->arena, booking->kept, sizeof *state->ops);
    state->has_lost_bus = arena_uninitialized(engine->arena, plan->op_count, sizeof(bool));
  }
  if (state->cycle_room < booking->calendar_mask) {
    state->cycle_room = booking->calendar_mask;
    state->cycles = arena_uninitialized(engine->arena, state->cycle_room, sizeof *state->cycles);
  }
  state->outline = outline_of(booking);
  state->now = booking->now;
  state->in_flight = count_in_flight(booking);
  state->op_count = MAX(state->in_flight, plan->longest_late_gap);
  state->cycle_count = count_cycles_booked(booking);
  memcpy(state->ops, booked_op(booking, engine->next - state->op_count),
         state->op_count * sizeof *state->ops);
  copy_calendar(state->cycles, booking, state->cycle_count);
  for (uint32_t i = 0; booking->bus_units != 0 && i < plan->op_count; i++) {
    state->has_lost_bus[i] = plan->ops[i].has_lost_bus;
  }
}

static bool is_felt_alike(const struct plan_op *op, const struct booked_op *old, uint32_t then,
                          const struct booked_op *new, uint32_t now) {
  uint32_t lasting = op->influence + 1U;
  return cycles_until(then, old->times[TIME_ISSUED] + lasting) ==
             cycles_until(now, new->times[TIME_ISSUED] + lasting) &&
         (!op->route->wakes_early || cycles_until(then, old->times[TIME_READY] + op->influence) ==
                                         cycles_until(now, new->times[TIME_READY] + op->influence));
}

/* The youngest come first, as they are the likeliest to differ. */
static bool match_ops(const struct booked_state *state, const struct booking *booking) {
  const struct plan *plan = &booking->engine.plan;
  const struct booked_op *earlier = state->ops + state->op_count;
  const struct booked_op *later = booked_op(booking, booking->engine.next);
  if (!booking_has_retired(booking, later - state->in_flight - 1) ||
      (state->in_flight > 0 && booking_has_retired(booking, later - state->in_flight))) {
    return false;
  }
  uint32_t cycles = booking->now - state->now;
  uint64_t turns = (uint64_t)cycles * booking->retire_turns;
  for (uint32_t back = 1; back <= state->op_count; back++) {
    earlier--;
    later--;
    if (later->retire_turn - earlier->retire_turn != turns && back <= state->in_flight) {
      return false;
    }
    bool is_same = later->times[TIME_ISSUED] - earlier->times[TIME_ISSUED] == cycles &&
                   later->times[TIME_READY] - earlier->times[TIME_READY] == cycles;
    if (!is_same &&
        !is_felt_alike(plan_producer(plan, 0, back), earlier, state->now, later, booking->now)) {
      return false;
    }
  }
  return true;
}

static bool match_calendar(const struct booked_state *state, const struct booking *booking) {
  if (state->cycle_count != count_cycles_booked(booking)) {
    return false;
  }
  for (uint32_t i = 0; i < state->cycle_count; i++) {
    const struct booked_cycle *cycle = booked_cycle(booking, booking->now + 1 + i);
    if (cycle->units != state->cycles[i].units || cycle->results != state->cycles[i].results) {
      return false;
    }
  }
  const struct plan *plan = &booking->engine.plan;
  for (uint32_t i = 0; booking->bus_units != 0 && i < plan->op_count; i++) {
    if (state->has_lost_bus[i] != plan->ops[i].has_lost_bus) {
      return false;
    }
  }
  return true;
}

bool booking_matches_snapshot(struct engine *engine) {
  const struct booking *booking = (const struct booking *)engine;
  const struct booked_state *state = booking->snapshot;
  if (state == NULL ||
      state->outline.turns_to_retire != turns_until(booking, booking->now, booking->retire_turn)) {
    return false;
  }
  struct outline outline = outline_of(booking);
  return memcmp(&outline, &state->outline, sizeof outline) == 0 && match_ops(state, booking) &&
         match_calendar(state, booking);
}
