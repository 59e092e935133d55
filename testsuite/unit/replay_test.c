/* Replays of made-up traces, whose costs can be worked out by hand. */
#include "unit.h"

#include "base/util.h"
#include "run/replay.h"

#include <math.h>

enum {
  MOST_BLOCKS = 8,
  BATCH_EVENTS = 5000,
  CODE = 0x400000,
  DATA = 0x10000000,
};

struct rig {
  struct isa *isa;
  struct model_cpu *cpu;
  struct replay *replay;
  const struct trace_block *blocks[MOST_BLOCKS];
  uint64_t next_address;
  trace_event events[BATCH_EVENTS + 8];
  struct trace_batch batch;
};

static struct rig *open_rig(const char *cpu) {
  struct rig *rig = ARENA_NEW(test_arena, struct rig);
  enum isa_arch arch = ISA_DEFAULT_ARCH;
  const char *error = NULL;
  CU_ASSERT_FATAL(model_find_arch(cpu, NULL, &arch));
  rig->isa = isa_open(arch);
  rig->cpu = model_open(rig->isa, test_arena, (struct model_request){.name = cpu}, &error);
  rig->replay = replay_start(test_arena, rig->isa, rig->cpu, (struct model_request){.name = cpu});
  rig->next_address = CODE;
  rig->batch =
      (struct trace_batch){.events = rig->events, .blocks = rig->blocks, .is_collected = true};
  return rig;
}

/* It lies right after the block before it. */
static struct trace_block *add_block(struct rig *rig, const char *text) {
  struct isa_instruction_list code =
      isa_parse_lines(rig->isa, test_arena, text, strlen(text), false);
  uint8_t *bytes = arena_zeroed(test_arena, code.count, ISA_LONGEST_INSTRUCTION);
  struct trace_block *block = ARENA_NEW(test_arena, struct trace_block);
  *block = (struct trace_block){.address = rig->next_address,
                                .bytes = bytes,
                                .instruction_count = (uint16_t)code.count,
                                .control = code.items[code.count - 1].control};
  for (size_t i = 0; i < code.count; i++) {
    memcpy(bytes + block->size, code.items[i].bytes, code.items[i].length);
    block->size += code.items[i].length;
  }
  rig->next_address += block->size;
  rig->blocks[rig->batch.block_count++] = block;
  return block;
}

static void flush(struct rig *rig) {
  replay_take_batch(rig->replay, &rig->batch);
  rig->batch.count = 0;
}

static void run(struct rig *rig, uint32_t block) {
  if (rig->batch.count >= BATCH_EVENTS) {
    flush(rig);
  }
  rig->events[rig->batch.count++] = bit(63) | block;
}

static void load(struct rig *rig, uint64_t instruction, uint64_t address, unsigned size) {
  rig->events[rig->batch.count++] = (uint64_t)lowest_bit(size) << 56 | instruction << 48 | address;
}

static void store(struct rig *rig, uint64_t instruction, uint64_t address, unsigned size) {
  load(rig, instruction, bit(59) | address, size);
}

static struct replay_result finish(struct rig *rig) {
  flush(rig);
  struct replay_result result = replay_finish(rig->replay);
  double sum = 0;
  for (uint32_t i = 0; i < result.block_count; i++) {
    for (unsigned j = 0; result.blocks[i].count > 0 && j < rig->blocks[i]->instruction_count; j++) {
      sum += profile_total(result.blocks[i].cycles[j]);
    }
  }
  CU_ASSERT_DOUBLE_EQUAL(sum, profile_total(result.cycles), sum * 1e-9);
  replay_close(rig->replay);
  model_close(rig->cpu);
  isa_close(rig->isa);
  return result;
}

#define ASSERT_NEAR(actual, expected, share)                                                       \
  ASSERT_NUMBER(fabs((actual) / (expected)-1) <= (share) ? (expected) : (actual), expected)

static double cycles_of_loop(const char *cpu, const char *text, unsigned trips) {
  struct rig *rig = open_rig(cpu);
  add_block(rig, text);
  for (unsigned i = 0; i < trips; i++) {
    run(rig, 0);
  }
  return profile_total(finish(rig).cycles) / trips;
}

