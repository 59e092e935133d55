#include "run/caches.h"
#include "unit/unit.h"

enum {
  LINE = 64,
  PAGE = 4096,
  START = 0x10000000,
  LOAD = 0x1000,
  STORE_QUEUE = 56,
};

static struct caches *new_caches(void) {
  return caches_new(test_arena, &model_default_hierarchy, STORE_QUEUE);
}

static cache_outcome load(struct caches *caches, uint64_t offset) {
  return caches_hit_at_once(caches, START + offset) ? 0
                                                    : caches_search(caches, LOAD, START + offset);
}

/* The share of a second walk's loads whose outcome is `wanted` in the bits of `mask`. */
static double share_of(struct caches *caches, uint64_t count, int64_t stride, unsigned mask,
                       unsigned wanted) {
  unsigned found = 0;
  for (uint64_t i = 0; i < 2 * count; i++) {
    found += (load(caches, i % count * stride) & mask) == wanted && i >= count;
  }
  return (double)found / (double)count;
}

static void an_array_is_found_in_the_first_level_that_holds_it(void) {
  for (int level = CACHE_L1; level < CACHE_MEMORY; level++) {
    uint64_t lines = model_default_hierarchy.levels[level].kilobytes * 1024 / LINE;
    CU_ASSERT(share_of(new_caches(), lines / 2, LINE, CACHE_LEVEL_MASK, level) > 0.99);
    CU_ASSERT(share_of(new_caches(), lines * 3, LINE, CACHE_LEVEL_MASK, level + 1) > 0.8);
  }
}

/* Against a plain list for one set, which all these lines share. Many share a hint too. */
static void l1_displaces_the_least_recently_used_line(void) {
  enum {
    WAYS = 8,
    LINES = 12
  };
  struct caches *caches = new_caches();
  int last_uses[LINES] = {0};
  for (int time = 1; time < 10000; time++) {
    uint64_t line = test_random(LINES);
    unsigned newer = 0;
    for (int i = 0; i < LINES; i++) {
      newer += last_uses[i] > last_uses[line];
    }
    uint64_t offset = line % 3 * PAGE + (line / 3 << 40) + test_random(LINE);
    ASSERT_NUMBER(load(caches, offset) == 0, last_uses[line] > 0 && newer < WAYS);
    last_uses[line] = time;
  }
}

static void strides_are_prefetched_up_to_a_length(void) {
  const int64_t longest = model_default_hierarchy.prefetch_stride;
  const int64_t strides[] = {LINE, -LINE, 96, 1000, -longest, longest + LINE};
  for (int i = 0; i < 6; i++) {
    double share = share_of(new_caches(), 4000, strides[i], CACHE_PREFETCHED, CACHE_PREFETCHED);
    CU_ASSERT_DOUBLE_EQUAL(share, strides[i] <= longest, 0.01);
  }
}

static void a_stream_is_prefetched_whichever_instructions_read_it(void) {
  struct caches *caches = new_caches();
  for (uint64_t i = 0; i < 100; i++) {
    cache_outcome outcome = caches_search(caches, LOAD + i, START + i * LINE);
    ASSERT_NUMBER((outcome & CACHE_PREFETCHED) != 0, i >= 3);
  }
}

static void random_loads_are_not_prefetched(void) {
  struct caches *caches = new_caches();
  for (int i = 0; i < 10000; i++) {
    CU_ASSERT_FALSE(load(caches, test_random(1 << 26)) & CACHE_PREFETCHED);
  }
}

static void pages_are_found_in_the_first_tlb_that_holds_them(void) {
  const unsigned mask = CACHE_L2_TLB | CACHE_PAGE_WALK;
  ASSERT_NUMBER(share_of(new_caches(), 32, PAGE, mask, 0), 1);
  ASSERT_NUMBER(share_of(new_caches(), 1000, PAGE, mask, CACHE_L2_TLB), 1);
  CU_ASSERT(share_of(new_caches(), 8000, PAGE, mask, CACHE_PAGE_WALK) > 0.8);
}

