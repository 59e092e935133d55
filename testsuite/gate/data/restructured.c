/* Changes that move work between loops and functions. */
#include "cases.h"

#ifdef SLOWER_UNDER_ANOTHER_NAME
uint32_t PICK(total, weigh)(const uint32_t *x, size_t n) {
  uint32_t sum = 0;
  for (size_t i = 0; i < n; i++)
    sum += PICK(x[i], x[i] / (sum | 1));
  return sum;
}
#endif

#ifdef SAME_WITH_ONE_FUNCTION_FOR_ANOTHER
uint32_t kept(const uint32_t *x, size_t n) {
  uint32_t sum = 0;
  for (size_t i = 0; i < n; i++)
    sum = sum * 3 + x[i];
  return sum;
}
#ifdef CHANGED
void normalize(double *x, size_t n, double norm) {
  for (size_t i = 0; i < n; i++)
    x[i] /= norm;
}
#else
size_t count_spaces(const char *text, size_t n) {
  size_t count = 0;
  for (size_t i = 0; i < n; i++)
    count += text[i] == ' ';
  return count;
}
#endif
#endif

#ifdef SLOWER_IN_A_FUNCTION_OF_ITS_OWN
#ifdef CHANGED
static APART float gather(const float *x, size_t n) {
  float sum = 1;
  for (size_t i = 0; i < n; i++)
    sum = (sum + x[i]) / 3;
  return sum;
}
#endif
float mean(const float *x, size_t n) {
#ifdef CHANGED
  return gather(x, n) / n;
#else
  float sum = 1;
  for (size_t i = 0; i < n; i++)
    sum += x[i];
  return sum / n;
#endif
}
#endif

#ifdef SLOWER_WITHOUT_ITS_WIDE_LOOP
size_t length(const uint8_t *x, size_t n) {
  size_t i = 0;
#ifndef CHANGED
  for (uint64_t word; i + 8 <= n; i += 8) {
    memcpy(&word, x + i, 8);
    if (word)
      break;
  }
#endif
  while (i < n && !x[i])
    i++;
  return i;
}
#endif

#ifdef SAME_WITH_A_BYTE_TAIL
uint64_t hash(const uint8_t *x, size_t n) {
  uint64_t state = 1;
  size_t i = 0;
  for (uint64_t word; i + 8 <= n; i += 8) {
    memcpy(&word, x + i, 8);
    state = (state ^ word) * 0x100000001b3;
  }
#ifdef CHANGED
  for (; i < n; i++)
    state = (state ^ x[i]) * 0x100000001b3;
#endif
  return state;
}
#endif

#ifdef SAME_WITH_A_SLOWER_TAIL
float sum(const float *x, size_t n) {
  float a = 0, b = 0, c = 0, d = 0;
  size_t i = 0;
  for (; i + 4 <= n; i += 4)
    a += x[i], b += x[i + 1], c += x[i + 2], d += x[i + 3];
  for (; i < n; i++)
    a = PICK(a + x[i], a + x[i] + b + c);
  return a + b + c + d;
}
#endif

#ifdef SLOWER_BESIDE_ITS_OLD_SELF
uint32_t total(const uint32_t *x, long n, long few) {
  uint32_t sum = 2;
#ifdef CHANGED
  if (n == few) {
    for (long i = 0; i < few; i++)
      sum += x[i];
    return sum;
  }
#endif
  for (long i = 0; i < n; i++)
    sum += PICK(x[i], x[i] % (sum | 1));
  return sum;
}
#endif

#ifdef SAME_WITH_A_RARE_FALLBACK
uint32_t total(const uint32_t *x, long n, int exactly) {
  uint32_t sum = 2;
#ifdef CHANGED
  if (RARELY(exactly)) {
    for (long i = 0; i < n; i++)
      sum += x[i] % (sum | 1);
    return sum;
  }
#endif
  for (long i = 0; i < n; i++)
    sum += x[i];
  return sum;
}
#endif

