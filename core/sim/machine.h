/* A CPU as the simulator sees it. A size or limit of 0 means "no limit" throughout. */
#ifndef UOPLINT_SIM_MACHINE_H
#define UOPLINT_SIM_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

enum {
  SIM_MAX_RESOURCES = 64,
  SIM_MAX_REGISTER_FILES = 4,
  SIM_MAX_QUOTAS = 4,
  SIM_MAX_ASSIGNMENTS = 4,
  SIM_MAX_LANES = 8,       /* of one assignment, and of all that count backlogs together */
  SIM_MAX_UNITS = 32,      /* of one resource */
  SIM_UNBUFFERED = -1,     /* no queue of its own */
  SIM_DISPATCH_HAZARD = 0, /* held from dispatch until the resource is free again */
};

/* Resource i is bit i of every mask. Plain resources come first, then groups. */
struct sim_resource {
  const char *name;  /* as tables and model files spell it: "SKLPort5" */
  const char *label; /* for people: "port 5", "FP add pipes" */
  uint64_t members;  /* the plain resources of a group; a plain resource's own bit */
  uint8_t units;     /* copies of a plain resource; 0 for a group */
  int16_t buffer_size;
};

struct sim_register_file {
  const char *label;
  unsigned size;
};

/* Limits how many operations of one kind are dispatched in a cycle. */
struct sim_quota {
  const char *label;
  unsigned per_cycle;
};

enum sim_issue_policy {
  /* llvm-mca's: operations with more users go first, and ports are taken in turn. */
  SIM_ISSUE_ROUND_ROBIN,
  /* The oldest goes first, to the free port that other operations want least. */
  SIM_ISSUE_OLDEST_FIRST,
};

enum sim_assignment_rule {
  SIM_ASSIGN_AT_ISSUE,
  /* The next lane that can take it, after the one that was assigned last. */
  SIM_ASSIGN_IN_TURN,
  /* A cycle's operations fill the lanes, one for each port, from the lane with the least backlog.
   */
  SIM_ASSIGN_TO_EMPTIEST,
  /* Those in even slots go to the lane with the least backlog, and the others to the next best. */
  SIM_ASSIGN_BY_SLOT,
};

/* Dispatch assigns an operation to a lane, which is some of the ports, and it then waits for those
 * while others may be idle. A lane's backlog is its operations that had not issued when the cycle
 * began, and in a tie the later lane wins. */
struct sim_assignment {
  uint64_t ports; /* it applies if all those of an operation's first use are among these */
  uint64_t lanes[SIM_MAX_LANES];
  bool is_loose; /* some loads that give others their addresses choose their ports at issue */
  uint8_t lane_count;
  uint8_t first_backlog; /* the lanes with backlogs in earlier assignments */
  enum sim_assignment_rule rule;
};

/* Delivers operations to a queue in front of dispatch. All zero is an ideal front end. */
struct sim_front_end {
  unsigned queue_size;
  unsigned loop_buffer_size;  /* a loop of no more slots is replayed from the queue */
  unsigned width;             /* dispatch slots delivered in a cycle */
  unsigned instruction_width; /* the same in instructions; it needs a `width` */
  unsigned taken_branches;    /* in a cycle */
  /* The legacy decoders, for programs that do not run from the micro-op cache. */
  unsigned fetch_bytes;
  unsigned predecode_width;
  unsigned decoders;
  unsigned decode_width; /* dispatch slots that they fill in a cycle */
};

struct sim_machine {
  struct sim_resource resources[SIM_MAX_RESOURCES];
  uint8_t resource_count;
  struct sim_register_file register_files[SIM_MAX_REGISTER_FILES];
  uint8_t register_file_count;
  struct sim_quota quotas[SIM_MAX_QUOTAS];
  struct sim_front_end front_end;
  enum sim_issue_policy issue_policy;
  struct sim_assignment assignments[SIM_MAX_ASSIGNMENTS];
  uint8_t assignment_count;
  unsigned shortest_assigned; /* in a program of fewer slots, backlogs assign nothing */
  /* An operation on these wakes its users there once it is ready, not when it issues. */
  uint64_t early_waking_ports;
  /* Each of these has one bus for results. Of two that are due at once, the quicker one waits. */
  uint64_t one_result_ports;
  bool is_searched_briefly; /* for a steady state, as if it assigned ports */
  bool is_in_order;
  bool stores_wait_for_older_accesses; /* llvm-mca's rule; hardware orders them at retirement */
  bool accesses_may_alias;             /* all but two loads finish in order */
  unsigned dispatch_width;             /* never 0 */
  unsigned retire_width;
  unsigned reorder_buffer_size; /* never 0 on an out-of-order core */
  unsigned load_queue_size;
  unsigned store_queue_size;
  unsigned mispredict_penalty; /* cycles from a branch's result until dispatch goes on */
};

#endif
