/* What the micro-op cache loses to where code lies, if that is known.
 *
 * From a taken branch's target, instructions fill entries, each of which belongs to the line where
 * it starts. The cache reads two entries of one line in a cycle, and must rest for a cycle before
 * it reads that line again. */
#include "model/split.h"

enum {
  ENTRIES_AT_ONCE = 2,
  LONGEST_PART = 32, /* instructions whose waits come together, since a queue evens them out */
};

/* The code from one taken branch's target to the next taken branch. */
struct stretch {
  uint32_t branch; /* its last operation */
  unsigned lines;
  unsigned cycles;         /* of reading each line by itself */
  unsigned charged_cycles; /* those of them that earlier operations wait for */
  unsigned first_entries;
  unsigned second_entries;
  unsigned last_entries;
};

static void end_line(struct stretch *stretch, unsigned entries) {
  unsigned reads = MAX((entries + ENTRIES_AT_ONCE - 1) / ENTRIES_AT_ONCE, 1);
  stretch->cycles += 2 * reads - 1;
  stretch->first_entries = stretch->lines == 0 ? entries : stretch->first_entries;
  stretch->second_entries = stretch->lines == 1 ? entries : stretch->second_entries;
  stretch->last_entries = entries;
  stretch->lines++;
}

/* A fused pair has one place in an entry, and starts where its first instruction does. */
static bool takes_a_place(const struct parts *parts) {
  return !parts->is_fused && !(parts->step > 0 && parts[-1].is_absorbed);
}

static void charge(struct sim_op *op, unsigned cycles) {
  op->fetch_cycles = (uint8_t)MIN(cycles, UINT8_MAX);
  op->is_paired_branch = false;
  op->ends_placed_code = true;
}

static uint8_t line_place_of(const struct flow_path *path, uint32_t step) {
  return path->observations != NULL ? path->observations[step].line_place
                                    : path->steps[step].instruction->line_place;
}

static struct stretch read_stretch(struct splitter *splitter, uint32_t first, uint32_t end) {
  struct stretch stretch = {0};
  unsigned offset = line_place_of(splitter->path, first) - 1U;
  unsigned entries = 0;
  unsigned places = 0;
  uint32_t part = first;
  for (const struct parts *parts = splitter->parts + first; parts < splitter->parts + end;
       parts++) {
    if (takes_a_place(parts)) {
      entries += places == 0;
      places = places + 1 < splitter->model->figures.micro_op_cache_entry ? places + 1 : 0;
    }
    offset += parts->code->length;
    if (offset >= LINE_BYTES) {
      end_line(&stretch, entries);
      offset -= LINE_BYTES;
      entries = 0;
      if (parts->step - part >= LONGEST_PART && end - parts->step > LONGEST_PART) {
        charge(&splitter->builder.ops[parts[1].first - 1], stretch.cycles - stretch.charged_cycles);
        stretch.charged_cycles = stretch.cycles;
        part = parts->step;
      }
    }
  }
  if (offset > 0) {
    end_line(&stretch, entries);
  }
  stretch.branch = splitter->parts[end - 1].first;
  while (!splitter->builder.ops[stretch.branch].is_taken_branch) {
    stretch.branch++;
  }
  return stretch;
}

/* A branch's target is read along with the line after it if both have little, and during a rest
 * before it if it needs only one read. */
static unsigned cycles_of(const struct stretch *stretch, const struct stretch *next) {
  if (stretch->cycles > stretch->lines) {
    return stretch->cycles - (next->first_entries <= ENTRIES_AT_ONCE);
  }
  bool is_read_along = stretch->first_entries == 1
                           ? stretch->lines > 1
                           : stretch->second_entries == 1 && stretch->last_entries > 0;
  return stretch->cycles - is_read_along;
}

void split_place_code(struct splitter *splitter) {
  const struct flow_path *path = splitter->path;
  struct stretch *stretches = NULL;
  uint32_t count = 0;
  uint32_t first = 0;
  for (uint32_t i = 0; splitter->model->figures.micro_op_cache_entry > 0 && i < path->step_count;
       i++) {
    if (!splitter->parts[i].is_taken) {
      continue;
    }
    if (line_place_of(path, first) != 0) {
      *ARENA_PUSH(splitter->builder.arena, stretches, count) = read_stretch(splitter, first, i + 1);
    }
    first = i + 1;
  }
  for (uint32_t i = 0; i < count; i++) {
    struct sim_op *branch = &splitter->builder.ops[stretches[i].branch];
    unsigned cycles = cycles_of(&stretches[i], &stretches[i + 1 < count ? i + 1 : 0]);
    cycles -= MIN(stretches[i].charged_cycles, cycles);
    if (cycles > MAX(branch->fetch_cycles, 1)) {
      charge(branch, cycles);
    }
  }
}
