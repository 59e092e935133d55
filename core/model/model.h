/* Loads a CPU, and turns instructions into the operations that the simulator schedules. */
#ifndef UOPLINT_MODEL_MODEL_H
#define UOPLINT_MODEL_MODEL_H

#include "flow/flow.h"
#include "sim/program.h"

enum model_origin {
  MODEL_MEASURED,
  MODEL_PUBLISHED,
  MODEL_LLVM,
  MODEL_BORROWED,
};

struct model_info {
  const char *name;
  enum isa_arch arch;
  enum model_origin origin;
  const char *borrowed_from; /* the core whose figures stand in for this one's */
  const char *error;         /* its measured error, in words, or NULL */
  const char *version;       /* changes whenever a figure might */
  uint16_t scalable_bits;    /* the length of its scalable vectors; 0 stands for 128 */
};

/* A parsed model file. */
struct model_file;
struct model_cpu;

/* Functions that can fail return NULL and set `*error` to a message in `arena`. */
const struct model_file *model_read_file(struct arena *arena, const char *path, const char **error);

/* A file as it was read, then those that it includes, but for the built-in ones. */
struct model_source {
  const char *name; /* without its folder */
  const char *text;
};

struct model_sources {
  const struct model_source *items;
  uint32_t count;
};

struct model_sources model_file_sources(const struct model_file *file);
/* Reads them again, and opens no file. There must be at least one. */
const struct model_file *model_read_sources(struct arena *arena, struct model_sources sources,
                                            const char **error);
/* The first CPU that the file describes. */
const char *model_file_cpu(const struct model_file *file);

struct model_request {
  const char *name;                   /* any case; "native" is the host */
  const struct model_file *user_file; /* replaces the built-in model of the CPUs that it names */
  bool llvm_tables_only;
  bool decodes_cold; /* code that is no loop comes from the decoders, and not from their cache */
};

/* The CPU lives in `arena`, and must be closed before `isa` is. The error for an unknown name gives
 * the nearest valid one. */
struct model_cpu *model_open(struct isa *isa, struct arena *arena, struct model_request request,
                             const char **error);
void model_close(struct model_cpu *cpu);

const struct model_info *model_info(const struct model_cpu *cpu);
const struct sim_machine *model_machine(const struct model_cpu *cpu);
/* In slots; 0 if it has none, or its model does not say. */
unsigned model_micro_op_cache_size(const struct model_cpu *cpu);

/* A mask of the writes for which lowering it may make an edge of the kind SIM_EDGE_FALSE. */
uint64_t model_false_waits(struct model_cpu *cpu, const struct isa_instruction *code);

/* One of the target's `call_results`. */
isa_register model_call_result(struct model_cpu *cpu, unsigned index);

/* Names alone; these load nothing. */
bool model_find_arch(const char *name, const struct model_file *user_file, enum isa_arch *arch);
/* The name that results give the CPU: the host's for "native", and the default's for a generic one.
 */
const char *model_usual_name(struct model_request request);
const char *model_nearest_name(const char *name);
/* The first of a compiler's two names that is a real CPU, else the fixed default. */
const char *model_choose_cpu(enum isa_arch arch, const char *tune_cpu, const char *arch_cpu);

struct model_info_list {
  struct model_info *items;
  size_t count;
};

/* Every CPU that can be simulated, by architecture and then by name. */
struct model_info_list model_list_cpus(struct arena *arena);

struct model_lowering {
  struct sim_program program;
  /* Steps that the model knows nothing about, or that the CPU lacks. The result is then only a
   * lower bound. */
  const uint32_t *unmodelled_steps;
  uint32_t unmodelled_count;
  /* In words, which timed costs stand for calls or repeated instructions; NULL if none does. */
  const char *estimate;
};

/* The name of the CPU, or of its stand-in, if it cannot run the instruction; else NULL. */
const char *model_lacking_cpu(const struct model_cpu *cpu, const struct isa_instruction *code);

/* Whether a call that is not followed is lowered to a timed cost, and not just to its own. */
bool model_estimates_call(const struct model_cpu *cpu, const struct isa_instruction *call);

/* "the call to 'sin'" or "'rep movsb'", for an instruction that has a timed cost. */
const char *model_name_estimated(struct isa *isa, struct arena *arena,
                                 const struct isa_instruction *code);

struct model_lowering model_lower(struct model_cpu *cpu, struct arena *arena,
                                  const struct flow_path *path);

#endif
