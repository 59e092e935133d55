/* Assigns each operation to a lane, and books its units and its retirement. */
#include "sim/booking_dispatch.h"

#include <limits.h>

enum {
  /* With SIM_ASSIGN_BY_SLOT, a lane that is this far behind the emptiest is passed over. */
  UNEVEN_BACKLOG = 3,
  REPICK_CYCLES = 2, /* fitted to Zen 5 */
};

IN_EACH_VERSION unsigned seen_backlog(const struct booking *booking, const struct way *way) {
  return (uint8_t)(booking->seen_backlogs >> way->backlog_shift);
}

/* The host cannot predict these choices, so they are made by arithmetic and not by branches. */
IN_EACH_VERSION uint64_t all_if(bool condition) {
  return -(uint64_t)condition;
}

/* Of equal backlogs, the later lane has the lower rank. */
IN_EACH_VERSION unsigned rank_of(const struct booking *booking, const struct route *route,
                                 unsigned way) {
  return (seen_backlog(booking, &route->ways[way]) + 1) * SIM_MAX_LANES - 1 - way;
}

IN_EACH_VERSION struct way *way_of_rank(const struct route *route, unsigned rank) {
  return &route->ways[~rank % SIM_MAX_LANES];
}

IN_EACH_VERSION struct way *assign_to_emptiest(struct booking *booking, const struct route *route) {
  uint64_t open = ~booking->assigned;
  open |= route->uses[0].units & all_if((route->uses[0].units & open) == 0);
  unsigned least = UINT_MAX;
  for (unsigned i = 0; i < route->way_count; i++) {
    unsigned rank =
        rank_of(booking, route, i) | (unsigned)all_if((route->ways[i].units & open) == 0);
    least = MIN(rank, least);
  }
  struct way *best = way_of_rank(route, least);
  booking->assigned = ~open | lowest_unit(best->units & open);
  return best;
}

IN_EACH_VERSION struct way *assign_by_slot(const struct booking *booking,
                                           const struct route *route) {
  unsigned least = UINT_MAX;
  unsigned second = UINT_MAX;
  for (unsigned i = 0; i < route->way_count; i++) {
    unsigned rank = rank_of(booking, route, i);
    second = MIN(second, MAX(rank, least));
    least = MIN(rank, least);
  }
  unsigned slot = booking->engine.machine->dispatch_width - open_slots(booking) - 1;
  bool is_close = second / SIM_MAX_LANES - least / SIM_MAX_LANES < UNEVEN_BACKLOG;
  return way_of_rank(route, least + ((second - least) & all_if(slot & is_close)));
}

IN_EACH_VERSION struct way *assign(struct booking *booking, const struct route *route) {
  if (route->rule == SIM_ASSIGN_AT_ISSUE) {
    return route->ways;
  }
  if (route->rule == SIM_ASSIGN_IN_TURN) {
    struct way *way = &route->ways[route->way_at_turn[booking->turns[route->assignment]]];
    booking->turns[route->assignment] = way->next_turn;
    return way;
  }
  return route->rule == SIM_ASSIGN_TO_EMPTIEST ? assign_to_emptiest(booking, route)
                                               : assign_by_slot(booking, route);
}

/* The units that the operation would take in that cycle; 0 if it does not fit. */
IN_EACH_VERSION uint64_t fit(const struct booking *booking, const struct route *route,
                             const struct way *way, uint32_t cycle, bool is_single) {
  uint64_t booked = booked_cycle(booking, cycle)->units;
  if (!is_single) {
    booked |= booked_cycle(booking, cycle + 1)->results & route->yielded_buses;
  }
  uint64_t taken = lowest_unit(way->units & ~booked);
  for (unsigned i = 1; !is_single && i < route->use_count && taken != 0; i++) {
    uint64_t unit = lowest_unit(route->uses[i].units & ~booked & ~taken);
    taken = unit != 0 ? taken | unit : 0;
  }
  return taken;
}

/* Returns the units, and moves `*cycle` on to the first that has room. */
IN_EACH_VERSION uint64_t find_room(const struct booking *booking, const struct route *route,
                                   struct way *way, uint32_t *cycle, bool is_single) {
  uint32_t first_open = MAX(way->first_open, booking->now + 1);
  uint32_t start = MAX(*cycle, first_open);
  uint32_t found = start;
  if (is_single) {
    found += (way->units & ~booked_cycle(booking, start)->units) == 0;
  }
  uint64_t taken = fit(booking, route, way, found, is_single);
  if (taken == 0) {
    while ((taken = fit(booking, route, way, ++found, is_single)) == 0) {
    }
    /* A long search may have met a full stretch, which the next one need not cross. */
    while (found > start + 2 && start > first_open &&
           fit(booking, route, way, first_open, is_single) == 0) {
      first_open++;
    }
  }
  way->first_open = first_open + ((found - first_open) & all_if(start == first_open));
  *cycle = found;
  return taken;
}

