/* The steps from two lists of loops to their verdicts. */
#ifndef UOPLINT_GATE_COMPARE_STEPS_H
#define UOPLINT_GATE_COMPARE_STEPS_H

#include "gate/compare/comparison.h"

/* Where a wide loop and a narrow one share a job. */
enum width {
  WIDTH_ALONE,
  WIDTH_WIDE,
  WIDTH_TAIL,
  WIDTH_MAYBE_TAIL, /* or the wide one has larger elements, and another job */
};

/* A source loop on one CPU. */
struct source_loop {
  struct gate_loop_list copies;
  const struct gate_loop *first; /* of those */
  enum width width;
  struct source_loop *partner;  /* on the other side */
  struct source_loop *previous; /* in its function, on its CPU; may be NULL, as may the next */
  struct source_loop *next;
};

struct source_list {
  struct source_loop *items;
  size_t count;
};

/* The loops must be sorted. */
struct source_list sources_list(struct arena *arena, struct gate_loop_list loops);

static inline bool source_is_tail(const struct source_loop *loop) {
  return loop->width >= WIDTH_TAIL;
}

/* Whether an iteration of each walks through as much data. */
bool sources_have_same_data(const struct gate_loop *first, const struct gate_loop *second);

/* Whether all the trips of an inner loop walk through what one iteration of `whole` does. */
bool source_spans_iteration(const struct source_loop *inner, const struct gate_loop *whole);

/* Sets the partners. */
void match_sources(struct arena *arena, struct source_list old, struct source_list new);

/* The function that a copy was compiled into, with no regard to the numbers of lambdas. */
uint64_t match_hash_host(const struct gate_loop *loop);

struct verdict_terms {
  double threshold;
  bool is_same_job;  /* the two walk the same bytes, whatever their elements */
  bool has_new_tail; /* for the last few of those */
};

/* Sets the verdict of a change that has a `before` and an `after`, and all that goes with it. */
void verdict_judge(struct gate_change *change, struct verdict_terms terms);

/* Makes it incomparable. */
void verdict_withhold(struct gate_change *change, enum gate_caveat caveat);

/* Whether a new cost of `ratio` times the old one is too much. */
bool verdict_exceeds(double ratio, double threshold);

/* Pairs the old and new copies of a change, and gives it the verdict that they come to. */
void copies_judge(struct arena *arena, struct gate_change *change, struct verdict_terms terms);

/* Where the old loop is left for some cases, and a likelier one beside it has the rest, makes that
 * one the partner. Returns whether it did. */
bool neighbours_hand_over(struct source_loop *old);

/* Takes a second look at a verdict, in case loops were fused, split or nested otherwise. */
void neighbours_review(struct gate_change *change, const struct source_loop *old, double threshold);

#endif
