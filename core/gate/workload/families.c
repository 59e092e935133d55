#include "gate/workload/families.h"

#include "base/util.h"

/* What speaks for two functions of different names being one, beside their likeness of 0 to 1. */
static const double SAME_CALLS = 0.8;
static const double BOTH_CALLED_ONCE = 0.5;
static const double SAME_CALLER = 0.5;
static const double SAME_SOURCE_NAME = 0.5;
static const double SAME_FILE = 0.2;
static const double LEAST_RENAMED = 0.95;

/* Of a function's calls, for it to be counted with that caller. */
static const double HOSTED_SHARE = 0.8;
/* Of its calls on the other side, for a function to have been all but inlined. */
static const double STRAY_CALLS = 0.1;

enum {
  MOST_RENAMED = 64, /* of the dearest functions without a counterpart */
};

struct side {
  struct kin_list kin; /* by their dearest functions */
  struct table *by_key;
  struct table objects;
  struct table inlined; /* source names */
};

static const struct profile_function *head_of(const struct kin *kin) {
  return kin->functions[0];
}

static const char *object_of(const struct kin *kin) {
  return head_of(kin)->object ? head_of(kin)->object : "";
}

static bool has_key(const struct table *table, const char *key) {
  return table_find(table, key, strlen(key)) != NULL;
}

static void add_function(struct arena *arena, struct side *side,
                         const struct profile_function *function) {
  bool is_named = function->symbol && !strstr(function->symbol, "@plt");
  const char *key = is_named ? work_key(arena, function->symbol) : function->function;
  struct kin *kin = table_value(side->by_key, key, strlen(key), sizeof *kin);
  if (!kin->key) {
    *kin = (struct kin){.key = key, .work = work_start(arena)};
    *ARENA_PUSH(arena, side->kin.items, side->kin.count) = kin;
  }
  *ARENA_PUSH(arena, kin->functions, kin->function_count) = function;
  profile_add(&kin->cycles, function->cycles);
  /* One part of a split function calls the other. */
  kin->calls = MAX(kin->calls, (double)function->calls);
  kin->instructions += (double)function->instructions;
  for (uint32_t i = 0; i < function->part_count; i++) {
    work_add(&kin->work, &function->parts[i], 1);
  }
  table_insert(&side->objects, object_of(kin), strlen(object_of(kin)))->value = kin;
}

static void note_callees(struct side *side, struct kin *kin) {
  for (size_t i = 0; i < kin->work.callees.count; i++) {
    const struct work_count *call = kin->work.callees.items[i];
    struct kin *callee = table_find(side->by_key, call->name, strlen(call->name));
    if (callee && callee != kin && call->count > callee->caller_calls) {
      callee->caller = kin;
      callee->caller_calls = call->count;
    }
  }
  for (size_t i = 0; i < kin->work.inlined.count; i++) {
    const char *name = kin->work.inlined.items[i]->name;
    table_insert(&side->inlined, name, strlen(name))->value = kin;
  }
}

static struct side read_side(struct arena *arena, const struct profile_run *run,
                             struct table *by_key) {
  struct side side = {.by_key = by_key, .objects.arena = arena, .inlined.arena = arena};
  for (uint32_t i = 0; i < run->function_count; i++) {
    add_function(arena, &side, &run->functions[i]);
  }
  for (size_t i = 0; i < side.kin.count; i++) {
    note_callees(&side, side.kin.items[i]);
  }
  return side;
}

static void pair(struct kin *first, struct kin *second) {
  first->counterpart = second;
  second->counterpart = first;
}

/* A function without a symbol is named by its address, which another may have taken. */
static void pair_by_name(const struct side *sides) {
  for (size_t i = 0; i < sides[SIDE_AFTER].kin.count; i++) {
    struct kin *after = sides[SIDE_AFTER].kin.items[i];
    struct kin *before = table_find(sides[SIDE_BEFORE].by_key, after->key, strlen(after->key));
    if (before && (head_of(after)->symbol || head_of(after)->size == head_of(before)->size)) {
      pair(before, after);
    }
  }
}

static bool has_moved_inline(struct arena *arena, const struct kin *kin, const struct side *other) {
  return has_key(&other->inlined, work_source_name(arena, head_of(kin)->function));
}

static struct kin_list list_unpaired(struct arena *arena, const struct side *side,
                                     const struct side *other) {
  struct kin_list list = {0};
  for (size_t i = 0; i < side->kin.count && list.count < MOST_RENAMED; i++) {
    struct kin *kin = side->kin.items[i];
    if (!kin->counterpart && kin->work.instructions > 0 && !has_moved_inline(arena, kin, other)) {
      *ARENA_PUSH(arena, list.items, list.count) = kin;
    }
  }
  return list;
}

