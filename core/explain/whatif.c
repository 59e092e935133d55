#include "explain/whatif.h"

#include "base/util.h"

enum {
  DISPATCH_WIDENING = 4,
};

static struct sim_op *edit_ops(struct arena *arena, struct scenario *scenario) {
  struct sim_program *program = &scenario->program;
  struct sim_op *ops = arena_copy(arena, program->ops, program->op_count, sizeof *ops);
  program->ops = ops;
  return ops;
}

static struct sim_edge *edit_edges(struct arena *arena, struct sim_op *op) {
  struct sim_edge *edges = arena_copy(arena, op->edges, op->edge_count, sizeof *edges);
  op->edges = edges;
  return edges;
}

static struct sim_machine *edit_machine(struct arena *arena, struct scenario *scenario) {
  struct sim_machine *machine = arena_copy(arena, scenario->machine, 1, sizeof *machine);
  scenario->machine = machine;
  return machine;
}

void whatif_cut_recurrences(struct arena *arena, struct scenario *scenario,
                            const struct recurrence_list *recurrences, enum bottleneck_kind kind,
                            double least_cycles) {
  struct sim_op *ops = edit_ops(arena, scenario);
  for (uint32_t index = 0; index < scenario->program.op_count; index++) {
    const struct recurrence *recurrence = recurrences->of_op[index];
    if (!recurrence || bounds_kind_of(recurrence) != kind || recurrence->cycles < least_cycles) {
      continue;
    }
    struct sim_edge *edges = edit_edges(arena, &ops[index]);
    uint16_t kept = 0;
    for (unsigned i = 0; i < ops[index].edge_count; i++) {
      if (edges[i].distance == 0 || recurrences->of_op[edges[i].producer] != recurrence) {
        edges[kept++] = edges[i];
      }
    }
    ops[index].edge_count = kept;
  }
}

void whatif_cut_all_dependences(struct arena *arena, struct scenario *scenario) {
  struct sim_op *ops = edit_ops(arena, scenario);
  for (struct sim_op *op = ops; op < ops + scenario->program.op_count; op++) {
    op->edge_count = 0;
    op->latency = MIN(op->latency, 1);
    op->first_write_latency = MIN(op->first_write_latency, 1);
  }
}

static const struct sim_needs *needs_without(struct arena *arena, const struct sim_machine *machine,
                                             const struct sim_needs *old, uint64_t ports) {
  struct sim_needs *needs = arena_copy(arena, old, 1, sizeof *needs);
  struct sim_use *uses = arena_uninitialized(arena, old->use_count, sizeof *uses);
  needs->uses = uses;
  needs->use_count = 0;
  for (const struct sim_use *use = old->uses; use < old->uses + old->use_count; use++) {
    if (pressure_ports_of(machine, use) & ~ports) {
      uses[needs->use_count++] = *use;
    } else if (machine->resources[use->resource].buffer_size == SIM_DISPATCH_HAZARD) {
      /* Only the end of the use would release it. */
      needs->buffers &= ~bit(use->resource);
    }
  }
  return needs;
}

void whatif_free_ports(struct arena *arena, struct scenario *scenario, uint64_t ports) {
  struct {
    const struct sim_needs *old;
    const struct sim_needs *freed;
  } recent[16] = {0};
  struct sim_op *ops = edit_ops(arena, scenario);
  for (struct sim_op *op = ops; op < ops + scenario->program.op_count; op++) {
    size_t slot = (uintptr_t)op->needs / sizeof *op->needs % COUNT_OF(recent);
    if (recent[slot].old != op->needs) {
      bool uses_them = pressure_cycles_on(scenario->machine, op, ports) > 0;
      recent[slot].old = op->needs;
      recent[slot].freed =
          uses_them ? needs_without(arena, scenario->machine, op->needs, ports) : op->needs;
    }
    op->needs = recent[slot].freed;
  }
}

void whatif_widen_dispatch(struct arena *arena, struct scenario *scenario) {
  struct sim_machine *machine = edit_machine(arena, scenario);
  machine->dispatch_width *= DISPATCH_WIDENING;
  machine->retire_width *= DISPATCH_WIDENING;
  struct sim_op *ops = edit_ops(arena, scenario);
  for (struct sim_op *op = ops; op < ops + scenario->program.op_count; op++) {
    op->quotas = 0;
    op->held_cycles = 0;
    op->begins_group = false;
    op->ends_group = false;
  }
}

