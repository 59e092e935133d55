/* Bounds, what-ifs and causes, on made-up machines and programs. */
#include "unit/unit.h"

#include "base/util.h"
#include "explain/cause.h"
#include "explain/whatif.h"

enum resource {
  P0,
  P1,
  P2,
  P3,
  P01,
  P12,
  P_ANY,
  RESOURCE_COUNT,
};

enum {
  MOST_OPS = 40,
  MOST_EDGES = 3,
};

static struct sim_machine machine;
static struct sim_op ops[MOST_OPS];
static struct sim_edge edges[MOST_OPS][MOST_EDGES];
static struct scenario scenario;

static void start(unsigned width) {
  machine = (struct sim_machine){
      .resources =
          {
              {"P0", "port 0", 1, 1, SIM_UNBUFFERED},
              {"P1", "port 1", 2, 1, SIM_UNBUFFERED},
              {"P2", "port 2", 4, 1, SIM_UNBUFFERED},
              {"P3", "port 3", 8, 1, SIM_UNBUFFERED},
              {"P01", "adders", 3, 0, SIM_UNBUFFERED},
              {"P12", "shifters", 6, 0, SIM_UNBUFFERED},
              {"PAny", "all ports", 15, 0, 32},
          },
      .resource_count = RESOURCE_COUNT,
      .issue_policy = SIM_ISSUE_OLDEST_FIRST,
      .dispatch_width = width,
      .reorder_buffer_size = 128,
  };
  scenario = (struct scenario){&machine, {.ops = ops}};
}

static uint32_t add_op(enum resource resource, unsigned latency) {
  struct sim_use *use = ARENA_NEW(test_arena, struct sim_use);
  *use = (struct sim_use){.resource = resource, .units_needed = 1, .cycles = 1};
  struct sim_needs *needs = ARENA_NEW(test_arena, struct sim_needs);
  *needs = (struct sim_needs){.uses = use, .use_count = 1, .buffers = bit(P_ANY)};
  uint32_t index = scenario.program.op_count++;
  ops[index] = (struct sim_op){.needs = needs,
                               .edges = edges[index],
                               .latency = latency,
                               .step = index,
                               .slots = 1,
                               .reorder_entries = 1};
  return index;
}

static struct sim_edge *depend(uint32_t consumer, uint32_t producer, unsigned distance) {
  struct sim_edge *edge = &edges[consumer][ops[consumer].edge_count++];
  *edge = (struct sim_edge){
      .producer = producer, .distance = distance, .latency = ops[producer].latency};
  return edge;
}

static double simulate(const struct scenario *simulated) {
  struct sim_result result =
      sim_run(test_arena, simulated->machine, &simulated->program, (struct sim_options){0});
  return (double)result.cycles / result.passes;
}

static struct cause find_cause(enum cause_effort effort) {
  struct bounds *bounds = ARENA_NEW(test_arena, struct bounds);
  *bounds = bounds_find(test_arena, &scenario);
  struct runs runs = {.results.arena = test_arena};
  struct arena scratch;
  arena_init(&scratch, test_arena->out_of_memory);
  struct cause cause = cause_find(&runs, &scratch, &scenario, bounds, simulate(&scenario), effort);
  arena_free(&scratch);
  return cause;
}

static void make_random_program(unsigned most_ops) {
  start(2 + test_random(4));
  unsigned count = 1 + test_random(most_ops);
  for (unsigned i = 0; i < count; i++) {
    add_op(test_random(RESOURCE_COUNT), 1 + test_random(5));
  }
  for (uint32_t op = 0; op < count; op++) {
    for (unsigned i = test_random(MOST_EDGES); i > 0; i--) {
      uint32_t producer = test_random(count);
      depend(op, producer, producer < op ? test_random(4) / 3 : 1 + test_random(3) / 2);
    }
  }
}

