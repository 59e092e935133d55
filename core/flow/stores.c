#include "flow/stores.h"

#include "base/util.h"

enum {
  LINE_BITS = 6, /* stores are hashed by the line in which they start */
};

struct store_log store_log_new(struct arena *arena, uint32_t most_stores) {
  unsigned bucket_bits = highest_bit(most_stores | 8) + 2;
  return (struct store_log){
      .stores = arena_uninitialized(arena, most_stores, sizeof(struct store)),
      .buckets = ARENA_ARRAY(arena, uint32_t, bit(bucket_bits)),
      .bucket_bits = bucket_bits,
  };
}

static uint32_t *bucket_of(const struct store_log *log, uint64_t line) {
  const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  return &log->buckets[(line >> LINE_BITS) * golden_ratio >> (64 - log->bucket_bits)];
}

void store_log_add(struct store_log *log, uint64_t address, uint8_t size, uint64_t value) {
  uint32_t *bucket = bucket_of(log, address);
  /* Dropping the store that this one overwrites keeps every bucket short. */
  for (uint32_t *link = bucket; *link; link = &log->stores[*link - 1].older) {
    const struct store *old = &log->stores[*link - 1];
    if (old->address == address && old->size == size) {
      *link = old->older;
      break;
    }
  }
  log->stores[log->count++] = (struct store){address, value, *bucket, size};
  *bucket = log->count;
  log->regions |= store_region(address - ACCESS_LARGEST) | store_region(address + ACCESS_LARGEST);
  log->largest_size = MAX(log->largest_size, size);
}

uint64_t store_bytes_from(const struct store *store, uint64_t address) {
  uint64_t after = store->address - address;
  uint64_t before = address - store->address;
  if (after < ACCESS_LARGEST) {
    return mask_of_bytes(store->size) << after;
  }
  return before < ACCESS_LARGEST ? mask_of_bytes(store->size) >> before : 0;
}

const struct store *store_log_search(const struct store_log *log, uint64_t address,
                                     uint64_t bytes) {
  uint64_t first_line = (address + 1 - log->largest_size) & ~(bit(LINE_BITS) - 1);
  uint64_t span = address + highest_bit(bytes) - first_line;
  uint32_t newest = 0;
  for (uint64_t offset = 0; offset <= span; offset += bit(LINE_BITS)) {
    uint32_t number = *bucket_of(log, first_line + offset);
    for (; number > newest; number = log->stores[number - 1].older) {
      if (store_bytes_from(&log->stores[number - 1], address) & bytes) {
        newest = number;
      }
    }
  }
  return newest ? &log->stores[newest - 1] : NULL;
}
