#include "unit/unit.h"

#include "base/path.h"
#include "gate/baseline/baseline.h"
#include "gate/compare/comparison.h"
#include "unit/texts.h"

#include <string.h>

/* Loops are written as a baseline has them. */
#define LOOP(id, place, code, cost) "loop " id "\n" place "code " code "\ncost c " cost "\n"
#define IN(file, function) "file " file "\nfunction " function "\n"
#define HERE IN("a.c", "f")
#define EACH(cycles) "cycles_per_iteration=" #cycles " iterations_per_pass=1"
#define SUM "load=1 fadd=1 add=1 branch=1"
#define HASH "load=1 mul=1 xor=1 add=1 branch=1"
#define FILL "store=1 add=1 branch=1"

static struct gate_loop_list loops_of(const char *loops) {
  char *text = arena_printf(test_arena, "format 3\ncpu c model 1\n%send\n", loops);
  struct gate_costs costs;
  CU_ASSERT_PTR_NULL_FATAL(
      baseline_parse(test_arena, "", text, strlen(text), BASELINE_REFUSE_CONFLICTS, &costs));
  return costs.loops;
}

/* A line for each change: "regressed 1>a: ...". */
static const char *compare(const char *before, const char *after) {
  struct gate_comparison comparison = gate_compare(test_arena, loops_of(before), loops_of(after),
                                                   (struct gate_rules){.threshold = 0.1});
  struct text text = {.arena = test_arena};
  for (size_t i = 0; i < comparison.change_count; i++) {
    const struct gate_change *change = &comparison.changes[i];
    text_printf(&text, "%s %s>%s: %s\n", gate_verdict_name(change->verdict),
                change->before ? change->before->id : "", change->after ? change->after->id : "",
                gate_describe_change(test_arena, change));
  }
  return text_string(&text);
}

#define COSTS(before, after) compare(LOOP("1", HERE, SUM, before), LOOP("a", HERE, SUM, after))

static void the_threshold_is_on_cycles_per_iteration(void) {
  ASSERT_CONTAINS(COSTS(EACH(2), EACH(2.2)), "unchanged");
  ASSERT_CONTAINS(COSTS(EACH(2), EACH(2.21)), "regressed");
  ASSERT_CONTAINS(COSTS(EACH(2), EACH(1.8)), "improved");
  ASSERT_CONTAINS(COSTS(EACH(2), "cycles_per_iteration=2 iterations_per_pass=4"), "unchanged");
  ASSERT_CONTAINS(COSTS("cycles_per_iteration=0.15 iterations_per_pass=32 vectorized", EACH(1)),
                  "0.15 -> 1.0 cycles per iteration; no longer vectorised (32 -> 1 per pass)");
}

#define CALLS(cycles, count) EACH(cycles) " lower_bound calls=" #count " unknown_calls=" #count

static void a_main_path_may_not_gain_an_unknown_cost(void) {
  ASSERT_CONTAINS(COSTS(EACH(2), CALLS(1, 1)), "regressed 1>a: 2.0 -> at least 1.0");
  ASSERT_CONTAINS(COSTS(EACH(2), EACH(2) " lower_bound unmodelled=1"), "regressed");
  ASSERT_CONTAINS(COSTS(EACH(2), EACH(1) " open_loop inner=1"), "regressed");
  ASSERT_CONTAINS(COSTS(EACH(2), "unknown"), "regressed");
  ASSERT_CONTAINS(COSTS(EACH(2), EACH(2) " lower_bound calls=1"), "unchanged");
  ASSERT_CONTAINS(COSTS(EACH(2) " outer open_loop inner=9", CALLS(2, 1)), "incomparable");
}

