#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  CHUNK_SIZE = 120 * 1024, /* below the size at which malloc maps and unmaps pages each time */
  ALIGNMENT = alignof(max_align_t),
};

struct arena_chunk {
  struct arena_chunk *previous;
  size_t size;
  alignas(max_align_t) unsigned char bytes[];
};

void arena_init(struct arena *arena, jmp_buf *out_of_memory) {
  *arena = (struct arena){.out_of_memory = out_of_memory};
}

void arena_free(struct arena *arena) {
  arena_release(arena, (struct arena_mark){0});
  while (arena->spares) {
    struct arena_chunk *spare = arena->spares;
    arena->spares = spare->previous;
    free(spare);
  }
}

struct arena_mark arena_mark(const struct arena *arena) {
  return (struct arena_mark){arena->chunk, arena->left};
}

void arena_release(struct arena *arena, struct arena_mark mark) {
  while (arena->chunk != mark.chunk) {
    struct arena_chunk *chunk = arena->chunk;
    arena->chunk = chunk->previous;
    if (chunk->size == CHUNK_SIZE) {
      ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
      chunk->previous = arena->spares;
      arena->spares = chunk;
    } else {
      free(chunk);
    }
  }
  arena->left = mark.left;
  arena->end = mark.chunk ? mark.chunk->bytes + mark.chunk->size : NULL;
  if (mark.chunk) {
    ASAN_POISON_MEMORY_REGION(arena->end - mark.left, mark.left);
  }
}

static size_t padded(size_t bytes) {
  return (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

static void add_chunk(struct arena *arena, size_t needed) {
  struct arena_chunk *chunk = arena->spares;
  if (chunk && needed <= CHUNK_SIZE) {
    arena->spares = chunk->previous;
  } else {
    size_t size = needed > CHUNK_SIZE ? padded(needed) : CHUNK_SIZE;
    chunk = malloc(sizeof *chunk + size);
    if (!chunk) {
      longjmp(*arena->out_of_memory, 1);
    }
    chunk->size = size;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, size);
  }
  chunk->previous = arena->chunk;
  arena->chunk = chunk;
  arena->left = chunk->size;
  arena->end = chunk->bytes + chunk->size;
}

void arena_reserve(struct arena *arena, size_t size) {
  if (!arena->chunk || size > arena->left) {
    add_chunk(arena, size);
  }
}

static void *take(struct arena *arena, size_t bytes) {
  void *memory = arena->end - arena->left;
  arena->left -= padded(bytes);
  ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
  return memory;
}

static __attribute__((noinline)) void *take_from_new_chunk(struct arena *arena, size_t bytes) {
  if (bytes > SIZE_MAX / 2) {
    longjmp(*arena->out_of_memory, 1);
  }
  add_chunk(arena, bytes);
  return take(arena, bytes);
}

void *arena_uninitialized(struct arena *arena, size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes)) {
    return take_from_new_chunk(arena, SIZE_MAX);
  }
  return bytes <= arena->left && arena->chunk ? take(arena, bytes)
                                              : take_from_new_chunk(arena, bytes);
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size) {
  return memset(arena_uninitialized(arena, count, size), 0, count * size);
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size) {
  void *copy = arena_uninitialized(arena, count, size);
  return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_string(struct arena *arena, const char *string) {
  return string ? arena_substring(arena, string, strlen(string)) : NULL;
}

char *arena_substring(struct arena *arena, const char *start, size_t length) {
  char *copy = arena_uninitialized(arena, length + 1, 1);
  memcpy(copy, start, length);
  copy[length] = '\0';
  return copy;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments) {
  char usual[512];
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(usual, sizeof usual, format, again);
  va_end(again);
  if (length < (int)sizeof usual) {
    return arena_substring(arena, usual, length < 0 ? 0 : (size_t)length);
  }
  char *text = arena_uninitialized(arena, (size_t)length + 1, 1);
  vsnprintf(text, (size_t)length + 1, format, arguments);
  return text;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = arena_vprintf(arena, format, arguments);
  va_end(arguments);
  return text;
}

void *arena_enlarge(struct arena *arena, void *items, size_t count, size_t size) {
  if (!items) {
    return arena_uninitialized(arena, ARENA_FIRST_CAPACITY, size);
  }
  return memcpy(arena_uninitialized(arena, 2 * count, size), items, count * size);
}
