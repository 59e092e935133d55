#include "model/builder.h"

#include "base/util.h"

struct builder builder_start(struct arena *arena, const struct isa *isa) {
  struct builder builder = {.arena = arena, .cell_count = isa_cell_count(isa) + SPARE_CELLS};
  builder.values = arena_uninitialized(arena, builder.cell_count, sizeof *builder.values);
  for (int32_t cell = 0; cell < (int32_t)builder.cell_count; cell++) {
    builder.values[cell] = ~cell;
  }
  return builder;
}

void builder_write(struct builder *builder, struct cells cells, struct value_write write) {
  *ARENA_PUSH(builder->arena, builder->writes, builder->write_count) = write;
  for (unsigned i = 0; i < cells.count; i++) {
    int32_t *value = &builder->values[cells.items[i]];
    bool keeps_slower = *value >= 0 && builder->writes[*value].op == write.op &&
                        builder->writes[*value].latency > write.latency;
    if (!keeps_slower) {
      *value = (int32_t)builder->write_count - 1;
    }
  }
}

void builder_copy(struct builder *builder, struct cells to, struct cells from) {
  int32_t value = builder->values[from.items[0]];
  for (unsigned i = 0; i < to.count; i++) {
    builder->values[to.items[i]] = value;
  }
}

void builder_mark_unmodelled(struct builder *builder, uint32_t step) {
  *ARENA_PUSH(builder->arena, builder->unmodelled_steps, builder->unmodelled_count) = step;
}

/* Follows a value back through earlier passes. Negative if the loop never computes it. */
static int32_t find_write(const struct builder *builder, int32_t value, uint16_t *distance) {
  enum {
    MOST_COPIES = 64
  };
  *distance = 0;
  while (value < 0 && builder->values[~value] != value && *distance < MOST_COPIES) {
    value = builder->values[~value];
    (*distance)++;
  }
  return value;
}

static int advance_of(const struct value_read *read, const struct value_write *write) {
  for (unsigned i = 0; i < read->advance_count; i++) {
    const struct isa_read_advance *advance = &read->advances[i];
    if (advance->read_index == read->index &&
        (advance->write_id == 0 || advance->write_id == write->id)) {
      return advance->cycles;
    }
  }
  return read->advance;
}

static void link_reads(struct builder *builder) {
  int32_t linked[ISA_MOST_CELLS];
  unsigned linked_count = 0;
  for (uint32_t i = 0; i < builder->open_read_count; i++) {
    const struct open_read *open = &builder->open_reads[i];
    const struct value_read *read = &builder->reads[open->read];
    uint16_t distance;
    int32_t index = find_write(builder, open->value, &distance);
    linked_count = i > 0 && open[-1].read == open->read ? linked_count : 0;
    bool is_new = index >= 0;
    for (unsigned j = 0; j < linked_count; j++) {
      is_new &= linked[j] != index;
    }
    /* The halves of a fused pair are one operation, which cannot wait for itself. */
    if (!is_new || (distance == 0 && builder->writes[index].op >= read->op)) {
      continue;
    }
    linked[linked_count++] = index;
    const struct value_write *write = &builder->writes[index];
    int latency = MAX(write->latency - advance_of(read, write), 0);
    builder_link(builder, read->op,
                 (struct sim_edge){.producer = write->op,
                                   .distance = distance,
                                   .latency = (uint16_t)latency,
                                   .reg = read->reg,
                                   .kind = read->kind});
  }
}

static void group_edges(struct builder *builder) {
  struct sim_edge *room = arena_uninitialized(builder->arena, builder->edge_count, sizeof *room);
  for (uint32_t i = 0; i < builder->edge_count; i++) {
    builder->ops[builder->edges[i].consumer].edge_count++;
  }
  uint32_t start = 0;
  for (uint32_t i = 0; i < builder->op_count; i++) {
    builder->ops[i].edges = room + start;
    start += builder->ops[i].edge_count;
    builder->ops[i].edge_count = 0;
  }
  for (uint32_t i = 0; i < builder->edge_count; i++) {
    struct sim_op *op = &builder->ops[builder->edges[i].consumer];
    room[op->edges - room + op->edge_count++] = builder->edges[i].edge;
  }
}

struct model_lowering builder_finish(struct builder *builder) {
  link_reads(builder);
  group_edges(builder);
  return (struct model_lowering){
      .program = {.ops = builder->ops, .op_count = builder->op_count},
      .unmodelled_steps = builder->unmodelled_steps,
      .unmodelled_count = builder->unmodelled_count,
  };
}
