#include "run/window.h"

#include "base/util.h"
#include "flow/stores.h"

enum {
  LINE_SLOTS = 256,
  CODE_ALIGNMENT = 16,
  FURTHEST_STORE = 1024,      /* in steps; an older store has left every store queue */
  LINES_AT_FULL_SPEED = 64,   /* after which a repeated instruction has paid for its start */
  MOST_LINES_IN_A_STEP = 256, /* so that their cycles fit in an operation */
};

struct missed_line {
  uint64_t line;
  uint32_t step;
};

struct reader {
  const struct window_source *source;
  struct arena *arena;
  struct window window;
  struct flow_step *steps;
  struct flow_observation *observations;
  struct flow_memory_dependence *dependences;
  struct store_log stores;
  unsigned line_bits;
  uint32_t latest_target; /* a block's number */
  uint32_t place_phase;
  bool awaits_repeats; /* the next access is a continuation's first */
  struct missed_line lines[LINE_SLOTS];
};

static void end_visit(struct reader *reader, uint64_t next_address, bool is_mispredicted) {
  struct window *window = &reader->window;
  struct window_visit *visit = &window->visits[window->visit_count - 1];
  const struct counted_block *block = &reader->source->blocks[visit->block];
  uint32_t last = window->path.step_count - 1;
  enum isa_control control = reader->steps[last].instruction->code.control;
  bool falls_through = next_address == block->address + block->size;
  reader->steps[last].is_followed = control == ISA_CALL || control == ISA_RETURN;
  reader->steps[last].is_taken = control == ISA_JUMP || control == ISA_INDIRECT_JUMP ||
                                 (control == ISA_CONDITIONAL_BRANCH && !falls_through);
  reader->observations[last].varies = block->varies;
  visit->is_mispredicted = is_mispredicted;
  window->steps[last].is_mispredicted = is_mispredicted;
}

/* The later repeats of an instruction are one more step, which goes on from the first. */
static void add_repeats(struct reader *reader, uint32_t repeats) {
  uint32_t step = reader->window.path.step_count - 1;
  const struct flow_instruction *instruction = reader->steps[step].instruction;
  struct flow_observation *observation = &reader->observations[step];
  if (observation->earlier_repeats == 0) {
    bool has_just_begun = step > 0 && reader->steps[step - 1].instruction != instruction &&
                          reader->steps[step - 1].instruction->address == instruction->address;
    observation->earlier_repeats = has_just_begun ? 1 : LINES_AT_FULL_SPEED * repeats;
  }
  observation->repeats += repeats;
}

/* Any edit moves the code after it, so its real place would make a total change by chance. A taken
 * branch's target instead has each aligned place in turn, in an order that no loop keeps step with.
 * A loop of one stretch keeps a good place, as it does in its remark. */
static void place_target(struct reader *reader, uint32_t number, uint32_t step) {
  const uint32_t golden_ratio = 0x9e3779b9;
  reader->place_phase += golden_ratio;
  uint64_t place = (uint64_t)reader->place_phase * FLOW_LINE_BYTES >> 32;
  if (number != reader->latest_target) {
    reader->observations[step].line_place = flow_line_place(place - place % CODE_ALIGNMENT);
  }
  reader->latest_target = number;
}

static void read_block(struct reader *reader, uint32_t number, uint8_t note) {
  struct window *window = &reader->window;
  const struct counted_block *block = &reader->source->blocks[number];
  uint32_t first = window->path.step_count;
  reader->awaits_repeats = block->source->is_continuation;
  if (block->source->is_continuation && first > 0 &&
      window->visit_count != window->first_measured &&
      window->visits[window->visit_count - 1].block == number &&
      window->visits[window->visit_count - 1].runs < MOST_LINES_IN_A_STEP) {
    window->visits[window->visit_count - 1].runs++;
    return;
  }
  if (first > 0) {
    end_visit(reader, block->address, note & NOTE_FOLLOWS_MISPREDICT);
  }
  const struct flow_instruction *instructions =
      decoder_find(reader->source->decoder, number, block->source);
  window->visits[window->visit_count++] = (struct window_visit){number, first, .runs = 1};
  for (unsigned i = 0; i < block->instruction_count; i++) {
    reader->steps[first + i] = (struct flow_step){.instruction = &instructions[i]};
    reader->observations[first + i] =
        (struct flow_observation){.repeats = !block->source->is_continuation};
    window->steps[first + i] = (struct window_step){.awaited_step = NO_STEP};
  }
  if (first > 0 && (reader->steps[first - 1].is_taken || reader->steps[first - 1].is_followed)) {
    place_target(reader, number, first);
  }
  window->steps[first].fetch =
      fetcher_cost(reader->source->fetcher, block, note & ~NOTE_FOLLOWS_MISPREDICT);
  window->path.step_count += block->instruction_count;
}

