/* What a compiler's lines of text decode to. Most of them repeat, in a unit and in a build. Bytes
 * take less time to decode again than to look up. */
#ifndef UOPLINT_FLOW_DECODED_H
#define UOPLINT_FLOW_DECODED_H

#include "base/hash_index.h"
#include "isa/isa.h"

enum piece_form {
  PIECE_FORM_TEXT,
  PIECE_FORM_INTEL_TEXT,
  PIECE_FORM_BEFORE_LABEL, /* all but the number of the label that ends it */
  PIECE_FORM_INTEL_BEFORE_LABEL,
};

struct piece_key {
  enum piece_form form;
  const void *bytes;
  size_t size;
};

struct decoded_piece;

/* Start one as `struct decoded_pieces pieces = {.index.arena = arena};`. */
struct decoded_pieces {
  struct hash_index index;
  const struct decoded_piece **items;
};

struct decoded_search {
  const struct isa_instruction *found; /* or NULL */
  struct hash_slot *slot;              /* NULL if such a piece is not remembered */
  uint64_t hash;
};

/* `pieces` may be NULL. */
struct decoded_search decoded_find(struct decoded_pieces *pieces, struct piece_key key);

/* After the search that failed to find it, and before any other. Returns the lasting copy. */
const struct isa_instruction *decoded_add(struct decoded_pieces *pieces,
                                          struct decoded_search search, struct piece_key key,
                                          const struct isa_instruction *code);

#endif