/* The two programs may have different names, but a library that both use is not either of them. */
static double weigh_rename(struct arena *arena, const struct side *sides, const struct kin *before,
                           const struct kin *after) {
  if (!same_string(object_of(before), object_of(after)) &&
      (has_key(&sides[SIDE_AFTER].objects, object_of(before)) ||
       has_key(&sides[SIDE_BEFORE].objects, object_of(after)))) {
    return 0;
  }
  const struct profile_function *old_head = head_of(before);
  const struct profile_function *new_head = head_of(after);
  bool has_same_caller =
      before->caller && after->caller && before->caller->counterpart == after->caller;
  bool has_same_name = same_string(work_source_name(arena, old_head->function),
                                   work_source_name(arena, new_head->function));
  bool has_same_file = old_head->location && new_head->location &&
                       finding_same_file(old_head->location, new_head->location);
  double same_calls = after->calls > 1 ? SAME_CALLS : BOTH_CALLED_ONCE;
  return work_likeness(&before->work, &after->work) + same_calls * (before->calls == after->calls) +
         SAME_CALLER * has_same_caller + SAME_SOURCE_NAME * has_same_name +
         SAME_FILE * has_same_file;
}

static void pair_renamed(struct arena *arena, const struct side *sides) {
  struct kin_list old = list_unpaired(arena, &sides[SIDE_BEFORE], &sides[SIDE_AFTER]);
  struct kin_list new = list_unpaired(arena, &sides[SIDE_AFTER], &sides[SIDE_BEFORE]);
  for (;;) {
    struct kin *best[SIDE_COUNT] = {0};
    double best_weight = LEAST_RENAMED;
    struct arena_mark mark = arena_mark(arena);
    for (size_t i = 0; i < old.count; i++) {
      for (size_t j = 0; j < new.count && !old.items[i]->counterpart; j++) {
        double weight =
            new.items[j]->counterpart ? 0 : weigh_rename(arena, sides, old.items[i], new.items[j]);
        if (weight > best_weight) {
          best_weight = weight;
          best[SIDE_BEFORE] = old.items[i];
          best[SIDE_AFTER] = new.items[j];
        }
      }
    }
    arena_release(arena, mark);
    if (!best[SIDE_BEFORE]) {
      return;
    }
    pair(best[SIDE_BEFORE], best[SIDE_AFTER]);
  }
}

static struct kin *root_of(struct kin *kin) {
  while (kin->host) {
    kin = kin->host;
  }
  return kin;
}

/* A function that only this run calls does work that the other did in the caller, or not at all. */
static void find_hosts(struct arena *arena, const struct side *side, const struct side *other) {
  for (size_t i = 0; i < side->kin.count; i++) {
    struct kin *kin = side->kin.items[i];
    struct kin *twin = kin->counterpart;
    if (!kin->caller || kin->caller_calls < HOSTED_SHARE * kin->calls ||
        root_of(kin->caller) == kin) {
      continue;
    }
    if (twin && twin->calls < STRAY_CALLS * kin->calls && has_moved_inline(arena, kin, other)) {
      twin->counterpart = kin->counterpart = NULL;
    }
    kin->host = kin->counterpart ? NULL : kin->caller;
  }
}

static void join(struct arena *arena, struct family *family, int side, struct kin *kin) {
  kin->family = family;
  *ARENA_PUSH(arena, family->sides[side].items, family->sides[side].count) = kin;
}

static void join_with_hosts(struct arena *arena, int side, struct kin *kin) {
  while (!kin->family) {
    struct kin *outermost = kin;
    while (!outermost->host->family) {
      outermost = outermost->host;
    }
    join(arena, outermost->host->family, side, outermost);
  }
}

static void gather(struct arena *arena, const struct side *sides, struct families *families) {
  for (int side = 0; side < SIDE_COUNT; side++) {
    for (size_t i = 0; i < sides[side].kin.count; i++) {
      struct kin *kin = sides[side].kin.items[i];
      if (kin->host) {
        continue;
      }
      struct family *family = kin->counterpart ? kin->counterpart->family : NULL;
      if (!family) {
        family = ARENA_NEW(arena, struct family);
        *ARENA_PUSH(arena, families->items, families->count) = family;
      }
      join(arena, family, side, kin);
    }
    for (size_t i = 0; i < sides[side].kin.count; i++) {
      struct kin *kin = sides[side].kin.items[i];
      if (kin->host) {
        kin->is_foreign = !same_string(object_of(kin), object_of(root_of(kin)));
        join_with_hosts(arena, side, kin);
      }
    }
  }
}

struct families families_find(struct arena *arena, const struct profile_run *before,
                              const struct profile_run *after) {
  struct families families = {.by_key = {{.arena = arena}, {.arena = arena}}};
  struct side sides[SIDE_COUNT] = {read_side(arena, before, &families.by_key[SIDE_BEFORE]),
                                   read_side(arena, after, &families.by_key[SIDE_AFTER])};
  pair_by_name(sides);
  pair_renamed(arena, sides);
  find_hosts(arena, &sides[SIDE_BEFORE], &sides[SIDE_AFTER]);
  find_hosts(arena, &sides[SIDE_AFTER], &sides[SIDE_BEFORE]);
  gather(arena, sides, &families);
  return families;
}
