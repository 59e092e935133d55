/* What is worked out about a loop's likeliest path on the way to its finding. */
#ifndef UOPLINT_EXPLAIN_STUDY_H
#define UOPLINT_EXPLAIN_STUDY_H

#include "explain/cause.h"
#include "isa/target.h"

struct branch_map;

struct study {
  struct arena *arena;
  struct runs *runs;
  struct model_cpu *cpu;
  struct isa *isa;
  const struct flow_loop *loop;
  const struct flow_path *path;
  const struct uoplint_function *compiled; /* NULL for a listing */
  bool is_overlapped; /* it is so short that its cost is the one inside its parent */
  bool is_unoptimized;
  bool is_untimed;              /* nothing is simulated, and every change is taken to gain */
  uint32_t iterations_per_pass; /* 0 if unknown */

  struct scenario scenario;
  struct sim_result timing;
  double cycles; /* per pass */
  struct bounds bounds;
  struct cause cause;

  const uint64_t *written_registers; /* a set of whole ones; for advice alone */
  bool *is_culprit;                  /* of each step */
  bool is_at_peak;
  enum hazard hazard;
  const struct branch_map *branches; /* NULL if none goes by the data */
  uint32_t data_branch_count;
  double cycles_unpredictable; /* per pass */
  struct finding_note *notes;
  uint32_t note_count;
};

static inline const struct sim_op *study_op(const struct study *study, uint32_t op) {
  return &study->scenario.program.ops[op];
}

static inline const struct flow_instruction *study_instruction(const struct study *study,
                                                               uint32_t op) {
  return study->path->steps[study_op(study, op)->step].instruction;
}

static inline const struct isa_instruction *study_code(const struct study *study, uint32_t op) {
  return &study_instruction(study, op)->code;
}

static inline const struct uoplint_memory *study_memory(const struct study *study, uint32_t op) {
  return flow_memory(study_instruction(study, op));
}

/* What the operation does, which for a part of an instruction may be its load or its store. */
enum isa_class study_class(const struct study *study, uint32_t index);

/* One instruction that steps an integer by a fixed amount. */
bool study_is_counter(const struct study *study, const struct recurrence *recurrence);

/* The frame of an instruction's location that the reader of this loop wants to see. */
const struct uoplint_location *study_frame(const struct study *study,
                                           const struct uoplint_location *location);

/* The user's name for the value that a chain carries, in quotes; NULL if there is none. */
const char *study_name_chain(const struct study *study, const struct chain *chain);

/* Cycles per pass as a figure per iteration, where the iterations are known. */
const char *study_figure(const struct study *study, double cycles_per_pass);
/* "iteration" or "pass", to go with study_figure(). */
const char *study_figure_unit(const struct study *study);

/* Places it in the user's own code, or at the loop if `location` is NULL. */
void study_add_note(struct study *study, enum finding_note_kind kind,
                    const struct uoplint_location *location, const char *text);

struct advice {
  enum advice_kind kind;
  const char *text; /* NULL if the code supports none */
  const struct uoplint_location *location;
  double cycles;       /* per pass of the present loop, once it is followed; 0 if unknown */
  double setup_cycles; /* that following it adds to each entry of the loop */
  bool adds_loop;      /* such as one for a remainder, whose exit may be mispredicted */
  double least_passes; /* set if the three before it do not say when it pays */
  bool pays_at_once;
  const struct advice *other; /* a second way to gain, or NULL */
};

/* A change to the source that removes the cause, and what a run with that change takes. */
struct advice advice_find(struct study *study);
/* False if there is none, whatever the loop's cycles and cause. It needs only the bounds. */
bool advice_may_exist(const struct study *study);
/* The advice may have no text, and then no note. */
void advice_add_notes(struct study *study, const struct advice *advice);

/* Sets the count of branches on data and their cost, and makes the first note of them. */
void branches_study(struct study *study);
/* False if branches_may_merge() would be, by the `isa` and the `path` alone. */
bool branches_suit_merging(const struct study *study);
/* Whether the arms of those branches could be done without them, whatever that would take. */
bool branches_may_merge(const struct study *study);

/* Adds the notes on the cause, and marks the culprits. */
void describe_cause(struct study *study, bool states_gain);

/* `finding` must say already how the loop is vectorised. */
struct stride_summary strides_of_path(struct isa *isa, struct arena *arena,
                                      const struct flow_path *path, const struct finding *finding);

#endif
