/* A unit's strings and source locations, each held once and known by a number that starts at 1. */
#ifndef UOPLINT_RECORD_NAMES_H
#define UOPLINT_RECORD_NAMES_H

#include "base/hash_index.h"
#include "base/table.h"
#include "uoplint/compiler.h"

struct record_names {
  const char **strings;
  uint32_t string_count;
  const struct uoplint_location **locations; /* each after the one that it was inlined at */
  uint32_t location_count;
};

struct record_numbering {
  struct record_names names;
  struct hash_index strings;
  struct hash_index locations;
  /* Most are met again at the same address. */
  struct numbered_address {
    const void *address;
    uint32_t era;
    uint32_t number;
  } recent[1024];
  uint32_t era;
};

/* It keeps its copies in `arena`. */
struct record_numbering *numbering_start(struct arena *arena);

/* Call it when what it was given may since have been freed or changed. */
static inline void numbering_forget_addresses(struct record_numbering *numbering) {
  numbering->era++;
}

/* NULL is 0. */
uint32_t numbering_of_string(struct record_numbering *numbering, const char *string);
uint32_t numbering_of_location(struct record_numbering *numbering,
                               const struct uoplint_location *location);

/* The number must be valid. */
static inline const char *names_string(const struct record_names *names, uint64_t number) {
  return number ? names->strings[number - 1] : NULL;
}

static inline const struct uoplint_location *names_location(const struct record_names *names,
                                                            uint64_t number) {
  return number ? names->locations[number - 1] : NULL;
}

#endif
