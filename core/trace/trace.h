/* Runs a program under a tracer, and hands over what it executes. */
#ifndef UOPLINT_TRACE_TRACE_H
#define UOPLINT_TRACE_TRACE_H

#include "base/context.h"
#include "isa/isa.h"

/* A file whose code lies in the program's memory. All processes that map it share one. */
struct trace_object {
  const char *path;
};

/* Instructions that run from the first to the last. Only the last can branch. Blocks may overlap,
 * since a tracer starts one wherever a jump arrives. */
struct trace_block {
  uint64_t address;                  /* in the program's memory */
  const struct trace_object *object; /* NULL for code that the program made itself */
  uint64_t object_address;           /* as the file's own symbols count */
  uint64_t jump_target;              /* in memory, if it ends in a direct jump or branch; else 0 */
  const uint8_t *bytes;
  uint16_t size;
  uint16_t instruction_count;
  enum isa_control control; /* of the last instruction */
  /* It is no instruction of its own, but the further repeats, within one cache line, of the
   * ISA_REPEATED one that ended the block before. It holds that instruction alone, and its accesses
   * are whole lines. */
  bool is_continuation;
};

/* An event is a block, or an access to memory by the block before it. */
typedef uint64_t trace_event;

static inline bool trace_is_block(trace_event event) {
  return event >> 63;
}

static inline trace_event trace_block_event(uint32_t number) {
  return UINT64_C(1) << 63 | number;
}

static inline uint32_t trace_block_number(trace_event event) {
  return (uint32_t)event;
}

static inline uint64_t trace_address(trace_event event) {
  return event & ((UINT64_C(1) << 48) - 1);
}

/* The index in its block of the instruction that made the access. */
static inline unsigned trace_instruction(trace_event event) {
  return event >> 48 & 0xff;
}

static inline unsigned trace_size(trace_event event) {
  return 1U << (event >> 56 & 7);
}

static inline bool trace_is_store(trace_event event) {
  return event >> 59 & 1;
}

/* How many a continuation stands for. Its first access has that in place of its offset in the line.
 */
static inline unsigned trace_repeats(trace_event event) {
  return event % 64 + 1;
}

enum {
  TRACE_LONGEST_BATCH = 1 << 15,
};

/* Successive events of one thread. They start with a block, and end with all of a block's accesses.
 */
struct trace_batch {
  const trace_event *events;
  size_t count;
  const struct trace_block *const *blocks; /* by number, which is unique among all processes */
  uint32_t block_count;                    /* so far */
  uint32_t process;                        /* these two count from 0, and are never used again */
  uint32_t thread;
  bool is_collected; /* if not, it only warms the caches and the predictor */
};

struct trace_request {
  const char *const *words;     /* the program and its arguments, ending with NULL */
  const char *const *collected; /* functions, ending with NULL; may be NULL */
  const char *tracer_folder;    /* NULL for lib/uoplint/tracers beside this command's bin */
  void *context;
  /* Called before any batch. A failure stops the program. */
  enum uoplint_status (*start)(void *context, enum isa_arch arch);
  void (*take_batch)(void *context, const struct trace_batch *batch);
  /* The program asks that nothing so far should count. Caches and predictors stay warm. */
  void (*discard)(void *context);
};

struct trace_outcome {
  const struct trace_block *const *blocks; /* in the context's arena */
  uint32_t block_count;
  uint32_t process_count;
  uint32_t thread_count;
  uint64_t system_calls;      /* while collecting; the kernel's work is not counted */
  uint32_t untraced_programs; /* the host's own, which a foreign program started */
  int exit_status;            /* of the program, as a shell gives it */
};

/* Succeeds only if the program exited with 0 and the whole trace arrived. Otherwise the context
 * has the reason. */
enum uoplint_status trace_program(struct context *context, const struct trace_request *request,
                                  struct trace_outcome *outcome);

#endif
