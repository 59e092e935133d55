/* Source loops are grouped by a key, from the strictest to the loosest. Within a group, those with
 * the same code are paired first, and the rest by how alike they are and by their order. */
#include "gate/compare/steps.h"

#include "base/path.h"
#include "base/util.h"

#include <stdlib.h>

enum side {
  OLD,
  NEW,
  SIDES,
};

enum {
  BY_ORIGIN = 1,
  BY_PATH = 2,
  BY_FILE_NAME = 4,
  BY_HOST = 8,
  BY_WIDTH = 16,
  BY_CODE = 32,
  /* How far apart two changed loops may be in their group's order. It keeps the work linear. */
  REACH = 24,
  MOST_ROUNDS = 3, /* later ones find loops that both changed and moved */
};

static const unsigned keys[] = {
    BY_WIDTH | BY_ORIGIN | BY_PATH,
    BY_WIDTH | BY_ORIGIN | BY_FILE_NAME, /* the file was moved */
    BY_WIDTH | BY_ORIGIN,                /* the file was renamed, or the function moved */
    BY_ORIGIN | BY_FILE_NAME,            /* it became a tail, or is one no longer */
    BY_WIDTH | BY_FILE_NAME | BY_CODE,   /* it went, unchanged, into another function */
    BY_WIDTH | BY_HOST,                  /* it went into an inlined helper, or came out of one */
    BY_WIDTH | BY_FILE_NAME,             /* the function was renamed, split or folded */
    BY_WIDTH,                            /* and moved too */
};

static const double SAME_DATA_BONUS = 0.3;
static const double SAME_NESTING_BONUS = 0.25;
static const double SAME_COST_BONUS = 0.1;
static const double LIKE_NAME_BONUS = 0.5;
static const double LIKE_ODDS_BONUS = 0.5;
static const double MOST_ODDS_RATIO = 8;
/* Of the shorter of two names, that a rename keeps at its start and its end. */
static const double LIKE_NAME_SHARE = 0.8;

/* A loop's place in the current grouping. */
struct entry {
  uint64_t key;
  struct source_loop *loop;
  uint32_t paired_before; /* members of its group that come first, and have a partner */
};

struct entries {
  struct entry *items;
  size_t count;
};

/* The two groups with one key. */
struct groups {
  struct arena *arena;
  unsigned parts;
  struct entries all[SIDES];
  struct entries unpaired[SIDES];
};

/* A pair, after others that come earlier on both sides. */
struct pairing {
  double total;
  const struct pairing *previous;
  struct source_loop *old;
  struct source_loop *new;
};

/* Lambdas are numbered in order, as in "f()::'lambda0'()" and "f()::$_1", so adding one renames
 * those after it. */
static uint64_t hash_name(const char *name, uint64_t hash) {
  const char *start = name;
  for (const char *at = strpbrk(name, "'$"); at; at = strpbrk(at + 1, "'$")) {
    if (starts_with(at, "'lambda") || starts_with(at, "$_")) {
      const char *number = at + (*at == '$' ? strlen("$_") : strlen("'lambda"));
      hash = hash_bytes(start, number - start, hash);
      start = number + strspn(number, "0123456789");
    }
  }
  return hash_string(start, hash);
}

uint64_t match_hash_host(const struct gate_loop *loop) {
  return strpbrk(loop->function, "'$") ? hash_name(loop->function, 0)
                                       : hash_string(loop->symbol, 0);
}

static uint64_t key_of(const struct source_loop *source, unsigned parts) {
  const struct gate_loop *loop = source->first;
  uint64_t key = hash_string(loop->cpu, parts & BY_WIDTH && source_is_tail(source));
  key = parts & BY_HOST ? key ^ match_hash_host(loop) : key;
  key = parts & BY_ORIGIN ? hash_name(loop->origin, key) : key;
  key = parts & BY_PATH ? hash_string(loop->file, key) : key;
  return parts & BY_FILE_NAME ? hash_string(path_name(loop->file), key) : key;
}

static int by_key(const void *left, const void *right) {
  const struct entry *first = left;
  const struct entry *second = right;
  int order = COMPARE(first->key, second->key);
  return order ? order : COMPARE(first->loop, second->loop);
}

static void join(struct source_loop *first, struct source_loop *second) {
  first->partner = second;
  second->partner = first;
}

static bool is_same_code(const struct gate_loop *first, const struct gate_loop *second) {
  return histogram_equals(&first->histogram, &second->histogram) &&
         first->cost.iterations == second->cost.iterations &&
         gate_costs_are_close(&first->cost, &second->cost);
}

static void list_unpaired(struct groups *groups) {
  for (enum side side = OLD; side < SIDES; side++) {
    struct entries all = groups->all[side];
    struct entries left = {arena_uninitialized(groups->arena, all.count, sizeof *left.items), 0};
    for (size_t i = 0; i < all.count; i++) {
      if (!all.items[i].loop->partner) {
        left.items[left.count] = (struct entry){0, all.items[i].loop, i - left.count};
        left.count++;
      }
    }
    groups->unpaired[side] = left;
  }
}

