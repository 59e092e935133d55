/* Prepares a program to be booked. */
#include "sim/booking.h"

enum {
  SHORTEST_REACH = 100,
  LOOSE_TURN_INTERVAL = 4, /* fitted to Zen 5 */
};

static bool can_be_booked(const struct sim_machine *machine, const struct sim_needs *needs) {
  for (unsigned i = 0; i < needs->use_count; i++) {
    const struct sim_use *use = &needs->uses[i];
    const struct sim_resource *resource = &machine->resources[use->resource];
    if (use->units_needed > 1 || use->reserves_group ||
        resource->buffer_size == SIM_DISPATCH_HAZARD) {
      return false;
    }
    for (unsigned j = 0; j < i; j++) {
      uint64_t others = machine->resources[needs->uses[j].resource].members;
      if ((others & resource->members) != 0 &&
          (others != resource->members || !needs->has_overlapping_groups)) {
        return false;
      }
    }
  }
  return !needs->issues_at_dispatch && sim_can_ever_issue(machine, needs);
}

/* By resource, and only for those that the program uses. */
struct numbering {
  uint64_t units[SIM_MAX_RESOURCES];
  uint64_t buffer_one[SIM_MAX_RESOURCES];
  uint64_t buffer_flag[SIM_MAX_RESOURCES];
};

static bool number_units(struct booking *booking, struct numbering *numbering) {
  const struct sim_machine *machine = booking->engine.machine;
  struct port_ranking ranking;
  plan_rank_ports(&booking->engine.plan, machine, &ranking);
  unsigned count = 0;
  for (unsigned i = 0; i < ranking.count; i++) {
    unsigned port = ranking.ports[i];
    unsigned copies = MIN(machine->resources[port].units, SIM_MAX_UNITS);
    if (count >= SIM_MAX_RESOURCES || count + copies > SIM_MAX_RESOURCES) {
      return false;
    }
    numbering->units[port] = (bit(copies) - 1) << count;
    for (; copies > 0; copies--) {
      booking->resource_of_unit[count++] = (uint8_t)port;
    }
  }
  return true;
}

static bool number_buffers(struct booking *booking, struct numbering *numbering) {
  const struct plan *plan = &booking->engine.plan;
  unsigned shift = 0;
  for (uint64_t buffers = plan->buffers; buffers != 0;) {
    unsigned buffer = take_lowest_bit(&buffers);
    int size = booking->engine.machine->resources[buffer].buffer_size;
    unsigned top = highest_bit(MAX((uint64_t)MAX(size, 1), plan->largest_bundle)) + 1;
    if (size <= 0 || shift + top >= SIM_MAX_RESOURCES) {
      return false;
    }
    numbering->buffer_one[buffer] = bit(shift);
    numbering->buffer_flag[buffer] = bit(shift + top);
    booking->buffer_counts += (bit(top) - (unsigned)size) << shift;
    booking->full_flags |= bit(shift + top);
    booking->buffer_of_flag[shift + top] = (uint8_t)buffer;
    shift += top + 1;
  }
  return true;
}

static uint64_t join(const uint64_t *values, uint64_t indexes) {
  uint64_t joined = 0;
  while (indexes != 0) {
    joined |= values[take_lowest_bit(&indexes)];
  }
  return joined;
}

static void add_lanes(struct route *route, const struct sim_assignment *assignment,
                      const struct numbering *numbering, uint64_t ports) {
  unsigned turn = 0;
  route->way_count = 0;
  for (unsigned lane = 0; lane < assignment->lane_count; lane++) {
    if ((assignment->lanes[lane] & ports) == 0) {
      continue;
    }
    unsigned shift = (assignment->first_backlog + lane) * BACKLOG_BITS;
    route->ways[route->way_count] = (struct way){
        .units = join(numbering->units, assignment->lanes[lane] & ports),
        .backlog = assignment->rule == SIM_ASSIGN_IN_TURN ? 0 : bit(shift),
        .backlog_shift = (uint8_t)shift,
        .next_turn = (uint8_t)(lane + 1 < assignment->lane_count ? lane + 1 : 0),
    };
    for (; turn <= lane; turn++) {
      route->way_at_turn[turn] = route->way_count;
    }
    route->way_count++;
  }
  route->rule = route->way_count > 1 ? assignment->rule : SIM_ASSIGN_AT_ISSUE;
}

