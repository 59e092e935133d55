#include "trace/reader.h"

#include "base/util.h"
#include "trace/calls.h"

enum {
  MOST_THREADS = 1 << 16, /* at a time, in one process */
  LINE_POWER = 6,
  LINE_BYTES = 1 << LINE_POWER,
  SIZE_SHIFT = 56,
};

_Static_assert((int)WIRE_BUFFER_WORDS <= TRACE_LONGEST_BATCH, "a buffer may become one batch");

/* Why a block may need more than its number changed. */
enum attention {
  ATTEND_ALWAYS = 1,
  ATTEND_IF_OUTSIDE = 2, /* the collected functions */
  ATTEND_IF_AWAITED = 4, /* any block has this */
};

/* All that the hot loop needs of a block. The first slot serves for accesses. */
struct slot {
  uint32_t number_change; /* by exclusive or */
  uint8_t instruction_count;
  uint8_t access_mask; /* all ones in the first slot */
  uint8_t attention;
};

struct thread {
  bool is_started;
  uint32_t number;
  struct call_stack calls;
  struct thread_requests requests;
  uint64_t repeated_address; /* of the instruction that ended its last block, if that repeats */
};

struct process_reader {
  struct arena *arena;
  uint32_t number;
  struct slot *slots; /* these two by the tracer's numbers */
  const struct known_block **known;
  uint32_t slot_count;
  const struct code_file *file;
  struct table threads; /* by the tracer's numbers */
  uint32_t thread_key;
  struct thread *thread;         /* the running one, if any */
  const struct thread *survivor; /* of an exec, whose number the next thread takes */
  struct process_requests requests;
  const char *refusal;
};

struct cursor {
  const uint64_t *next;
  const uint64_t *end;
  uint8_t instruction_count; /* of the block that an access would belong to */
};

struct reader reader_start(struct context *context, struct isa *isa,
                           const struct trace_request *request, struct trace_outcome *outcome) {
  struct reader reader = {
      .context = context,
      .request = request,
      .outcome = outcome,
      .blocks = block_table_start(context, isa, request->collected),
      .events = arena_uninitialized(&context->arena, WIRE_BUFFER_WORDS, sizeof(trace_event)),
  };
  reader.requests.has_functions = reader.blocks.names.count > 0;
  return reader;
}

static void add_slot(struct process_reader *process, struct slot slot,
                     const struct known_block *known) {
  uint32_t count = process->slot_count;
  *ARENA_PUSH(process->arena, process->known, count) = known;
  *ARENA_PUSH(process->arena, process->slots, process->slot_count) = slot;
}

void reader_start_program(struct process_reader *process) {
  const struct thread *survivor = process->thread;
  *process = (struct process_reader){.arena = process->arena,
                                     .number = process->number,
                                     .threads = {.arena = process->arena},
                                     .requests = process->requests,
                                     .survivor = survivor};
  add_slot(process, (struct slot){.access_mask = UINT8_MAX}, NULL);
  while (process->slot_count < WIRE_FIRST_BLOCK) {
    add_slot(process, (struct slot){.attention = ATTEND_ALWAYS}, NULL);
  }
}

static struct thread *find_thread(struct process_reader *process, uint32_t key) {
  return table_value(&process->threads, &key, sizeof key, sizeof(struct thread));
}

static void switch_thread(struct reader *reader, struct process_reader *process, uint32_t key) {
  process->thread_key = key;
  process->thread = find_thread(process, key);
  if (!process->thread->is_started) {
    process->thread->is_started = true;
    process->thread->number =
        process->survivor ? process->survivor->number : reader->outcome->thread_count++;
    process->survivor = NULL;
  }
}

/* The next thread with its key takes over its memory. */
static void end_thread(struct process_reader *process, uint32_t key) {
  struct thread *thread = find_thread(process, key);
  *thread = (struct thread){
      .calls = {.frames = thread->calls.frames, .capacity = thread->calls.capacity}};
  process->thread = process->thread == thread ? NULL : process->thread;
}

