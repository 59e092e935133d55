#include "stream.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum {
  NO_DESCRIPTOR = -1,
  KNOWN_PATHS = 251,
};

struct stream stream;
static char last_path[PATH_MAX];
static uint64_t known_paths[KNOWN_PATHS]; /* their hashes */

static long must(long number, long first, long second, long third, long fourth) {
  long result = -EINTR;
  while (result == -EINTR) {
    result = tracer_system_call(number, first, second, third, fourth);
  }
  if (result < 0) {
    tracer_system_call(SYS_kill, tracer_system_call(SYS_getpid, 0, 0, 0, 0), SIGKILL, 0, 0);
  }
  return result;
}

static void give_up(void) {
  must(SYS_close, NO_DESCRIPTOR, 0, 0, 0);
}

static void close_descriptor(int descriptor) {
  tracer_system_call(SYS_close, descriptor, 0, 0, 0);
}

static void send_packet(enum wire_packet_kind kind, uint32_t value, int descriptor) {
  struct wire_packet packet = {WIRE_MAGIC, kind, value};
  struct iovec part = {&packet, sizeof packet};
  struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
  if (descriptor != NO_DESCRIPTOR) {
    message.msg_control = control;
    message.msg_controllen = sizeof control;
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof descriptor);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  }
  must(SYS_sendmsg, stream.socket, (long)&message, MSG_NOSIGNAL, 0);
}

static void await_reader(void) {
  char answer = 0;
  if (must(SYS_read, stream.socket, (long)&answer, 1, 0) != 1) {
    give_up();
  }
}

static uint64_t *buffer_start(void) {
  return stream.ring + stream.buffer * WIRE_BUFFER_WORDS;
}

static void use_buffer(unsigned buffer) {
  stream.buffer = buffer;
  stream.next = buffer_start();
  stream.limit = stream.next + WIRE_BUFFER_WORDS - WIRE_MOST_BLOCK_WORDS;
}

static void open_ring(enum wire_packet_kind kind) {
  int memory = (int)must(SYS_memfd_create, (long)"uoplint", MFD_CLOEXEC, 0, 0);
  must(SYS_ftruncate, memory, WIRE_RING_BYTES, 0, 0);
  stream.ring = tracer_map_ring(memory);
  if (!stream.ring) {
    give_up();
  }
  send_packet(kind, WIRE_VERSION, memory);
  close_descriptor(memory);
  await_reader();
  use_buffer(0);
}

static void keep_across_exec(bool is_kept) {
  must(SYS_fcntl, stream.socket, F_SETFD, is_kept ? 0 : FD_CLOEXEC, 0);
}

void stream_start(int socket) {
  stream.socket = socket;
  stream.child_socket = NO_DESCRIPTOR;
  keep_across_exec(false);
  open_ring(WIRE_START);
}

void stream_flush(void) {
  send_packet(WIRE_BUFFER, stream.next - buffer_start(), NO_DESCRIPTOR);
  if (++stream.unread_buffers == WIRE_BUFFERS) {
    await_reader();
    stream.unread_buffers--;
  }
  use_buffer((stream.buffer + 1) % WIRE_BUFFERS);
}

/* What another process does because of this one's next step is then read after all of this. */
static void drain(void) {
  stream_flush();
  for (; stream.unread_buffers > 0; stream.unread_buffers--) {
    await_reader();
  }
}

static void make_room(void) {
  if (stream.next > stream.limit) {
    stream_flush();
  }
}

static void add_bytes(const void *bytes, size_t size) {
  memcpy(stream.next, bytes, size);
  stream.next += wire_words_for(size);
}

void stream_mark(enum wire_mark mark, uint32_t argument) {
  make_room();
  *stream.next++ = wire_mark(mark, argument);
}

void stream_add(const uint64_t *words, unsigned count) {
  make_room();
  add_bytes(words, count * sizeof *words);
}

/* It may take a path for new more than once. */
static bool is_new_path(const char *path) {
  uint64_t hash = 0;
  for (; *path; path++) {
    hash = (hash + (unsigned char)*path) * UINT64_C(0x9e3779b97f4a7c15);
  }
  bool is_new = known_paths[hash % KNOWN_PATHS] != hash;
  known_paths[hash % KNOWN_PATHS] = hash;
  return is_new;
}

static void name_file(const char *path) {
  bool is_same = true;
  size_t length = 0;
  for (; path[length] && length + 1 < sizeof last_path; length++) {
    is_same &= last_path[length] == path[length];
    last_path[length] = path[length];
  }
  if (!is_same || last_path[length]) {
    last_path[length] = '\0';
    stream_mark(WIRE_FILE, length);
    add_bytes(path, length);
    if (length > 0 && is_new_path(last_path)) {
      drain(); /* so that the reader opens it before its code can remove it */
    }
  }
}

uint64_t stream_define(const struct wire_definition *definition, const void *code,
                       const char *path) {
  name_file(path ? path : "");
  stream_mark(WIRE_DEFINE, 0);
  add_bytes(definition, sizeof *definition);
  add_bytes(code, definition->size);
  return WIRE_BLOCK | (WIRE_FIRST_BLOCK + stream.block_count++);
}

/* The reader gets the child's socket first, so that it never takes the run for over too soon. */
void stream_before_fork(void) {
  int ends[2] = {0};
  must(SYS_socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, (long)ends);
  stream_flush();
  send_packet(WIRE_FORK, 0, ends[0]);
  close_descriptor(ends[0]);
  stream.child_socket = ends[1];
  drain();
}

void stream_close_child_socket(void) {
  if (stream.child_socket != NO_DESCRIPTOR) {
    close_descriptor(stream.child_socket);
    stream.child_socket = NO_DESCRIPTOR;
  }
}

void stream_after_fork_in_child(void) {
  must(SYS_dup3, stream.child_socket, stream.socket, O_CLOEXEC, 0);
  stream_close_child_socket();
  tracer_unmap_ring(stream.ring);
  open_ring(WIRE_FORKED);
}

void stream_before_exec(bool is_traced) {
  drain();
  send_packet(WIRE_EXEC, 0, NO_DESCRIPTOR);
  keep_across_exec(is_traced);
}

void stream_after_failed_exec(void) {
  keep_across_exec(false);
  stream_flush();
}

void stream_end(void) {
  drain();
  send_packet(WIRE_END, 0, NO_DESCRIPTOR);
}

void stream_report_signal(int signal) {
  send_packet(WIRE_SIGNAL, signal, NO_DESCRIPTOR);
}