static void make_route(struct route *route, const struct engine *engine,
                       const struct numbering *numbering, const struct sim_needs *needs) {
  const struct sim_machine *machine = engine->machine;
  route->buffer_counts = join(numbering->buffer_one, needs->buffers);
  route->use_count = needs->use_count;
  if (needs->use_count == 0) {
    return;
  }
  route->uses = arena_uninitialized(engine->arena, needs->use_count, sizeof *route->uses);
  for (unsigned i = 0; i < needs->use_count; i++) {
    const struct sim_use *use = &needs->uses[i];
    route->uses[i].units = join(numbering->units, machine->resources[use->resource].members);
    route->uses[i].cycles = MAX(use->cycles, 1);
    route->has_long_use |= use->cycles > 1;
  }
  uint64_t ports = machine->resources[needs->uses[0].resource].members;
  route->wakes_early = (ports & ~machine->early_waking_ports) == 0;
  route->ways = arena_uninitialized(engine->arena, SIM_MAX_LANES, sizeof *route->ways);
  route->ways[0] = (struct way){.units = route->uses[0].units};
  route->way_count = 1;
  /* A long use of a group stands for many micro-ops, which would not all get the same lane. */
  for (uint8_t i = 0; needs->uses[0].cycles <= 1 && i < machine->assignment_count; i++) {
    bool is_used = machine->assignments[i].rule == SIM_ASSIGN_IN_TURN ||
                   engine->plan.slots >= machine->shortest_assigned;
    if (is_used && (ports & ~machine->assignments[i].ports) == 0) {
      route->assignment = i;
      add_lanes(route, &machine->assignments[i], numbering, ports);
    }
  }
}

static allowance one_of_quota(unsigned quota) {
  _Static_assert(SIM_MAX_QUOTAS == 4, "each has a guard");
  return bit((quota + 1) * ALLOWANCE_BITS);
}

static allowance full_allowance(const struct sim_machine *machine) {
  allowance full = ALLOWANCE_GUARDS + machine->dispatch_width;
  for (unsigned i = 0; i < SIM_MAX_QUOTAS; i++) {
    unsigned most = machine->quotas[i].per_cycle;
    full += (most != 0 ? most : ALLOWANCE_SLOTS) * one_of_quota(i);
  }
  return full;
}

static void price_bundle(struct plan_op *op, unsigned width) {
  op->is_irregular = op->slots == 0 || op->slots > width || op->begins_group || op->ends_group;
  op->price = MIN(op->slots, width);
  for (uint64_t quotas = op->bundle_quotas; quotas != 0;) {
    op->price += one_of_quota(take_lowest_bit(&quotas));
  }
}

static bool follows_mispredict(const struct plan *plan, const struct plan_op *op) {
  if (!plan->has_mispredicts) {
    return false;
  }
  do {
    op = plan_previous(plan, op);
  } while (!op->source->is_mispredicted && !op->begins_bundle);
  return op->source->is_mispredicted;
}

static void mark_early_links(const struct plan *plan, struct plan_op *op) {
  for (struct link *link = op->producers; link < op->producers_end; link++) {
    const struct plan_op *producer = plan_producer(plan, (uint32_t)(op - plan->ops), link->gap);
    link->is_early = producer->route->wakes_early;
    op->has_early_link |= link->is_early;
  }
}

/* The load of this pass from which the operation takes a value, extended or not; else NULL. */
static struct plan_op *feeding_load(const struct plan *plan, struct plan_op *op) {
  for (const struct link *link = op->producers; link < op->producers_end; link++) {
    if (link->gap > op - plan->ops) {
      continue;
    }
    struct plan_op *producer = op - link->gap;
    if (producer > plan->ops && producer[-1].source->step == producer->source->step) {
      producer--;
    }
    if (producer->source->is_load) {
      return producer;
    }
  }
  return NULL;
}

/* Loads that wait for their addresses reach the ports out of order. That breaks up a pattern in
 * which the same port has to take both a load and the one that feeds it. */
static void loosen_turns(const struct engine *engine) {
  const struct plan *plan = &engine->plan;
  unsigned count = 0;
  for (struct plan_op *op = plan->ops; op < plan->ops + plan->op_count; op++) {
    const struct sim_assignment *assignment = &engine->machine->assignments[op->route->assignment];
    if (!op->source->is_load || op->route->rule != SIM_ASSIGN_IN_TURN || !assignment->is_loose ||
        op->route->way_count == assignment->lane_count) {
      continue;
    }
    struct plan_op *feeder = feeding_load(plan, op);
    if (feeder != NULL && feeder->route->rule == SIM_ASSIGN_IN_TURN &&
        ++count % LOOSE_TURN_INTERVAL == 0) {
      struct route *route = arena_copy(engine->arena, feeder->route, 1, sizeof *route);
      route->rule = SIM_ASSIGN_AT_ISSUE;
      route->ways = ARENA_NEW(engine->arena, struct way);
      route->ways->units = route->uses[0].units;
      route->way_count = 1;
      feeder->route = route;
    }
  }
}

