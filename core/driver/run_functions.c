/* Sorts the blocks of a trace into the functions of the files that they came from. */
#include "driver/run_parts.h"

#include "base/path.h"
#include "base/util.h"
#include "driver/origins.h"
#include "input/holders.h"

#include <math.h>
#include <stdlib.h>

static const double LEAST_ROUNDED = 1000;

struct run_object {
  struct run_state *state;
  const struct trace_object *file; /* NULL for generated code */
  struct run_blocks blocks;        /* that have no function yet */
  enum uoplint_status status;
};

double run_round(double count) {
  return count >= LEAST_ROUNDED ? round(count) : count;
}

struct profile_cycles run_round_cycles(struct profile_cycles cycles) {
  return (struct profile_cycles){run_round(cycles.core), run_round(cycles.mispredicts),
                                 run_round(cycles.cache)};
}

static void add_block(struct arena *arena, struct run_blocks *blocks, uint32_t number) {
  *ARENA_PUSH(arena, blocks->numbers, blocks->count) = number;
}

/* A loop may start at the function's first instruction, and its passes are not calls. */
static uint64_t count_calls(const struct run_state *state, const struct run_function *function) {
  uint64_t entry = function->extent.code.start;
  uint64_t arrivals = 0;
  uint64_t passes = 0;
  for (size_t i = 0; i < function->blocks.count; i++) {
    uint32_t number = function->blocks.numbers[i];
    const struct trace_block *block = state->outcome.blocks[number];
    const struct replay_block *counts = &state->replays[0].result.blocks[number];
    arrivals += block->object_address == entry && !block->is_continuation ? counts->count : 0;
    bool jumps_there = block->jump_target != 0 &&
                       block->jump_target - block->address == entry - block->object_address;
    passes += jumps_there ? counts->taken : 0;
  }
  return arrivals - MIN(passes, arrivals);
}

/* Adds it to every run, and returns its largest share of one. */
static double add_function(const struct run_object *object, struct profile_function named,
                           struct run_blocks blocks) {
  struct run_state *state = object->state;
  struct uoplint_session *session = state->session;
  named.function = table_intern(&session->names, named.function);
  named.symbol = table_intern(&session->names, named.symbol);
  named.object = object->file ? table_intern(&session->names, path_name(object->file->path)) : NULL;
  double share = 0;
  for (struct run_replay *replay = state->replays; replay < state->replays + state->replay_count;
       replay++) {
    struct profile_function function = named;
    for (size_t i = 0; i < blocks.count; i++) {
      const struct replay_block *counts = &replay->result.blocks[blocks.numbers[i]];
      const struct trace_block *block = state->outcome.blocks[blocks.numbers[i]];
      function.instructions +=
          block->is_continuation ? 0 : counts->count * block->instruction_count;
      for (unsigned j = 0; j < block->instruction_count; j++) {
        profile_add(&function.cycles, counts->cycles[j]);
      }
    }
    function.cycles = run_round_cycles(function.cycles);
    *ARENA_PUSH(&session->context.arena, replay->functions, replay->run.function_count) = function;
    share = MAX(share, profile_total(function.cycles) / profile_total(replay->run.cycles));
  }
  return share;
}

/* What follows an `@` is a symbol's version, or marks its entry in the PLT. */
static const char *demangle(struct arena *arena, const char *symbol) {
  size_t length = strcspn(symbol, "@");
  const char *name = isa_demangle(arena, arena_substring(arena, symbol, length));
  return same_string(symbol + length, "@plt") ? arena_printf(arena, "%s@plt", name) : name;
}

static enum uoplint_status add_found_function(const struct run_object *object,
                                              struct binary *binary,
                                              const struct run_function *function) {
  struct arena *scratch = binary->source->scratch;
  struct arena_mark mark = arena_mark(scratch);
  struct image_range code = function->extent.code;
  const char *symbol = function->extent.name;
  struct profile_function named = {
      .function = symbol ? demangle(scratch, symbol) : binary_name_address(scratch, code.start),
      .symbol = symbol,
      .unit = table_intern(&object->state->session->names, origin_unit(binary, &function->extent)),
      .size = code.end - code.start,
      .calls = count_calls(object->state, function),
  };
  bool is_warm = add_function(object, named, function->blocks) >= PROFILE_WARM_SHARE;
  enum uoplint_status status = is_warm && code.end > code.start
                                   ? run_add_details(object->state, binary, function)
                                   : UOPLINT_OK;
  arena_release(scratch, mark);
  return status;
}

