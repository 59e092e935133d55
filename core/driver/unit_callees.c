#include "driver/unit_callees.h"

#include "base/util.h"

struct unit_callee {
  const struct record_code *packed;
  struct flow_callee code; /* unpacked when it is first called */
  bool is_awaited;
  bool was_found;
  bool may_call_awaited;
  struct unit_callee *next_found;
};

static struct unit_callee *callee_at(const struct unit_callees *callees, const char *symbol) {
  return symbol ? table_find(&callees->by_symbol, symbol, strlen(symbol)) : NULL;
}

static struct flow_callee *find(void *context, const struct flow_instruction *call) {
  struct unit_callees *callees = context;
  struct unit_callee *callee = callee_at(callees, call->code.symbol);
  if (!callee || isa_symbol_offset(&call->code) != 0) {
    return NULL;
  }
  callees->is_waiting |=
      callees->awaited_count > 0 && (callee->is_awaited || callee->may_call_awaited);
  if (callees->is_waiting || !callee->packed) {
    return NULL;
  }
  if (!callee->code.function) {
    callee->code.function =
        record_unpack(callees->flow.arena, callees->names, callee->packed, false);
  }
  if (!callee->code.is_visited && !callee->was_found) {
    callee->was_found = true;
    callee->next_found = callees->newly_found;
    callees->newly_found = callee;
  }
  return &callee->code;
}

void callees_start(struct unit_callees *callees, struct arena *arena,
                   struct decoded_pieces *decoded, const struct record_names *names) {
  *callees = (struct unit_callees){
      .flow = {.arena = arena, .context = callees, .find = find, .decoded = decoded},
      .names = names,
      .by_symbol.arena = arena,
  };
}

void callees_announce(struct unit_callees *callees, const char *called, const char *symbol) {
  struct unit_callee *callee = callee_at(callees, symbol);
  if (!callee) {
    callee = table_value(&callees->by_symbol, symbol, strlen(symbol), sizeof *callee);
    callee->is_awaited = true;
    callees->awaited_count++;
  }
  table_insert(&callees->by_symbol, called, strlen(called))->value = callee;
}

bool callees_await(const struct unit_callees *callees, const char *symbol) {
  const struct unit_callee *callee = callee_at(callees, symbol);
  return callee && callee->is_awaited;
}

void callees_receive(struct unit_callees *callees, const char *symbol,
                     const struct record_code *code) {
  struct unit_callee *callee = callee_at(callees, symbol);
  callee->packed = code;
  callees->awaited_count -= callee->is_awaited;
  callee->is_awaited = false;
}

/* What core/flow worked out for the callees that it first met in such a search may lack a call.
 * They are not tried again until all have come, so that no code is decoded more than twice. */
bool callees_end_search(struct unit_callees *callees) {
  bool was_waiting = callees->is_waiting;
  for (struct unit_callee *callee = callees->newly_found; callee; callee = callee->next_found) {
    callee->was_found = false;
    if (was_waiting) {
      callee->code = (struct flow_callee){.function = callee->code.function};
      callee->may_call_awaited = true;
    }
  }
  callees->newly_found = NULL;
  callees->is_waiting = false;
  return !was_waiting;
}
