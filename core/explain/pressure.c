#include "explain/pressure.h"

#include "base/text.h"
#include "base/util.h"

enum {
  /* Real code makes a few dozen. Leaving some out still gives a true bound. */
  MOST_SETS = 192,
};

struct demand {
  uint64_t ports;
  uint32_t cycles;
};

/* The cycles that a program asks of each resource, and then of each as a whole group. */
struct asked {
  uint32_t cycles[2 * SIM_MAX_RESOURCES];
  uint8_t order[2 * SIM_MAX_RESOURCES + 1]; /* in which they are first asked for */
  unsigned count;
};

/* The first `direct_count` are what operations ask for; the rest are unions of those. */
struct demands {
  struct demand items[MOST_SETS];
  unsigned count;
  unsigned direct_count;
};

uint64_t pressure_ports_of(const struct sim_machine *machine, const struct sim_use *use) {
  return use->reserves_group ? bit(use->resource) : machine->resources[use->resource].members;
}

uint32_t pressure_cycles_on(const struct sim_machine *machine, const struct sim_op *op,
                            uint64_t ports) {
  uint32_t cycles = 0;
  for (unsigned i = 0; i < op->needs->use_count; i++) {
    const struct sim_use *use = &op->needs->uses[i];
    cycles += (pressure_ports_of(machine, use) & ~ports) ? 0 : use->cycles;
  }
  return cycles;
}

static void add_demand(struct demands *demands, uint64_t ports, uint32_t cycles) {
  for (unsigned i = 0; i < demands->count; i++) {
    if (demands->items[i].ports == ports) {
      demands->items[i].cycles += cycles;
      return;
    }
  }
  if (demands->count < MOST_SETS) {
    demands->items[demands->count++] = (struct demand){ports, cycles};
  }
}

/* A union of sets that do not overlap is never busier than the busiest of them. */
static void add_unions(struct demands *demands) {
  demands->direct_count = demands->count;
  for (unsigned i = 0; i < demands->count; i++) {
    for (unsigned j = 0; j < MIN(i, demands->direct_count); j++) {
      uint64_t first = demands->items[i].ports;
      uint64_t second = demands->items[j].ports;
      if ((first & second) && (first & ~second) && (second & ~first)) {
        add_demand(demands, first | second, 0);
      }
    }
  }
}

static double cycles_of(const struct sim_machine *machine, const struct demands *demands,
                        uint64_t ports) {
  uint32_t cycles = 0;
  for (unsigned i = 0; i < demands->direct_count; i++) {
    cycles += (demands->items[i].ports & ~ports) ? 0 : demands->items[i].cycles;
  }
  unsigned units = 0;
  while (ports) {
    const struct sim_resource *resource = &machine->resources[take_lowest_bit(&ports)];
    units += MAX(resource->units, 1);
  }
  return (double)cycles / MAX(units, 1);
}

static bool comes_before(struct port_set first, struct port_set second) {
  if (first.cycles != second.cycles) {
    return first.cycles > second.cycles;
  }
  return count_bits(first.ports) < count_bits(second.ports);
}

static void insert_in_order(struct port_set_list *list, struct port_set set) {
  uint32_t place = list->count++;
  for (; place > 0 && comes_before(set, list->items[place - 1]); place--) {
    list->items[place] = list->items[place - 1];
  }
  list->items[place] = set;
}

static void count_uses(const struct sim_program *program, struct asked *asked) {
  bool is_listed[COUNT_OF(asked->cycles)] = {0};
  unsigned count = 0;
  for (uint32_t op = 0; op < program->op_count; op++) {
    const struct sim_needs *needs = program->ops[op].needs;
    for (const struct sim_use *use = needs->uses; use < needs->uses + needs->use_count; use++) {
      uint8_t index = use->resource + use->reserves_group * SIM_MAX_RESOURCES;
      asked->cycles[index] += use->cycles;
      asked->order[count] = index;
      count += !is_listed[index];
      is_listed[index] = true;
    }
  }
  asked->count = count;
}

static const char *most_used_label(const struct sim_machine *machine, const struct asked *asked,
                                   uint64_t ports) {
  unsigned best = 0;
  uint32_t most = 0;
  for (unsigned i = 0; i < asked->count; i++) {
    unsigned resource = asked->order[i] % SIM_MAX_RESOURCES;
    uint32_t cycles = asked->cycles[resource] + asked->cycles[resource + SIM_MAX_RESOURCES];
    if (machine->resources[resource].members == ports &&
        (cycles > most || (cycles == most && resource < best))) {
      most = cycles;
      best = resource;
    }
  }
  return most > 0 ? machine->resources[best].label : NULL;
}

struct port_set_list pressure_find(struct arena *arena, const struct sim_machine *machine,
                                   const struct sim_program *program, double least_cycles) {
  struct demands demands;
  demands.count = 0;
  struct asked asked = {0};
  count_uses(program, &asked);
  for (unsigned i = 0; i < asked.count; i++) {
    unsigned index = asked.order[i];
    struct sim_use use = {.resource = index % SIM_MAX_RESOURCES,
                          .reserves_group = index >= SIM_MAX_RESOURCES};
    add_demand(&demands, pressure_ports_of(machine, &use), asked.cycles[index]);
  }
  add_unions(&demands);

  struct port_set_list list = {arena_uninitialized(arena, demands.count, sizeof *list.items), 0};
  for (unsigned i = 0; i < demands.count; i++) {
    struct port_set set = {.ports = demands.items[i].ports};
    set.cycles = cycles_of(machine, &demands, set.ports);
    if (list.count == 0 || set.cycles >= least_cycles || comes_before(set, list.items[0])) {
      insert_in_order(&list, set);
    }
  }
  while (list.count > 1 && list.items[list.count - 1].cycles < least_cycles) {
    list.count--;
  }
  for (struct port_set *set = list.items; set < list.items + list.count; set++) {
    set->label = most_used_label(machine, &asked, set->ports);
  }
  return list;
}

/* The resource within `ports` that covers most of `wanted`. */
static const struct sim_resource *largest_part(const struct sim_machine *machine, uint64_t ports,
                                               uint64_t wanted) {
  const struct sim_resource *best = &machine->resources[lowest_bit(wanted)];
  for (unsigned i = 0; i < machine->resource_count; i++) {
    const struct sim_resource *resource = &machine->resources[i];
    if ((resource->members & ~ports) == 0 &&
        count_bits(resource->members & wanted) > count_bits(best->members & wanted)) {
      best = resource;
    }
  }
  return best;
}

const char *pressure_label(struct arena *arena, const struct sim_machine *machine,
                           const struct port_set *set) {
  if (set->label) {
    return set->label;
  }
  struct text label = {.arena = arena};
  for (uint64_t rest = set->ports; rest;) {
    const struct sim_resource *part = largest_part(machine, set->ports, rest);
    rest &= ~(part->members | bit((unsigned)(part - machine->resources)));
    if (label.length == 0 && !rest) {
      return part->label;
    }
    text_add(&label, label.length == 0 ? "" : rest ? ", " : " and ");
    text_add(&label, part->label);
  }
  return text_string(&label);
}
