#include "base/hash_index.h"

enum {
  FIRST_CAPACITY = 64,
  GROWTH = 4,
};

void hash_index_enlarge(struct hash_index *index) {
  if (index->capacity > UINT32_MAX / GROWTH) {
    longjmp(*index->arena->out_of_memory, 1);
  }
  uint32_t capacity = index->capacity ? GROWTH * index->capacity : FIRST_CAPACITY;
  struct hash_slot *slots = ARENA_ARRAY(index->arena, struct hash_slot, capacity);
  for (uint32_t i = 0; i < index->capacity; i++) {
    struct hash_slot old = index->slots[i];
    if (!old.number) {
      continue;
    }
    uint32_t place = old.hash & (capacity - 1);
    while (slots[place].number) {
      place = (place + 1) & (capacity - 1);
    }
    slots[place] = old;
  }
  index->slots = slots;
  index->capacity = capacity;
}
