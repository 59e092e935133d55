/* Loops, the paths through them, and the dependences through memory along a path. */
#ifndef UOPLINT_FLOW_FLOW_H
#define UOPLINT_FLOW_FLOW_H

#include "base/table.h"
#include "flow/decoded.h"
#include "uoplint/compiler.h"

enum {
  FLOW_MOST_INSTRUCTIONS = 20000, /* in a loop or a block; a longer one gets a `problem` */
  FLOW_LONGEST_CALLEE = 2000,     /* instructions */
  FLOW_MOST_PATHS = 4,
  FLOW_MOST_LEVELS = 64,      /* of loops inside a loop; with more it gets a `problem` */
  FLOW_ASSUMED_PASSES = 4,    /* of an inner loop whose trips are unknown */
  FLOW_LONGEST_DISTANCE = 16, /* in passes; an older store has long since finished */
};

/* An instruction with what is known about its origin. */
struct flow_instruction {
  struct isa_instruction code;
  const struct uoplint_location *location; /* may be NULL, as may the next two */
  const char *variable;
  const struct uoplint_memory *memory;
  uint64_t address;   /* in a binary */
  uint8_t line_place; /* flow_line_place() of where it will run; 0 if that is not known */
};

enum {
  FLOW_LINE_BYTES = 64
};

static inline uint8_t flow_line_place(uint64_t address) {
  return (uint8_t)(address % FLOW_LINE_BYTES + 1);
}

/* What the compiler says of the memory that it accesses, which may be nothing. */
static inline const struct uoplint_memory *flow_memory(const struct flow_instruction *instruction) {
  static const struct uoplint_memory nothing;
  return instruction->memory ? instruction->memory : &nothing;
}

bool flow_is_vector_work(const struct flow_instruction *instruction);

/* Where a branch would have led if it had gone another way. */
enum flow_other_way {
  FLOW_NO_OTHER_WAY,
  FLOW_OTHER_WAY_LEAVES,  /* the loop */
  FLOW_OTHER_WAY_IS_RARE, /* by a hint, or because it is cold or never returns */
  FLOW_OTHER_WAY_STAYS,
};

struct flow_step {
  const struct flow_instruction *instruction;
  bool is_taken;     /* a branch that is taken on this path */
  bool is_followed;  /* a call whose callee's steps come next, or that callee's return */
  bool is_inner;     /* it belongs to an inner loop or a callee */
  uint8_t other_way; /* enum flow_other_way; only of the loop's own steps */
  float odds;        /* of going this way, from a profile; 0 without one */
  bool has_miss_rate;
  bool is_nested;  /* it belongs to an inner loop, or to a loop in a callee */
  float miss_rate; /* of a branch, in a run */
};

enum flow_overlap {
  FLOW_SAME_BYTES,
  FLOW_LOAD_INSIDE_STORE,
  FLOW_PARTIAL_OVERLAP, /* the load also needs bytes that this store does not hold */
};

/* A load that provably reads what a store wrote, with no later store of those bytes in between. */
struct flow_memory_dependence {
  uint32_t store; /* indexes of steps */
  uint32_t load;
  uint32_t distance; /* passes from the store to the load */
  enum flow_overlap overlap;
};

/* A stay in an inner loop or a callee. Only the first passes are among the path's steps: once they
 * fill the machine, each further one just adds its own cost. */
struct flow_visit {
  const struct flow_loop *loop; /* a callee has the role of a function */
  double passes;
  uint32_t passes_among_steps;
  bool is_assumed; /* the number of passes */
};

/* What a run saw one step do. */
struct flow_observation {
  uint32_t repeats;         /* of a repeated instruction, in this step */
  uint32_t earlier_repeats; /* if the step only carries on from those */
  bool varies;              /* it is a branch that went more than one way in the run */
  bool crosses_line;        /* one of its accesses */
  uint8_t line_place;       /* stands in for the instruction's */
};

struct flow_postponed;
struct flow_unfinished;

/* Straight code that is run again and again. A loop's path starts where its code does. */
struct flow_path {
  const struct flow_step *steps;
  uint32_t step_count;
  bool is_loop; /* false for a block, which is repeated back to back */
  const struct flow_memory_dependence *dependences; /* ordered by load */
  uint32_t dependence_count;
  const struct flow_observation *observations; /* by step, if it is part of a trace; else NULL */
  const struct flow_visit *visits;
  uint32_t visit_count;
  const struct flow_instruction *tail_call; /* a jump to a function that is not followed */
  bool assumes_no_aliasing; /* some load and store might overlap, and are taken not to */
  bool has_hidden_store;    /* one of its dependences is only inferred from the loop's ending */
  double probability;       /* of a pass taking it; 0 if unknown */
  const struct flow_postponed *postponed; /* NULL once it is complete */
};

/* Many paths of a compiler's functions are never costed, so their dependences and assumptions wait
 * for this call. It may be made at any time while the function can answer questions. */
void flow_complete_path(struct arena *scratch, const struct flow_path *path);

bool flow_has_vector_work(const struct flow_path *path);

