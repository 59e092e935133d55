/* The data caches, with their prefetchers and TLBs. */
#ifndef UOPLINT_RUN_CACHES_H
#define UOPLINT_RUN_CACHES_H

#include "model/hierarchy.h"

/* Where an access found its line: an enum cache_level, and flags. 0 is a hit in L1 and its TLB. */
typedef uint8_t cache_outcome;

enum {
  CACHE_LEVEL_MASK = 3,
  CACHE_PREFETCHED = 1 << 2, /* a prefetcher had asked that level for it */
  CACHE_L2_TLB = 1 << 3,
  CACHE_PAGE_WALK = 1 << 4,
  /* It is one of a run of misses that keep to a few sets of L1, which have no way free for them.
   * These bits are 1 for one set, 2 for two, 3 for four, and so on. */
  CACHE_CONFLICT = 1 << 5,
  CACHE_CONFLICT_MASK = 7 * CACHE_CONFLICT,
  CACHE_OUTCOME_COUNT = 1 << 8,
};

static inline enum cache_level cache_outcome_level(cache_outcome outcome) {
  return (enum cache_level)(outcome & CACHE_LEVEL_MASK);
}

struct cache_cost {
  unsigned latency; /* beyond that of a hit in L1 */
  /* For how long the line holds the path into L1, which carries one at a time. This stands for both
   * its level's bandwidth and the limit on outstanding misses. */
  double line_cycles;
};

/* What a load, and then a store, would lose to each outcome if no misses overlapped. */
struct miss_weights {
  uint32_t of[2][CACHE_OUTCOME_COUNT];
};

enum {
  CACHE_HINTS = 1 << 13,
};

struct cache_l1_line {
  uint64_t number; /* its address, in lines */
  uint64_t last_use;
};

/* This is here only so that a hit in L1 is inlined. */
struct caches {
  struct cache_l1_line *lines; /* the first is no line, and the sets follow */
  uint64_t clock;
  unsigned line_shift;
  /* Where in `lines` a line was last seen, if the first TLB has held its page since. */
  uint16_t hints[CACHE_HINTS];
  struct outer_caches *outer;
};

/* `store_queue` is the number of stores that may wait for their lines. */
struct caches *caches_new(struct arena *arena, const struct model_hierarchy *hierarchy,
                          unsigned store_queue);
struct cache_cost caches_cost(const struct caches *caches, cache_outcome outcome, bool is_store);

/* `instruction` is any number that tells the instruction from others, such as its address. */
cache_outcome caches_search(struct caches *caches, uint64_t instruction, uint64_t address);

static inline uint16_t *caches_hint(struct caches *caches, uint64_t number) {
  return &caches->hints[(number ^ number / CACHE_HINTS) % CACHE_HINTS];
}

/* Settles most hits in L1. Any other access needs caches_search(). */
static inline bool caches_hit_at_once(struct caches *caches, uint64_t address) {
  uint64_t number = address >> caches->line_shift;
  struct cache_l1_line *line = &caches->lines[*caches_hint(caches, number)];
  if (line->number != number) {
    return false;
  }
  line->last_use = ++caches->clock;
  return true;
}

#endif
