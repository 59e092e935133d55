/* The stores made so far, found by the bytes that they wrote. */
#ifndef UOPLINT_FLOW_STORES_H
#define UOPLINT_FLOW_STORES_H

#include "flow/effects.h"

struct store {
  uint64_t address;
  uint64_t value; /* the caller's own */
  uint32_t older; /* the next in its bucket, counted from 1 */
  uint8_t size;
};

struct store_log {
  struct store *stores; /* the oldest first */
  uint32_t count;
  uint32_t *buckets;
  uint64_t regions; /* a bit for each that a store is in or near, by store_region() */
  unsigned bucket_bits;
  uint8_t largest_size;
};

struct store_log store_log_new(struct arena *arena, uint32_t most_stores);
void store_log_add(struct store_log *log, uint64_t address, uint8_t size, uint64_t value);

/* Bit i of a mask of bytes stands for the byte at `address` + i. */
static inline uint64_t mask_of_bytes(unsigned count) {
  return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

uint64_t store_bytes_from(const struct store *store, uint64_t address);

/* Unrelated addresses are random, so most loads differ from every store in these bits. */
static inline uint64_t store_region(uint64_t address) {
  return (uint64_t)1 << (address >> 58);
}

const struct store *store_log_search(const struct store_log *log, uint64_t address, uint64_t bytes);

/* The newest store to any of these bytes, or NULL. The mask must not be empty. */
static inline const struct store *store_log_find(const struct store_log *log, uint64_t address,
                                                 uint64_t bytes) {
  return log->regions & store_region(address) ? store_log_search(log, address, bytes) : NULL;
}

#endif
