/* Finds the cycle in which a bundle is dispatched, and counts the stalls until then. */
#ifndef UOPLINT_SIM_BOOKING_DISPATCH_H
#define UOPLINT_SIM_BOOKING_DISPATCH_H

#include "sim/booking.h"

/* The run is compiled twice, watched and not, so that the usual one pays nothing for views. */
#define IN_EACH_VERSION static inline __attribute__((always_inline))

IN_EACH_VERSION void pass_cycle(struct booking *booking, bool is_watched) {
  if (is_watched && booking->engine.observer != NULL) {
    booking_show_cycle(booking);
  }
  struct booked_cycle *cycle = booked_cycle(booking, ++booking->now);
  booking->turns_passed += booking->retire_turns;
  booking->buffer_counts -= cycle->buffers_freed;
  booking->backlogs -= cycle->backlogs_freed;
  *cycle = (struct booked_cycle){0};
}

IN_EACH_VERSION void pass_cycles_until(struct booking *booking, uint32_t cycle, bool is_watched) {
  while (booking->now < cycle) {
    pass_cycle(booking, is_watched);
  }
}

/* Starts dispatch anew, after `cycles` have passed. */
IN_EACH_VERSION void open_cycle(struct booking *booking, uint32_t number, uint32_t cycles) {
  const struct deliveries *deliveries = &booking->deliveries;
  uint32_t limit = MIN(number + deliveries->queue_ops, booking->held_from);
  for (; cycles > 0 && booking->delivered < limit; cycles--) {
    booking->delivered += front_end_deliver(deliveries, &booking->delivery_cycle);
  }
  booking->allowed = booking->full_allowance;
  booking->seen_backlogs = booking->backlogs;
  booking->assigned = 0;
}

/* The next cycle that has slots left, once a wide operation has had its share. */
IN_EACH_VERSION void open_next_cycle(struct booking *booking, uint32_t number, bool is_watched) {
  if (booking->owed_slots == 0) {
    pass_cycle(booking, is_watched);
    open_cycle(booking, number, 1);
    return;
  }
  unsigned width = booking->engine.machine->dispatch_width;
  uint32_t cycles = booking->owed_slots / width + 1;
  pass_cycles_until(booking, booking->now + cycles, is_watched);
  open_cycle(booking, number, cycles);
  booking->allowed -= booking->owed_slots % width;
  booking->owed_slots = 0;
}

/* After a mispredicted branch, the front end has nothing of use until the branch has resolved. */
IN_EACH_VERSION void recover(struct booking *booking, const struct plan_op *op, uint32_t number,
                             bool is_watched) {
  const struct plan *plan = &booking->engine.plan;
  uint32_t resolved = 0;
  const struct plan_op *part = op;
  for (uint32_t back = 1; back == 1 || !part->begins_bundle; back++) {
    part = plan_previous(plan, part);
    resolved = MAX(resolved, booked_op(booking, number - back)->times[TIME_ISSUED] + part->latency);
  }
  uint32_t resumed = resolved + booking->engine.machine->mispredict_penalty;
  if (resumed > booking->now + 1) {
    uint32_t cycles = resumed - 1 - booking->now;
    uint64_t slots = (uint64_t)cycles * booking->engine.machine->dispatch_width;
    booking->owed_slots -= (uint32_t)MIN(booking->owed_slots, slots);
    pass_cycles_until(booking, resumed - 1, is_watched);
    open_cycle(booking, number, cycles);
  }
  booking->held_from = plan_after_mispredict(plan, op, number);
  open_next_cycle(booking, number, is_watched);
}

/* Counts the stalls until enough has retired, from the last to the first. The scheduler gives only
 * its first reason, so the two queues count only from `unblocked`, when its buffers have room. */
