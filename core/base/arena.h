/* Memory that is freed all at once.
 *
 * Allocation never returns NULL. When memory runs out it jumps to the public entry point that is
 * running, which returns UOPLINT_NO_MEMORY. */
#ifndef UOPLINT_BASE_ARENA_H
#define UOPLINT_BASE_ARENA_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct arena_chunk;

struct arena {
  struct arena_chunk *chunk;
  struct arena_chunk *spares; /* released chunks, kept to be used again */
  size_t left;                /* the last bytes of `chunk`, which are free */
  unsigned char *end;         /* of `chunk` */
  jmp_buf *out_of_memory;
};

struct arena_mark {
  struct arena_chunk *chunk;
  size_t left;
};

void arena_init(struct arena *arena, jmp_buf *out_of_memory);
void arena_free(struct arena *arena);

/* Makes sure that the next `size` bytes need no call of malloc, however often they are released. */
void arena_reserve(struct arena *arena, size_t size);

/* Releasing a mark takes back everything allocated since it was made. */
struct arena_mark arena_mark(const struct arena *arena);
void arena_release(struct arena *arena, struct arena_mark mark);

__attribute__((returns_nonnull)) void *arena_zeroed(struct arena *arena, size_t count, size_t size);
__attribute__((returns_nonnull)) void *arena_uninitialized(struct arena *arena, size_t count,
                                                           size_t size);
__attribute__((returns_nonnull)) void *arena_copy(struct arena *arena, const void *items,
                                                  size_t count, size_t size);
/* NULL stays NULL. */
char *arena_string(struct arena *arena, const char *string);
char *arena_substring(struct arena *arena, const char *start, size_t length);
__attribute__((format(printf, 2, 3))) char *arena_printf(struct arena *arena, const char *format,
                                                         ...);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments);

enum {
  ARENA_FIRST_CAPACITY = 8,
};

/* The part of arena_grow() for an array that is full or NULL. */
__attribute__((returns_nonnull)) void *arena_enlarge(struct arena *arena, void *items, size_t count,
                                                     size_t size);

/* Returns `items`, moved if need be, with room for one more. The capacity is implied by `count`, so
 * the array must have been grown by this function alone, from NULL. */
static inline void *arena_grow(struct arena *arena, void *items, size_t count, size_t size) {
  if (items && (count < ARENA_FIRST_CAPACITY || (count & (count - 1)) != 0)) {
    return items;
  }
  return arena_enlarge(arena, items, count, size);
}

#define ARENA_NEW(arena, type) ((type *)arena_zeroed(arena, 1, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_zeroed(arena, count, sizeof(type)))

/* Appends an element that the caller must fill in, and yields its address. */
#define ARENA_PUSH(arena, items, count)                                                            \
  ((items) = (__typeof__(items))arena_grow(arena, items, count, sizeof *(items)),                  \
   &(items)[(count)++])

#ifdef __cplusplus
}
#endif

#endif