/* On Zen 5, a chase through one line of each of 256 pages takes 11 cycles a load, and not 4. */
static void a_line_in_l1_still_needs_its_page(void) {
  ASSERT_NUMBER(share_of(new_caches(), 48, PAGE + LINE, UINT8_MAX, 0), 1);
  ASSERT_NUMBER(share_of(new_caches(), 256, PAGE + LINE, UINT8_MAX, CACHE_L2_TLB), 1);
  ASSERT_NUMBER(caches_cost(new_caches(), CACHE_L2_TLB, false).latency, 7);
}

static void only_a_stride_that_keeps_to_few_sets_conflicts(void) {
  const unsigned mask = CACHE_CONFLICT_MASK;
  for (unsigned power = 0; power <= 4; power++) {
    ASSERT_NUMBER(share_of(new_caches(), 1024, PAGE >> power, mask, CACHE_CONFLICT * (1 + power)) >
                      0.97,
                  true);
  }
  ASSERT_NUMBER(share_of(new_caches(), 1000, PAGE + LINE, mask, 0), 1);
  ASSERT_NUMBER(share_of(new_caches(), 1000, 2 * LINE, mask, 0), 1);
}

static void a_conflict_costs_less_the_more_sets_share_it(void) {
  struct model_hierarchy hierarchy = model_default_hierarchy;
  hierarchy.levels[CACHE_L2].bandwidth = LINE;
  hierarchy.conflict_misses = 2;
  hierarchy.conflict_store_cycles = 30;
  const struct caches *caches = caches_new(test_arena, &hierarchy, STORE_QUEUE);
  const double loads[] = {7, 4, 2.5, 1.75};
  const double stores[] = {30, 25, 15, 1.75};
  for (unsigned power = 0; power < 4; power++) {
    cache_outcome outcome = CACHE_L2 | CACHE_PREFETCHED | CACHE_CONFLICT * (1 + power);
    CU_ASSERT_DOUBLE_EQUAL(caches_cost(caches, outcome, false).line_cycles, loads[power], 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(caches_cost(caches, outcome, true).line_cycles, stores[power], 1e-9);
  }
}

static void a_missing_level_is_passed_over(void) {
  struct model_hierarchy hierarchy = model_default_hierarchy;
  hierarchy.levels[CACHE_L2].kilobytes = 0;
  hierarchy.levels[CACHE_L3].kilobytes = 0;
  struct caches *caches = caches_new(test_arena, &hierarchy, STORE_QUEUE);
  ASSERT_NUMBER(share_of(caches, 2000, LINE, CACHE_LEVEL_MASK, CACHE_MEMORY), 1);
}

static void a_miss_costs_its_level_and_its_translation(void) {
  const struct caches *caches = new_caches();
  ASSERT_NUMBER(caches_cost(caches, 0, false).latency, 0);
  ASSERT_NUMBER(caches_cost(caches, CACHE_L2, false).latency, 14 - 4);
  ASSERT_NUMBER(caches_cost(caches, CACHE_L3 | CACHE_L2_TLB, false).latency, 60 - 4 + 7);
  ASSERT_NUMBER(caches_cost(caches, CACHE_MEMORY, false).line_cycles, 350.0 / 16);
  ASSERT_NUMBER(caches_cost(caches, CACHE_MEMORY | CACHE_PREFETCHED, false).latency, 0);
  ASSERT_NUMBER(caches_cost(caches, CACHE_MEMORY | CACHE_PREFETCHED, false).line_cycles, 64.0 / 6);
}

CU_TestInfo caches_tests[] = {
    TEST(an_array_is_found_in_the_first_level_that_holds_it),
    TEST(l1_displaces_the_least_recently_used_line),
    TEST(strides_are_prefetched_up_to_a_length),
    TEST(a_stream_is_prefetched_whichever_instructions_read_it),
    TEST(random_loads_are_not_prefetched),
    TEST(pages_are_found_in_the_first_tlb_that_holds_them),
    TEST(a_line_in_l1_still_needs_its_page),
    TEST(only_a_stride_that_keeps_to_few_sets_conflicts),
    TEST(a_conflict_costs_less_the_more_sets_share_it),
    TEST(a_missing_level_is_passed_over),
    TEST(a_miss_costs_its_level_and_its_translation),
    CU_TEST_INFO_NULL,
};
