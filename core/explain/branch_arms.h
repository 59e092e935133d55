/* The two arms of a branch on data, and whether a selection could take the branch's place. */
#ifndef UOPLINT_EXPLAIN_BRANCH_ARMS_H
#define UOPLINT_EXPLAIN_BRANCH_ARMS_H

#include "explain/branches.h"

enum {
  LONGEST_ARM = 12, /* steps, with those that a compiler copies into both arms */
};

struct arm {
  const struct flow_step *steps[LONGEST_ARM];
  bool is_shared[LONGEST_ARM]; /* the other arm does the same */
  uint32_t count;
};

struct fork {
  const struct study *study;
  const struct branch *branch;
  struct arm arms[2];
  struct path_place join; /* where they meet, on the studied path */
  /* With both arms always done, it would store: */
  bool stores_ahead; /* to a place that it may not go on to keep */
  bool stores_back;  /* a value that has not changed */
};

/* Fills in a fork that has its study and its branch. False unless the arms are short, are safe to
 * do whichever way the branch goes, and both look usual. */
bool arms_find(struct fork *fork);

/* NULL for an instruction that is done either way, or that would be gone. */
const struct flow_instruction *arms_guarded(const struct arm *arm, uint32_t index);

/* Whether anything from `place` on sees what the register holds there. */
bool arms_is_live(const struct study *study, struct path_place place, isa_register reg);

/* Whether any part of the register is among these. */
bool arms_is_among(const struct study *study, const struct isa_register_access *accesses,
                   unsigned count, isa_register reg);

/* Whether a conditional branch of the studied path tests for one value, which is taken to be rare
 * unless a profile has its odds. */
bool arms_seek_one_value(const struct study *study, uint32_t branch);

#endif
