#include "driver/run_debug_files.h"

#include "run/helper.h"

#include <semaphore.h>
#include <sys/stat.h>

enum {
  LARGEST_EARLY_FILE = 16 << 20, /* bytes, since it may never be needed */
};

/* An object lasts only while it is visited, so its thread stays in that visit until the end. */
struct early_file {
  const struct trace_object *object;
  pthread_t thread;
  sem_t is_settled;
  sem_t may_close;
  jmp_buf out_of_memory;
  struct arena arena;
  struct debug_info *info; /* NULL if there is none, or a binary has taken it */
};

static void await(sem_t *event) {
  while (sem_wait(event) != 0) {
  }
}

static bool hold_debug_file(void *context, const struct object *debug_file) {
  struct early_file *file = context;
  if (debug_file->kind == OBJECT_ELF && debug_file->is_linked &&
      !debug_sections_expand(&file->arena, debug_file)) {
    file->info = debug_info_open(&file->arena, debug_file, file->object->path);
  }
  if (file->info) {
    sem_post(&file->is_settled);
    await(&file->may_close);
    debug_info_close(file->info);
  }
  return false;
}

static bool find_debug_file(void *context, const struct object *object) {
  struct early_file *file = context;
  const char *path = object->elf ? debug_file_find(&file->arena, object) : NULL;
  struct stat status;
  if (path && stat(path, &status) == 0 && status.st_size <= LARGEST_EARLY_FILE) {
    object_visit_file(&file->arena, path, hold_debug_file, file);
  }
  return false;
}

static void *open_early(void *context) {
  struct early_file *file = context;
  if (!setjmp(file->out_of_memory)) {
    object_visit_file(&file->arena, file->object->path, find_debug_file, file);
  }
  sem_post(&file->is_settled);
  return NULL;
}

static struct early_file *find_file(const struct debug_files *files,
                                    const struct trace_object *object) {
  for (unsigned i = 0; i < files->count; i++) {
    if (files->items[i]->object == object) {
      return files->items[i];
    }
  }
  return NULL;
}

static void start_file(struct debug_files *files, const struct trace_object *object) {
  struct early_file *file = ARENA_NEW(files->arena, struct early_file);
  file->object = object;
  arena_init(&file->arena, &file->out_of_memory);
  sem_init(&file->is_settled, 0, 0);
  sem_init(&file->may_close, 0, 0);
  if (helper_start(&file->thread, open_early, file)) {
    files->items[files->count++] = file;
  }
}

void debug_files_watch(struct debug_files *files, const struct trace_batch *batch) {
  for (; files->seen_blocks < batch->block_count; files->seen_blocks++) {
    const struct trace_object *object = batch->blocks[files->seen_blocks]->object;
    if (files->count < MOST_EARLY_FILES && batch->is_collected && object &&
        !find_file(files, object)) {
      start_file(files, object);
    }
  }
}

void debug_files_lend(struct debug_files *files, const struct trace_object *object,
                      struct binary *binary) {
  struct early_file *file = find_file(files, object);
  if (!file || !binary->unopened) {
    return;
  }
  await(&file->is_settled);
  sem_post(&file->is_settled);
  if (file->info) {
    file->arena.out_of_memory = binary->source->arena->out_of_memory;
    binary->debug_info = file->info;
    binary->unopened = NULL;
    file->info = NULL;
  }
}

void debug_files_close(struct debug_files *files) {
  for (; files->count > 0; files->count--) {
    struct early_file *file = files->items[files->count - 1];
    sem_post(&file->may_close);
    pthread_join(file->thread, NULL);
    arena_free(&file->arena);
  }
}