static void find_stores(struct reader *reader, uint32_t step, uint64_t address, unsigned size) {
  struct flow_path *path = &reader->window.path;
  for (uint64_t wanted = mask_of_bytes(size); wanted != 0;) {
    const struct store *store = store_log_find(&reader->stores, address, wanted);
    if (store == NULL || store->value == step || step - store->value > FURTHEST_STORE) {
      break;
    }
    uint64_t bytes = store_bytes_from(store, address) & wanted;
    wanted &= ~bytes;
    enum flow_overlap overlap = store->size == size ? FLOW_SAME_BYTES : FLOW_LOAD_INSIDE_STORE;
    *ARENA_PUSH(reader->arena, reader->dependences, path->dependence_count) =
        (struct flow_memory_dependence){
            .store = (uint32_t)store->value,
            .load = step,
            .overlap = bytes == mask_of_bytes(size) ? overlap : FLOW_PARTIAL_OVERLAP};
  }
}

static void note_outcome(struct reader *reader, uint32_t index, trace_event event,
                         cache_outcome outcome) {
  struct window_step *step = &reader->window.steps[index];
  uint64_t line = trace_address(event) >> reader->line_bits;
  struct missed_line *slot = &reader->lines[line % LINE_SLOTS];
  if (outcome == 0) {
    if (slot->line == line && slot->step < index && !trace_is_store(event)) {
      step->awaited_step = slot->step;
    }
    return;
  }
  struct cache_cost cost = caches_cost(reader->source->caches, outcome, trace_is_store(event));
  step->line_cycles += (float)cost.line_cycles;
  if (!trace_is_store(event) && cost.latency > 0) {
    step->miss_latency = (uint16_t)MAX(step->miss_latency, MIN(cost.latency, INT16_MAX));
    step->waits_for_line |= !(outcome & CACHE_PREFETCHED);
    *slot = (struct missed_line){line, index};
  }
}

static void read_access(struct reader *reader, trace_event event, cache_outcome outcome) {
  struct window *window = &reader->window;
  struct window_visit *visit = &window->visits[window->visit_count - 1];
  uint32_t step = MIN(visit->first_step + trace_instruction(event), window->path.step_count - 1);
  uint64_t address = trace_address(event);
  unsigned size = MIN(trace_size(event), ACCESS_LARGEST);
  visit->miss_weight += reader->source->miss_weights->of[trace_is_store(event)][outcome];
  note_outcome(reader, step, event, outcome);
  if (reader->awaits_repeats) {
    reader->awaits_repeats = false;
    add_repeats(reader, trace_repeats(event));
  }
  if (reader->steps[step].instruction->code.traits & ISA_REPEATED) {
    return;
  }
  reader->observations[step].crosses_line |=
      (address ^ (address + size - 1)) >> reader->line_bits != 0;
  if (trace_is_store(event)) {
    store_log_add(&reader->stores, address, (uint8_t)size, step);
  } else {
    find_stores(reader, step, address, size);
  }
}

static void make_room(struct reader *reader, const struct sample_window *place) {
  const struct window_source *source = reader->source;
  struct arena *arena = reader->arena;
  uint32_t visits = 0;
  uint32_t steps = 0;
  for (uint32_t i = place->start; i < place->end; i++) {
    trace_event event = source->sample->events[i];
    if (trace_is_block(event)) {
      visits++;
      steps += source->blocks[trace_block_number(event)].instruction_count;
    }
  }
  reader->steps = arena_uninitialized(arena, steps, sizeof *reader->steps);
  reader->observations = arena_uninitialized(arena, steps, sizeof *reader->observations);
  reader->window.steps = arena_uninitialized(arena, steps, sizeof(struct window_step));
  reader->window.visits = arena_uninitialized(arena, visits, sizeof(struct window_visit));
  reader->stores = store_log_new(arena, place->end - place->start - visits);
}

struct window window_read(const struct window_source *source, struct arena *arena,
                          const struct sample_window *place) {
  struct reader *reader = ARENA_NEW(arena, struct reader);
  struct window *window = &reader->window;
  reader->source = source;
  reader->arena = arena;
  reader->line_bits = highest_bit(model_hierarchy(source->cpu)->line_bytes);
  make_room(reader, place);
  window->first_measured = UINT32_MAX;
  for (uint32_t i = place->start; i < place->end; i++) {
    trace_event event = source->sample->events[i];
    window->first_measured = i == place->measured ? window->visit_count : window->first_measured;
    if (trace_is_block(event)) {
      read_block(reader, trace_block_number(event), source->sample->notes[i]);
    } else if (window->visit_count > 0) {
      read_access(reader, event, source->sample->notes[i]);
    }
  }
  if (window->visit_count > 0) {
    end_visit(reader, 0, false);
  }
  window->first_measured = MIN(window->first_measured, window->visit_count);
  window->path.steps = reader->steps;
  window->path.observations = reader->observations;
  window->path.dependences = reader->dependences;
  return *window;
}
