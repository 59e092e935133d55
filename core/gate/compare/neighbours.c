/* Work that has moved between a loop and the ones beside it. */
#include "gate/compare/steps.h"

#include "base/util.h"

enum {
  MOST_NEIGHBOURS = 8, /* in each direction */
  FEWEST_TANGLED_BRANCHES = 6,
};

/* Compilers' guesses at the odds of entering a loop differ by less than this when both always run.
 */
static const double AS_LIKELY = 0.75;
static const double EVEN = 0.99;
/* It takes about three unlikely tests in a row for a compiler to guess such odds. */
static const double SELDOM = 0.05;

static struct source_loop *step(const struct source_loop *loop, int direction) {
  return direction < 0 ? loop->previous : loop->next;
}

static bool is_loose(const struct source_loop *loop) {
  return loop && !loop->partner && !source_is_tail(loop) && !loop->first->cost.is_outer &&
         !loop->first->cost.is_cold && loop->first->cost.certainty != FINDING_UNKNOWN;
}

static bool has_same_stride(const struct gate_loop *first, const struct gate_loop *second) {
  return first->strides.stride > 0 &&
         gate_bytes_per_iteration(first) == gate_bytes_per_iteration(second);
}

/* Where the compiler has no opinion, the special case tends to be written first. */
static bool is_likelier(double odds, double than, int direction) {
  return direction > 0 ? odds >= EVEN * than : EVEN * odds > than;
}

bool neighbours_hand_over(struct source_loop *old) {
  const struct gate_loop *before = old->first;
  double odds = old->partner->first->entry_odds;
  for (int direction = -1; direction <= 1 && odds < AS_LIKELY * before->entry_odds;
       direction += 2) {
    struct source_loop *other = step(old->partner, direction);
    if (is_loose(other) && is_likelier(other->first->entry_odds, odds, direction) &&
        !before->cost.is_outer && other->first->depth == old->partner->first->depth &&
        has_same_stride(before, other->first) &&
        histogram_includes(&other->first->histogram, &before->histogram)) {
      old->partner->partner = NULL;
      old->partner = other;
      other->partner = old;
      return true;
    }
  }
  return false;
}

/* What the loops beside `part` cost for an iteration, if they have no partner and `whole` does all
 * their work. */
static double cost_of_other_parts(const struct source_loop *part, const struct gate_loop *whole,
                                  bool must_run_too) {
  double total = 0;
  for (int direction = -1; direction <= 1; direction += 2) {
    const struct source_loop *other = step(part, direction);
    for (int i = 0; i < MOST_NEIGHBOURS && is_loose(other); i++, other = step(other, direction)) {
      const struct gate_loop *loop = other->first;
      bool runs_too = loop->entry_odds >= AS_LIKELY * whole->entry_odds &&
                      part->first->entry_odds >= AS_LIKELY * whole->entry_odds &&
                      loop->depth == part->first->depth && has_same_stride(whole, loop);
      if (!loop->cost.iterations || !histogram_includes(&whole->histogram, &loop->histogram) ||
          (must_run_too && !runs_too)) {
        break;
      }
      total += gate_unit_cost(&loop->cost);
    }
  }
  return total;
}

static bool has_lone_outer_neighbour(const struct source_loop *loop) {
  for (int direction = -1; direction <= 1; direction += 2) {
    const struct source_loop *other = step(loop, direction);
    if (other && !other->partner && other->first->cost.is_outer) {
      return true;
    }
  }
  return false;
}

static bool is_tangled(const struct gate_loop *loop) {
  unsigned branches = loop->histogram.counts[BIN_BRANCH] / MAX(loop->cost.iterations, 1);
  return loop->cost.has_guessed_path || branches >= FEWEST_TANGLED_BRANCHES;
}

/* Machine loops of one source line lie in one another, as where `continue` and `goto` abound. */
static bool has_tangled_copies(struct gate_loop_list copies) {
  const struct gate_loop *tangled = NULL;
  for (const struct gate_loop *copy = copies.items; copy < copies.items + copies.count; copy++) {
    tangled = copy->cost.is_outer && is_tangled(copy) ? copy : tangled;
  }
  for (size_t i = 0; tangled && i < copies.count; i++) {
    if (copies.items[i].depth != tangled->depth &&
        gate_hash_instance(&copies.items[i]) == gate_hash_instance(tangled)) {
      return true;
    }
  }
  return false;
}

/* In a web of branches, such as a state machine's, the compiler decides which cycles are loops and
 * which of them holds which. */
static bool is_nested_otherwise(const struct gate_change *change, const struct source_loop *old) {
  bool has_other_nest = change->before->cost.is_outer != change->after->cost.is_outer ||
                        has_lone_outer_neighbour(old) || has_lone_outer_neighbour(old->partner);
  bool are_few_slower = change->slower_count <= gate_count_copies(change->new_copies) / 2;
  bool was_tangled = is_tangled(change->before) ||
                     (are_few_slower && has_tangled_copies(change->new_copies)) ||
                     (has_lone_outer_neighbour(old) && is_tangled(change->after));
  return has_other_nest && was_tangled &&
         (!gate_is_unbounded(change) || change->caveat == GATE_GAINS_LOOP);
}

/* The loops in it are all seldom entered, and a pass that enters none is no slower. */
static bool gains_only_rare_loops(const struct gate_change *change, const struct source_loop *outer,
                                  double threshold) {
  const struct gate_cost *after = &change->after->cost;
  if (change->caveat != GATE_GAINS_LOOP || change->basis != GATE_BY_ITERATION ||
      after->calls > change->before->cost.calls ||
      verdict_exceeds(gate_fastest_path(after) / after->iterations / change->old_figure,
                      threshold)) {
    return false;
  }
  uint32_t depth = outer->first->depth;
  const struct source_loop *inner = outer->next;
  for (; inner && inner->first->depth > depth; inner = inner->next) {
    double odds = inner->first->entry_odds;
    if (inner->first->depth == depth + 1 && (odds == 0 || odds >= SELDOM)) {
      return false;
    }
  }
  return inner != outer->next;
}

void neighbours_review(struct gate_change *change, const struct source_loop *old,
                       double threshold) {
  if (change->verdict == GATE_REGRESSED && is_nested_otherwise(change, old)) {
    verdict_withhold(change, GATE_OTHER_NEST);
  } else if (gains_only_rare_loops(change, old->partner, threshold)) {
    verdict_withhold(change, GATE_RARE_LOOP);
  }
  if (change->basis != GATE_BY_ITERATION || change->caveat != GATE_NO_CAVEAT ||
      change->measure != GATE_LIKELIEST_PATH || change->before->cost.is_outer) {
    return;
  }
  if (change->verdict == GATE_REGRESSED) {
    double absorbed = cost_of_other_parts(old, change->after, false);
    if (absorbed > 0 &&
        !verdict_exceeds(change->new_figure / (change->old_figure + absorbed), threshold)) {
      verdict_withhold(change, GATE_FUSED);
    }
    return;
  }
  double scale = (double)change->after->cost.iterations / change->before->cost.iterations;
  bool lost_work =
      histogram_has_shrunk(&change->before->histogram, &change->after->histogram, scale);
  double shed = lost_work ? cost_of_other_parts(old->partner, change->before, true) : 0;
  if (shed > 0 && verdict_exceeds((change->new_figure + shed) / change->old_figure, threshold)) {
    change->verdict = GATE_REGRESSED;
    change->caveat = GATE_SPLIT;
    change->new_figure += shed;
    change->ratio = change->new_figure / change->old_figure;
  }
}