IN_EACH_VERSION void count_lack_of_room(struct booking *booking, const struct plan_op *op,
                                        const struct booked_op *holder, uint32_t start,
                                        uint32_t unblocked) {
  const lanes register_lanes = {0, 0, 0, -1, -1, -1, -1, -1};
  uint32_t *causes = booking->engine.progress.stalls.causes;
  const struct plan_op *holder_op = op->room_holder;
  lanes spare = op->spare_room;
  for (uint32_t end = booking_retired(booking, holder); end > start;) {
    uint32_t older_retired = booking_retired(booking, --holder);
    uint32_t begin = MAX(older_retired, start);
    spare -= holder_op->released;
    lanes short_of = spare < 0;
    causes[SIM_STALL_ROB] += short_of[LANE_REORDER_BUFFER] ? end - begin : 0;
    causes[SIM_STALL_REGISTERS] += any_lane(short_of & register_lanes) ? end - begin : 0;
    if (short_of[LANE_LOAD_QUEUE] || short_of[LANE_STORE_QUEUE]) {
      causes[short_of[LANE_LOAD_QUEUE] ? SIM_STALL_LOAD_QUEUE : SIM_STALL_STORE_QUEUE] +=
          MAX(end, unblocked) - MAX(begin, unblocked);
    }
    holder_op = plan_previous(&booking->engine.plan, holder_op);
    end = begin;
  }
}

IN_EACH_VERSION void stall(struct booking *booking, const struct plan_op *op, uint32_t number,
                           const struct booked_op *holder, bool is_watched) {
  struct engine *engine = &booking->engine;
  uint32_t start = booking->now;
  bool has_room = booking_has_retired(booking, holder);
  uint64_t full = booking->buffer_counts & op->bundle_buffers;
  if (full != 0) {
    do {
      pass_cycle(booking, is_watched);
    } while (booking->buffer_counts & op->bundle_buffers);
    engine->progress.stalls.causes[SIM_STALL_SCHEDULER] += booking->now - start;
    engine->buffer_stalls[booking->buffer_of_flag[lowest_bit(full)]] += booking->now - start;
  }
  if (!has_room) {
    count_lack_of_room(booking, op, holder, start, booking->now);
    pass_cycles_until(booking, booking_retired(booking, holder), is_watched);
  }
  engine->progress.stalls.cycles += booking->now - start;
  open_cycle(booking, number, booking->now - start);
}

IN_EACH_VERSION unsigned open_slots(const struct booking *booking) {
  return (unsigned)(booking->allowed & ALLOWANCE_SLOTS);
}

IN_EACH_VERSION unsigned slots_needed(const struct booking *booking, const struct plan_op *op) {
  if (!op->is_irregular) {
    return op->slots;
  }
  unsigned width = booking->engine.machine->dispatch_width;
  return op->begins_group ? width : MIN(MAX(op->slots, 1), width);
}

IN_EACH_VERSION bool fits_at_once(const struct booking *booking, const struct plan_op *op,
                                  uint32_t number, const struct booked_op *holder) {
  uint64_t lacks = (~(booking->allowed - op->price) & ALLOWANCE_GUARDS) |
                   (booking->buffer_counts & op->bundle_buffers);
  return lacks == 0 && number < booking->delivered && booking_has_retired(booking, holder);
}

IN_EACH_VERSION void await_dispatch(struct booking *booking, const struct plan_op *op,
                                    uint32_t number, const struct booked_op *holder,
                                    bool is_watched) {
  if (number == booking->held_from) {
    recover(booking, op, number, is_watched);
  }
  unsigned needed = slots_needed(booking, op);
  while (open_slots(booking) < needed || number >= booking->delivered) {
    open_next_cycle(booking, number, is_watched);
  }
  if (!booking_has_retired(booking, holder) || booking->buffer_counts & op->bundle_buffers) {
    stall(booking, op, number, holder, is_watched);
  } else if (~(booking->allowed - op->price) & ALLOWANCE_GUARDS) {
    open_next_cycle(booking, number, is_watched);
  }
}

IN_EACH_VERSION void dispatch(struct booking *booking, const struct plan_op *op, uint32_t number,
                              const struct booked_op *holder, bool is_watched) {
  bool is_irregular = op->is_irregular;
  if (is_irregular || !fits_at_once(booking, op, number, holder)) {
    await_dispatch(booking, op, number, holder, is_watched);
  }
  booking->allowed -= op->price;
  if (is_irregular) {
    booking->owed_slots = op->slots - (uint32_t)(op->price & ALLOWANCE_SLOTS);
    booking->allowed &= op->ends_group ? ~ALLOWANCE_SLOTS : ~(allowance)0;
  }
}

#endif
