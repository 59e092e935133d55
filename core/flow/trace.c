/* Works out how a path's addresses relate, by running it on made-up values.
 *
 * Every unknown (a register on entry, a symbol, memory that was never written, the result of an
 * operation that is not followed) is a pseudo-random 64-bit number, and sums are worked out
 * exactly. Two addresses then lie close together only if their difference is the same whatever the
 * unknowns are. This is symbolic evaluation with each expression kept as one number: it handles any
 * number of terms at the cost of an addition, and errs about once in 2^40 comparisons. */
#include "flow/effects.h"

#include "base/util.h"
#include "flow/stores.h"

enum {
  /* One for copies of a register to settle, and three to show the strides and whether they hold. */
  TRACED_PASSES = 4,
};

struct tracer {
  uint64_t slots[SLOT_COUNT];
  uint64_t unknown_count;
  struct store_log log;
  bool has_hidden_stores;
};

static uint64_t read_slot(struct tracer *tracer, uint8_t slot) {
  return slot == SLOT_UNKNOWN ? scramble(++tracer->unknown_count) : tracer->slots[slot];
}

static uint64_t load(struct tracer *tracer, const struct access *access) {
  const struct store *store =
      store_log_find(&tracer->log, access->address, mask_of_bytes(access->size));
  if (store && store->address == access->address && store->size == access->size) {
    return store->value;
  }
  if (tracer->has_hidden_stores) {
    return read_slot(tracer, SLOT_UNKNOWN);
  }
  uint64_t version = store ? (uint64_t)(store - tracer->log.stores) + 1 : 0;
  return scramble(scramble(access->address) + version * (ACCESS_LARGEST + 1) + access->size);
}

static void run(struct tracer *tracer, const struct effect *effect, struct access *accesses) {
  uint64_t first = read_slot(tracer, effect->first);
  uint64_t second = read_slot(tracer, effect->second);
  uint64_t sum = first * effect->first_factor + second * effect->second_factor + effect->constant;
  if (effect->kind == EFFECT_SUM) {
    tracer->slots[effect->target] = sum;
  } else if (effect->kind == EFFECT_PRODUCT) {
    tracer->slots[effect->target] = first * second;
  } else if (effect->kind == EFFECT_OPAQUE) {
    tracer->slots[effect->target] = scramble(scramble(first + scramble(effect->constant)) + second);
  } else {
    struct access *access = &accesses[effect->access];
    access->is_regular = access->stride == sum - access->address;
    access->stride = sum - access->address;
    access->address = sum;
    if (effect->kind == EFFECT_LOAD) {
      tracer->slots[SLOT_MEMORY] = load(tracer, access);
    } else {
      store_log_add(&tracer->log, sum, access->size, tracer->slots[SLOT_MEMORY]);
    }
  }
}

void flow_trace_addresses(struct arena *arena, struct effect_list *list) {
  struct tracer tracer = {.log = store_log_new(arena, TRACED_PASSES * list->store_count),
                          .has_hidden_stores = list->has_hidden_stores};
  for (unsigned slot = SLOT_FIRST_REGISTER; slot < list->slot_count; slot++) {
    tracer.slots[slot] = read_slot(&tracer, SLOT_UNKNOWN);
  }
  uint64_t previous[SLOT_COUNT];
  for (int pass = 0; pass < TRACED_PASSES; pass++) {
    if (pass == TRACED_PASSES - 1) {
      memcpy(previous, tracer.slots, sizeof previous);
    }
    for (uint32_t i = 0; i < list->effect_count; i++) {
      run(&tracer, &list->effects[i], list->accesses);
    }
  }
  list->least_step = UINT64_MAX;
  for (unsigned slot = SLOT_FIRST_REGISTER; slot < list->slot_count; slot++) {
    uint64_t step = tracer.slots[slot] - previous[slot];
    list->moving_slots |= step ? bit(slot) : 0;
    list->least_step = step ? MIN(list->least_step, MIN(step, -step)) : list->least_step;
  }
}