#ifdef SLOWER_IN_A_CALLEE
APART uint64_t mix(uint64_t x, uint64_t k) {
  return PICK(x * k, x % k % (k >> 3 | 1));
}
void mix_all(uint64_t *y, const uint64_t *x, size_t n) {
  for (size_t i = 0; i < n; i++)
    y[i] = mix(x[i], y[i]);
}
#endif

#ifdef SAME_WITH_WORK_OUT_OF_A_CALLEE
#define SCRAMBLE(x) (x ^= x >> 3, x += x << 5, x ^= x >> 7, x += x << 9, x ^= x >> 11)
APART uint32_t step(uint32_t state, uint32_t x) {
  PICK(SCRAMBLE(x), );
  return state / (x | 1) + x;
}
uint32_t walk(const uint32_t *p, size_t n) {
  uint32_t state = 0;
  for (size_t i = 0; i < n; i++) {
    uint32_t x = p[i];
    PICK(, SCRAMBLE(x));
    state = step(state, x);
  }
  return state;
}
#endif

#ifdef SLOWER_WITH_A_LOOP_IN_A_CALLEE
APART unsigned lowest(unsigned x) {
  unsigned count = 0;
  PICK(count = __builtin_ctz(x), for (; !(x & 1); count++) x = x >> 1 | 1u << 31);
  return count;
}
void lowest_of_all(unsigned *y, const unsigned *x, size_t n) {
  for (size_t i = 0; i < n; i++)
    y[i] = lowest(x[i]);
}
#endif

#ifdef SAME_WITH_A_WIDER_LOOP_IN_A_CALLEE
APART float sum(const float *x, size_t n) {
  float a = 0, b = 0, c = 0, d = 0;
  for (size_t i = 0; i < n; i += PICK(1, 8)) {
    a += x[i];
#ifdef CHANGED
    b += x[i + 1], c += x[i + 2], d += x[i + 3];
    a += x[i + 4], b += x[i + 5], c += x[i + 6], d += x[i + 7];
#endif
  }
  return a + b + c + d;
}
void sum_rows(float *y, const float *x, size_t rows, size_t n) {
  for (size_t i = 0; i < rows; i++)
    y[i] = sum(x + i * n, n);
}
#endif

#ifdef SLOWER_IN_AN_OUTER_LOOP
uint32_t expand(const uint8_t *x, uint64_t *y, size_t n) {
  uint32_t check = 1;
  for (size_t i = 0; i < n; i++) {
    unsigned k = 0;
    do
      y[k] = check;
    while (++k < x[i] >> 6u);
    check = PICK(check + x[i], (check + 77) / (x[i] | 1));
  }
  return check;
}
#endif

#ifdef SAME_AROUND_A_LONG_LOOP
void norms(float *y, const float *x, size_t rows, float scale) {
  for (size_t i = 0; i < rows; i++) {
    float sum = 0;
    for (size_t j = 0; j < 1000; j++)
      sum += x[i * 1000 + j];
    y[i] = PICK(sum, sum / scale / (sum + 1));
  }
}
#endif

#ifdef SLOWER_WITH_MORE_ROUNDS
void encrypt(uint32_t *x, size_t n, const uint32_t *keys) {
  for (size_t i = 0; i < n; i++) {
    uint32_t word = x[i];
    for (int round = 0; round < PICK(1000, 3000); round++)
      word = word * keys[round] + (word >> 7);
    x[i] = word;
  }
}
#endif

#ifdef SLOWER_DOWN_THE_COLUMNS
void scale(int (*x)[1024]) {
  for (size_t i = 0; i < 1024; i++) {
    for (size_t j = 0; j < 1024; j++) {
      int value = PICK(x[i][j], x[j][i]);
      OPAQUE(value);
      PICK(x[i][j], x[j][i]) = value * 3;
    }
  }
}
#endif