static void a_chain_costs_its_latency_whole_or_sampled(void) {
  const char *text = "imul %rax, %rax\n dec %rcx\n jne top";
  ASSERT_NEAR(cycles_of_loop("znver5", text, 10000), 3.0, 0.002);
  ASSERT_NEAR(cycles_of_loop("znver5", text, 3000000), 3.0, 0.002);
  ASSERT_NEAR(cycles_of_loop("btver2", "imul %eax, %eax\n dec %rcx\n jne top", 10000), 3.0, 0.002);
}

/* Each block takes three cycles to read if it lies in one line, and two if it lies across two. */
static double cycles_of_dense_block(unsigned padding, unsigned block_count) {
  const unsigned runs = 10000;
  struct rig *rig = open_rig("znver5");
  for (unsigned i = 0; i < block_count; i++) {
    rig->next_address += padding;
    add_block(rig, "nopl (%rax)\n nopl (%rax)\n nopl (%rax)\n nopl (%rax)\n nopl (%rax)\n"
                   "nopl (%rax)\n nopl (%rax)\n nopl (%rax)\n nopl (%rax)\n nopl (%rax)\n"
                   "nopl (%rax)\n nopl (%rax)\n nopl (%rax)\n jmp top");
  }
  for (unsigned i = 0; i < runs; i++) {
    run(rig, i % block_count);
  }
  return profile_total(finish(rig).cycles) / runs;
}

static void code_costs_the_mean_of_its_places_wherever_it_lies(void) {
  double mean = cycles_of_dense_block(16, 2);
  CU_ASSERT(mean > 1.05 * cycles_of_dense_block(16, 1) && mean < 2.9);
  ASSERT_NUMBER(cycles_of_dense_block(37, 2), mean);
}

static void other_targets_and_in_order_cores_run(void) {
  const char *text = "fmul d0, d0, d1\n subs x1, x1, #1\n b.ne top";
  ASSERT_NEAR(cycles_of_loop("neoverse-n1", text, 10000), 3.0, 0.01);
  ASSERT_NEAR(cycles_of_loop("cortex-a55", text, 10000), 4.0, 0.01);
}

static void counts_are_exact_across_threads(void) {
  struct rig *rig = open_rig("znver5");
  add_block(rig, "jmp *%rax");
  add_block(rig, "test %eax, %eax\n jne top");
  add_block(rig, "call top");
  const uint32_t order[] = {0, 1, 0, 1, 2, 0, 2};
  for (size_t i = 0; i < COUNT_OF(order); i++) {
    for (rig->batch.thread = 0; rig->batch.thread < 2; rig->batch.thread++) {
      run(rig, order[i]);
      flush(rig);
    }
  }
  struct replay_result result = finish(rig);
  ASSERT_NUMBER(result.instructions, 18);
  ASSERT_NUMBER(result.blocks[1].count, 4);
  ASSERT_NUMBER(result.blocks[1].taken, 2);
  ASSERT_NUMBER(result.blocks[2].edge_count, 0);
  CU_ASSERT_FATAL(result.blocks[0].edge_count == 2);
  ASSERT_NUMBER(result.blocks[0].edges[0].target, 1);
  ASSERT_NUMBER(result.blocks[0].edges[0].count, 4);
  ASSERT_NUMBER(result.blocks[0].edges[1].count, 2);
  ASSERT_NUMBER(result.sampling_error, 0);
}

static void nothing_collected_costs_nothing(void) {
  struct rig *rig = open_rig("znver5");
  add_block(rig, "jmp *%rax");
  run(rig, 0);
  run(rig, 0);
  flush(rig);
  replay_discard(rig->replay);
  rig->batch.is_collected = false;
  run(rig, 0);
  struct replay_result result = finish(rig);
  ASSERT_NUMBER(result.instructions, 0);
  ASSERT_NUMBER(result.blocks[0].edge_count, 0);
  ASSERT_NUMBER(profile_total(result.cycles), 0);
}

/* Loads from random lines of `bytes`, after as many that only warm the caches. */
static struct profile_cycles random_loads(const char *cpu, const char *text, uint32_t bytes) {
  const double count = 20000;
  struct rig *rig = open_rig(cpu);
  add_block(rig, text);
  for (int collects = 0; collects < 2; collects++) {
    rig->batch.is_collected = collects;
    for (unsigned i = 0; i < count; i++) {
      run(rig, 0);
      load(rig, 0, DATA + (uint64_t)test_random(bytes / 64) * 64, 8);
    }
    flush(rig);
  }
  struct profile_cycles cycles = finish(rig).cycles;
  return (struct profile_cycles){cycles.core / count, 0, cycles.cache / count};
}

