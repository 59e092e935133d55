/* Pairs the copies of one source loop, and comes to one verdict on them. */
#include "gate/compare/steps.h"

#include "base/util.h"

#include <stdlib.h>

/* An edit to a large function moves the registers of every copy in it, and their costs a little in
 * both directions. So some of the changed copies must be slower, or one of them much slower. */
static const double LEAST_SLOWER_SHARE = 1.0 / 3;
static const double MUCH_SLOWER = 2;

enum side {
  OLD,
  NEW,
  SIDES,
};

enum grouping {
  BY_KIND = 1, /* and then only copies with close costs are paired */
  BY_HOST = 2,
  BY_OBJECT = 4,
};

static const unsigned groupings[] = {
    BY_KIND | BY_HOST | BY_OBJECT, BY_HOST | BY_OBJECT, BY_KIND | BY_HOST, BY_HOST, BY_KIND, 0,
};

struct entry {
  const struct gate_loop *copy;
  uint32_t unpaired; /* of the copies that it stands for */
  uint64_t key;
};

struct entries {
  struct entry *items;
  size_t count;
};

struct poll {
  struct verdict_terms terms;
  struct gate_change blank;
  struct gate_change decisive[GATE_VERDICT_COUNT];
  uint64_t votes[GATE_VERDICT_COUNT];
  uint64_t changed_count;
};

static bool is_weightier(const struct gate_change *first, const struct gate_change *second) {
  if (gate_is_unbounded(first) != gate_is_unbounded(second)) {
    return gate_is_unbounded(first);
  }
  return first->verdict == GATE_IMPROVED    ? first->ratio < second->ratio
         : first->verdict == GATE_UNCHANGED ? first->after->rank < second->after->rank
                                            : first->ratio > second->ratio;
}

static void vote(struct poll *poll, const struct gate_change *change, uint32_t count) {
  enum gate_verdict verdict = change->verdict;
  if (!poll->decisive[verdict].after || is_weightier(change, &poll->decisive[verdict])) {
    poll->decisive[verdict] = *change;
  }
  poll->votes[verdict] += count;
  bool is_same = gate_hash_kind(change->before) == gate_hash_kind(change->after) &&
                 gate_costs_are_close(&change->before->cost, &change->after->cost);
  poll->changed_count += is_same && verdict == GATE_UNCHANGED ? 0 : count;
}

static struct gate_change judge_pair(const struct poll *poll, const struct gate_loop *before,
                                     const struct gate_loop *after) {
  struct gate_change change = poll->blank;
  change.before = before;
  change.after = after;
  verdict_judge(&change, poll->terms);
  if (change.verdict <= GATE_INCOMPARABLE && after->cost.is_cold) {
    change.was_spared = change.verdict == GATE_REGRESSED;
    change.verdict = GATE_EXCUSED;
    change.excuse = "it is cold, by a hint or by where it leads";
  }
  return change;
}

static int by_key_and_cost(const void *left, const void *right) {
  const struct entry *first = left;
  const struct entry *second = right;
  int order = COMPARE(first->key, second->key);
  order = order ? order
                : COMPARE(gate_unit_cost(&first->copy->cost), gate_unit_cost(&second->copy->cost));
  return order ? order : COMPARE(first->copy, second->copy);
}

static void regroup(struct entries *entries, unsigned grouping) {
  size_t count = 0;
  for (size_t i = 0; i < entries->count; i++) {
    struct entry entry = entries->items[i];
    const struct gate_loop *copy = entry.copy;
    entry.key = grouping & BY_KIND ? gate_hash_kind(copy) : 0;
    /* A baseline's line for several copies names the function of only one. */
    bool has_host = copy->finding || copy->count == 1;
    entry.key ^= grouping & BY_HOST && has_host ? match_hash_host(copy) : 0;
    entry.key =
        grouping & BY_OBJECT && copy->object ? hash_string(copy->object, entry.key) : entry.key;
    entries->items[count] = entry;
    count += entry.unpaired > 0;
  }
  entries->count = count;
  qsort(entries->items, count, sizeof *entries->items, by_key_and_cost);
}

static uint64_t count_group(struct entries entries, size_t start) {
  uint64_t count = 0;
  for (size_t i = start; i < entries.count && entries.items[i].key == entries.items[start].key;
       i++) {
    count += entries.items[i].unpaired;
  }
  return count;
}

/* In order of cost. If some of a group's old copies are gone, they are taken to be the cheapest,
 * and if some of its new ones are additions, the dearest. */
static void pair_by(struct poll *poll, struct entries sides[SIDES], unsigned grouping) {
  regroup(&sides[OLD], grouping);
  regroup(&sides[NEW], grouping);
  const struct entry *group = NULL;
  uint64_t gone = 0;
  for (size_t i = 0, j = 0; i < sides[OLD].count && j < sides[NEW].count;) {
    struct entry *old = &sides[OLD].items[i];
    struct entry *new = &sides[NEW].items[j];
    if (old->key != new->key ||
        (grouping & BY_KIND && !gate_costs_are_close(&old->copy->cost, &new->copy->cost))) {
      *(by_key_and_cost(old, new) < 0 ? &i : &j) += 1;
      continue;
    }
    if (!(grouping & BY_KIND) && (!group || group->key != old->key)) {
      group = old;
      gone = count_group(sides[OLD], i);
      gone -= MIN(gone, count_group(sides[NEW], j));
    }
    if (gone >= old->unpaired) {
      gone -= old->unpaired;
      i++;
      continue;
    }
    uint32_t count = MIN(old->unpaired - gone, new->unpaired);
    struct gate_change change = judge_pair(poll, old->copy, new->copy);
    vote(poll, &change, count);
    old->unpaired -= count;
    new->unpaired -= count;
    i += old->unpaired == 0;
    j += new->unpaired == 0;
  }
}