/* A unit that is held gives the next cycles that older operations have left. */
static void book_long_uses(struct booking *booking, const struct route *route, uint64_t taken,
                           uint32_t issued) {
  for (const struct booked_use *use = route->uses; use < route->uses + route->use_count; use++) {
    uint64_t unit = lowest_unit(use->units & taken);
    taken &= ~unit;
    uint32_t cycle = issued;
    for (unsigned left = use->cycles - 1U; left > 0;) {
      if (++cycle - booking->now >= booking->reach) {
        booking_reach(booking, cycle);
      }
      struct booked_cycle *booked = booked_cycle(booking, cycle);
      left -= (booked->units & unit) == 0;
      booked->units |= unit;
    }
    booking->held_end = MAX(booking->held_end, cycle + 1);
  }
}

/* When the operands have all arrived, and when the scheduler first believes that they have. */
struct readiness {
  uint32_t ready;
  uint32_t woken;
};

IN_EACH_VERSION struct readiness follow_links(const struct booking *booking,
                                              const struct plan_op *op,
                                              const struct booked_op *slot, bool may_wake_early) {
  uint32_t soonest = booking->now + !op->may_issue_at_dispatch;
  struct readiness cycles = {soonest, soonest};
  for (const struct link *link = op->producers; link != op->producers_end; link++) {
    const uint32_t *times = (slot - link->gap)->times;
    cycles.ready = MAX(cycles.ready, times[TIME_ISSUED] + link->latency);
    if (may_wake_early) {
      uint32_t told = times[link->is_early ? TIME_READY : TIME_ISSUED];
      cycles.woken = MAX(cycles.woken, told + link->latency);
    }
  }
  return cycles;
}

/* A producer that was ready but had to wait has woken the operation too soon. Each time that it is
 * picked before its value exists, the turn is wasted. Returns the cycle from which it may issue. */
IN_EACH_VERSION uint32_t pick_too_soon(const struct booking *booking, const struct way *way,
                                       struct readiness cycles) {
  uint32_t soonest = cycles.ready;
  for (uint32_t cycle = cycles.woken; cycles.woken < cycles.ready && cycle <= cycles.ready;) {
    struct booked_cycle *booked = booked_cycle(booking, cycle);
    uint64_t unit = lowest_unit(way->units & ~booked->units);
    booked->units |= unit;
    soonest += unit != 0 && cycle == cycles.ready;
    cycle += unit != 0 ? REPICK_CYCLES : 1;
  }
  return soonest;
}

/* A slow operation takes the bus from a quick one that would issue later, even an older one. That
 * has been booked already, as have its users, so it is its next run that waits. A chain through it
 * loses as much either way. */
IN_EACH_VERSION void book_bus(struct booking *booking, const struct plan_op *op, uint32_t number,
                              uint64_t unit, uint32_t issued) {
  const struct plan *plan = &booking->engine.plan;
  uint32_t due = (issued + op->result_latency) & booking->calendar_mask;
  uint16_t *owner = &booking->owners[due][booking->bus_of_unit[lowest_bit(unit)]];
  if (booking->calendar[due].results & unit) {
    struct plan_op *other = plan_producer(plan, op - plan->ops, (uint16_t)(number - *owner));
    other->has_lost_bus |= other->result_latency < op->result_latency;
  }
  booking->calendar[due].results |= unit;
  *owner = (uint16_t)number;
}