static void branches_on_data_are_compared_unpredicted(void) {
  const char *branchy = EACH(1) " fastest=1 slowest=2 average=1.5 data_branches=1 mispredicts=9";
  ASSERT_CONTAINS(
      compare(LOOP("1", HERE, SUM " call=1", EACH(7) " calls=1"),
              LOOP("a", HERE, SUM,
                   EACH(1) " fastest=1 slowest=8 calls=1 data_branches=1 mispredicts=20")),
      "improved");
  ASSERT_CONTAINS(compare(LOOP("1", HERE, SUM, EACH(4)),
                          arena_printf(test_arena, LOOP("a", HERE, SUM, "%s"), branchy)),
                  "regressed 1>a: 4.0 -> 10.0");
  ASSERT_CONTAINS(compare(arena_printf(test_arena, LOOP("1", HERE, SUM, "%s"), branchy),
                          LOOP("a", HERE, SUM, EACH(4))),
                  "improved 1>a: 10.0 -> 4.0");
}

static void a_guess_fails_only_if_it_is_much_slower(void) {
  ASSERT_CONTAINS(COSTS(EACH(10) " guessed_path", EACH(13) " guessed_path"), "incomparable");
  ASSERT_CONTAINS(COSTS(EACH(10), EACH(13) " bottleneck=ports"), "incomparable");
  ASSERT_CONTAINS(COSTS(EACH(10), EACH(13) " bottleneck=front-end"), "incomparable");
  ASSERT_CONTAINS(COSTS(EACH(10), EACH(13) " bottleneck=latency"), "regressed");
  ASSERT_CONTAINS(COSTS(EACH(10) " guessed_path", EACH(16) " guessed_path"), "regressed");
  ASSERT_CONTAINS(COSTS(EACH(2) " outer open_loop inner=8", EACH(5) " outer open_loop inner=8"),
                  "incomparable");
  ASSERT_CONTAINS(COSTS(EACH(6) " fastest=6 slowest=98 guessed_path",
                        EACH(39) " fastest=39 slowest=99 guessed_path"),
                  "regressed");
  ASSERT_CONTAINS(COSTS(EACH(2) " outer", EACH(39) " outer open_loop inner_width=1"), "regressed");
  ASSERT_CONTAINS(COSTS(EACH(2) " outer inner=8", EACH(5) " outer inner=8"), "regressed");
  ASSERT_CONTAINS(COSTS(EACH(2) " outer inner=800", EACH(5) " outer inner=800"), "unchanged");
}

#define AND(cost) "\ncost c " cost

static void copies_are_paired_by_their_costs(void) {
  ASSERT_CONTAINS(COSTS(EACH(1) AND(EACH(4) " copies=3"), EACH(1) AND(EACH(4) " copies=5")),
                  "unchanged");
  ASSERT_CONTAINS(COSTS(EACH(1) AND(EACH(2)) AND(EACH(4)), EACH(1) AND(EACH(4))), "unchanged");
  ASSERT_CONTAINS(COSTS(EACH(1) AND(EACH(2) " copies=9") AND(EACH(4)),
                        EACH(1) AND(EACH(2) " copies=8") AND(EACH(4) " copies=2")),
                  "1 of its 11 copies is slower");
}

static void passes_are_compared_only_if_they_look_alike(void) {
  ASSERT_CONTAINS(COSTS("cycles_per_pass=2", "cycles_per_pass=3"), "regressed");
  ASSERT_CONTAINS(COSTS("cycles_per_pass=2", "cycles_per_pass=3"), "compared per pass");
  ASSERT_CONTAINS(COSTS("cycles_per_pass=2", "cycles_per_pass=3 vectorized"), "incomparable");
  ASSERT_CONTAINS(compare(LOOP("1", HERE, SUM, "cycles_per_pass=2"),
                          LOOP("a", HERE, "load=4 fadd=4 add=1 branch=1", "cycles_per_pass=8")),
                  "incomparable");
}

#define SWEEPS(data, cost)                                                                         \
  compare(LOOP("1", HERE "data stride=4 bytes=4 element=4\n", SUM, EACH(2)),                       \
          LOOP("a", HERE "data " data "\n", SUM, cost))