static uint64_t first_units(const struct plan_op *op) {
  return op->route->use_count > 0 ? op->route->uses[0].units : 0;
}

/* Only operations of different latencies can meet at a bus. */
static void find_contended_buses(struct booking *booking) {
  enum {
    LATENCIES = 16
  };
  const struct plan *plan = &booking->engine.plan;
  uint64_t by_latency[LATENCIES] = {0};
  uint64_t used = 0;
  uint64_t mixed = 0;
  for (struct plan_op *op = plan->ops; op < plan->ops + plan->op_count; op++) {
    op->result_latency = op->influence - (op->source->has_bypass && op->influence > 1);
    uint64_t *alike = &by_latency[op->result_latency % LATENCIES];
    mixed |= first_units(op) & used & ~*alike;
    used |= first_units(op);
    *alike |= first_units(op);
  }
  for (uint8_t count = 0; mixed != 0 && count < MOST_BUSES;) {
    unsigned unit = take_lowest_bit(&mixed);
    if (booking->engine.machine->one_result_ports & bit(booking->resource_of_unit[unit])) {
      booking->bus_units |= bit(unit);
      booking->bus_of_unit[unit] = count++;
    }
  }
  for (struct plan_op *op = plan->ops; op < plan->ops + plan->op_count; op++) {
    op->contends_for_bus = (first_units(op) & booking->bus_units) != 0;
    op->is_plain &= !op->contends_for_bus;
    op->route->yielded_buses = op->route->wakes_early ? booking->bus_units : 0;
  }
  for (struct plan_op *op = plan->ops; op < plan->ops + plan->op_count; op++) {
    op->route->yielded_buses = op->result_latency > 1 ? 0 : op->route->yielded_buses;
  }
}

static void route_ops(struct booking *booking, const struct numbering *numbering) {
  struct engine *engine = &booking->engine;
  const struct plan *plan = &engine->plan;
  struct route *routes = ARENA_ARRAY(engine->arena, struct route, plan->needs_count);
  for (uint32_t i = 0; i < plan->needs_count; i++) {
    make_route(&routes[i], engine, numbering, plan->needs[i]);
    engine->assigns_ports |= routes[i].way_count > 1 && routes[i].ways[0].backlog != 0;
  }
  for (struct plan_op *op = plan->ops; op < plan->ops + plan->op_count; op++) {
    op->route = &routes[op->needs];
    op->is_plain = op->route->use_count == 1 && !op->route->has_long_use;
    op->until_retirable = op->latency + 1U;
    op->retire_step = op->ends_bundle && engine->machine->retire_width > 0;
    if (op->begins_bundle) {
      op->bundle_buffers = join(numbering->buffer_flag, op->bundle_buffers);
      price_bundle(op, engine->machine->dispatch_width);
      op->is_irregular |= follows_mispredict(plan, op);
    }
  }
  for (struct plan_op *op = plan->ops; op < plan->ops + plan->op_count; op++) {
    if (op->route->wakes_early) {
      mark_early_links(plan, op);
    }
  }
}

void booking_reach(struct booking *booking, uint32_t cycle) {
  /* An operation is ready within a latency of the last booking, finds room at once, and has its
   * result a latency later. */
  uint32_t margin = 2 * booking->engine.plan.longest_influence + 6;
  const struct booked_cycle *old = booking->calendar;
  bus_owners *old_owners = booking->owners;
  uint32_t old_mask = booking->calendar_mask;
  uint32_t size = ring_size(cycle - booking->now + margin);
  booking->calendar = ARENA_ARRAY(booking->engine.arena, struct booked_cycle, size);
  booking->calendar_mask = size - 1;
  booking->reach = size - margin;
  if (booking->bus_units != 0) {
    booking->owners = arena_uninitialized(booking->engine.arena, size, sizeof *booking->owners);
  }
  for (uint32_t cycle = booking->now; old != NULL && cycle <= booking->now + old_mask; cycle++) {
    *booked_cycle(booking, cycle) = old[cycle & old_mask];
    if (old[cycle & old_mask].results != 0) {
      memcpy(booking->owners[cycle % size], old_owners[cycle & old_mask], sizeof(bus_owners));
    }
  }
}

