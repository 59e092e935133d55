/* For files of changes. Each is built alone at -O2, by its name as a macro, with and without
   -DCHANGED. The SLOWER_ ones must fail and the SAME_ ones must pass. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef CHANGED
#define PICK(before, after) after
#else
#define PICK(before, after) before
#endif
#define APART __attribute__((noinline))
#define RARELY(test) __builtin_expect(!!(test), 0)
#define OPAQUE(value) __asm__("" : "+r"(value))

void report(uint32_t value);