/* From the end and from the start, as far as nothing has changed; then wherever the ranks agree. */
static void pair_in_place(const struct entries all[SIDES]) {
  size_t shared = MIN(all[OLD].count, all[NEW].count);
  bool is_same_size = all[OLD].count == all[NEW].count;
  for (int from_end = 1; from_end >= 0; from_end--) {
    for (size_t i = 0; i < shared; i++) {
      struct source_loop *old = all[OLD].items[from_end ? all[OLD].count - 1 - i : i].loop;
      struct source_loop *new = all[NEW].items[from_end ? all[NEW].count - 1 - i : i].loop;
      if (!old->partner && !new->partner && is_same_code(old->first, new->first)) {
        join(old, new);
      } else if (!is_same_size) {
        break;
      }
    }
  }
}

/* Unchanged loops that have moved, however far. */
static void pair_same_code(struct groups *groups) {
  list_unpaired(groups);
  struct entries *left = groups->unpaired;
  for (enum side side = OLD; side < SIDES; side++) {
    for (struct entry *entry = left[side].items; entry < left[side].items + left[side].count;
         entry++) {
      const struct gate_loop *loop = entry->loop->first;
      entry->key =
          hash_bytes(loop->histogram.counts, sizeof loop->histogram.counts, gate_hash_kind(loop));
    }
    qsort(left[side].items, left[side].count, sizeof(struct entry), by_key);
  }
  for (size_t i = 0, j = 0; i < left[OLD].count && j < left[NEW].count;) {
    const struct entry *old = &left[OLD].items[i];
    const struct entry *new = &left[NEW].items[j];
    if (old->key == new->key && is_same_code(old->loop->first, new->loop->first)) {
      join(old->loop, new->loop);
    }
    i += old->key <= new->key;
    j += new->key <= old->key;
  }
}

static bool are_like_names(const char *first, const char *second) {
  size_t first_length = strlen(first);
  size_t second_length = strlen(second);
  size_t shorter = MIN(first_length, second_length);
  size_t start = 0;
  while (start < shorter && first[start] == second[start]) {
    start++;
  }
  size_t end = 0;
  while (start + end < shorter &&
         first[first_length - 1 - end] == second[second_length - 1 - end]) {
    end++;
  }
  return (double)(start + end) >= LIKE_NAME_SHARE * (double)shorter || strstr(first, second) ||
         strstr(second, first);
}

static bool have_same_shape(const struct gate_loop *before, const struct gate_loop *after) {
  const uint16_t *old = before->histogram.counts;
  const uint16_t *new = after->histogram.counts;
  bool walks_nothing = before->strides.stride == 0 && after->strides.stride == 0;
  bool has_same_data = walks_nothing
                           ? old[BIN_LOAD] == new[BIN_LOAD] && old[BIN_CALL] == new[BIN_CALL]
                           : sources_have_same_data(before, after);
  return has_same_data && before->cost.is_outer == after->cost.is_outer &&
         (old[BIN_STORE] > 0) == (new[BIN_STORE] > 0);
}

static bool has_paired_sibling(const struct source_loop *loop) {
  return (loop->previous && loop->previous->partner) || (loop->next && loop->next->partner);
}

/* Nothing proves that a loop in another function is the same one, so it takes two signs of three:
 * its work, its function's name, and its place with its data. */
static bool may_have_moved(const struct groups *groups, const struct entry *old,
                           const struct entry *new, bool took_its_place) {
  const struct gate_loop *before = old->loop->first;
  const struct gate_loop *after = new->loop->first;
  if (has_paired_sibling(old->loop) && has_paired_sibling(new->loop)) {
    return false;
  }
  bool is_alone = groups->unpaired[OLD].count == 1 && groups->unpaired[NEW].count == 1;
  bool has_place = is_alone || (took_its_place && groups->parts & BY_FILE_NAME);
  bool has_work =
      histogram_includes(&after->histogram, &before->histogram) ||
      histogram_likeness(&before->histogram, &after->histogram) >= HISTOGRAM_LEAST_LIKENESS;
  int signs = has_work + are_like_names(before->origin, after->origin) +
              (has_place && have_same_shape(before, after));
  return signs >= 2;
}

/* Few edits make a loop far more or less likely to run, and a large function has many like ones. */
static bool are_entered_alike(const struct gate_loop *before, const struct gate_loop *after) {
  double less = MIN(before->entry_odds, after->entry_odds);
  return less == 0 || MAX(before->entry_odds, after->entry_odds) <= MOST_ODDS_RATIO * less;
}

/* Negative if they are not to be paired. A loop that stands where another stood, in the same
 * function, is that loop rewritten, however different it looks. */