struct process_reader *reader_add_process(struct reader *reader, struct arena *arena,
                                          const struct process_reader *parent) {
  struct process_reader *process = ARENA_NEW(arena, struct process_reader);
  process->arena = arena;
  process->number = reader->outcome->process_count++;
  reader_start_program(process);
  if (!parent) {
    return process;
  }
  for (uint32_t i = WIRE_FIRST_BLOCK; i < parent->slot_count; i++) {
    add_slot(process, parent->slots[i], parent->known[i]);
  }
  process->file = parent->file;
  process->requests = parent->requests;
  process->requests.has_chosen = false;
  if (parent->thread) {
    switch_thread(reader, process, parent->thread_key);
    process->thread->calls = call_stack_copy(arena, &parent->thread->calls);
    process->thread->requests = parent->thread->requests;
  }
  return process;
}

void reader_end_process(struct reader *reader, const struct process_reader *process) {
  requests_end_process(&reader->requests, &process->requests);
}

const char *reader_refusal(const struct process_reader *process) {
  return process->refusal;
}

enum uoplint_status reader_fail_damaged(struct reader *reader) {
  return context_fail(reader->context, UOPLINT_BAD_INPUT,
                      "the trace of '%s' is damaged: the program wrote over the tracer's memory, "
                      "or the tracer is of another build of uoplint",
                      reader->request->words[0]);
}

static void deliver(struct reader *reader) {
  struct trace_batch *batch = &reader->batch;
  if (batch->count == 0) {
    return;
  }
  batch->events = reader->events;
  batch->blocks = reader->blocks.blocks;
  batch->block_count = reader->blocks.count;
  reader->has_collected |= batch->is_collected;
  reader->requests.fresh_events += batch->is_collected ? batch->count : 0;
  reader->request->take_batch(reader->request->context, batch);
  batch->count = 0;
}

/* Ends the batch if what follows does not belong in it. */
static void fit_batch(struct reader *reader, const struct process_reader *process) {
  const struct thread *thread = process->thread;
  if (!thread) {
    return;
  }
  bool is_collected = requests_allow(&reader->requests, &process->requests, &thread->requests,
                                     thread->calls.is_inside);
  if (is_collected != reader->batch.is_collected || thread->number != reader->batch.thread) {
    deliver(reader);
  }
  reader->batch.process = process->number;
  reader->batch.thread = thread->number;
  reader->batch.is_collected = is_collected;
}

/* Nearly all words go through here. Which are blocks is hard to predict, so it does not branch on
 * that. It stops at any word that is not plain and sound. */
static void copy_plain_words(struct reader *reader, const struct process_reader *process,
                             struct cursor *cursor) {
  const struct thread *thread = process->thread;
  bool is_awaited = !thread || thread->repeated_address || call_stack_needs_next(&thread->calls);
  uint8_t attention = ATTEND_ALWAYS | (is_awaited ? ATTEND_IF_AWAITED : 0) |
                      (thread && thread->calls.is_inside ? 0 : ATTEND_IF_OUTSIDE);
  const struct slot *slots = process->slots;
  const uint64_t *words = cursor->next;
  trace_event *events = reader->events + reader->batch.count;
  uint32_t slot_count = process->slot_count;
  uint8_t instruction_count = cursor->instruction_count;
  size_t count = cursor->end - words;
  size_t done = 0;
#pragma GCC unroll 4
  for (; done < count; done++) {
    uint64_t word = words[done];
    uint32_t index = word & (uint64_t)((int64_t)word >> 63);
    if (index >= slot_count || slots[index].attention & attention) {
      break;
    }
    const struct slot *slot = &slots[index];
    instruction_count = (instruction_count & slot->access_mask) | slot->instruction_count;
    if ((uint8_t)trace_instruction(word) >= instruction_count) {
      break;
    }
    events[done] = word ^ slot->number_change;
  }
  cursor->next += done;
  cursor->instruction_count = instruction_count;
  reader->batch.count += done;
}

static uint8_t instruction_limit(const struct known_block *known) {
  return MIN(known->block.instruction_count, WIRE_MOST_INSTRUCTIONS);
}

