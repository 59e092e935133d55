/* Shows an observer a booked run as if it went from cycle to cycle. */
#include "sim/booking.h"

static const struct plan_op *op_of(const struct booking *booking, uint32_t number) {
  return &booking->engine.plan.ops[number % booking->engine.plan.op_count];
}

static void show_units(const struct booking *booking, uint32_t number) {
  const struct sim_observer *observer = booking->engine.observer;
  const struct route *route = op_of(booking, number)->route;
  uint32_t op_count = booking->engine.plan.op_count;
  uint64_t taken = booking->watched[number & booking->watched_mask].units;
  for (unsigned i = 0; observer->took_unit != NULL && i < route->use_count; i++) {
    unsigned unit = lowest_bit(route->uses[i].units & taken);
    unsigned resource = booking->resource_of_unit[unit];
    unsigned first = unit;
    while (first > 0 && booking->resource_of_unit[first - 1] == resource) {
      first--;
    }
    taken &= ~bit(unit);
    observer->took_unit(observer->context, number % op_count, number / op_count, resource,
                        unit - first, route->uses[i].cycles);
  }
}

static void show_retired(const struct booking *booking, uint32_t number) {
  const struct sim_observer *observer = booking->engine.observer;
  const struct booked_op *booked = booked_op(booking, number);
  const struct plan_op *op = op_of(booking, number);
  uint32_t dispatched = booking->watched[number & booking->watched_mask].dispatched;
  uint32_t ready = dispatched;
  for (const struct link *link = op->producers; link < op->producers_end; link++) {
    ready = MAX(ready, booked_op(booking, number - link->gap)->times[TIME_ISSUED] + link->latency);
  }
  struct sim_op_times times = {
      .op = number % booking->engine.plan.op_count,
      .pass = number / booking->engine.plan.op_count,
      .dispatched = dispatched - FIRST_CYCLE,
      .ready = ready - FIRST_CYCLE,
      .issued = booked->times[TIME_ISSUED] - FIRST_CYCLE,
      .finished = booked->times[TIME_ISSUED] + op->latency - FIRST_CYCLE,
      .retired = booking->now - FIRST_CYCLE,
  };
  if (observer->retired != NULL) {
    observer->retired(observer->context, &times);
  }
}

static void show_occupancy(const struct booking *booking) {
  const struct sim_machine *machine = booking->engine.machine;
  struct sim_occupancy occupancy = plan_occupancy(machine, booking->showing.used);
  occupancy.cycle = booking->now - FIRST_CYCLE;
  unsigned shift = 0;
  for (uint64_t flags = booking->full_flags; flags != 0;) {
    unsigned flag = take_lowest_bit(&flags);
    unsigned buffer = booking->buffer_of_flag[flag];
    uint64_t field = booking->buffer_counts >> shift & (bit(flag - shift + 1) - 1);
    occupancy.buffers[buffer] =
        (uint16_t)(field + (unsigned)machine->resources[buffer].buffer_size - bit(flag - shift));
    shift = flag + 1;
  }
  booking->engine.observer->cycle_ended(booking->engine.observer->context, &occupancy);
}

void booking_show_cycle(struct booking *booking) {
  struct showing *showing = &booking->showing;
  for (; showing->retired < showing->dispatched &&
         booking_has_retired(booking, booked_op(booking, showing->retired));
       showing->retired++) {
    show_retired(booking, showing->retired);
    showing->used -= op_of(booking, showing->retired)->released;
  }
  for (; showing->dispatched < booking->engine.next; showing->dispatched++) {
    show_units(booking, showing->dispatched);
    showing->used += op_of(booking, showing->dispatched)->taken;
  }
  if (booking->engine.observer->cycle_ended != NULL && booking->now >= FIRST_CYCLE) {
    show_occupancy(booking);
  }
}
