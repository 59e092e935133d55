#include "flow/decoded.h"

#include "base/table.h"
#include "base/util.h"

enum {
  LONGEST_REMEMBERED = 63,
};

/* Its operands, reads, writes and key follow it. */
struct decoded_piece {
  struct isa_instruction code;
  const uint8_t *key;
  uint8_t key_size;
  uint8_t form;
};

struct wanted_piece {
  const struct decoded_pieces *pieces;
  struct piece_key key;
};

static bool is_piece(const void *context, uint32_t number) {
  const struct wanted_piece *wanted = context;
  const struct decoded_piece *piece = wanted->pieces->items[number - 1];
  return piece->form == wanted->key.form && piece->key_size == wanted->key.size &&
         memcmp(piece->key, wanted->key.bytes, piece->key_size) == 0;
}

struct decoded_search decoded_find(struct decoded_pieces *pieces, struct piece_key key) {
  if (!pieces || key.size == 0 || key.size > LONGEST_REMEMBERED) {
    return (struct decoded_search){0};
  }
  uint64_t hash = hash_bytes(key.bytes, key.size, 0);
  struct hash_slot *slot =
      hash_index_find(&pieces->index, hash, is_piece, &(struct wanted_piece){pieces, key});
  return (struct decoded_search){slot->number ? &pieces->items[slot->number - 1]->code : NULL, slot,
                                 hash};
}

/* Returns the copy, and moves `*room` past it. */
static const void *append(uint8_t **room, const void *items, size_t size) {
  const void *copy = size > 0 ? memcpy(*room, items, size) : *room;
  *room += size;
  return copy;
}

const struct isa_instruction *decoded_add(struct decoded_pieces *pieces,
                                          struct decoded_search search, struct piece_key key,
                                          const struct isa_instruction *code) {
  struct arena *arena = pieces->index.arena;
  size_t operands_size = code->operand_count * sizeof *code->operands;
  size_t reads_size = code->read_count * sizeof *code->reads;
  size_t writes_size = code->write_count * sizeof *code->writes;
  struct decoded_piece *piece = arena_uninitialized(
      arena, sizeof *piece + operands_size + reads_size + writes_size + key.size, 1);
  *piece = (struct decoded_piece){*code, .key_size = (uint8_t)key.size, .form = key.form};
  uint8_t *room = (uint8_t *)(piece + 1);
  piece->code.operands = append(&room, code->operands, operands_size);
  piece->code.reads = append(&room, code->reads, reads_size);
  piece->code.writes = append(&room, code->writes, writes_size);
  piece->key = append(&room, key.bytes, key.size);
  piece->code.symbol = arena_string(arena, code->symbol);
  uint32_t count = pieces->index.count;
  *ARENA_PUSH(arena, pieces->items, count) = piece;
  hash_index_add(&pieces->index, search.slot, search.hash, count);
  return &piece->code;
}