#ifdef SAME_IN_TILES
float sum(const float *x, size_t n) {
  float total = 0;
#ifdef CHANGED
  for (size_t start = 0; start < n; start += 512) {
    size_t end = n - start < 512 ? n : start + 512;
    for (size_t i = start; i < end; i++)
      total += x[i];
  }
#else
  for (size_t i = 0; i < n; i++)
    total += x[i];
#endif
  return total;
}
#endif

#ifdef SLOWER_IN_TWO_LOOPS
float both(const float *x, size_t n) {
  float sum = 0, product = 1;
#ifdef CHANGED
  for (size_t i = 0; i < n; i++)
    sum += x[i];
  for (size_t i = 0; i < n; i++)
    product *= x[i];
#else
  for (size_t i = 0; i < n; i++)
    sum += x[i], product *= x[i];
#endif
  return sum + product;
}
#endif

#ifdef SAME_IN_ONE_LOOP
float both(const float *x, size_t n) {
  float sum = 0, product = 1;
#ifdef CHANGED
  for (size_t i = 0; i < n; i++)
    sum += x[i], product *= x[i];
#else
  for (size_t i = 0; i < n; i++)
    sum += x[i];
  for (size_t i = 0; i < n; i++)
    product *= x[i];
#endif
  return sum + product;
}
#endif

#ifdef SLOWER_IN_ONE_OF_ITS_COPIES
static inline __attribute__((always_inline)) uint32_t fold(const uint32_t *x, size_t n,
                                                           uint32_t k) {
  uint32_t sum = 0;
  for (size_t i = 0; i < n; i++)
    sum = sum % k + x[i];
  return sum;
}
uint32_t by_8(const uint32_t *x, size_t n) {
  return fold(x, n, 8);
}
uint32_t by_16(const uint32_t *x, size_t n) {
  return fold(x, n, 16);
}
uint32_t by_any(const uint32_t *x, size_t n, uint32_t k) {
  return fold(x, n, PICK(32, k));
}
#endif

#ifdef SAME_WITH_A_SLOWER_COPY_FOR_A_NEW_CALLER
static inline __attribute__((always_inline)) uint32_t fold(const uint32_t *x, size_t n,
                                                           uint32_t k) {
  uint32_t sum = 0;
  for (size_t i = 0; i < n; i++)
    sum = sum % k + x[i];
  return sum;
}
uint32_t by_8(const uint32_t *x, size_t n) {
  return fold(x, n, 8);
}
#ifdef CHANGED
uint32_t by_any(const uint32_t *x, size_t n, uint32_t k) {
  return fold(x, n, k);
}
#endif
#endif

#ifdef SAME_AS_A_LIBRARY_CALL
size_t find(const char *text, size_t n, char wanted) {
#ifdef CHANGED
  const char *found = memchr(text, wanted, n);
  return found ? (size_t)(found - text) : n;
#else
  size_t i = 0;
  while (i < n && text[i] != wanted)
    i++;
  return i;
#endif
}
#endif

#ifdef SLOWER_WITH_A_LOOP_FOR_A_TRICK
void count_ones(uint32_t *restrict y, const uint32_t *x) {
  for (size_t i = 0; i < 4096; i++) {
    uint32_t word = x[i], count = 0;
    PICK(count = (word & 1) + (word >> 1 & 1), for (; word; word >>= 1) count += word & 1);
    y[i] = count;
  }
}
#endif

#ifdef SAME_WITH_NARROWER_COPIES
void copy(char *to, const char *from, const char *end) {
  for (; from < end; from += PICK(32, 16), to += PICK(32, 16)) {
    memcpy(to, from, PICK(32, 16));
    OPAQUE(to);
  }
}
#endif