/* The slowest simple cycle through `first`, by trying every one. */
static double slowest_cycle(uint32_t first, uint32_t op, uint64_t seen, unsigned latency,
                            unsigned distance) {
  double slowest = 0;
  for (const struct sim_edge *edge = edges[op]; edge < edges[op] + ops[op].edge_count; edge++) {
    double cycles = 0;
    if (edge->producer == first) {
      cycles = (double)(latency + edge->latency) / (distance + edge->distance);
    } else if (!(seen & bit(edge->producer))) {
      cycles = slowest_cycle(first, edge->producer, seen | bit(edge->producer),
                             latency + edge->latency, distance + edge->distance);
    }
    slowest = MAX(slowest, cycles);
  }
  return slowest;
}

static void the_latency_bound_is_the_slowest_cycle(void) {
  for (int round = 0; round < 2000; round++) {
    make_random_program(12);
    double expected = 0;
    for (uint32_t op = 0; op < scenario.program.op_count; op++) {
      double cycles = slowest_cycle(op, op, 0, 0, 0);
      expected = MAX(expected, cycles);
    }
    ASSERT_NUMBER(bounds_find(test_arena, &scenario).cycles[BOTTLENECK_LATENCY], expected);
  }
}

static void the_port_bound_is_the_busiest_subset(void) {
  for (int round = 0; round < 2000; round++) {
    make_random_program(12);
    double expected = 0;
    for (uint64_t ports = 1; ports < 16; ports++) {
      double work = 0;
      for (uint32_t op = 0; op < scenario.program.op_count; op++) {
        work += (pressure_cycles_on(&machine, &ops[op], ports) > 0);
      }
      expected = MAX(expected, work / count_bits(ports));
    }
    ASSERT_NUMBER(bounds_find(test_arena, &scenario).cycles[BOTTLENECK_PORTS], expected);
  }
}

/* What lets the analysis skip a what-if run: no run beats its bounds. */
static void bounds_hold_with_and_without_a_limit(void) {
  for (int round = 0; round < 500; round++) {
    make_random_program(MOST_OPS);
    double cycles = simulate(&scenario);
    CU_ASSERT(cause_is_tied(cycles, bounds_find(test_arena, &scenario).highest));
    struct cause quick = find_cause(CAUSE_PROVEN);
    struct cause plain = find_cause(CAUSE_ALWAYS_RUN);
    ASSERT_NUMBER(quick.kind, plain.kind);
    ASSERT_NUMBER(quick.ties, plain.ties);
    CU_ASSERT(quick.cycles_without == 0 ||
              cause_is_tied(plain.cycles_without, quick.cycles_without));
  }
}

static void remembered_runs_equal_fresh_ones(void) {
  enum {
    ROUNDS = 3000
  };
  struct runs runs = {.results.arena = test_arena};
  struct arena scratch;
  arena_init(&scratch, test_arena->out_of_memory);
  for (int round = 0; round < ROUNDS; round++) {
    make_random_program(2);
    ASSERT_NUMBER(runs_cycles(&runs, &scratch, &scenario, 0), simulate(&scenario));
  }
  CU_ASSERT(runs.results.count < ROUNDS - 300);
  arena_free(&scratch);
}

static void a_union_of_groups_is_named_by_its_parts(void) {
  start(8);
  for (int i = 0; i < 3; i++) {
    add_op(P01, 1);
    add_op(P12, 1);
  }
  struct port_set busiest = bounds_find(test_arena, &scenario).port_sets.items[0];
  ASSERT_NUMBER(busiest.cycles, 2);
  CU_ASSERT_STRING_EQUAL(pressure_label(test_arena, &machine, &busiest), "adders and port 2");
}

static void a_recurrence_is_latency_or_memory(void) {
  start(4);
  uint32_t first = add_op(P0, 4);
  uint32_t second = add_op(P1, 3);
  depend(second, first, 0);
  struct sim_edge *carried = depend(first, second, 1);
  struct cause cause = find_cause(CAUSE_ALWAYS_RUN);
  ASSERT_NUMBER(cause.kind, BOTTLENECK_LATENCY);
  ASSERT_NUMBER(cause.recurrence->slowest.latency, 7);
  CU_ASSERT_PTR_EQUAL(cause.recurrence->slowest.links[0].edge, carried);
  ASSERT_NUMBER(cause.cycles_without, 1);
  carried->kind = SIM_EDGE_MEMORY;
  ASSERT_NUMBER(find_cause(CAUSE_PROVEN).kind, BOTTLENECK_MEMORY);
}