/* The machine as full as it can be when a pass starts. Returns the operations in it. */
static uint32_t fill_machine(const struct plan *plan, lanes *room, const struct plan_op **oldest) {
  uint32_t count = 0;
  *room = plan->capacity;
  *oldest = plan->ops;
  for (;;) {
    const struct plan_op *older = plan_previous(plan, *oldest);
    if (any_lane(older->released > *room)) {
      return count;
    }
    *room -= older->released;
    *oldest = older;
    if (++count == plan->op_count) {
      for (lanes pass = plan->capacity - *room; !any_lane(pass > *room); *room -= pass) {
        count += plan->op_count;
      }
    }
  }
}

/* Operations retire in order, so which one makes room for a bundle is the same in every pass.
 * Returns the furthest that one lies back. */
static uint32_t find_room_holders(const struct plan *plan) {
  lanes room;
  const struct plan_op *oldest;
  uint32_t in_flight = fill_machine(plan, &room, &oldest);
  uint32_t furthest = 0;
  for (struct plan_op *op = plan->ops; op < plan->ops + plan->op_count; op++, in_flight++) {
    for (; any_lane(op->tested > room); oldest = oldest->next, in_flight--) {
      room += oldest->released;
    }
    op->room_offset = -1 - (int32_t)in_flight;
    op->room_holder = plan_previous(plan, oldest);
    op->spare_room = room - op->tested;
    room -= op->taken;
    furthest = MAX(furthest, in_flight + 2);
  }
  return furthest;
}

static void make_history(struct booking *booking, bool is_watched) {
  const struct plan *plan = &booking->engine.plan;
  struct arena *arena = booking->engine.arena;
  uint32_t in_flight = find_room_holders(plan) + plan->largest_bundle;
  /* The observer is shown an operation after others have taken its room. */
  booking->kept = booking->engine.observer != NULL ? 2 * in_flight + plan->longest_gap
                                                   : MAX(in_flight, plan->longest_gap);
  booking->history_size = 2 * booking->kept + plan->op_count;
  booking->history = arena_uninitialized(arena, booking->history_size, sizeof *booking->history);
  booking->first_in_history = 0 - booking->kept;
  memset(booking->history, 0, booking->kept * sizeof *booking->history);
  if (is_watched) {
    booking->watched_mask = ring_size(booking->kept + plan->op_count) - 1;
    booking->watched =
        arena_uninitialized(arena, booking->watched_mask + 1, sizeof *booking->watched);
  }
}

bool booking_init(struct booking *booking, const struct sim_program *program, bool is_watched) {
  static const struct engine_calls calls = {booking_run, booking_run_once, booking_take_snapshot,
                                            booking_matches_snapshot};
  struct engine *engine = &booking->engine;
  const struct sim_machine *machine = engine->machine;
  const struct plan *plan = &engine->plan;
  bool applies = machine->dispatch_width <= ALLOWANCE_SLOTS;
  for (uint32_t i = 0; applies && i < plan->needs_count; i++) {
    applies = can_be_booked(machine, plan->needs[i]);
  }
  struct numbering numbering;
  if (!applies || !number_units(booking, &numbering) || !number_buffers(booking, &numbering)) {
    return false;
  }
  route_ops(booking, &numbering);
  loosen_turns(engine);
  if (machine->one_result_ports != 0) {
    find_contended_buses(booking);
  }
  engine->calls = &calls;
  /* The first operation opens the first cycle. */
  booking->now = FIRST_CYCLE - 1;
  booking->allowed = ALLOWANCE_GUARDS;
  booking->full_allowance = full_allowance(machine);
  booking->deliveries = front_end_deliveries(engine->arena, machine, program);
  booking->delivered = booking->deliveries.first_delivered;
  booking->delivery_cycle = booking->deliveries.first_cycle;
  booking->held_from = plan_after_mispredict(plan, plan->ops, 0);
  booking->retire_turns = MAX(machine->retire_width, 1);
  booking->turns_passed = (uint64_t)FIRST_CYCLE * booking->retire_turns;
  make_history(booking, is_watched);
  booking_reach(booking, booking->now + SHORTEST_REACH);
  return true;
}