#ifdef SAME_WITH_ITS_INNER_LOOP_IN_A_CALLEE
static PICK(inline, APART) uint32_t sum(const uint32_t *x, size_t n) {
  uint32_t total = 0;
  for (size_t i = 0; i < n; i++)
    total ^= x[i];
  return total;
}
void sum_rows(uint32_t *y, const uint32_t *x, size_t rows, size_t n) {
  for (size_t i = 0; i < rows; i++)
    y[i] = sum(x + i * n, n);
}
#endif

#ifdef SAME_FROM_A_MACRO
#define WIDE                                                                                       \
  for (; n >= 4; n -= 4, x += 4)                                                                   \
    state = state * 77777 + x[0] + x[1] + x[2] + x[3];
#define TAIL                                                                                       \
  for (; n > 0; n--, x++)                                                                          \
    state = state * 77777 + *x;
#define BOTH WIDE TAIL
uint32_t hash(const uint8_t *x, size_t n, uint32_t state) {
#ifdef CHANGED
  BOTH
#else
  WIDE TAIL
#endif
      return state;
}
#endif

#ifdef SAME_WITH_ANOTHER_TAG
struct node {
  struct node *next;
  long key;
  int tag;
};
struct node *look_up(struct node *node, long key) {
  while (node && !(node->tag == PICK(19, 3) && node->key == key))
    node = node->next;
  return node;
}
#endif

#ifdef SAME_AS_A_BINARY_SEARCH
size_t find(const uint32_t *x, size_t n, uint32_t wanted) {
  size_t low = 0;
#ifdef CHANGED
  for (; n > 1; n -= n / 2)
    low += x[low + n / 2 - 1] < wanted ? n / 2 : 0;
#else
  while (low < n && x[low] < wanted)
    low++;
#endif
  return low;
}
#endif

#ifdef SAME_ALONG_THE_ROWS
uint32_t sum(const uint32_t *x, long n) {
  uint32_t total = 0;
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < n; j++)
      total += PICK(x[j * n + i], x[i * n + j]);
  }
  return total;
}
#endif

#ifdef SLOWER_WITH_A_LENGTH_IN_ITS_TEST
void raise(char *text) {
  PICK(size_t n = strlen(text);, )
  for (size_t i = 0; i < PICK(n, strlen(text)); i++)
    text[i] &= ~32;
}
#endif

#ifdef SLOWER_WORD_READ_BY_BYTES
uint64_t fold(const uint8_t *x, size_t n) {
  uint64_t sum = 0;
  for (size_t i = 0; i < n; i++, x += 8) {
    uint64_t word = 0;
#ifdef CHANGED
    for (int byte = 0; byte < 8; byte++)
      word = word << 8 | x[byte];
#else
    memcpy(&word, x, 8);
    word = __builtin_bswap64(word);
#endif
    sum ^= word;
  }
  return sum;
}
#endif

#ifdef SAME_BESIDE_A_LIKE_LOOP_THAT_SELDOM_RUNS
static inline uint64_t mix(const uint64_t *x, size_t n, uint64_t state) {
  for (size_t i = 0; i < n; i++)
    state = state * 5 + x[i];
  return state;
}
static inline uint64_t audit(const uint64_t *x, size_t n, uint64_t state, uint64_t prime) {
  for (size_t i = 0; i < n; i++)
    state = state * prime + x[i];
  return state;
}
#ifdef CHANGED
APART uint64_t blend(const uint64_t *x, size_t n) {
  for (size_t i = 0, state = 1;; state = state * 5 + x[i++])
    if (i == n)
      return state;
}
#endif
uint64_t digest(const uint64_t *x, size_t n, const volatile int *modes) {
#ifdef CHANGED
  if (modes[0] == 11 && modes[1] == 12 && modes[2] == 13 && modes[3] == 14 && modes[4] == 15 &&
      modes[5] == 16 && modes[6] == 17)
    return audit(x, n, 1, modes[7]);
  return ~blend(x, n);
#else
  return ~mix(x, n, 1);
#endif
}
#endif
