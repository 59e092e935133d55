/* What can be worked out about a program before its first cycle. */
#ifndef UOPLINT_SIM_PLAN_H
#define UOPLINT_SIM_PLAN_H

#include "base/arena.h"
#include "base/util.h"
#include "sim/sim.h"

/* The structures that an operation occupies from dispatch until it retires, counted together. */
enum lane {
  LANE_REORDER_BUFFER,
  LANE_LOAD_QUEUE,
  LANE_STORE_QUEUE,
  LANE_REGISTERS, /* one for each register file */
  LANE_COUNT = 8,
};
typedef int16_t lanes __attribute__((vector_size(LANE_COUNT * sizeof(int16_t))));

static inline bool any_lane(lanes flags) {
  uint64_t halves[2];
  memcpy(halves, &flags, sizeof halves);
  return (halves[0] | halves[1]) != 0;
}

enum link_kind {
  LINK_VALUE,
  LINK_MEMORY_ORDER,
};

/* A dependence between operations that are `gap` apart in the stream. */
struct link {
  uint32_t gap;
  uint16_t latency;
  uint8_t kind;  /* enum link_kind */
  bool is_early; /* the producer wakes the consumer once it is ready itself */
};

/* A bundle is an operation and those fused to it. It dispatches as a whole. */
struct plan_op {
  lanes tested; /* by the bundle, in its first operation, as are the next three */
  lanes taken;
  uint64_t bundle_buffers;
  uint8_t bundle_quotas;
  lanes released; /* by the bundle, in its last operation */
  uint64_t buffers;
  const struct sim_op *source;
  const struct plan_op *next; /* the first again after the last */
  struct link *producers;
  struct link *producers_end;
  struct link *consumers;
  uint32_t consumer_count;
  uint32_t needs; /* index in the plan's list */
  uint32_t slots; /* with those of the cycles that it holds */
  uint16_t latency;
  uint16_t influence; /* cycles after issue for which it can delay anything */
  bool begins_bundle;
  bool ends_bundle;
  bool begins_group;
  bool ends_group;
  bool may_issue_at_dispatch;

  struct ready_queue *queue; /* only in a run of each cycle */

  /* Only for booking. */
  bool is_irregular; /* it does not simply take some of a cycle's slots */
  bool is_plain;     /* it takes one unit for one cycle, and contends for no bus */
  bool has_early_link;
  bool contends_for_bus;
  bool has_lost_bus; /* since it was last booked */
  uint8_t retire_step;
  uint16_t result_latency;
  uint32_t until_retirable; /* from issue */
  uint64_t price;           /* in a cycle's allowance */
  struct route *route;
  /* The youngest operation that must have retired for the bundle to have room: how far back it is,
   * which it is, and the room that is left then. */
  int32_t room_offset;
  const struct plan_op *room_holder;
  lanes spare_room;
};

struct plan {
  struct plan_op *ops;
  uint32_t op_count;
  const struct sim_needs **needs; /* distinct */
  uint32_t *needs_users;          /* how many operations have each */
  uint32_t needs_count;
  uint32_t largest_bundle;
  lanes capacity;
  uint32_t most_in_flight;
  uint32_t longest_gap;
  uint32_t longest_late_gap; /* of the links that can outlast their producer's retirement */
  uint32_t longest_influence;
  uint32_t slots;
  uint64_t buffers;
  bool has_mispredicts;
};

struct plan plan_program(struct arena *arena, const struct sim_machine *machine,
                         const struct sim_program *program);

/* Fills in each operation's `consumers`. */
void plan_link_consumers(struct plan *plan, struct arena *arena);

/* The operation that a link from `consumer` leads back to. */
static inline struct plan_op *plan_producer(const struct plan *plan, uint32_t consumer,
                                            uint32_t gap) {
  uint32_t back = gap < plan->op_count ? gap : gap % MAX(plan->op_count, 1);
  return &plan->ops[consumer >= back ? consumer - back : consumer + plan->op_count - back];
}

static inline const struct plan_op *plan_previous(const struct plan *plan,
                                                  const struct plan_op *op) {
  return (op == plan->ops ? op + plan->op_count : op) - 1;
}

/* The number of the operation after the next mispredicted branch, from `op`, which has `number`.
 * UINT32_MAX if the program has none. */
uint32_t plan_after_mispredict(const struct plan *plan, const struct plan_op *op, uint32_t number);

/* The plain resources that the program uses, from the least wanted. */
struct port_ranking {
  uint8_t ports[SIM_MAX_RESOURCES];
  unsigned count;
};

void plan_rank_ports(const struct plan *plan, const struct sim_machine *machine,
                     struct port_ranking *ranking);

/* With no cycle, and its buffers empty. */
struct sim_occupancy plan_occupancy(const struct sim_machine *machine, lanes used);

struct ordering {
  uint32_t consumer;
  struct sim_edge edge;
};

struct ordering_list {
  struct ordering *items; /* by consumer */
  size_t count;
};

struct ordering_list memory_orderings(struct arena *arena, const struct sim_machine *machine,
                                      const struct sim_program *program);

#endif
