#include "finding/copy.h"

#include "base/hash_index.h"
#include "base/util.h"

static struct recent_copy *slot_for(struct copier *copier, const void *original) {
  return &copier->recent[hash_word((uintptr_t)original, 0) % COUNT_OF(copier->recent)];
}

/* For the names of files and functions, which many findings share. */
static const char *copy_name(struct copier *copier, const char *name) {
  struct recent_copy *slot = slot_for(copier, name);
  if (name && slot->original != name) {
    *slot = (struct recent_copy){name, table_intern(copier->names, name)};
  }
  return name ? slot->copy : NULL;
}

static const char *copy_file(struct copier *copier, const char *file) {
  const char *moved =
      file && copier->moved_files ? table_find(copier->moved_files, file, strlen(file)) : NULL;
  return copy_name(copier, moved ? moved : file);
}

const struct uoplint_location *copy_location(struct copier *copier,
                                             const struct uoplint_location *location) {
  const struct uoplint_location *innermost = NULL;
  const struct uoplint_location **link = &innermost;
  for (; location; location = location->inlined_at) {
    struct recent_copy *slot = slot_for(copier, location);
    if (slot->original == location) {
      *link = slot->copy;
      break;
    }
    struct uoplint_location *copy = arena_copy(copier->names->arena, location, 1, sizeof *copy);
    *slot = (struct recent_copy){location, copy};
    copy->file = copy_file(copier, location->file);
    copy->function = copy_name(copier, location->function);
    *link = copy;
    link = &copy->inlined_at;
  }
  return innermost;
}

static void copy_code(struct copier *copier, struct finding_code *code) {
  struct arena *arena = copier->names->arena;
  if (!code->steps) {
    return;
  }
  struct finding_step *steps = arena_copy(arena, code->steps, code->step_count, sizeof *steps);
  for (struct finding_step *step = steps; step < steps + code->step_count; step++) {
    step->symbol = copy_name(copier, step->symbol);
    step->location = copy_location(copier, step->location);
  }
  code->steps = steps;
  code->dependences =
      arena_copy(arena, code->dependences, code->dependence_count, sizeof *code->dependences);
}

struct finding *copy_finding(struct copier *copier, const struct finding *original) {
  struct arena *arena = copier->names->arena;
  struct finding *finding = arena_copy(arena, original, 1, sizeof *finding);
  finding->function = copy_name(copier, original->function);
  finding->symbol = copy_name(copier, original->symbol);
  finding->name = arena_string(arena, original->name);
  finding->location = copy_location(copier, original->location);
  finding->reported_at = copy_location(copier, original->reported_at);
  finding->measured.worst_branch = copy_location(copier, original->measured.worst_branch);
  finding->reason = arena_string(arena, original->reason);
  finding->bottleneck.resource = arena_string(arena, original->bottleneck.resource);

  struct finding_saturation *saturated =
      arena_copy(arena, original->saturated, original->saturated_count, sizeof *saturated);
  for (uint32_t i = 0; i < original->saturated_count; i++) {
    saturated[i].resource = arena_string(arena, saturated[i].resource);
  }
  finding->saturated = saturated;

  struct finding_note *notes =
      arena_copy(arena, original->notes, original->note_count, sizeof *notes);
  for (uint32_t i = 0; i < original->note_count; i++) {
    notes[i].location = copy_location(copier, notes[i].location);
    notes[i].text = arena_string(arena, notes[i].text);
  }
  finding->notes = notes;
  copy_code(copier, &finding->code);
  return finding;
}
