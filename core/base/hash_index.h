/* Finds items that are kept elsewhere, by their numbers. It takes a tenth of a table's memory, and
 * in a compiler fresh memory costs more than the work that is done in it. */
#ifndef UOPLINT_BASE_HASH_INDEX_H
#define UOPLINT_BASE_HASH_INDEX_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

struct hash_slot {
  uint32_t hash;
  uint32_t number; /* from 1; 0 in an empty slot */
};

/* Start one as `struct hash_index index = {.arena = arena};`. */
struct hash_index {
  struct arena *arena;
  struct hash_slot *slots;
  uint32_t capacity;
  uint32_t count;
};

typedef bool hash_index_test(const void *wanted, uint32_t number);

void hash_index_enlarge(struct hash_index *index);

/* For keys that are a few words long. */
static inline uint64_t hash_word(uint64_t word, uint64_t seed) {
  uint64_t product = (word ^ seed) * 0x9e3779b97f4a7c15;
  return product ^ product >> 32;
}

/* The slot of the wanted item, or the empty one where it belongs. */
static inline struct hash_slot *hash_index_find(struct hash_index *index, uint64_t hash,
                                                hash_index_test *is_wanted, const void *wanted) {
  if (index->count >= index->capacity / 4 * 3) {
    hash_index_enlarge(index);
  }
  for (uint32_t place = (uint32_t)hash;; place++) {
    struct hash_slot *slot = &index->slots[place & (index->capacity - 1)];
    if (!slot->number || (slot->hash == (uint32_t)hash && is_wanted(wanted, slot->number))) {
      return slot;
    }
  }
}

/* `slot` is the empty one that the latest search found. */
static inline void hash_index_add(struct hash_index *index, struct hash_slot *slot, uint64_t hash,
                                  uint32_t number) {
  *slot = (struct hash_slot){(uint32_t)hash, number};
  index->count++;
}

#endif