void whatif_perfect_front_end(struct arena *arena, struct scenario *scenario) {
  edit_machine(arena, scenario)->front_end = (struct sim_front_end){0};
  scenario->program.uses_legacy_decoders = false;
}

void whatif_take_any_port(struct arena *arena, struct scenario *scenario) {
  struct sim_machine *machine = edit_machine(arena, scenario);
  machine->assignment_count = 0;
  machine->is_searched_briefly = true;
  machine->early_waking_ports = 0;
  machine->one_result_ports = 0;
}

/* For each operation on a slowest chain, the edge by which the chain enters it. */
static const struct sim_edge **entering_edges(struct arena *arena, uint32_t op_count,
                                              const struct recurrence_list *recurrences) {
  const struct sim_edge **entering = ARENA_ARRAY(arena, const struct sim_edge *, op_count);
  for (uint32_t i = 0; i < recurrences->count; i++) {
    const struct chain *chain = &recurrences->items[i].slowest;
    for (uint32_t link = 0; link < chain->link_count; link++) {
      entering[chain->links[link].consumer] = chain->links[link].edge;
    }
  }
  return entering;
}

/* Moves the edge back over removed producers. False if no producer is left. */
static bool close_gap(struct sim_edge *edge, const struct sim_edge **entering,
                      const bool *is_removed) {
  uint32_t first = edge->producer;
  /* Without its load, a value comes from where the store got it. */
  while (is_removed[edge->producer] || (edge->producer != first && edge->kind == SIM_EDGE_MEMORY)) {
    const struct sim_edge *earlier = entering[edge->producer];
    if (!earlier || earlier->producer == first) {
      return false;
    }
    uint16_t distance = edge->distance + earlier->distance;
    *edge = *earlier;
    edge->distance = distance;
  }
  return true;
}

/* Of a value that used to go by way of other operations, and now goes straight to its consumer. */
static uint16_t direct_latency(const struct sim_op *producer, const struct sim_op *consumer,
                               uint16_t latency) {
  bool is_bypassed = producer->has_bypass && consumer->has_bypass && producer->latency > 0;
  return is_bypassed ? MIN(latency, producer->latency - 1) : latency;
}

/* What an operation holds for those that are fused to it passes to the first that stays. */
static void inherit(struct sim_op *op, const struct sim_op *removed) {
  if (op->slots == 0) {
    op->slots = removed->slots;
    op->reorder_entries = removed->reorder_entries;
  }
  if (op->step == removed->step && op->length == 0) {
    op->length = removed->length;
  }
}

void whatif_remove(struct arena *arena, struct scenario *scenario,
                   const struct recurrence_list *recurrences, const bool *is_removed) {
  uint32_t op_count = scenario->program.op_count;
  const struct sim_edge **entering = entering_edges(arena, op_count, recurrences);
  uint32_t *new_index = ARENA_ARRAY(arena, uint32_t, op_count + 1);
  for (uint32_t index = 0; index < op_count; index++) {
    new_index[index + 1] = new_index[index] + !is_removed[index];
  }
  const struct sim_op *originals = scenario->program.ops;
  struct sim_op *ops = edit_ops(arena, scenario);
  for (uint32_t index = 0; index < op_count; index++) {
    struct sim_op op = ops[index];
    if (is_removed[index]) {
      if (index + 1 < op_count) {
        inherit(&ops[index + 1], &op);
      }
      continue;
    }
    struct sim_edge *edges = edit_edges(arena, &op);
    uint16_t kept = 0;
    for (unsigned i = 0; i < op.edge_count; i++) {
      struct sim_edge edge = edges[i];
      if (close_gap(&edge, entering, is_removed)) {
        if (is_removed[edges[i].producer]) {
          edge.latency = direct_latency(&originals[edge.producer], &op, edge.latency);
        }
        edge.producer = new_index[edge.producer];
        edges[kept++] = edge;
      }
    }
    op.edge_count = kept;
    ops[new_index[index]] = op;
  }
  scenario->program.op_count = new_index[op_count];
}

