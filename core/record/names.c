#include "record/names.h"

#include "base/util.h"

struct wanted_name {
  const struct record_names *names;
  const void *item;
};

struct record_numbering *numbering_start(struct arena *arena) {
  struct record_numbering *numbering = ARENA_NEW(arena, struct record_numbering);
  numbering->strings.arena = numbering->locations.arena = arena;
  return numbering;
}

static struct numbered_address *slot_for(struct record_numbering *numbering, const void *address) {
  return &numbering->recent[hash_word((uintptr_t)address, 0) % COUNT_OF(numbering->recent)];
}

static bool is_string(const void *key, uint32_t number) {
  const struct wanted_name *wanted = key;
  return same_string(names_string(wanted->names, number), wanted->item);
}

static uint32_t add_string(struct record_numbering *numbering, const char *string) {
  struct arena *arena = numbering->strings.arena;
  struct record_names *names = &numbering->names;
  uint64_t hash = hash_string(string, 0);
  struct hash_slot *slot =
      hash_index_find(&numbering->strings, hash, is_string, &(struct wanted_name){names, string});
  if (!slot->number) {
    const char *copy = arena_string(arena, string);
    *ARENA_PUSH(arena, names->strings, names->string_count) = copy;
    hash_index_add(&numbering->strings, slot, hash, names->string_count);
  }
  return slot->number;
}

uint32_t numbering_of_string(struct record_numbering *numbering, const char *string) {
  if (!string) {
    return 0;
  }
  struct numbered_address *slot = slot_for(numbering, string);
  if (slot->address != string || slot->era != numbering->era) {
    *slot = (struct numbered_address){string, numbering->era, add_string(numbering, string)};
  }
  return slot->number;
}

static bool is_location(const void *key, uint32_t number) {
  const struct wanted_name *wanted = key;
  const struct uoplint_location *one = wanted->item;
  const struct uoplint_location *other = names_location(wanted->names, number);
  return one->line == other->line && one->column == other->column && one->file == other->file &&
         one->function == other->function && one->inlined_at == other->inlined_at &&
         one->in_system_header == other->in_system_header;
}

static uint32_t add_location(struct record_numbering *numbering,
                             const struct uoplint_location *location) {
  struct record_names *names = &numbering->names;
  uint32_t inlined_at = numbering_of_location(numbering, location->inlined_at);
  uint32_t file = numbering_of_string(numbering, location->file);
  uint32_t function = numbering_of_string(numbering, location->function);
  struct uoplint_location own = *location;
  own.file = names_string(names, file);
  own.function = names_string(names, function);
  own.inlined_at = names_location(names, inlined_at);
  uint64_t hash = hash_word(file, hash_word(function, hash_word(inlined_at, 0)));
  hash = hash_word((uint64_t)own.column << 32 | own.line, hash);
  struct hash_slot *slot =
      hash_index_find(&numbering->locations, hash, is_location, &(struct wanted_name){names, &own});
  if (!slot->number) {
    struct arena *arena = numbering->locations.arena;
    struct uoplint_location *copy = arena_uninitialized(arena, 1, sizeof *copy);
    *copy = own;
    *ARENA_PUSH(arena, names->locations, names->location_count) = copy;
    hash_index_add(&numbering->locations, slot, hash, names->location_count);
  }
  return slot->number;
}

uint32_t numbering_of_location(struct record_numbering *numbering,
                               const struct uoplint_location *location) {
  if (!location) {
    return 0;
  }
  struct numbered_address *slot = slot_for(numbering, location);
  if (slot->address != location || slot->era != numbering->era) {
    *slot = (struct numbered_address){location, numbering->era, add_location(numbering, location)};
  }
  return slot->number;
}
