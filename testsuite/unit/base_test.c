#include "unit/unit.h"

#include "base/hash_index.h"
#include "base/spelling.h"
#include "base/table.h"
#include "base/text.h"
#include "base/util.h"

static void pushed_items_survive_growth(void) {
  int *items = NULL;
  size_t count = 0;
  for (int i = 0; i < 100000; i++) {
    *ARENA_PUSH(test_arena, items, count) = i;
  }
  ASSERT_NUMBER(items[7], 7);
  ASSERT_NUMBER(items[99999], 99999);
}

static void released_memory_is_used_again(void) {
  arena_zeroed(test_arena, 1, 1);
  struct arena_mark mark = arena_mark(test_arena);
  void *first = arena_zeroed(test_arena, 10, 1);
  arena_zeroed(test_arena, 1000000, 1);
  arena_release(test_arena, mark);
  CU_ASSERT_PTR_EQUAL(arena_zeroed(test_arena, 10, 1), first);
}

static void an_impossible_size_jumps_out(void) {
  jmp_buf out_of_memory;
  static struct arena arena;
  arena_init(&arena, &out_of_memory);
  if (setjmp(out_of_memory) == 0) {
    arena_zeroed(&arena, SIZE_MAX / 2, 4);
    CU_FAIL("the allocation returned");
  }
  CU_ASSERT_PTR_NULL(arena.chunk);
}

static void text_holds_long_pieces(void) {
  struct text text = {.arena = test_arena};
  text_add(&text, "a");
  text_printf(&text, "%1000d|", 5);
  ASSERT_NUMBER(text.length, 1002);
  CU_ASSERT_STRING_EQUAL(text_string(&text) + 999, " 5|");
}

static void table_finds_every_key(void) {
  struct table table = {.arena = test_arena};
  int values[1000];
  for (size_t i = 0; i < COUNT_OF(values); i++) {
    table_insert(&table, &i, sizeof i)->value = &values[i];
  }
  for (size_t i = 0; i < COUNT_OF(values); i++) {
    CU_ASSERT_PTR_EQUAL(table_find(&table, &i, sizeof i), &values[i]);
  }
  CU_ASSERT_PTR_NULL(table_find(&table, "absent", 6));
}

static bool is_number(const void *wanted, uint32_t number) {
  return number == *(const uint32_t *)wanted;
}

static void an_index_tells_apart_items_with_one_hash(void) {
  const uint32_t count = 1000;
  struct hash_index index = {.arena = test_arena};
  for (uint32_t number = 1; number <= count; number++) {
    struct hash_slot *slot = hash_index_find(&index, hash_word(number / 3, 0), is_number, &number);
    ASSERT_NUMBER(slot->number, 0);
    hash_index_add(&index, slot, hash_word(number / 3, 0), number);
  }
  for (uint32_t number = 1; number <= count; number++) {
    ASSERT_NUMBER(hash_index_find(&index, hash_word(number / 3, 0), is_number, &number)->number,
                  number);
  }
}

static void spelling_picks_the_nearest(void) {
  struct spelling spelling = {.typed = "SKYLAK"};
  spelling_offer(&spelling, "haswell");
  spelling_offer(&spelling, "skylake");
  spelling_offer(&spelling, "skylake-avx512");
  CU_ASSERT_STRING_EQUAL(spelling.nearest, "skylake");
}

CU_TestInfo base_tests[] = {
    TEST(pushed_items_survive_growth),  TEST(released_memory_is_used_again),
    TEST(an_impossible_size_jumps_out), TEST(text_holds_long_pieces),
    TEST(table_finds_every_key),        TEST(an_index_tells_apart_items_with_one_hash),
    TEST(spelling_picks_the_nearest),   CU_TEST_INFO_NULL,
};
