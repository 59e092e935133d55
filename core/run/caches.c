#include "run/caches.h"

#include "base/util.h"
#include "run/prefetcher.h"

#include <math.h>

enum {
  TRANSLATIONS = 1 << 15,
  MOST_CONFLICTING_SETS = 16,
  GAP_SCALE = 16,
};

/* L2 or L3. Each set holds its tags from the most recently used to the least. */
struct sets {
  uint32_t *tags;
  uint32_t count; /* 0 for a level that the CPU lacks */
  uint32_t ways;
  uint32_t random;
};

/* When a page entered each TLB, counted in that TLB's misses. It leaves once as many others have
 * entered as the TLB holds. */
struct translation {
  uint64_t page;
  uint32_t l1_time;
  uint32_t l2_time;
};

/* The misses in one set of L1. Gaps are counted in the misses of all sets. */
struct set_misses {
  uint64_t latest;
  uint32_t run;      /* of short gaps */
  uint32_t mean_gap; /* times GAP_SCALE */
};

struct outer_caches {
  struct model_hierarchy hierarchy;
  uint32_t l1_sets;
  unsigned page_shift;
  struct sets l2;
  struct sets l3;
  struct prefetcher *prefetcher;
  unsigned store_queue;
  uint64_t l1_misses;
  struct set_misses *set_misses;
  uint32_t l1_tlb_misses;
  uint32_t l2_tlb_misses;
  uint64_t *l1_tlb; /* a ring of its pages */
  uint32_t l1_tlb_oldest;
  struct translation translations[TRANSLATIONS];
};

static struct sets new_sets(struct arena *arena, uint64_t lines, unsigned ways) {
  uint32_t usable = (uint32_t)MIN(ways, lines);
  struct sets sets = {.ways = usable > 0 ? usable : 1};
  sets.count = (uint32_t)(lines / sets.ways);
  sets.tags = ARENA_ARRAY(arena, uint32_t, lines);
  return sets;
}

static uint64_t lines_in(const struct caches *caches, const struct model_level *level) {
  return (uint64_t)level->kilobytes * 1024 >> caches->line_shift;
}

struct caches *caches_new(struct arena *arena, const struct model_hierarchy *hierarchy,
                          unsigned store_queue) {
  const struct model_level *levels = hierarchy->levels;
  struct caches *caches = ARENA_NEW(arena, struct caches);
  struct outer_caches *outer = ARENA_NEW(arena, struct outer_caches);
  caches->outer = outer;
  caches->line_shift = highest_bit(hierarchy->line_bytes);
  outer->hierarchy = *hierarchy;
  outer->l1_sets = MAX(lines_in(caches, &levels[CACHE_L1]) / levels[CACHE_L1].ways, 1U);
  caches->lines =
      ARENA_ARRAY(arena, struct cache_l1_line, 1 + outer->l1_sets * levels[CACHE_L1].ways);
  caches->lines->number = UINT64_MAX;
  outer->store_queue = store_queue;
  outer->set_misses = ARENA_ARRAY(arena, struct set_misses, outer->l1_sets);
  outer->page_shift = highest_bit((uint64_t)hierarchy->page_kilobytes * 1024);
  outer->l2 = new_sets(arena, lines_in(caches, &levels[CACHE_L2]), levels[CACHE_L2].ways);
  outer->l3 = new_sets(arena, lines_in(caches, &levels[CACHE_L3]), levels[CACHE_L3].ways);
  outer->l1_tlb = ARENA_ARRAY(arena, uint64_t, hierarchy->l1_tlb_entries);
  outer->prefetcher = prefetcher_new(arena, hierarchy);
  return caches;
}

/* Says whether the line was there, and makes it the most recently used. A miss displaces any line
 * of the older half, so that an array a little too large keeps some of its lines, as on hardware.
 */