static double score(const struct groups *groups, const struct entry *old, const struct entry *new) {
  const struct gate_loop *before = old->loop->first;
  const struct gate_loop *after = new->loop->first;
  bool took_its_place = old->paired_before == new->paired_before;
  double likeness = histogram_likeness(&before->histogram, &after->histogram);
  bool is_alike = likeness >= HISTOGRAM_LEAST_LIKENESS;
  bool may_pair;
  if (groups->parts & BY_ORIGIN) {
    may_pair = is_alike || (took_its_place && groups->parts & BY_WIDTH) ||
               sources_have_same_data(before, after);
  } else if (groups->parts & BY_HOST) {
    may_pair = are_entered_alike(before, after) &&
               (is_alike || (groups->all[OLD].count == 1 && groups->all[NEW].count == 1));
  } else {
    may_pair = may_have_moved(groups, old, new, took_its_place);
    likeness += are_like_names(before->origin, after->origin) ? LIKE_NAME_BONUS : 0;
  }
  if (!may_pair) {
    return -1;
  }
  int nesting = (before->cost.is_outer == after->cost.is_outer) + (before->depth == after->depth) +
                (before->cost.is_cold == after->cost.is_cold);
  return likeness + took_its_place + SAME_NESTING_BONUS * nesting +
         (gate_costs_are_close(&before->cost, &after->cost) ? SAME_COST_BONUS : 0) +
         (are_entered_alike(before, after) ? LIKE_ODDS_BONUS : 0) +
         (sources_have_same_data(before, after) ? SAME_DATA_BONUS : 0);
}

static const struct pairing *better(const struct pairing *first, const struct pairing *second) {
  return !first || (second && second->total > first->total) ? second : first;
}

/* `tree` is a Fenwick tree of the best pairing that ends at each old loop. */
static const struct pairing *best_before(const struct pairing **tree, size_t index) {
  const struct pairing *best = NULL;
  for (; index > 0; index &= index - 1) {
    best = better(best, tree[index - 1]);
  }
  return best;
}

static void offer(const struct pairing **tree, size_t size, size_t index,
                  const struct pairing *pairing) {
  for (; index < size; index |= index + 1) {
    tree[index] = better(pairing, tree[index]);
  }
}

/* Makes the pairs with the best total score that keep the loops' order. Ties go to the later
 * loops, as ids count from the end. Returns false if there are none. */
static bool pair_in_order(struct groups *groups) {
  list_unpaired(groups);
  struct entries old = groups->unpaired[OLD];
  struct entries new = groups->unpaired[NEW];
  const struct pairing **tree = ARENA_ARRAY(groups->arena, const struct pairing *, old.count);
  for (size_t j = 0; j < new.count; j++) {
    size_t middle = (2 * j + 1) * old.count / (2 * new.count);
    for (size_t i = MIN(old.count, middle + REACH + 1); i-- > middle - MIN(middle, REACH);) {
      struct pairing pairing = {score(groups, &old.items[i], &new.items[j]), best_before(tree, i),
                                old.items[i].loop, new.items[j].loop};
      if (pairing.total >= 0) {
        pairing.total += pairing.previous ? pairing.previous->total : 0;
        offer(tree, old.count, i, arena_copy(groups->arena, &pairing, 1, sizeof pairing));
      }
    }
  }
  const struct pairing *best = best_before(tree, old.count);
  for (const struct pairing *pairing = best; pairing; pairing = pairing->previous) {
    join(pairing->old, pairing->new);
  }
  return best != NULL;
}

/* Takes the entries with this key off the front. */
static struct entries take_group(struct entries *entries, uint64_t key) {
  struct entries group = {entries->items, 0};
  while (group.count < entries->count && group.items[group.count].key == key) {
    group.count++;
  }
  entries->items += group.count;
  entries->count -= group.count;
  return group;
}

static void pair_by(struct arena *arena, const struct source_list lists[SIDES], unsigned parts) {
  struct entries all[SIDES];
  for (enum side side = OLD; side < SIDES; side++) {
    size_t count = lists[side].count;
    all[side] = (struct entries){ARENA_ARRAY(arena, struct entry, count), count};
    for (size_t i = 0; i < count; i++) {
      all[side].items[i].loop = &lists[side].items[i];
      all[side].items[i].key = key_of(&lists[side].items[i], parts);
    }
    qsort(all[side].items, count, sizeof(struct entry), by_key);
  }
  while (all[OLD].count > 0 && all[NEW].count > 0) {
    uint64_t key = MIN(all[OLD].items->key, all[NEW].items->key);
    struct groups groups = {arena, parts,
                            .all = {take_group(&all[OLD], key), take_group(&all[NEW], key)}};
    struct arena_mark mark = arena_mark(arena);
    if (parts & BY_ORIGIN) {
      pair_in_place(groups.all);
    }
    pair_same_code(&groups);
    for (int round = 0; round < MOST_ROUNDS && !(parts & BY_CODE); round++) {
      if (!pair_in_order(&groups)) {
        break;
      }
    }
    arena_release(arena, mark);
  }
}

static bool has_unpaired(struct source_list list) {
  for (size_t i = 0; i < list.count; i++) {
    if (!list.items[i].partner) {
      return true;
    }
  }
  return false;
}

void match_sources(struct arena *arena, struct source_list old, struct source_list new) {
  for (size_t i = 0; i < COUNT_OF(keys) && has_unpaired(old) && has_unpaired(new); i++) {
    struct arena_mark mark = arena_mark(arena);
    pair_by(arena, (struct source_list[]){old, new}, keys[i]);
    arena_release(arena, mark);
  }
}
