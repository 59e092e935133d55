/* Tells when a chain that limits a loop is owed to a trap of the hardware's. */
#ifndef UOPLINT_EXPLAIN_DESCRIBE_HAZARD_H
#define UOPLINT_EXPLAIN_DESCRIBE_HAZARD_H

#include "explain/study.h"

struct hazard_note {
  enum hazard kind;
  uint32_t op; /* that falls into it */
  const char *text;
  const char *caveat; /* may be NULL */
};

/* `chain` is a recurrence's slowest. */
struct hazard_note describe_hazard(const struct study *study, const struct chain *chain);

/* Whether the bits that a step's write leaves alone are read before they are lost. To wait for them
 * is then no hazard. */
bool hazard_needs_merge(const struct study *study, uint32_t start, isa_register reg);

/* describe.c's words for what an operation does, and for one trip through the machine code. */
const char *describe_op_noun(const struct study *study, uint32_t op);
const char *describe_pass_noun(const struct study *study);

#endif