static inline bool use_line(struct sets *sets, uint64_t place, uint64_t number) {
  if (sets->count == 0) {
    return false;
  }
  uint32_t ways = sets->ways;
  uint32_t *set = &sets->tags[(size_t)((uint32_t)place % sets->count) * ways];
  uint32_t tag = (uint32_t)(number + (number >> 32) * 0x9e3779b1) + 1;
  uint32_t moved = tag;
#pragma GCC unroll 4
  for (uint32_t way = 0; way < ways; way++) {
    uint32_t held = set[way];
    set[way] = moved;
    if (held == tag || held == 0) {
      return held == tag;
    }
    moved = held;
  }
  sets->random = sets->random * 1664525 + 1013904223;
  uint32_t spared = (uint32_t)((uint64_t)sets->random * (ways / 2) >> 32);
  if (spared > 0) {
    set[ways - spared] = moved;
  }
  return false;
}

/* Outer levels see physical addresses, in which a stride of many pages does not keep to one set.
 * This spreads such strides too, but fills a cache evenly with an array wherever that lies, so that
 * a result does not depend on it. */
static uint64_t spread(uint64_t page) {
  return page + (page >> 8) + (page >> 13);
}

static cache_outcome find_level(struct caches *caches, uint64_t address) {
  struct outer_caches *outer = caches->outer;
  uint64_t offset = address & (bit(outer->page_shift) - 1);
  uint64_t physical = spread(address >> outer->page_shift) << outer->page_shift | offset;
  uint64_t place = physical >> caches->line_shift;
  uint64_t number = address >> caches->line_shift;
  if (use_line(&outer->l2, place, number)) {
    return CACHE_L2;
  }
  return use_line(&outer->l3, place, number) ? CACHE_L3 : CACHE_MEMORY;
}

/* The hints of one page's lines lie together, if in another order. */
static void forget_hints(struct caches *caches, uint64_t page) {
  unsigned shift = caches->outer->page_shift;
  size_t count = MIN(MAX(bit(shift) >> caches->line_shift, 1), CACHE_HINTS);
  size_t one = caches_hint(caches, page << shift >> caches->line_shift) - caches->hints;
  memset(&caches->hints[one & -count], 0, count * sizeof *caches->hints);
}

static void enter_l1_tlb(struct caches *caches, uint64_t page) {
  struct outer_caches *outer = caches->outer;
  uint64_t *oldest = &outer->l1_tlb[outer->l1_tlb_oldest++];
  outer->l1_tlb_oldest *= outer->l1_tlb_oldest < outer->hierarchy.l1_tlb_entries;
  forget_hints(caches, *oldest);
  *oldest = page;
}

static cache_outcome translate(struct caches *caches, uint64_t address) {
  struct outer_caches *outer = caches->outer;
  uint64_t page = address >> outer->page_shift;
  struct translation *entry =
      &outer->translations[(page + page / TRANSLATIONS * 4099) % TRANSLATIONS];
  bool is_new = entry->page != page;
  entry->page = page;
  if (!is_new && outer->l1_tlb_misses - entry->l1_time < outer->hierarchy.l1_tlb_entries) {
    return 0;
  }
  entry->l1_time = ++outer->l1_tlb_misses;
  enter_l1_tlb(caches, page);
  if (!is_new && outer->l2_tlb_misses - entry->l2_time < outer->hierarchy.l2_tlb_entries) {
    return CACHE_L2_TLB;
  }
  entry->l2_time = ++outer->l2_tlb_misses;
  return CACHE_PAGE_WALK;
}

static cache_outcome find_conflict(struct outer_caches *outer, uint32_t set) {
  struct set_misses *misses = &outer->set_misses[set];
  uint64_t gap = ++outer->l1_misses - misses->latest;
  misses->latest = outer->l1_misses;
  /* Without a branch, since random misses would mispredict it. */
  bool is_short = 2 * gap < MIN(3 * MOST_CONFLICTING_SETS, outer->l1_sets);
  uint32_t scaled = (uint32_t)gap * GAP_SCALE;
  misses->mean_gap = misses->run > 0 ? (3 * misses->mean_gap + scaled) / 4 : scaled;
  misses->run = (misses->run + (misses->run < UINT16_MAX)) * is_short;
  if (misses->run < outer->hierarchy.levels[CACHE_L1].ways) {
    return 0;
  }
  unsigned power = highest_bit(3 * misses->mean_gap / (2 * GAP_SCALE));
  return (cache_outcome)(CACHE_CONFLICT * (1 + power));
}

