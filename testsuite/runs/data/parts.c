/* A program whose parts have known counts. Its first argument chooses one. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  LENGTH = 500,
  SUMS = 800,
  FILTERS = 30,
  SIGNS = 4000
};

static float values[LENGTH];
static int signs[SIGNS * FILTERS];
static int kept[SIGNS];

long from_library(long seed);

__attribute__((noipa)) float sum(const float *from, int count) {
  float total = 0;
  for (int i = 0; i < count; i++) { /* the loop of sum */
    total += from[i];               /* its addition */
  }
  return total;
}

__attribute__((noipa)) int keep_positive(const int *from, int count) {
  int length = 0;
  for (int i = 0; i < count; i++) {
    if (from[i] > 0) {
      ((volatile int *)kept)[length++] = from[i];
    }
  }
  return length;
}

__attribute__((noipa, cold)) void rarely(void) {
  kept[0]++;
}

__attribute__((noipa)) void with_cold_part(int count) {
  for (int i = 0; i < count; i++) {
    if (values[i] == 0) {
      rarely();
      kept[1] += i;
    }
  }
}

/* Its first instruction is the head of a loop. */
void count_down(long count);
__asm__(".pushsection .text\n.globl count_down\n.type count_down, @function\n"
        "count_down: dec %rdi\njnz count_down\nret\n.size count_down, . - count_down\n.popsection");

static void work(void) {
  unsigned long state = 1;
  for (int i = 0; i < SIGNS * FILTERS; i++) {
    state = state * 6364136223846793005 + 1442695040888963407;
    signs[i] = (int)(state >> 32);
  }
  for (int i = 0; i < SUMS; i++) {
    sum(values, LENGTH);
    from_library(i);
  }
  for (int i = 0; i < FILTERS; i++) {
    keep_positive(signs + i * SIGNS, SIGNS);
    with_cold_part(LENGTH);
    count_down(1000);
  }
}

static void generate(void) {
  static const unsigned char code[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3}; /* as count_down */
  void *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, code, sizeof code);
  ((void (*)(long))page)(100000);
}

__attribute__((noinline)) void clear_words(int offset) {
  static long words[32] __attribute__((aligned(64)));
  for (int i = 0; i < 5000; i++) {
    long *start = words + offset, count = 12;
    __asm__ volatile("rep stosq" : "+D"(start), "+c"(count) : "a"(0L) : "memory");
  }
}

int main(int argc, char **argv) {
  const char *part = argc > 1 ? argv[1] : "";
  if (strcmp(part, "work") == 0) {
    work();
  } else if (strcmp(part, "generate") == 0) {
    generate();
  } else if (strcmp(part, "clear") == 0) {
    clear_words(argv[2][0] - '0');
  } else if (strcmp(part, "echo") == 0) {
    printf("%s %c\n", argv[2], getchar());
  } else if (strcmp(part, "vanish") == 0) {
    count_down(100000);
    return unlink(argv[0]);
  } else if (strcmp(part, "crash") == 0) {
    raise(SIGSEGV);
  } else if (strcmp(part, "spin") == 0) {
    puts("spinning");
    fflush(stdout);
    count_down(-1);
  }
  return strcmp(part, "fail") == 0 ? 7 : 0;
}