static void add_event(struct reader *reader, trace_event event) {
  reader->events[reader->batch.count++] = event;
}

/* Valgrind runs a repeated instruction as a loop. Its passes over one line become one continuation.
 */
static void take_repeats(struct reader *reader, const struct known_block *known, uint64_t word,
                         struct cursor *cursor) {
  const uint64_t detail = (uint64_t)0x7ff << WIRE_TAG_SHIFT | (LINE_BYTES - 1);
  trace_event *counter = NULL; /* the latest continuation's first access */
  uint64_t line = 0;
  for (;; cursor->next++) {
    const uint64_t *first = cursor->next;
    uint64_t last = 0;
    while (cursor->next < cursor->end && !trace_is_block(*cursor->next)) {
      last = *cursor->next++;
    }
    if (last && counter && last / LINE_BYTES == line && trace_repeats(*counter) < LINE_BYTES) {
      ++*counter;
    } else if (last) {
      line = last / LINE_BYTES;
      add_event(reader, WIRE_BLOCK | known->continuation->number);
      counter = &reader->events[reader->batch.count];
      for (; first < cursor->next; first++) {
        add_event(reader, (*first & ~(detail | WIRE_BLOCK)) | (uint64_t)LINE_POWER << SIZE_SHIFT);
      }
    }
    if (cursor->next == cursor->end || *cursor->next != word) {
      return;
    }
  }
}

static void take_block(struct reader *reader, struct process_reader *process, uint64_t word,
                       struct cursor *cursor) {
  const struct known_block *known = process->known[(uint32_t)word];
  struct thread *thread = process->thread;
  if (known->cannot_run) {
    process->refusal = known->refusal;
    return;
  }
  if (known->continuation && thread->repeated_address == known->repeated_address) {
    take_repeats(reader, known, word, cursor);
    return;
  }
  thread->repeated_address = known->repeated_address;
  if (reader->requests.has_functions) {
    bool was_inside = thread->calls.is_inside;
    call_stack_follow(&thread->calls, process->arena, known);
    if (was_inside != thread->calls.is_inside) {
      fit_batch(reader, process);
    }
  }
  add_event(reader, WIRE_BLOCK | known->number);
  cursor->instruction_count = instruction_limit(known);
}

/* NULL if the buffer ends too soon. */
static const void *take_bytes(struct cursor *cursor, size_t size) {
  const uint64_t *start = cursor->next;
  if (size >= WIRE_MOST_BLOCK_WORDS * sizeof *start ||
      wire_words_for(size) > (size_t)(cursor->end - start)) {
    return NULL;
  }
  cursor->next += wire_words_for(size);
  return start;
}

static bool take_definition(struct reader *reader, struct process_reader *process,
                            struct cursor *cursor) {
  const struct wire_definition *shared = take_bytes(cursor, sizeof *shared);
  if (!shared) {
    return false;
  }
  struct wire_definition definition = *shared;
  const uint8_t *code = take_bytes(cursor, definition.size);
  if (!code || definition.instruction_count > MIN(WIRE_MOST_INSTRUCTIONS, definition.size)) {
    return false;
  }
  const struct known_block *known =
      block_table_define(&reader->blocks, &definition, code, process->file);
  bool is_special = known->cannot_run || known->repeated_address ||
                    (reader->requests.has_functions && call_stack_needs(known));
  struct slot slot = {.number_change = process->slot_count ^ known->number,
                      .instruction_count = instruction_limit(known),
                      .attention = ATTEND_IF_AWAITED | (is_special ? ATTEND_ALWAYS : 0) |
                                   (known->is_in_collected ? ATTEND_IF_OUTSIDE : 0)};
  add_slot(process, slot, known);
  return true;
}

static bool take_file(struct reader *reader, struct process_reader *process, uint32_t length,
                      struct cursor *cursor) {
  const char *path = take_bytes(cursor, length);
  process->file = path && length > 0 ? block_table_file(&reader->blocks, path, length) : NULL;
  return path != NULL;
}

