/* The functions of a unit whose calls are followed, as they arrive from the compiler. */
#ifndef UOPLINT_DRIVER_UNIT_CALLEES_H
#define UOPLINT_DRIVER_UNIT_CALLEES_H

#include "base/table.h"
#include "flow/flow.h"
#include "record/code.h"

struct unit_callee;

struct unit_callees {
  struct flow_callees flow;
  const struct record_names *names;
  struct table by_symbol; /* aliases too */
  size_t awaited_count;   /* announced, and not yet handed over */
  /* Of the search that is running. */
  bool is_waiting;
  struct unit_callee *newly_found;
};

/* It points to itself, so it must not move. */
void callees_start(struct unit_callees *callees, struct arena *arena,
                   struct decoded_pieces *decoded, const struct record_names *names);
void callees_announce(struct unit_callees *callees, const char *called, const char *symbol);
bool callees_await(const struct unit_callees *callees, const char *symbol);
/* `code` must last and be sound, and is NULL for one that cannot be followed. */
void callees_receive(struct unit_callees *callees, const char *symbol,
                     const struct record_code *code);

/* Call it after each search for loops. False if one met a callee that is still to come, directly or
 * through others, and must be done again. */
bool callees_end_search(struct unit_callees *callees);

#endif