static void more_elements_at_a_time_are_not_larger_or_sparser_ones(void) {
  ASSERT_CONTAINS(SWEEPS("stride=16 bytes=16 element=4", EACH(8)),
                  "unchanged 1>a: 0.5 -> 0.5 cycles per byte");
  ASSERT_CONTAINS(SWEEPS("stride=16 bytes=16 element=4", "cycles_per_pass=9"), "regressed");
  ASSERT_CONTAINS(SWEEPS("stride=8 bytes=8 element=8", EACH(4)), "regressed");
  ASSERT_CONTAINS(SWEEPS("stride=16 bytes=4 element=4", EACH(4)), "regressed");
  ASSERT_CONTAINS(SWEEPS("stride=1 bytes=5", EACH(2)), "unchanged");
}

static void a_new_guess_at_the_likeliest_path_is_no_change(void) {
  ASSERT_CONTAINS(COSTS(EACH(2) " fastest=2 slowest=5", EACH(5) " fastest=2 slowest=5"),
                  "unchanged");
  ASSERT_CONTAINS(COSTS(EACH(2) " fastest=2 slowest=5", EACH(4) " fastest=4 slowest=5"),
                  "regressed");
}

static void a_loop_is_found_among_new_neighbours(void) {
  const char *changes =
      compare(LOOP("1", HERE, SUM, EACH(2)),
              LOOP("a", HERE, HASH, EACH(2)) LOOP("b", HERE, SUM " store=1", EACH(9))
                  LOOP("c", HERE, FILL, EACH(1)));
  ASSERT_CONTAINS(changes, "regressed 1>b");
  ASSERT_CONTAINS(changes, "new >a");
  ASSERT_CONTAINS(changes, "new >c");
}

static void a_loop_that_moved_unchanged_is_not_taken_for_a_new_one(void) {
  const char *changes = compare(LOOP("1", HERE "origin g\n", SUM, EACH(2)),
                                LOOP("a", HERE "origin h\n", "load=2 fadd=1 add=1 branch=1",
                                     EACH(9)) LOOP("b", IN("a.c", "k"), SUM, EACH(2)));
  ASSERT_CONTAINS(changes, "unchanged 1>b");
}