/* Sets both of its times, and returns the units. Plain operations have a version of their own. */
IN_EACH_VERSION uint64_t book_units(struct booking *booking, struct plan_op *op, uint32_t number,
                                    struct booked_op *slot, bool is_plain) {
  const struct route *route = op->route;
  struct way *way = assign(booking, route);
  uint32_t cycle;
  if (op->has_early_link) {
    struct readiness cycles = follow_links(booking, op, slot, true);
    cycle = pick_too_soon(booking, way, cycles);
  } else {
    cycle = follow_links(booking, op, slot, false).ready;
  }
  if (!is_plain) {
    cycle += op->has_lost_bus;
    op->has_lost_bus = false;
  }
  slot->times[TIME_READY] = cycle;
  uint64_t taken = find_room(booking, route, way, &cycle, is_plain);
  struct booked_cycle *booked = booked_cycle(booking, cycle);
  booked->units |= taken;
  booked->buffers_freed += route->buffer_counts;
  booked->backlogs_freed += way->backlog;
  booking->buffer_counts += route->buffer_counts;
  booking->backlogs += way->backlog;
  if (!is_plain && route->has_long_use) {
    book_long_uses(booking, route, taken, cycle);
  }
  if (!is_plain && op->contends_for_bus && (taken & booking->bus_units) != 0) {
    book_bus(booking, op, number, lowest_unit(taken & booking->bus_units), cycle);
  }
  slot->times[TIME_ISSUED] = cycle;
  return taken;
}

IN_EACH_VERSION void book(struct booking *booking, struct plan_op *op, uint32_t number,
                          struct booked_op *slot, bool is_watched) {
  uint64_t taken = 0;
  if (op->is_plain) {
    taken = book_units(booking, op, number, slot, true);
  } else if (op->route->use_count > 0) {
    taken = book_units(booking, op, number, slot, false);
  } else {
    uint32_t ready = follow_links(booking, op, slot, false).ready;
    slot->times[TIME_ISSUED] = slot->times[TIME_READY] = ready;
    if (op->route->buffer_counts != 0 && ready > booking->now) {
      booked_cycle(booking, ready)->buffers_freed += op->route->buffer_counts;
      booking->buffer_counts += op->route->buffer_counts;
    }
  }
  uint32_t cycle = slot->times[TIME_ISSUED];
  slot->retire_turn =
      MAX(booking->retire_turn, (uint64_t)(cycle + op->until_retirable) * booking->retire_turns);
  booking->retire_turn = slot->retire_turn + op->retire_step;
  if (cycle - booking->now >= booking->reach) {
    booking_reach(booking, cycle);
  }
  if (is_watched) {
    booking->watched[number & booking->watched_mask] = (struct watched_op){taken, booking->now};
    booking->engine.next = number + 1;
  }
}

/* Where the pass that starts with that operation goes. */
static struct booked_op *make_room_in_history(struct booking *booking, uint32_t number) {
  if (number - booking->first_in_history + booking->engine.plan.op_count > booking->history_size) {
    memcpy(booking->history, booked_op(booking, number - booking->kept),
           booking->kept * sizeof *booking->history);
    booking->first_in_history = number - booking->kept;
  }
  return booked_op(booking, number);
}

IN_EACH_VERSION bool run(struct booking *restrict booking, uint32_t passes, bool is_watched) {
  struct engine *engine = &booking->engine;
  const struct plan_op *end = engine->plan.ops + engine->plan.op_count;
  uint32_t number = engine->next;
  for (; engine->progress.passes < passes; engine->progress.passes++) {
    struct booked_op *slot = make_room_in_history(booking, number);
    for (struct plan_op *op = engine->plan.ops; op != end; op++, number++, slot++) {
      if (op->begins_bundle) {
        dispatch(booking, op, number, slot + op->room_offset, is_watched);
      }
      book(booking, op, number, slot, is_watched);
    }
    if (booking->retire_turn >= (uint64_t)LAST_CYCLE * booking->retire_turns) {
      return false;
    }
  }
  engine->next = number;
  engine->progress.cycle = booking_retired(booking, booked_op(booking, number - 1)) + 1;
  engine->fullness = engine->progress.cycle - booking->now;
  if (is_watched && engine->observer != NULL && number == engine->end) {
    pass_cycles_until(booking, engine->progress.cycle, true);
  }
  return true;
}

bool booking_run(struct engine *engine, uint32_t passes) {
  struct booking *booking = (struct booking *)engine;
  return booking->watched != NULL ? run(booking, passes, true) : run(booking, passes, false);
}

uint32_t booking_run_once(struct engine *engine, struct sim_passage *passages) {
  const struct booking *booking = (const struct booking *)engine;
  uint32_t count = booking_run(engine, 1) ? engine->plan.op_count : 0;
  for (uint32_t i = 0; i < count; i++) {
    passages[i] =
        (struct sim_passage){booking->watched[i].dispatched - FIRST_CYCLE,
                             booking_retired(booking, booked_op(booking, i)) + 1 - FIRST_CYCLE};
  }
  return count;
}
