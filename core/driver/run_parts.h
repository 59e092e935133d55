/* What the steps from a trace to a profile share. */
#ifndef UOPLINT_DRIVER_RUN_PARTS_H
#define UOPLINT_DRIVER_RUN_PARTS_H

#include "driver/run.h"
#include "driver/run_debug_files.h"
#include "profile/match.h"
#include "run/replay.h"

/* The run on one CPU. */
struct run_replay {
  struct arena *arena; /* the replay's own, so that it can go before the files are read */
  struct replay *replay;
  struct replay_result result;
  struct profile_run run;
  struct profile_function *functions; /* the run's, while they grow */
};

struct run_state {
  struct uoplint_session *session;
  const struct run_request *request;
  enum isa_arch arch;
  struct run_replay *replays;
  size_t replay_count;
  struct trace_outcome outcome;
  struct debug_files debug_files;
  double rough_instructions;
};

/* Blocks of the trace that ran while it was collected. */
struct run_blocks {
  uint32_t *numbers;
  size_t count;
};

/* A function that ran. */
struct run_function {
  struct image_function extent;
  struct run_blocks blocks;
};

/* Gives each run its functions and its loops. */
enum uoplint_status run_find_functions(struct run_state *state);

/* Gives blocks and lines to the last function of each run, and adds its hot loops. */
enum uoplint_status run_add_details(struct run_state *state, struct binary *binary,
                                    const struct run_function *function);

/* What one instruction did. */
struct run_tally {
  uint64_t count;
  uint64_t taken;
  double mispredicts;
  struct profile_cycles cycles;
};

/* What a warm function did on one CPU. */
struct run_work {
  struct isa *isa;
  struct arena *scratch;
  struct table *names; /* in the profile's arena */
  const struct flow_listing *listing;
  struct profile_cut_list cuts;
  const struct run_tally *tallies; /* of each instruction */
};

/* The function's hot loops are those of `loops` from `first_loop` on. */
void run_set_parts(const struct run_work *work, const struct finding_list *loops, size_t first_loop,
                   struct profile_function *function);

/* Without the digits that would only make a profile larger. */
double run_round(double count);
struct profile_cycles run_round_cycles(struct profile_cycles cycles);

#endif
