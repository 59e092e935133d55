#include "record/code.h"

#include "base/util.h"
#include "record/packing.h"

#include <math.h>
#include <stdlib.h>

enum {
  LONGEST_NUMBER = 10,
  NUMBERS_OF_BLOCK = 5,
  NUMBERS_OF_EDGE = 2,
  NUMBERS_OF_PIECE = 12,
};

struct packer {
  struct record_numbering *numbering;
  struct record_code *code;
  uint8_t *next;
  struct hash_index identities;
  const void **addresses; /* of each identity */
  double frequency;       /* the last ones */
  uint32_t location;
};

static void put(struct packer *packer, uint64_t number) {
  uint8_t *next = packer->next;
  for (; number >= 0x80; number >>= 7) {
    *next++ = (uint8_t)number | 0x80;
  }
  *next++ = (uint8_t)number;
  packer->next = next;
}

static uint64_t fold_sign(int64_t number) {
  return (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
}

static void put_string(struct packer *packer, const char *string) {
  if (string) {
    put(packer, numbering_of_string(packer->numbering, string));
  }
}

struct wanted_identity {
  const struct packer *packer;
  const void *address;
};

static bool is_identity(const void *key, uint32_t number) {
  const struct wanted_identity *wanted = key;
  return wanted->packer->addresses[number - 1] == wanted->address;
}

static uint32_t identity_of(struct packer *packer, const void *address) {
  uint64_t hash = hash_word((uintptr_t)address, 0);
  struct hash_slot *slot = hash_index_find(&packer->identities, hash, is_identity,
                                           &(struct wanted_identity){packer, address});
  if (!slot->number) {
    *ARENA_PUSH(packer->identities.arena, packer->addresses, packer->code->identity_count) =
        address;
    hash_index_add(&packer->identities, slot, hash, packer->code->identity_count);
  }
  return slot->number;
}

static unsigned flag_if(bool condition, unsigned flag) {
  return condition ? flag : 0;
}

static unsigned flags_of_memory(const struct uoplint_memory *memory) {
  return flag_if(memory->is_spill, MEMORY_IS_SPILL) |
         flag_if(memory->is_volatile, MEMORY_IS_VOLATILE) |
         flag_if(memory->is_read_only, MEMORY_IS_READ_ONLY) |
         flag_if(memory->name, MEMORY_HAS_NAME) | flag_if(memory->object, MEMORY_HAS_OBJECT) |
         flag_if(memory->handle, MEMORY_HAS_HANDLE);
}

static void put_memory(struct packer *packer, const struct uoplint_memory *memory, unsigned flags) {
  put(packer, flags);
  put_string(packer, memory->name);
  if (memory->object) {
    put(packer, identity_of(packer, memory->object));
    put(packer, fold_sign(memory->offset));
    put(packer, fold_sign(memory->stride));
  }
  if (memory->handle) {
    put(packer, identity_of(packer, memory->handle));
  }
}

static size_t size_of(const struct uoplint_piece *piece) {
  return piece->text && piece->size == 0 ? strlen(piece->text) : piece->size;
}

static void put_piece(struct packer *packer, const struct uoplint_piece *piece, bool has_origins) {
  const struct uoplint_location *location = has_origins ? piece->location : NULL;
  const char *variable = has_origins ? piece->variable : NULL;
  unsigned memory_flags = has_origins ? flags_of_memory(&piece->memory) : 0;
  put(packer, flag_if(piece->text, PIECE_IS_TEXT) | flag_if(piece->symbol, PIECE_HAS_SYMBOL) |
                  flag_if(location, PIECE_HAS_LOCATION) | flag_if(variable, PIECE_HAS_VARIABLE) |
                  flag_if(memory_flags, PIECE_HAS_MEMORY));
  size_t size = size_of(piece);
  put(packer, size);
  if (size > 0) {
    memcpy(packer->next, piece->text ? (const void *)piece->text : piece->bytes, size);
    packer->next += size;
  }
  if (piece->symbol) {
    put_string(packer, piece->symbol);
    put(packer, fold_sign(piece->symbol_offset));
  }
  if (location) {
    uint32_t number = numbering_of_location(packer->numbering, location);
    put(packer, fold_sign((int64_t)number - packer->location));
    packer->location = number;
  }
  put_string(packer, variable);
  if (memory_flags) {
    put_memory(packer, &piece->memory, memory_flags);
  }
}

static void put_edge(struct packer *packer, uint32_t from, const struct uoplint_edge *edge) {
  float probability = edge->probability > 0 ? MIN(edge->probability, 1) : 0;
  put(packer, fold_sign((int64_t)edge->target - from) << EDGE_FLAG_COUNT |
                  flag_if(edge->is_fall_through, EDGE_FALLS_THROUGH) |
                  flag_if(probability == 1, EDGE_IS_CERTAIN));
  if (probability != 1) {
    uint32_t bits;
    memcpy(&bits, &probability, sizeof bits);
    put(packer, __builtin_bswap32(bits));
  }
}

static void put_block(struct packer *packer, const struct record_answers *answers, uint32_t index) {
  const struct uoplint_block *block = &answers->function->blocks[index];
  const struct record_block *known = &answers->blocks[index];
  double frequency = block->frequency > 0 && isfinite(block->frequency) ? block->frequency : 0;
  put(packer, flag_if(block->is_cold, BLOCK_IS_COLD) |
                  flag_if(known->code.is_incomplete, BLOCK_IS_INCOMPLETE) |
                  flag_if(frequency != packer->frequency, BLOCK_HAS_NEW_FREQUENCY));
  put(packer, block->depth);
  if (frequency != packer->frequency) {
    uint64_t bits;
    memcpy(&bits, &frequency, sizeof bits);
    put(packer, __builtin_bswap64(bits));
    packer->frequency = frequency;
  }
  put(packer, block->edge_count);
  for (uint32_t i = 0; i < block->edge_count; i++) {
    put_edge(packer, index, &block->edges[i]);
  }
  put(packer, known->code.piece_count);
  for (size_t i = 0; i < known->code.piece_count; i++) {
    put_piece(packer, &known->code.pieces[i], known->has_origins);
  }
  packer->code->edge_count += block->edge_count;
  packer->code->piece_count += known->code.piece_count;
}

static int compare_keys(const void *first, const void *second) {
  return COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

static void put_pairs(struct packer *packer, const struct record_answers *answers) {
  uint64_t *keys =
      arena_uninitialized(packer->identities.arena, answers->apart_count, sizeof *keys);
  for (size_t i = 0; i < answers->apart_count; i++) {
    const struct record_access_pair *pair = &answers->apart[i];
    keys[i] = packing_pair_key(packer->code->identity_count, identity_of(packer, pair->load),
                               identity_of(packer, pair->store));
  }
  qsort(keys, answers->apart_count, sizeof *keys, compare_keys);
  put(packer, answers->apart_count);
  for (size_t i = 0; i < answers->apart_count; i++) {
    put(packer, keys[i] - (i > 0 ? keys[i - 1] : 0));
  }
}

static size_t largest_size(const struct record_answers *answers) {
  size_t numbers = 1 + answers->apart_count;
  size_t bytes = 0;
  for (uint32_t block = 0; block < answers->function->block_count; block++) {
    const struct uoplint_block_code *code = &answers->blocks[block].code;
    numbers += NUMBERS_OF_BLOCK + NUMBERS_OF_PIECE * code->piece_count +
               NUMBERS_OF_EDGE * (size_t)answers->function->blocks[block].edge_count;
    for (size_t i = 0; i < code->piece_count; i++) {
      bytes += size_of(&code->pieces[i]);
    }
  }
  return numbers * LONGEST_NUMBER + bytes;
}

static void keep_string(struct record_numbering *numbering, const char **string) {
  uint32_t number = numbering_of_string(numbering, *string);
  *string = names_string(&numbering->names, number);
}

static void keep_location(struct record_numbering *numbering,
                          const struct uoplint_location **location) {
  uint32_t number = numbering_of_location(numbering, *location);
  *location = names_location(&numbering->names, number);
}

static struct record_code *keep_outline(struct record_numbering *numbering,
                                        const struct record_answers *answers) {
  struct arena *arena = numbering->strings.arena;
  struct record_code *code = ARENA_NEW(arena, struct record_code);
  struct uoplint_function *function = &code->function;
  memcpy(function, answers->function, offsetof(struct uoplint_function, context));
  function->blocks = NULL;
  keep_string(numbering, &function->name);
  keep_string(numbering, &function->symbol);
  keep_string(numbering, &function->tune_cpu);
  keep_string(numbering, &function->arch_cpu);
  keep_location(numbering, &function->location);
  struct record_loop *loops = arena_copy(arena, answers->loops, answers->loop_count, sizeof *loops);
  for (struct record_loop *loop = loops; loop < loops + answers->loop_count; loop++) {
    keep_location(numbering, &loop->facts.location);
    keep_string(numbering, &loop->facts.why_scalar);
    keep_string(numbering, &loop->facts.vectorizing_flag);
  }
  code->loops = loops;
  code->loop_count = answers->loop_count;
  return code;
}

struct record_code *record_pack(struct record_numbering *numbering, struct arena *scratch,
                                const struct record_answers *answers) {
  struct arena_mark mark = arena_mark(scratch);
  numbering_forget_addresses(numbering);
  struct record_code *code = keep_outline(numbering, answers);
  uint8_t *bytes = arena_uninitialized(scratch, largest_size(answers), 1);
  struct packer packer = {numbering, code, bytes, .identities.arena = scratch};
  for (uint32_t block = 0; block < answers->function->block_count; block++) {
    put_block(&packer, answers, block);
  }
  put_pairs(&packer, answers);
  code->size = (uint32_t)(packer.next - bytes);
  code->bytes = arena_copy(numbering->strings.arena, bytes, code->size, 1);
  arena_release(scratch, mark);
  return code;
}
