/* Collects one pass's operations, and renames their registers into edges between them. */
#ifndef UOPLINT_MODEL_BUILDER_H
#define UOPLINT_MODEL_BUILDER_H

#include "base/util.h"
#include "isa/registers.h"
#include "isa/schedule.h"
#include "model/model.h"

/* The parts of the register state that an access touches. */
struct cells {
  const uint16_t *items;
  unsigned count;
};

/* A cell that the architecture lacks, for the carry flag where it is renamed apart. */
enum {
  SPARE_CELLS = 1
};

struct value_write {
  uint32_t op;
  uint16_t latency;
  uint16_t id; /* that a read's advances may name */
};

struct value_read {
  uint32_t op;
  isa_register reg;
  uint8_t kind;    /* enum sim_edge_kind */
  uint8_t index;   /* in `advances` */
  int16_t advance; /* cycles after issue at which it needs any value */
  uint16_t advance_count;
  const struct isa_read_advance *advances;
};

/* One of the values that a register's cells hold, which may come from an earlier pass. */
struct open_read {
  uint32_t read;
  int32_t value;
};

struct loose_edge {
  uint32_t consumer;
  struct sim_edge edge;
};

struct builder {
  struct arena *arena;
  struct sim_op *ops;
  uint32_t op_count;
  struct value_write *writes;
  uint32_t write_count;
  struct value_read *reads;
  uint32_t read_count;
  struct open_read *open_reads;
  uint32_t open_read_count;
  struct loose_edge *edges;
  uint32_t edge_count;
  int32_t *values; /* by cell: a write's index, or ~cell for what that cell held before the pass */
  unsigned cell_count;
  uint32_t *unmodelled_steps;
  uint32_t unmodelled_count;
};

static inline struct cells cells_of(const struct isa_register_info *info) {
  return (struct cells){info->cells, info->cell_count};
}

struct builder builder_start(struct arena *arena, const struct isa *isa);
/* Of two writes by one operation, the slower stays. */
void builder_write(struct builder *builder, struct cells cells, struct value_write write);
/* An eliminated move: readers of `to` get the value that `from` holds now. */
void builder_copy(struct builder *builder, struct cells to, struct cells from);
/* Marks the step's cost as not fully known. */
void builder_mark_unmodelled(struct builder *builder, uint32_t step);
struct model_lowering builder_finish(struct builder *builder);

/* A struct that is built and then copied stalls the host, so these fill theirs in place. The
 * operation starts zeroed, and moves when the next is added. */
static inline struct sim_op *builder_add(struct builder *builder) {
  return memset(ARENA_PUSH(builder->arena, builder->ops, builder->op_count), 0,
                sizeof(struct sim_op));
}

static inline void builder_link(struct builder *builder, uint32_t consumer, struct sim_edge edge) {
  struct loose_edge *added = ARENA_PUSH(builder->arena, builder->edges, builder->edge_count);
  added->consumer = consumer;
  added->edge = edge;
}

/* The caller may fill in the rest of the read, until it adds another. */
static inline struct value_read *builder_read(struct builder *builder, struct cells cells,
                                              uint32_t op, isa_register reg) {
  uint32_t index = builder->read_count;
  struct value_read *read = ARENA_PUSH(builder->arena, builder->reads, builder->read_count);
  *read = (struct value_read){.op = op, .reg = reg};
  for (unsigned i = 0; i < cells.count; i++) {
    int32_t value = builder->values[cells.items[i]];
    if (i == 0 || value != builder->values[cells.items[i - 1]]) {
      *ARENA_PUSH(builder->arena, builder->open_reads, builder->open_read_count) =
          (struct open_read){index, value};
    }
  }
  return read;
}

#endif