/* The line itself if L1 has it, or else the one to displace. */
static struct cache_l1_line *find_in_l1(struct caches *caches, uint32_t set_number,
                                        uint64_t number) {
  unsigned ways = caches->outer->hierarchy.levels[CACHE_L1].ways;
  struct cache_l1_line *set = &caches->lines[1 + (size_t)set_number * ways];
  uint64_t oldest = UINT64_MAX;
#pragma GCC unroll 4
  for (unsigned way = 0; way < ways; way++) {
    if (set[way].number == number) {
      return &set[way];
    }
    oldest = MIN(oldest, set[way].last_use << 8 | way);
  }
  return &set[oldest & UINT8_MAX];
}

cache_outcome caches_search(struct caches *caches, uint64_t instruction, uint64_t address) {
  uint64_t number = address >> caches->line_shift;
  uint32_t set = (uint32_t)number % caches->outer->l1_sets;
  struct cache_l1_line *line = find_in_l1(caches, set, number);
  cache_outcome outcome = translate(caches, address);
  *caches_hint(caches, number) = (uint16_t)(line - caches->lines);
  if (line->number != number) {
    outcome |= find_level(caches, address) | find_conflict(caches->outer, set);
    if (prefetcher_foresaw(caches->outer->prefetcher, instruction, address, number)) {
      outcome |= CACHE_PREFETCHED;
    }
    *line = (struct cache_l1_line){.number = number};
  }
  line->last_use = ++caches->clock;
  return outcome;
}

/* Each set overlaps only a few misses. Waiting stores ask for their lines early, and those that a
 * set has no way for lose them again before their turn. */
static double conflict_cycles(const struct outer_caches *outer, cache_outcome outcome,
                              bool is_store) {
  const struct model_hierarchy *hierarchy = &outer->hierarchy;
  const struct model_level *level = &hierarchy->levels[MIN(cache_outcome_level(outcome), CACHE_L3)];
  double sets = (double)bit((outcome & CACHE_CONFLICT_MASK) / CACHE_CONFLICT - 1);
  double cycles = 0;
  if (hierarchy->conflict_misses > 0) {
    double transfer = (double)hierarchy->line_bytes / level->bandwidth;
    cycles = transfer + ((double)level->latency / hierarchy->conflict_misses - transfer) / sets;
  }
  double ways = hierarchy->levels[CACHE_L1].ways;
  double queue = fmax(outer->store_queue, ways + 1);
  double lost = is_store ? (queue - ways * sets) / (queue - ways) : 0;
  return fmax(cycles, lost * hierarchy->conflict_store_cycles);
}

struct cache_cost caches_cost(const struct caches *caches, cache_outcome outcome, bool is_store) {
  const struct model_hierarchy *hierarchy = &caches->outer->hierarchy;
  struct cache_cost cost = {0};
  if (outcome & CACHE_L2_TLB) {
    cost = (struct cache_cost){hierarchy->l2_tlb_latency, hierarchy->l2_tlb_interval};
  } else if (outcome & CACHE_PAGE_WALK) {
    cost.latency = hierarchy->page_walk_latency;
    cost.line_cycles = (double)cost.latency / hierarchy->page_walks;
  }
  enum cache_level source = cache_outcome_level(outcome);
  if (source == CACHE_L1) {
    /* With no line to bring, Zen 5's second TLB answers once a cycle. */
    cost.line_cycles = outcome == CACHE_L2_TLB ? fmin(cost.line_cycles, 1) : cost.line_cycles;
    return cost;
  }
  const struct model_level *level = &hierarchy->levels[source];
  cost.line_cycles = fmax(cost.line_cycles, (double)hierarchy->line_bytes / level->bandwidth);
  if (outcome & CACHE_PREFETCHED) {
    cost.latency = 0;
  } else {
    cost.latency += level->latency - MIN(level->latency, hierarchy->levels[CACHE_L1].latency);
    cost.line_cycles = fmax(cost.line_cycles, (double)level->latency / level->misses);
  }
  if (outcome & CACHE_CONFLICT_MASK) {
    cost.line_cycles = fmax(cost.line_cycles, conflict_cycles(caches->outer, outcome, is_store));
  }
  return cost;
}