/* A loop, a block that is repeated back to back, or one call of a function. */
struct flow_loop {
  const struct flow_loop *parent;  /* the loop around it, or NULL */
  struct uoplint_loop_facts facts; /* from the compiler, else what the code itself shows */
  const char *name;                /* of a marked region, or the label or address of the header */
  /* The likeliest first; none if `problem` is set. They hold the steps of callees, but not those of
   * inner loops. */
  const struct flow_path *paths;
  const struct flow_path *whole; /* the likeliest, with the steps of inner loops too */
  uint32_t path_count;
  bool has_untried_paths;
  /* Those of its own blocks, in layout order; none if `problem` is set. */
  const struct flow_instruction *const *instructions;
  uint32_t instruction_count;
  uint32_t call_count; /* in it and its inner loops, as are the spills */
  uint32_t spill_count;
  const struct flow_instruction *const *unfollowed_calls; /* in the blocks of an innermost loop */
  uint32_t unfollowed_call_count;
  double passes;    /* each time that it is entered, from the code or a profile; 0 if unknown */
  uint32_t height;  /* levels of loops inside it */
  uint32_t depth;   /* 1 for a loop that is in no other, 0 outside loops */
  double frequency; /* passes per call of the function; 0 if unknown */
  const uint32_t *blocks; /* its own; none for straight code that is repeated */
  uint32_t block_count;
  uint32_t header;
  double run_passes; /* in all of a run, as are the entries; 0 if unknown */
  double run_entries;
  double entry_odds; /* of being entered in a pass of its parent, or a call; 0 if unknown */
  bool is_rare;      /* every way to it is all but never taken */
  bool is_cold;
  bool is_incomplete;  /* it holds code that could not be seen */
  struct table *memo;  /* in a callee: for what is worked out about it, which lasts as it does */
  const char *problem; /* why it cannot be analysed, such as a limit that it exceeds */
  const struct flow_unfinished *unfinished; /* NULL once it is finished */
};

/* A loop that was left unfinished has no steps on any path but the likeliest, and no list of
 * unfollowed calls. This adds them, in the arena that the loop is in. */
void flow_finish_loop(const struct flow_loop *loop);

/* Whether the two were made of one loop statement. Either may be NULL. */
bool flow_share_statement(const struct flow_loop *first, const struct flow_loop *second);

struct flow_loop_list {
  struct flow_loop *items; /* in the layout order of their headers */
  size_t count;
};

struct flow_jump {
  uint32_t from; /* indexes of instructions */
  uint32_t to;
};

struct flow_callees;

/* Code read from a file. An indirect jump has one `flow_jump` for each known target, and a branch
 * that leaves the listing has none. */
struct flow_listing {
  const char *name; /* of the function or region, as the file spells it; may be NULL */
  const struct flow_instruction *instructions;
  uint32_t instruction_count;
  struct flow_jump *jumps; /* ordered by `from` */
  uint32_t jump_count;
  /* The labels whose addresses are taken. An indirect jump with no `flow_jump` may go to any. */
  const uint32_t *computed_targets;
  uint32_t computed_target_count;
  struct flow_callees *callees; /* may be NULL */
  bool is_one_result; /* a marked region, a line of hex, or a file that is one straight run */
  const struct uoplint_location *location; /* for loops whose code has none; may be NULL */
  const char *problem;                     /* why its one result can have no figure, if so */
};

/* The first of `count` instructions, in order of address, that is at or after `address`. */
uint32_t flow_first_from(const struct flow_instruction *instructions, uint32_t count,
                         uint64_t address);

/* The code of a function that may be called: exactly one of the first two. */
struct flow_callee {
  const struct uoplint_function *function; /* only its blocks and get_code() are needed */
  const struct flow_listing *listing;
  /* The rest is core/flow's own, and starts zeroed. */
  bool is_scanned;
  bool never_returns;
  bool is_visited;
  const struct flow_loop *whole;
};

/* The functions of one unit or file. */
struct flow_callees {
  struct arena *arena; /* lasts as long as they do, and is never released in part */
  void *context;
  /* For a direct call, or a jump that leaves its function. It gives the same object for the same
   * callee each time, or NULL if the code is not at hand or has over FLOW_LONGEST_CALLEE
   * instructions. It must take nothing from the arena that the caller's loops are made in. */
  struct flow_callee *(*find)(void *context, const struct flow_instruction *call);
  struct decoded_pieces *decoded; /* for a compiler's code; its arena must be another */
  /* The rest is core/flow's own, and starts zeroed. */
  unsigned depth;
  struct table memo;
};

struct flow_options {
  bool all_blocks;              /* every basic block as well as the loops */
  bool whole_function;          /* a last result for one call of the function */
  bool is_callee;               /* only the likeliest paths are wanted */
  bool leaves_unfinished;       /* see flow_finish_loop() */
  struct flow_callees *callees; /* for a compiler's function; may be NULL */
};

struct flow_loop_list flow_loops_of_function(struct isa *isa, struct arena *arena,
                                             const struct uoplint_function *function,
                                             struct flow_options options);
struct flow_loop_list flow_loops_of_listing(struct isa *isa, struct arena *arena,
                                            const struct flow_listing *listing,
                                            struct flow_options options);

#endif