static void misses_overlap_unless_they_are_a_chain(void) {
  const char *chain = "mov (%rax), %rax\n jmp top";
  struct profile_cycles near = random_loads("znver5", chain, 1 << 14);
  struct profile_cycles far = random_loads("znver5", chain, 1 << 30);
  struct profile_cycles apart = random_loads("znver5", "mov (%rbx), %rax\n jmp top", 1 << 30);
  ASSERT_NEAR(near.core, 4.0, 0.01);
  ASSERT_NUMBER(near.cache, 0);
  CU_ASSERT(far.cache > 200 && far.core <= 4);
  CU_ASSERT(apart.cache > 3 && apart.cache < far.cache / 4);
  CU_ASSERT(random_loads("cortex-a55", "ldr x0, [x0]\n b top", 1 << 30).cache > 100);
}

static void a_load_waits_for_a_line_that_is_on_its_way(void) {
  struct rig *rig = open_rig("znver5");
  add_block(rig, "mov 8(%rax), %rbx\n mov (%rax), %rax\n jmp top");
  for (unsigned i = 0; i < 5000; i++) {
    uint64_t node = DATA + (uint64_t)test_random(1 << 24) * 64;
    run(rig, 0);
    load(rig, 0, node + 8, 8);
    load(rig, 1, node, 8);
  }
  CU_ASSERT(finish(rig).cycles.cache > 5000 * 200);
}

static double cycles_through_memory(unsigned distance, unsigned stored_bytes) {
  struct rig *rig = open_rig("skylake");
  add_block(rig, "mov (%rsi), %rax\n imul %rax, %rax\n mov %rax, (%rdi)\n jmp top");
  for (unsigned i = 0; i < 5000; i++) {
    run(rig, 0);
    load(rig, 0, DATA, 8);
    store(rig, 2, DATA + distance, stored_bytes);
  }
  return profile_total(finish(rig).cycles) / 5000;
}

static void a_load_waits_for_the_store_that_it_reads(void) {
  CU_ASSERT(cycles_through_memory(8, 8) < 2);
  double forwarded = cycles_through_memory(0, 8);
  CU_ASSERT(forwarded >= 7 && forwarded <= 8.1);
  CU_ASSERT(cycles_through_memory(4, 4) > forwarded + 5);
}

static struct replay_result toss_coins(unsigned cold_runs) {
  struct rig *rig = open_rig("znver5");
  add_block(rig, "add %rbx, %rax\n add %rbx, %rcx\n add %rbx, %rdx\n test %eax, %eax\n jne top");
  add_block(rig, "imul %rsi, %rsi\n jmp top");
  add_block(rig, "inc %rdi\n inc %rdi\n jmp top");
  for (unsigned i = 0; i < cold_runs; i++) {
    run(rig, 2);
  }
  for (uint64_t i = 0; i < 700000; i++) {
    run(rig, 0);
    if (hash_bytes(&i, sizeof i, 0) & 1) {
      run(rig, 1);
    }
  }
  return finish(rig);
}

static void mispredicts_are_charged_to_their_branch_and_the_total_is_steady(void) {
  struct replay_result result = toss_coins(0);
  const struct replay_block *tossing = &result.blocks[0];
  ASSERT_NEAR(tossing->mispredicts, 350000.0, 0.05);
  ASSERT_NEAR(tossing->cycles[4].mispredicts / tossing->mispredicts, 22.0, 0.3);
  ASSERT_NUMBER(tossing->cycles[0].mispredicts, 0);
  CU_ASSERT(result.sampling_error > 0 && result.sampling_error < 0.001);
  ASSERT_NEAR(profile_total(toss_coins(777).cycles), profile_total(result.cycles), 0.003);
}