/* The file may have been replaced since it ran, or the program may have patched its code. */
static bool is_as_in_file(const struct binary *binary, const struct trace_block *block) {
  const uint8_t *bytes = image_bytes(&binary->image, block->object_address, block->size);
  return bytes && memcmp(bytes, block->bytes, block->size) == 0;
}

static struct holders open_holders(const struct run_object *object, struct binary *binary) {
  uint64_t *addresses = ARENA_ARRAY(binary->source->arena, uint64_t, object->blocks.count);
  for (size_t i = 0; i < object->blocks.count; i++) {
    addresses[i] = object->state->outcome.blocks[object->blocks.numbers[i]]->object_address;
  }
  return holders_open(binary, addresses, object->blocks.count);
}

static enum uoplint_status take_binary(void *context, struct binary *binary) {
  struct run_object *object = context;
  struct arena *arena = binary->source->arena;
  debug_files_lend(&object->state->debug_files, object->file, binary);
  struct holders holders = open_holders(object, binary);
  struct table by_start = {.arena = arena};
  struct run_function **functions = NULL;
  size_t function_count = 0;
  size_t left_count = 0;
  for (size_t i = 0; i < object->blocks.count; i++) {
    uint32_t number = object->blocks.numbers[i];
    const struct trace_block *block = object->state->outcome.blocks[number];
    struct image_function extent = holders_find(&holders, block->object_address);
    if (extent.code.end == 0 || !is_as_in_file(binary, block)) {
      object->blocks.numbers[left_count++] = number;
      continue;
    }
    bool is_stub = extent.code.end == extent.code.start && extent.name;
    struct run_function *function =
        is_stub ? table_value(&by_start, extent.name, strlen(extent.name), sizeof *function)
                : table_value(&by_start, &extent.code, sizeof extent.code, sizeof *function);
    if (function->blocks.count == 0) {
      function->extent = extent;
      *ARENA_PUSH(arena, functions, function_count) = function;
    }
    add_block(arena, &function->blocks, number);
  }
  object->blocks.count = left_count;
  for (size_t i = 0; i < function_count && object->status == UOPLINT_OK; i++) {
    object->status = add_found_function(object, binary, functions[i]);
  }
  return object->status;
}

static void ignore_complaint(void *context, const char *message) {
  (void)context;
  (void)message;
}

/* The cycles of a file that cannot be read still count, under a name that says so. */
static enum uoplint_status add_object(struct run_object *object) {
  struct input_reader reader = session_reader(object->state->session);
  reader.context = object;
  reader.take_binary = take_binary;
  reader.complain = ignore_complaint;
  if (object->file) {
    input_read_file(&reader, object->file->path);
  }
  if (object->blocks.count > 0) {
    const char *name = object->file ? "[unknown code]" : "[generated code]";
    add_function(object, (struct profile_function){.function = name}, object->blocks);
  }
  return object->status;
}

enum uoplint_status run_find_functions(struct run_state *state) {
  struct arena *arena = &state->session->context.arena;
  struct table by_file = {.arena = arena};
  struct run_object **objects = NULL;
  size_t object_count = 0;
  const struct replay_result *result = &state->replays[0].result;
  for (uint32_t number = 0; number < result->block_count; number++) {
    if (result->blocks[number].count == 0) {
      continue;
    }
    const struct trace_object *file = state->outcome.blocks[number]->object;
    struct run_object *object = table_value(&by_file, &file, sizeof file, sizeof *object);
    if (!object->state) {
      *object = (struct run_object){.state = state, .file = file};
      *ARENA_PUSH(arena, objects, object_count) = object;
    }
    add_block(arena, &object->blocks, number);
  }
  enum uoplint_status status = UOPLINT_OK;
  for (size_t i = 0; i < object_count && status == UOPLINT_OK; i++) {
    status = add_object(objects[i]);
  }
  for (struct run_replay *replay = state->replays; replay < state->replays + state->replay_count;
       replay++) {
    qsort(replay->functions, replay->run.function_count, sizeof *replay->functions,
          profile_dearest_first);
    replay->run.functions = replay->functions;
  }
  return status;
}
