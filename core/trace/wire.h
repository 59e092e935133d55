/* What a tracer sends. Both ends are built together, so this is no stored format.
 *
 * Each traced process has a socket of packets, and a ring of buffers in shared memory. It fills a
 * buffer with words, sends WIRE_BUFFER, and gets a byte back once the buffer has been read.
 *
 * A word is an access as trace.h has it, or WIRE_BLOCK with a number in its low half. The first few
 * numbers are marks, with an argument above them. The rest stand for the process's blocks, in the
 * order of their definitions. */
#ifndef UOPLINT_TRACE_WIRE_H
#define UOPLINT_TRACE_WIRE_H

#include <stdint.h>

#define WIRE_BLOCK (UINT64_C(1) << 63)

enum {
  WIRE_VERSION = 1,
  WIRE_BUFFERS = 16,
  WIRE_BUFFER_WORDS = 1 << 15,
  WIRE_RING_BYTES = WIRE_BUFFERS * WIRE_BUFFER_WORDS * 8,
  WIRE_MOST_INSTRUCTIONS = 128, /* of a block */
  WIRE_MOST_BLOCK_WORDS = 4096, /* for a block with its accesses, or a mark with its data */
  WIRE_TAG_SHIFT = 48,
  WIRE_ARGUMENT_SHIFT = 32,
  WIRE_MAGIC = 0x7ace00ff, /* no text starts so */
};

/* Any other packet is text from the tracer's own log. */
struct wire_packet {
  uint32_t magic;
  uint32_t kind;
  uint32_t value;
};

enum wire_packet_kind {
  WIRE_START,  /* a program starts, and waits for a byte: WIRE_VERSION, and the ring's descriptor */
  WIRE_FORKED, /* the same, but it keeps its parent's blocks and the thread that forked */
  WIRE_BUFFER, /* the number of words in the ring's next buffer */
  WIRE_FORK,   /* it is about to fork: the descriptor of the child's socket */
  WIRE_EXEC,   /* it is about to try another program */
  WIRE_END,    /* all has been sent */
  WIRE_SIGNAL, /* after the end: the signal that it dies of */
};

enum wire_mark {
  WIRE_FILE = 1, /* the length of the path that follows, where later definitions lie; 0 if none */
  WIRE_DEFINE,   /* a struct wire_definition follows, and then the code */
  WIRE_THREAD,   /* the tracer's number for the thread that runs from here on */
  WIRE_THREAD_END,
  WIRE_SYSTEM_CALL,
  WIRE_REQUEST, /* an enum wire_request */
  WIRE_FIRST_BLOCK,
};

/* Callgrind's client requests, as they count from WIRE_REQUEST_BASE. */
enum wire_request {
  WIRE_DUMP_STATS,
  WIRE_ZERO_STATS,
  WIRE_TOGGLE_COLLECT,
  WIRE_DUMP_STATS_AT,
  WIRE_START_INSTRUMENTATION,
  WIRE_STOP_INSTRUMENTATION,
  WIRE_REQUEST_COUNT,
  WIRE_REQUEST_BASE = 'C' << 24 | 'T' << 16,
};

struct wire_definition {
  uint64_t address;
  uint64_t file_offset;
  uint32_t size;
  uint32_t instruction_count; /* 0 if the tracer cannot run the instruction there */
};

static inline uint64_t wire_mark(enum wire_mark mark, uint32_t argument) {
  return WIRE_BLOCK | (uint64_t)argument << WIRE_ARGUMENT_SHIFT | mark;
}

/* The top 16 bits of an access. Its size is rounded up to a power of two, of at most 128. */
static inline uint16_t wire_access_tag(unsigned instruction, unsigned size, unsigned is_store) {
  unsigned power = 0;
  while (power < 7 && 1U << power < size) {
    power++;
  }
  return instruction | power << 8 | is_store << 11;
}

static inline uint64_t wire_words_for(uint64_t bytes) {
  return (bytes + 7) / 8;
}

#endif
