/* What instructions do to integer registers and to memory, in a form that is quick to run. */
#ifndef UOPLINT_FLOW_EFFECTS_H
#define UOPLINT_FLOW_EFFECTS_H

#include "flow/flow.h"

/* A slot holds a value: that of a general register, or one of these. */
enum {
  SLOT_ZERO,
  SLOT_UNKNOWN, /* differs from every other value, each time that it is read */
  SLOT_MEMORY,  /* what the instruction has loaded, or is about to store */
  SLOT_PC,      /* where a block's copy starts, less where the first one did */
  SLOT_INPUTS,  /* these two belong to one instruction at a time */
  SLOT_NEW_BASE,
  SLOT_FIRST_REGISTER,
  SLOT_COUNT = 64,
};

enum effect_kind {
  EFFECT_SUM,     /* target = first * first_factor + second * second_factor + constant */
  EFFECT_PRODUCT, /* target = first * second */
  EFFECT_OPAQUE,  /* target = some function of first and second, named by constant */
  EFFECT_LOAD,    /* SLOT_MEMORY = the bytes at the address that a sum gives */
  EFFECT_STORE,   /* the bytes at the address that a sum gives = SLOT_MEMORY */
};

struct effect {
  uint8_t kind; /* enum effect_kind */
  uint8_t target;
  uint8_t first;
  uint8_t second;
  uint32_t access; /* of a load or store: its index */
  uint64_t first_factor;
  uint64_t second_factor;
  uint64_t constant;
};

enum {
  ACCESS_LARGEST = 64, /* bytes; the rest of a larger one is not followed */
};

/* A load or a store. Addresses are made up, and only their differences mean anything. */
struct access {
  uint32_t step;
  uint8_t size; /* 0 if the address is not known */
  bool is_store;
  bool is_regular; /* its stride is the same in every pass */
  uint64_t address;
  uint64_t stride; /* from the pass before */
};

struct effect_list {
  const struct effect *effects;
  uint32_t effect_count;
  struct access *accesses; /* in the order that they happen */
  uint32_t access_count;
  uint32_t store_count;
  uint8_t slot_count;
  uint64_t least_step;    /* that any register takes from one pass to the next, up or down */
  const uint8_t *slots;   /* by register; 0 for one that the path does not use */
  uint64_t moving_slots;  /* a mask of those that end each pass with another value */
  bool has_hidden_stores; /* so a load may give another value each time; set by the caller */
};

struct effect_list flow_effects_of_path(struct isa *isa, struct arena *arena,
                                        const struct flow_path *path);

/* Sets the address and the stride of each access, and the least step. */
void flow_trace_addresses(struct arena *arena, struct effect_list *list);

/* If nothing that the path is seen to do can change the outcome of any of its exit tests, the load
 * that one of them takes its value from; else NULL. The addresses must have been traced. */
const struct access *flow_find_awaited_load(struct isa *isa, const struct flow_path *path,
                                            const struct effect_list *list);

/* A made-up value, far from those of all other seeds (the finaliser of MurmurHash3). */
static inline uint64_t scramble(uint64_t seed) {
  seed = (seed ^ seed >> 33) * 0xff51afd7ed558ccd;
  seed = (seed ^ seed >> 33) * 0xc4ceb9fe1a85ec53;
  return seed ^ seed >> 33;
}

#endif