static bool repeats_old_copy(const struct poll *poll, const struct gate_loop *copy) {
  struct gate_loop_list old = poll->blank.old_copies;
  for (size_t i = 0; i < old.count; i++) {
    if (gate_costs_are_close(&old.items[i].cost, &copy->cost) &&
        judge_pair(poll, &old.items[i], copy).verdict == GATE_UNCHANGED) {
      return true;
    }
  }
  return false;
}

/* A compiler may make two nested loops of one, or give a loop that is made with `goto` the line of
 * one that it holds. Returns the inner one, or NULL. */
static const struct gate_loop *find_copy_within(struct gate_loop_list copies,
                                                const struct gate_loop *copy) {
  for (size_t i = 0; i < copies.count && copy->cost.is_outer && !copy->object; i++) {
    const struct gate_loop *other = &copies.items[i];
    if (other->depth > copy->depth && gate_hash_instance(other) == gate_hash_instance(copy)) {
      return other;
    }
  }
  return NULL;
}

/* A copy for a new caller is new code. One beside a known copy, from unswitching, a stale file or
 * another configuration, must not be slower than every old path. */
static void judge_extra_copies(struct arena *arena, struct poll *poll, struct entries left) {
  struct gate_loop_list new = poll->blank.new_copies;
  struct table instances = {.arena = arena};
  for (size_t i = 0; i < new.count; i++) {
    uint64_t key = gate_hash_instance(&new.items[i]);
    *(int64_t *)table_value(&instances, &key, sizeof key, sizeof(int64_t)) += new.items[i].count;
  }
  for (size_t i = 0; i < left.count; i++) {
    uint64_t key = gate_hash_instance(left.items[i].copy);
    *(int64_t *)table_find(&instances, &key, sizeof key) -= left.items[i].unpaired;
  }
  struct gate_loop_list old = poll->blank.old_copies;
  const struct gate_loop *slowest = old.items;
  for (const struct gate_loop *copy = old.items; copy < old.items + old.count; copy++) {
    slowest = gate_unit_cost(&copy->cost) > gate_unit_cost(&slowest->cost) ? copy : slowest;
  }
  struct gate_loop worst = *slowest;
  worst.cost.cycles = gate_slowest_path(&worst.cost);
  for (const struct entry *entry = left.items; entry < left.items + left.count; entry++) {
    uint64_t key = gate_hash_instance(entry->copy);
    if (entry->unpaired > 0 && *(int64_t *)table_find(&instances, &key, sizeof key) > 0 &&
        judge_pair(poll, &worst, entry->copy).verdict == GATE_REGRESSED &&
        !repeats_old_copy(poll, entry->copy) &&
        !(poll->changed_count == 0 && find_copy_within(new, entry->copy))) {
      struct gate_change change = judge_pair(poll, slowest, entry->copy);
      change.caveat = change.caveat ? change.caveat : GATE_EXTRA_COPY;
      vote(poll, &change, entry->unpaired);
    }
  }
}

static struct gate_change decide(const struct poll *poll) {
  enum gate_verdict verdict = GATE_REGRESSED;
  while (verdict < GATE_UNCHANGED && poll->votes[verdict] == 0) {
    verdict++;
  }
  struct gate_change change = poll->decisive[verdict];
  uint64_t slower = poll->votes[GATE_REGRESSED];
  change.slower_count = (uint32_t)MIN(slower, UINT32_MAX);
  bool is_general = (double)slower >= LEAST_SLOWER_SHARE * (double)poll->changed_count &&
                    slower >= poll->votes[GATE_IMPROVED];
  if (verdict == GATE_REGRESSED && !is_general && change.ratio < MUCH_SLOWER) {
    verdict_withhold(&change, GATE_MIXED_COPIES);
  }
  return change;
}

static struct entries entries_of(struct arena *arena, struct gate_loop_list copies) {
  struct entries entries = {ARENA_ARRAY(arena, struct entry, copies.count), copies.count};
  for (size_t i = 0; i < copies.count; i++) {
    entries.items[i] = (struct entry){&copies.items[i], .unpaired = copies.items[i].count};
  }
  return entries;
}

/* Where one loop has become two that step alike, the inner has its usual path. */
static void drop_outer_halves(struct entries entries, const struct gate_change *change) {
  for (size_t i = 0; i < change->old_copies.count; i++) {
    if (change->old_copies.items[i].cost.is_outer) {
      return;
    }
  }
  for (struct entry *entry = entries.items; entry < entries.items + entries.count; entry++) {
    const struct gate_loop *inner = find_copy_within(change->new_copies, entry->copy);
    if (inner && inner->strides.stride > 0 &&
        inner->strides.stride == entry->copy->strides.stride) {
      entry->unpaired = 0;
    }
  }
}

void copies_judge(struct arena *arena, struct gate_change *change, struct verdict_terms terms) {
  struct poll poll = {terms, .blank = *change};
  struct arena_mark mark = arena_mark(arena);
  struct entries sides[SIDES] = {entries_of(arena, change->old_copies),
                                 entries_of(arena, change->new_copies)};
  drop_outer_halves(sides[NEW], change);
  for (size_t i = 0; i < COUNT_OF(groupings) && sides[OLD].count > 0 && sides[NEW].count > 0; i++) {
    pair_by(&poll, sides, groupings[i]);
  }
  regroup(&sides[NEW], 0);
  if (sides[NEW].count > 0) {
    judge_extra_copies(arena, &poll, sides[NEW]);
  }
  arena_release(arena, mark);
  *change = decide(&poll);
}