void whatif_replace(struct arena *arena, struct scenario *scenario, const bool *is_replaced,
                    unsigned latency, unsigned extra_slots) {
  uint32_t op_count = scenario->program.op_count;
  struct sim_op *ops = edit_ops(arena, scenario);
  for (uint32_t index = 0; index < op_count; index++) {
    struct sim_op *op = &ops[index];
    if (!is_replaced[index]) {
      continue;
    }
    /* Of an instruction's micro-ops, the first keeps its slot and the last takes the time. */
    bool is_first = index == 0 || !is_replaced[index - 1] || op[-1].step != op->step;
    bool is_last = index + 1 == op_count || !is_replaced[index + 1] || op[1].step != op->step;
    op->needs = &sim_no_needs;
    op->has_bypass = false;
    op->latency = op->first_write_latency = is_last ? latency : 0;
    op->slots = op->reorder_entries = MIN(op->slots, is_first) + (is_last ? extra_slots : 0);
  }
  for (struct sim_op *op = ops; op < ops + op_count; op++) {
    struct sim_edge *edges = edit_edges(arena, op);
    for (unsigned i = 0; i < op->edge_count; i++) {
      if (is_replaced[edges[i].producer]) {
        edges[i].latency = ops[edges[i].producer].latency;
      }
    }
  }
}

void whatif_wait_for_steps(struct arena *arena, struct scenario *scenario,
                           const uint32_t *producers, uint32_t step_count) {
  uint32_t op_count = scenario->program.op_count;
  struct sim_op *ops = edit_ops(arena, scenario);
  uint32_t *last_op = ARENA_ARRAY(arena, uint32_t, step_count);
  for (uint32_t index = 0; index < op_count; index++) {
    last_op[ops[index].step] = index;
  }
  for (uint32_t step = 0; step < step_count; step++) {
    if (producers[step] == UINT32_MAX) {
      continue;
    }
    uint32_t producer = last_op[producers[step]];
    if (producers[producers[step]] == UINT32_MAX) {
      ops[producer].latency = ops[producer].first_write_latency = 0;
    }
    struct sim_op *op = &ops[last_op[step]];
    struct sim_edge *edges = ARENA_ARRAY(arena, struct sim_edge, op->edge_count + 1);
    for (unsigned i = 0; i < op->edge_count; i++) {
      edges[i] = op->edges[i];
    }
    edges[op->edge_count++] =
        (struct sim_edge){.producer = producer, .latency = ops[producer].latency};
    op->edges = edges;
  }
}

struct unrolling {
  const uint8_t *parts;
  unsigned copies;
  uint32_t body_count;
  const uint32_t *place_in_body;
};

static uint32_t unrolled_index(const struct unrolling *unrolling, unsigned copy, uint32_t op) {
  bool is_last = copy == unrolling->copies - 1;
  return copy * unrolling->body_count + (is_last ? op : unrolling->place_in_body[op]);
}

static void unroll_edge(const struct unrolling *unrolling, unsigned copy, uint32_t consumer,
                        struct sim_edge *edge) {
  unsigned last = unrolling->copies - 1;
  uint8_t part = unrolling->parts[edge->producer];
  if (part == WHATIF_CONTROL) {
    edge->distance = MAX(edge->distance, copy != last);
    copy = last;
  } else if (part != WHATIF_ACCUMULATOR || unrolling->parts[consumer] != WHATIF_ACCUMULATOR) {
    unsigned passes = (edge->distance + last - copy) / unrolling->copies;
    copy = copy + passes * unrolling->copies - edge->distance;
    edge->distance = passes;
  }
  edge->producer = unrolled_index(unrolling, copy, edge->producer);
}

void whatif_unroll(struct arena *arena, struct scenario *scenario, const uint8_t *parts,
                   unsigned copies) {
  struct sim_program old = scenario->program;
  uint32_t *place_in_body = ARENA_ARRAY(arena, uint32_t, old.op_count);
  struct unrolling unrolling = {parts, copies, 0, place_in_body};
  for (uint32_t index = 0; index < old.op_count; index++) {
    place_in_body[index] = unrolling.body_count;
    unrolling.body_count += parts[index] != WHATIF_CONTROL;
  }
  scenario->program.op_count = (copies - 1) * unrolling.body_count + old.op_count;
  struct sim_op *ops = arena_uninitialized(arena, scenario->program.op_count, sizeof *ops);
  scenario->program.ops = ops;
  for (unsigned copy = 0; copy < copies; copy++) {
    for (uint32_t index = 0; index < old.op_count; index++) {
      if (parts[index] == WHATIF_CONTROL && copy != copies - 1) {
        continue;
      }
      struct sim_op *op = &ops[unrolled_index(&unrolling, copy, index)];
      *op = old.ops[index];
      struct sim_edge *edges = edit_edges(arena, op);
      for (unsigned i = 0; i < op->edge_count; i++) {
        unroll_edge(&unrolling, copy, index, &edges[i]);
      }
    }
  }
}