#define GUESSED_NEST(id, bytes)                                                                    \
  LOOP(id, HERE "data stride=" #bytes " bytes=" #bytes "\n", SUM, EACH(9) " outer guessed_path")

static void the_strides_of_a_guessed_path_rescale_no_nest(void) {
  ASSERT_CONTAINS(compare(GUESSED_NEST("1", 32), GUESSED_NEST("a", 8)), "unchanged");
}

static void of_two_twins_the_changed_one_is_blamed(void) {
  const char *changes = compare(LOOP("1", HERE, SUM, EACH(2)) LOOP("2", HERE, SUM, EACH(2)),
                                LOOP("a", HERE, SUM, EACH(9)) LOOP("b", HERE, SUM, EACH(2)));
  ASSERT_CONTAINS(changes, "regressed 1>a");
}

static void only_a_loop_in_the_same_place_is_a_rewrite(void) {
  const char *before = LOOP("1", HERE, FILL, EACH(1)) LOOP("2", HERE, SUM, EACH(2));
  ASSERT_CONTAINS(compare(before, LOOP("a", HERE, HASH, EACH(4)) LOOP("b", HERE, SUM, EACH(2))),
                  "regressed 1>a");
  ASSERT_CONTAINS(compare(before, LOOP("a", HERE, SUM, EACH(2)) LOOP("b", HERE, HASH, EACH(4))),
                  "vanished 1>");
}

static void a_loop_is_followed_to_its_new_home(void) {
  const char *before = LOOP("1", HERE, SUM, EACH(2));
  ASSERT_CONTAINS(compare(before, LOOP("a", IN("lib/b.c", "f"), HASH, EACH(4))), "regressed 1>a");
  ASSERT_CONTAINS(compare(before, LOOP("a", IN("a.c", "g") "origin f\n", SUM, EACH(4))), "1>a");
  ASSERT_CONTAINS(compare(before, LOOP("a", IN("b.h", "f") "origin g\n", SUM, EACH(4))), "1>a");
}

static void static_functions_of_one_name_stay_apart(void) {
  const char *changes =
      compare(LOOP("1", IN("x/a.c", "f"), SUM, EACH(2)) LOOP("2", IN("x/b.c", "f"), SUM, EACH(4)),
              LOOP("a", IN("y/a.c", "f"), SUM, EACH(4)) LOOP("b", IN("y/b.c", "f"), SUM, EACH(2)));
  ASSERT_CONTAINS(changes, "regressed 1>a");
  ASSERT_CONTAINS(changes, "improved 2>b");
}

static void a_slowdown_off_the_likeliest_path_counts_unless_it_is_rare(void) {
  ASSERT_CONTAINS(COSTS(EACH(2), EACH(2) " fastest=2 slowest=8 average=4"),
                  "regressed 1>a: 2.0 -> 4.0 cycles per iteration on average");
  ASSERT_CONTAINS(COSTS(EACH(2), EACH(2) " fastest=2 slowest=8 average=2"), "unchanged");
  ASSERT_CONTAINS(COSTS(EACH(2) " fastest=2 slowest=400 average=100",
                        EACH(2) " fastest=2 slowest=408 average=102"),
                  "unchanged");
  ASSERT_CONTAINS(
      COSTS(EACH(2) " fastest=2 slowest=8 average=3", EACH(2) " fastest=2 slowest=8 average=5"),
      "unchanged");
}

static void unknown_calls_hide_a_small_change(void) {
  ASSERT_CONTAINS(COSTS(CALLS(2, 1), CALLS(3, 1)), "unchanged");
  ASSERT_CONTAINS(COSTS(CALLS(2, 1), CALLS(20, 1)), "regressed");
  ASSERT_CONTAINS(COSTS(CALLS(2, 1), CALLS(2, 2)), "regressed");
  ASSERT_CONTAINS(COSTS(CALLS(2, 3), CALLS(2, 4)), "incomparable");
  ASSERT_CONTAINS(COSTS(CALLS(2, 2), CALLS(90, 1)), "incomparable");
  ASSERT_CONTAINS(
      COSTS(CALLS(2, 1),
            "cycles_per_iteration=2 iterations_per_pass=4 lower_bound calls=4 unknown_calls=4"),
      "unchanged");
}

#define COUNTS(counter, code, cycles)                                                              \
  compare(LOOP("1", HERE "data counter=1\n", "xor=3 shift=3 add=1 branch=1", EACH(6)),             \
          LOOP("a", HERE "data counter=" #counter "\n", code " add=1 branch=1", EACH(cycles)))

static void a_loop_without_arrays_may_be_unrolled_by_hand(void) {
  ASSERT_CONTAINS(COUNTS(2, "xor=6 shift=6", 12), "unrolled by hand");
  ASSERT_CONTAINS(COUNTS(2, "xor=6 shift=6", 15), "regressed");
  ASSERT_CONTAINS(COUNTS(1, "xor=6 shift=6", 12), "regressed");
  ASSERT_CONTAINS(COUNTS(2, "xor=3 shift=3 mul=2", 12), "regressed");
}

#define WALKS(bytes) HERE "data stride=" #bytes " bytes=" #bytes " element=4\n"
#define UNROLLS(cycles)                                                                            \
  compare(LOOP("1", WALKS(4), SUM, EACH(2)), LOOP("a", WALKS(16), "load=4 fadd=4 add=1 branch=1",  \
                                                  EACH(cycles)) LOOP("b", WALKS(4), SUM, EACH(2)))

static void the_old_loop_as_a_tail_does_not_hide_the_unrolled_one(void) {
  ASSERT_CONTAINS(UNROLLS(12), "regressed 1>a: 0.5 -> 0.75 cycles per byte");
  ASSERT_CONTAINS(UNROLLS(8), "unchanged 1>a");
}

#define FUSES(cycles)                                                                              \
  compare(LOOP("1", HERE, SUM, EACH(2)) LOOP("2", HERE, FILL, EACH(1)),                            \
          LOOP("a", HERE, SUM " store=1", EACH(cycles)))

static void fused_loops_may_cost_as_much_as_both(void) {
  ASSERT_CONTAINS(FUSES(3), "incomparable 1>a");
  ASSERT_CONTAINS(FUSES(4), "regressed 1>a");
}

static void a_state_machine_may_be_nested_otherwise(void) {
  const char *nest = LOOP("1", HERE, "load=1 branch=3", EACH(2) " outer open_loop inner=4")
      LOOP("2", HERE, SUM, EACH(1));
  ASSERT_CONTAINS(compare(nest, LOOP("a", HERE, SUM, EACH(9) " guessed_path")), "incomparable 2>a");
  ASSERT_CONTAINS(compare(nest, LOOP("a", HERE, SUM, EACH(9))), "regressed 2>a");
}

static void a_renamed_loop_needs_two_signs(void) {
  const char *before = LOOP("1", IN("a.c", "total") "data stride=4 bytes=4\n", SUM, EACH(2));
  ASSERT_CONTAINS(compare(before, LOOP("a", IN("b.c", "total2"), SUM, EACH(4))), "regressed 1>a");
  ASSERT_CONTAINS(
      compare(before, LOOP("a", IN("a.c", "g") "data stride=4 bytes=4\n", SUM, EACH(4))),
      "regressed 1>a");
  ASSERT_CONTAINS(compare(before, LOOP("a", IN("a.c", "g"), SUM, EACH(4))), "vanished 1>");
  ASSERT_CONTAINS(compare(before, LOOP("a", IN("a.c", "total2"), FILL, EACH(4))), "vanished 1>");
}

static void stored_paths_are_never_absolute(void) {
  CU_ASSERT_STRING_EQUAL(path_within(test_arena, "/p", "/p/build/../src//a.c"), "src/a.c");
  CU_ASSERT_STRING_EQUAL(path_within(test_arena, "/p", "../../src/./a.c"), "src/a.c");
  CU_ASSERT_STRING_EQUAL(path_within(test_arena, "/p", "/project/src/a.c"), "a.c");
  CU_ASSERT(path_matches("src", "/p/src/a.c") && path_matches("./src/*.c", "../src/a.c"));
  CU_ASSERT_FALSE(path_matches("a.c", "src/data.c"));
}

CU_TestInfo comparison_tests[] = {
    TEST(the_threshold_is_on_cycles_per_iteration),
    TEST(a_main_path_may_not_gain_an_unknown_cost),
    TEST(branches_on_data_are_compared_unpredicted),
    TEST(a_guess_fails_only_if_it_is_much_slower),
    TEST(copies_are_paired_by_their_costs),
    TEST(passes_are_compared_only_if_they_look_alike),
    TEST(more_elements_at_a_time_are_not_larger_or_sparser_ones),
    TEST(a_new_guess_at_the_likeliest_path_is_no_change),
    TEST(a_loop_is_found_among_new_neighbours),
    TEST(a_loop_that_moved_unchanged_is_not_taken_for_a_new_one),
    TEST(the_strides_of_a_guessed_path_rescale_no_nest),
    TEST(of_two_twins_the_changed_one_is_blamed),
    TEST(only_a_loop_in_the_same_place_is_a_rewrite),
    TEST(a_loop_is_followed_to_its_new_home),
    TEST(static_functions_of_one_name_stay_apart),
    TEST(a_slowdown_off_the_likeliest_path_counts_unless_it_is_rare),
    TEST(unknown_calls_hide_a_small_change),
    TEST(a_loop_without_arrays_may_be_unrolled_by_hand),
    TEST(the_old_loop_as_a_tail_does_not_hide_the_unrolled_one),
    TEST(fused_loops_may_cost_as_much_as_both),
    TEST(a_state_machine_may_be_nested_otherwise),
    TEST(a_renamed_loop_needs_two_signs),
    TEST(stored_paths_are_never_absolute),
    CU_TEST_INFO_NULL,
};
