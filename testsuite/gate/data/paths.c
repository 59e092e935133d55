/* Changes to the paths through a loop, and to how often they run. */
#include "cases.h"

#ifdef SLOWER_WITH_AN_UNKNOWN_CALL
uint32_t hash(const uint32_t *x, size_t n) {
  uint32_t state = 1;
  for (size_t i = 0; i < n; i++) {
    state = state * 16777619u ^ x[i];
    PICK(, report(state));
  }
  return state;
}
#endif

#ifdef SAME_WITH_A_CALL_FOR_ERRORS
uint32_t hash(const uint32_t *x, size_t n) {
  uint32_t state = 1;
  for (size_t i = 0; i < n; i++) {
    state = state * 16777619u ^ x[i];
    PICK(, if (x[i] > 1u << 31) report(state));
  }
  return state;
}
#endif

#ifdef SAME_WHERE_IT_IS_COLD
__attribute__((cold)) void prepare(uint32_t *y, size_t n, uint32_t k) {
  for (size_t i = 0; i < n; i++)
    y[i] = k = PICK(k + 1, k * k + 1);
}
#endif

#ifdef SAME_WHERE_IT_IS_UNLIKELY
uint32_t repair(const uint32_t *x, size_t n, int is_damaged) {
  uint32_t sum = 1;
  if (RARELY(is_damaged)) {
    for (size_t i = 0; i < n; i++)
      sum += PICK(x[i], x[i] / (sum | 1));
  }
  return sum;
}
#endif

#ifdef SAME_IN_ANOTHER_LAYOUT
size_t common(const char *first, const char *second, size_t n) {
  while (n > 0 && first != second && PICK(, RARELY)(*first == *second))
    first++, second += 2, n--;
  return n;
}
#endif

#ifdef SLOWER_WITH_A_BRANCH_ON_DATA
size_t filter(int *y, const int *x, size_t n, int limit) {
  size_t count = 0;
  for (size_t i = 0; i < n; i++) {
    PICK(y[count] = x[i]; count += x[i] < limit, if (x[i] < limit) y[count++] = x[i]);
  }
  return count;
}
#endif

#ifdef SAME_WITHOUT_A_BRANCH_ON_DATA
size_t filter(int *y, const int *x, size_t n, int limit) {
  size_t count = 0;
  for (size_t i = 0; i < n; i++) {
    PICK(if (x[i] < limit) y[count++] = x[i], y[count] = x[i]; count += x[i] * x[i] < limit);
  }
  return count;
}
#endif

#ifdef SLOWER_WITHOUT_A_LOPSIDED_BRANCH
uint64_t hash(const uint32_t *x, size_t n, uint64_t seed) {
  uint64_t state = 1;
  for (size_t i = 0; i < n; i++) {
    state = state * 5 + x[i];
    PICK(if (state == 0x7fff1234) OPAQUE(state), state ^= -(uint64_t)(state == 0x7fff1234) & seed);
  }
  return state;
}
#endif

#ifdef SAME_WITH_TESTS_BEHIND_A_RARE_VALUE
struct token {
  int partner;
  char kind, flags;
};
uint32_t clear(struct token *tokens, int first, int end) {
  uint32_t state = 1;
  for (int i = first; i < end; i++) {
#ifdef CHANGED
    if (tokens[i].kind == '[' && tokens[i].flags & 64 && tokens[i].partner >= end)
      tokens[tokens[i].partner].kind = 'D';
#endif
    state = state * 16777619u ^ tokens[i].flags;
  }
  return state;
}
#endif

#ifdef SAME_WITH_A_LOOP_BEHIND_RARE_VALUES
#define BESIDE_RARE_LOOP(state, byte) state
#endif

#ifdef SLOWER_BESIDE_A_LOOP_BEHIND_RARE_VALUES
#define BESIDE_RARE_LOOP(state, byte) PICK(state, state % (byte | 1024))
#endif

#ifdef BESIDE_RARE_LOOP
uint32_t hash(const uint8_t *x, size_t n) {
  uint32_t state = 1;
  for (size_t i = 0; i < n; i++) {
    state = BESIDE_RARE_LOOP(state, x[i]) * 16777619u ^ x[i];
#ifdef CHANGED
    if (x[i] == '<' && x[i + 1] == '!' && x[i + 2] == '-' && x[i + 3] == '-' && x[i + 4] == ' ' &&
        x[i + 5] == '#' && x[i + 6] == '#')
      for (const uint8_t *at = x + i; *at != '>'; at++)
        state ^= *at;
#endif
  }
  return state;
}
#endif

#ifdef SAME_WITH_A_GOTO_ROUND_A_LOOP
#define SKIP_BLANKS(at)                                                                            \
  again:                                                                                           \
  __asm__ volatile("" : "+r"(at));                                                                 \
  for (; *at == ' '; at++)                                                                         \
    OPAQUE(at);                                                                                    \
  PICK(                                                                                            \
      , if (*at == '\\') {                                                                         \
        at += at[1];                                                                               \
        goto again;                                                                                \
      })
const char *skip(const char *at) {
  SKIP_BLANKS(at)
  return at;
}
#endif

#ifdef SAME_WHEN_THE_COMPILER_SPLITS_A_LOOP
int stays_below(const char *path, size_t n) {
#ifdef CHANGED
  for (; n > 0 && *path; path++, n--)
    if ((*path == '/' || *path == ':') && n >= 2 && path[1] == '.' && n > 2 && path[2] == '.')
      return 0;
  return n == 0;
#else
  for (; *path && n > 0; path++, n--)
    if ((*path == '/' || *path == ':') && n >= 2 && path[1] == '.' && path[2] == '.')
      return 0;
  return 1;
#endif
}
#endif

#ifdef SAME_WHEN_A_CALLEE_MAY_STOP_EARLY
APART uint64_t climb(uint64_t state) {
#pragma GCC unroll 1
  for (int level = 0; level < 8; level++) {
    state = state * 0x9e3779b97f4a7c15 + level;
    PICK(, if (RARELY(state == 77)) return 0);
  }
  return state;
}
uint64_t climb_all(const uint64_t *x, size_t n) {
  uint64_t state = 1;
  for (size_t i = 0; i < n; i++)
    state = climb(state ^ x[i]);
  return state;
}
#endif

#ifdef SAME_IN_A_WEB_OF_BRANCHES
#define STEP(at, mask)                                                                             \
  if (at[1] & mask)                                                                                \
    __asm__ volatile("" : "+r"(at));
#define SKIP_BLANKS(at)                                                                            \
  again:                                                                                           \
  __asm__ volatile("" : "+r"(at));                                                                 \
  for (; *at == ' '; at++)                                                                         \
    PICK(*count *= *at, OPAQUE(at));                                                               \
  PICK(                                                                                            \
      , if (*at == '\\') {                                                                         \
        STEP(at, 1) STEP(at, 2) STEP(at, 4) STEP(at, 8) STEP(at, 16) STEP(at, 32) at += at[1];     \
        goto again;                                                                                \
      })
const char *skip(const char *at, volatile char *count) {
  SKIP_BLANKS(at)
  return at;
}
#endif
