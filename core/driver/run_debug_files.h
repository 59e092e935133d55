/* Opens separate debugging files while the program runs. Inflating the C library's would otherwise
 * be a good part of a short run, and one that uses a single processor. */
#ifndef UOPLINT_DRIVER_RUN_DEBUG_FILES_H
#define UOPLINT_DRIVER_RUN_DEBUG_FILES_H

#include "input/binary.h"
#include "trace/trace.h"

enum {
  MOST_EARLY_FILES = 3, /* the dynamic linker, the C library and one more */
};

/* Start it zeroed, with its arena set. */
struct debug_files {
  struct arena *arena;
  struct early_file *items[MOST_EARLY_FILES];
  unsigned count;
  uint32_t seen_blocks;
};

/* Starts on the files of the batch's new code, if that counts. */
void debug_files_watch(struct debug_files *files, const struct trace_batch *batch);
/* Gives the binary its DWARF, if that was opened here. */
void debug_files_lend(struct debug_files *files, const struct trace_object *object,
                      struct binary *binary);
/* Once no binary has any. */
void debug_files_close(struct debug_files *files);

#endif