/* The scattered loads overlap, which only a window that meets them can tell. */
static double cycles_of_burst(unsigned other_trips) {
  const unsigned count = 2000;
  struct rig *rig = open_rig("znver5");
  add_block(rig, "imul %rax, %rax\n dec %rcx\n jne top");
  add_block(rig, "mov (%rsi), %rbx\n jmp top");
  for (unsigned i = 0; i < other_trips; i++) {
    run(rig, 0);
  }
  for (uint64_t i = 0; i < count; i++) {
    run(rig, 1);
    load(rig, 0, DATA + 64 * (hash_bytes(&i, sizeof i, 0) % (1 << 20)), 8);
  }
  const struct profile_cycles *cycles = finish(rig).blocks[1].cycles;
  return (profile_total(cycles[0]) + profile_total(cycles[1])) / count;
}

static void a_short_burst_of_dear_code_is_timed(void) {
  ASSERT_NEAR(cycles_of_burst(1200000), cycles_of_burst(1000), 0.1);
}

static void a_repeated_instruction_costs_its_real_count(void) {
  struct rig *rig = open_rig("znver5");
  add_block(rig, "rep stosb");
  rig->next_address = CODE;
  add_block(rig, "rep stosb")->is_continuation = true;
  for (unsigned i = 0; i < 200; i++) {
    run(rig, 0);
    store(rig, 0, DATA, 1);
    for (unsigned line = 0; line < 64; line++) {
      unsigned repeats = line == 0 ? 63 : 64;
      run(rig, 1);
      store(rig, 0, DATA + 64 * line + repeats - 1, 64);
    }
  }
  struct replay_result result = finish(rig);
  ASSERT_NUMBER(result.instructions, 200);
  ASSERT_NEAR(profile_total(result.cycles) / 200, 114.0, 0.15); /* as timed for 4,096 bytes */
}

/* As in a radix sort, the first store's address comes from the load, and the load never reads it.
 */
static void a_wary_load_waits_only_for_stores_that_it_has_read(void) {
  const unsigned count = 20000;
  struct rig *rig = open_rig("znver5");
  add_block(rig, "movzbl (%rsi), %ecx\n mov (%rdi,%rcx,4), %edx\n mov %esi, (%r8,%rdx,4)\n"
                 "inc %edx\n mov %edx, (%rdi,%rcx,4)\n inc %rsi\n jne top");
  for (unsigned i = 0; i < count; i++) {
    uint64_t counter = DATA + 4096 + 4 * test_random(64);
    run(rig, 0);
    load(rig, 0, DATA + i % 1024, 1);
    load(rig, 1, counter, 4);
    store(rig, 2, DATA + 8192 + 4 * test_random(512), 4);
    store(rig, 4, counter, 4);
  }
  CU_ASSERT(profile_total(finish(rig).cycles) / count < 2.5); /* such a loop is timed at 1.7 */
}

static double cycles_of_rising_list(unsigned longest_gap) {
  const unsigned count = 20000;
  struct rig *rig = open_rig("znver5");
  add_block(rig, "mov (%rax), %rax\n jmp top");
  uint64_t line = 0;
  for (unsigned i = 0; i < count; i++) {
    line += 1 + test_random(longest_gap);
    run(rig, 0);
    load(rig, 0, DATA + 64 * line, 8);
  }
  return profile_total(finish(rig).cycles) / count;
}

static void a_stream_may_skip_a_few_lines(void) {
  CU_ASSERT(cycles_of_rising_list(4) < 40);   /* timed at 27 */
  CU_ASSERT(cycles_of_rising_list(28) > 500); /* and at 645 */
}

CU_TestInfo replay_tests[] = {
    TEST(a_chain_costs_its_latency_whole_or_sampled),
    TEST(code_costs_the_mean_of_its_places_wherever_it_lies),
    TEST(other_targets_and_in_order_cores_run),
    TEST(counts_are_exact_across_threads),
    TEST(nothing_collected_costs_nothing),
    TEST(misses_overlap_unless_they_are_a_chain),
    TEST(a_load_waits_for_a_line_that_is_on_its_way),
    TEST(a_load_waits_for_the_store_that_it_reads),
    TEST(a_wary_load_waits_only_for_stores_that_it_has_read),
    TEST(a_stream_may_skip_a_few_lines),
    TEST(mispredicts_are_charged_to_their_branch_and_the_total_is_steady),
    TEST(a_short_burst_of_dear_code_is_timed),
    TEST(a_repeated_instruction_costs_its_real_count),
    CU_TEST_INFO_NULL,
};