static void tied_limits_are_lifted_together(void) {
  start(4);
  depend(0, add_op(P0, 2), 1);
  add_op(P0, 1);
  struct cause cause = find_cause(CAUSE_ALWAYS_RUN);
  ASSERT_NUMBER(cause.kind, BOTTLENECK_PORTS);
  ASSERT_NUMBER(cause.ties, bit(BOTTLENECK_LATENCY));
  ASSERT_NUMBER(cause.cycles_without, 0.5);
}

static void width_is_dispatch_or_the_front_end(void) {
  start(2);
  for (int i = 0; i < 8; i++) {
    add_op(P_ANY, 1);
  }
  struct cause cause = find_cause(CAUSE_ALWAYS_RUN);
  ASSERT_NUMBER(cause.kind, BOTTLENECK_DISPATCH);
  ASSERT_NUMBER(cause.cycles_without, 2);
  machine.front_end = (struct sim_front_end){.queue_size = 16, .width = 1};
  cause = find_cause(CAUSE_ALWAYS_RUN);
  ASSERT_NUMBER(cause.kind, BOTTLENECK_FRONT_END);
  ASSERT_NUMBER(cause.cycles_without, 4);
}

static void a_deep_pass_is_latency_though_no_bound_says_so(void) {
  start(4);
  add_op(P_ANY, 10);
  for (uint32_t op = 1; op < MOST_OPS; op++) {
    depend(add_op(P_ANY, 10), op - 1, 0);
  }
  struct cause cause = find_cause(CAUSE_PROVEN);
  ASSERT_NUMBER(cause.kind, BOTTLENECK_LATENCY);
  CU_ASSERT(cause.was_run && !cause.recurrence);
  ASSERT_NUMBER(cause.cycles_without, 10);
  ASSERT_NUMBER(recurrence_deepest_chain(test_arena, &scenario.program).latency, 390);
}

static void a_chain_closes_over_removed_operations(void) {
  start(4);
  uint32_t load = add_op(P2, 4);
  uint32_t sum = add_op(P0, 3);
  uint32_t store = add_op(P3, 5);
  depend(sum, load, 0);
  depend(store, sum, 0);
  depend(load, store, 1);
  struct bounds bounds = bounds_find(test_arena, &scenario);
  whatif_remove(test_arena, &scenario, &bounds.recurrences, (bool[]){true, false, true});
  ASSERT_NUMBER(scenario.program.op_count, 1);
  ASSERT_NUMBER(simulate(&scenario), 3);
}

static void unrolling_splits_accumulators_and_no_other_chain(void) {
  start(4);
  depend(0, add_op(P01, 4), 1);
  depend(1, add_op(P3, 1), 1);
  struct scenario split = scenario;
  whatif_unroll(test_arena, &split, (uint8_t[]){WHATIF_ACCUMULATOR, WHATIF_CONTROL}, 4);
  ASSERT_NUMBER(split.program.op_count, 5);
  ASSERT_NUMBER(simulate(&split), 4);
  whatif_unroll(test_arena, &scenario, (uint8_t[]){WHATIF_BODY, WHATIF_CONTROL}, 4);
  ASSERT_NUMBER(simulate(&scenario), 16);
}

CU_TestInfo cause_tests[] = {
    TEST(the_latency_bound_is_the_slowest_cycle),
    TEST(the_port_bound_is_the_busiest_subset),
    TEST(bounds_hold_with_and_without_a_limit),
    TEST(remembered_runs_equal_fresh_ones),
    TEST(a_union_of_groups_is_named_by_its_parts),
    TEST(a_recurrence_is_latency_or_memory),
    TEST(tied_limits_are_lifted_together),
    TEST(width_is_dispatch_or_the_front_end),
    TEST(a_deep_pass_is_latency_though_no_bound_says_so),
    TEST(a_chain_closes_over_removed_operations),
    TEST(unrolling_splits_accumulators_and_no_other_chain),
    CU_TEST_INFO_NULL,
};
