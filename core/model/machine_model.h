/* A CPU as a model file describes it. */
#ifndef UOPLINT_MODEL_MACHINE_MODEL_H
#define UOPLINT_MODEL_MACHINE_MODEL_H

#include "base/hash_index.h"
#include "model/cpu.h"
#include "model/file.h"
#include "model/hierarchy.h"

enum {
  MOST_MICRO_OPS = 48, /* of one instruction */
  NO_RESOURCE = UINT8_MAX,
};

enum register_file {
  FILE_GENERAL,
  FILE_VECTOR,
  FILE_MASK,
  FILE_COUNT,
};

enum quota {
  QUOTA_VECTOR,
};

/* Each needs one port. */
struct micro_ops {
  const struct sim_needs *const *items;
  unsigned count;
};

/* The settings of [machine] and [memory] that are not the simulator's. docs/models.md explains
 * them. */
struct figures {
  unsigned scalable_bits;
  unsigned vector_pipe_bits;
  unsigned micro_op_cache_size;
  unsigned micro_op_cache_entry;
  unsigned prefix_penalty;
  unsigned changing_jump_cycles;
  bool binds_loads_at_rename;
  bool llvm_counts_unfused;
  bool unlaminates;
  bool defers_fusible;
  bool fuses_every_condition;
  bool eliminates_moves_to_self;
  bool taken_branch_ends_group;
  bool pairs_taken_branches;
  struct micro_ops stack_sync_uses;
  struct micro_ops wakes_early;
  struct micro_ops one_result_ports;

  unsigned load_latency;
  unsigned indexed_load_latency;
  unsigned complex_load_latency;
  unsigned pointer_chase_latency;
  unsigned vector_load_latency;
  unsigned load_latency_256;
  unsigned forward_latency;
  unsigned vector_forward_latency;
  unsigned wide_forward_latency;
  unsigned failed_forward_latency;
  unsigned locked_latency;
  unsigned modify_slots;
  unsigned renamed_stores;
  unsigned learnt_pairs;
  bool failed_forward_drains;
  bool renames_memory;
  bool repeats_line_crossings;
  struct micro_ops load_uses;
  struct micro_ops vector_load_uses;
  struct micro_ops wide_load_uses;
  struct micro_ops store_uses;
  struct micro_ops indexed_store_uses;
  struct micro_ops vector_store_uses;
  struct micro_ops wide_store_uses;
};

struct named_rule {
  const char *name; /* not terminated */
  const struct setting *setting;
  uint32_t length;
  uint32_t next; /* with the same name, counted from 1 */
};

struct glob_rule {
  const char *pattern;
  size_t literal_length; /* before its first wildcard */
  const struct setting *setting;
};

struct machine_model {
  struct model_cpu *cpu;
  const struct model_file *file;
  const char *error;
  struct sim_machine machine;
  struct figures figures;
  struct model_hierarchy hierarchy;
  uint8_t own_resources[SIM_MAX_RESOURCES]; /* for each of LLVM's; NO_RESOURCE if there is none */
  uint64_t memory_resources;                /* LLVM's plain ones that loads and stores use */
  uint64_t queues;
  struct table families;        /* name to struct rule_list */
  struct hash_index rule_names; /* of the first named rule for each opcode */
  struct named_rule *named_rules;
  uint32_t named_rule_count;
  struct glob_rule *glob_rules;
  size_t glob_rule_count;
  const struct described_opcode *opcodes[1024]; /* lists, by the low bits of the opcode */
};

/* Returns NULL and sets `*error` for a bad setting. Instructions' figures are read when needed. */
struct machine_model *machine_model_build(struct model_cpu *cpu, const struct model_file *file,
                                          const char **error);
/* Checks what machine_model_build() leaves for later. */
bool machine_model_check(struct machine_model *model, const char **error);

#define MODEL_FAIL(model, setting, ...)                                                            \
  setting_fail((model)->cpu->arena, &(model)->error, setting, __VA_ARGS__)

/* Fills in the machine's resources, or sets the model's error. */
void ports_build(struct machine_model *model);

/* The ports of these names. Returns 0 after an error. */
uint64_t ports_read_members(struct machine_model *model, const struct setting *setting,
                            struct span names);
/* The last line of the section that has this key, or NULL. */
const struct setting *ports_find_setting(const struct machine_model *model, enum section section,
                                         const char *key);

/* Fills in how the machine assigns ports, once its figures are read, or sets the model's error. */
void assignment_build(struct machine_model *model);

/* Reads a list such as "ALU MUL+DIV*7". */
bool ports_read_uses(struct machine_model *model, const struct setting *setting, struct span text,
                     struct micro_ops *uses);

/* The needs of a micro-op that holds the resource, and waits in the queues that serve it. */
const struct sim_needs *ports_needs(struct machine_model *model, unsigned resource,
                                    unsigned cycles);

/* The needs of one operation that takes all of these at once. */
const struct sim_needs *ports_together(struct machine_model *model, struct micro_ops uses);

#endif