static enum uoplint_status take_request(struct reader *reader, struct process_reader *process,
                                        enum wire_request request) {
  deliver(reader);
  enum request_effect effect =
      requests_take(&reader->requests, &process->requests, &process->thread->requests, request);
  if (effect == REQUEST_IS_AMBIGUOUS) {
    return context_fail(reader->context, UOPLINT_BAD_INPUT,
                        "'%s' dumps callgrind's counts in parts that one profile cannot add up; "
                        "put one CALLGRIND_ZERO_STATS before each CALLGRIND_DUMP_STATS, or run "
                        "one part at a time",
                        reader->request->words[0]);
  }
  if (effect == REQUEST_DISCARDS && reader->has_collected) {
    reader->has_collected = false;
    reader->outcome->system_calls = 0;
    reader->request->discard(reader->request->context);
  }
  fit_batch(reader, process);
  return UOPLINT_OK;
}

static bool take_mark(struct reader *reader, struct process_reader *process, enum wire_mark mark,
                      uint32_t argument, struct cursor *cursor) {
  switch (mark) {
  case WIRE_FILE:
    return take_file(reader, process, argument, cursor);
  case WIRE_DEFINE:
    return take_definition(reader, process, cursor);
  case WIRE_THREAD:
    switch_thread(reader, process, argument);
    fit_batch(reader, process);
    return argument < MOST_THREADS;
  case WIRE_THREAD_END:
    end_thread(process, argument);
    return argument < MOST_THREADS;
  case WIRE_SYSTEM_CALL:
    reader->outcome->system_calls += reader->batch.is_collected;
    return true;
  default:
    return false;
  }
}

static enum uoplint_status take_word(struct reader *reader, struct process_reader *process,
                                     struct cursor *cursor) {
  uint64_t word = *cursor->next++;
  uint32_t index = (uint32_t)word;
  uint32_t argument = (word & ~WIRE_BLOCK) >> WIRE_ARGUMENT_SHIFT;
  cursor->instruction_count = 0;
  if (!trace_is_block(word) || index >= process->slot_count) {
    return reader_fail_damaged(reader);
  }
  if (index >= WIRE_FIRST_BLOCK && process->thread && argument == 0) {
    take_block(reader, process, word, cursor);
    return UOPLINT_OK;
  }
  if (index == WIRE_REQUEST && process->thread && argument < WIRE_REQUEST_COUNT) {
    return take_request(reader, process, argument);
  }
  return take_mark(reader, process, index, argument, cursor) ? UOPLINT_OK
                                                             : reader_fail_damaged(reader);
}

enum uoplint_status reader_take(struct reader *reader, struct process_reader *process,
                                const uint64_t *words, size_t count) {
  struct cursor cursor = {words, words + count, 0};
  fit_batch(reader, process);
  for (;;) {
    copy_plain_words(reader, process, &cursor);
    if (cursor.next == cursor.end) {
      deliver(reader);
      return UOPLINT_OK;
    }
    enum uoplint_status status = take_word(reader, process, &cursor);
    if (status != UOPLINT_OK) {
      return status;
    }
  }
}

enum uoplint_status reader_finish(struct reader *reader) {
  const char *program = reader->request->words[0];
  reader->outcome->blocks = reader->blocks.blocks;
  reader->outcome->block_count = reader->blocks.count;
  for (size_t i = 0; i < reader->blocks.names.count; i++) {
    const struct collected_name *name = &reader->blocks.names.items[i];
    if (!name->has_run) {
      return context_fail(
          reader->context, UOPLINT_BAD_INPUT, "the function '%s' of --collect never ran in '%s'%s",
          name->pattern, program,
          name->is_defined ? ", unless it was inlined"
                           : ": no symbol has that name; it may be inlined or stripped");
    }
  }
  if (!reader->has_collected) {
    return context_fail(reader->context, UOPLINT_BAD_INPUT,
                        "nothing was counted: the client requests of '%s' left out all that ran%s",
                        program, reader->requests.has_functions ? " in --collect" : "");
  }
  return UOPLINT_OK;
}
