#include "explain/bounds.h"

#include "base/util.h"

/* Port sets with less work than this share of another bound are of no interest. */
static const double NOTABLE_SHARE = 0.5;

enum bottleneck_kind bounds_kind_of(const struct recurrence *recurrence) {
  return recurrence->is_through_memory ? BOTTLENECK_MEMORY : BOTTLENECK_LATENCY;
}

static void raise_bound(struct bounds *bounds, enum bottleneck_kind kind, double cycles) {
  bounds->cycles[kind] = MAX(bounds->cycles[kind], cycles);
  bounds->highest = MAX(bounds->highest, cycles);
}

static void bound_dispatch(struct bounds *bounds, const struct scenario *scenario) {
  const struct sim_machine *machine = scenario->machine;
  uint32_t counted[SIM_MAX_QUOTAS] = {0};
  uint32_t retired = 0;
  for (uint32_t i = 0; i < scenario->program.op_count; i++) {
    const struct sim_op *op = &scenario->program.ops[i];
    bounds->slots += op->slots;
    bounds->held_cycles += op->held_cycles;
    retired += op->reorder_entries > 0;
    for (uint64_t quotas = op->quotas; quotas;) {
      counted[take_lowest_bit(&quotas)]++;
    }
  }
  raise_bound(bounds, BOTTLENECK_DISPATCH,
              bounds->held_cycles + (double)bounds->slots / machine->dispatch_width);
  if (machine->retire_width > 0 && !machine->is_in_order) {
    raise_bound(bounds, BOTTLENECK_DISPATCH, (double)retired / machine->retire_width);
  }
  for (unsigned i = 0; i < SIM_MAX_QUOTAS; i++) {
    const struct sim_quota *quota = &machine->quotas[i];
    double cycles = quota->per_cycle ? (double)counted[i] / quota->per_cycle : 0;
    if (cycles > bounds->cycles[BOTTLENECK_DISPATCH]) {
      raise_bound(bounds, BOTTLENECK_DISPATCH, cycles);
      bounds->quota = quota;
    }
  }
}

static void bound_chains(struct bounds *bounds, struct arena *arena,
                         const struct scenario *scenario) {
  bounds->recurrences = recurrence_find(arena, &scenario->program);
  for (uint32_t i = 0; i < bounds->recurrences.count; i++) {
    const struct recurrence *recurrence = &bounds->recurrences.items[i];
    raise_bound(bounds, bounds_kind_of(recurrence), recurrence->cycles);
  }
}

static void bound_front_end(struct bounds *bounds, const struct scenario *scenario) {
  raise_bound(bounds, BOTTLENECK_FRONT_END,
              sim_front_end_bound(scenario->machine, &scenario->program));
}

static void bound_ports(struct bounds *bounds, struct arena *arena,
                        const struct scenario *scenario) {
  bounds->port_sets =
      pressure_find(arena, scenario->machine, &scenario->program, NOTABLE_SHARE * bounds->highest);
  if (bounds->port_sets.count > 0) {
    raise_bound(bounds, BOTTLENECK_PORTS, bounds->port_sets.items[0].cycles);
  }
}

struct bounds bounds_find(struct arena *arena, const struct scenario *scenario) {
  struct bounds bounds = {0};
  bound_chains(&bounds, arena, scenario);
  bound_dispatch(&bounds, scenario);
  bound_front_end(&bounds, scenario);
  bound_ports(&bounds, arena, scenario);
  return bounds;
}

double bounds_after_lifting(struct arena *arena, const struct scenario *lifted,
                            const struct bounds *before, uint64_t kinds) {
  const uint64_t chains = bit(BOTTLENECK_LATENCY) | bit(BOTTLENECK_MEMORY);
  struct bounds bounds = {0};
  if (kinds & chains) {
    kinds |= chains;
    bound_chains(&bounds, arena, lifted);
  }
  if (kinds & bit(BOTTLENECK_DISPATCH)) {
    /* A loop buffer is as wide as dispatch. */
    kinds |= bit(BOTTLENECK_FRONT_END);
    bound_dispatch(&bounds, lifted);
  }
  if (kinds & bit(BOTTLENECK_FRONT_END)) {
    bound_front_end(&bounds, lifted);
  }
  if (kinds & bit(BOTTLENECK_PORTS)) {
    bound_ports(&bounds, arena, lifted);
  }
  for (enum bottleneck_kind kind = 0; kind < BOTTLENECK_KIND_COUNT; kind++) {
    raise_bound(&bounds, kind, kinds & bit(kind) ? 0 : before->cycles[kind]);
  }
  return bounds.highest;
}
