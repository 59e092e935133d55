/* Finds the branches that go by a loop's data, and what they cost when they are not predicted. */
#include "explain/branches.h"

#include "base/table.h"
#include "base/util.h"

enum {
  MOST_COMPARED = 8,     /* branches, in the search for copies */
  LONGEST_PREHEADER = 8, /* steps between a guard and its loop, where no lines tell them apart */
};

static bool may_go_either_way(const struct flow_path *path) {
  for (uint32_t i = 0; i < path->step_count; i++) {
    if (path->steps[i].other_way == FLOW_OTHER_WAY_STAYS) {
      return true;
    }
  }
  return false;
}

static bool parts_ways(const struct flow_step *step) {
  return step->other_way == FLOW_OTHER_WAY_STAYS || step->other_way == FLOW_OTHER_WAY_IS_RARE;
}

static const struct flow_instruction *next_own(const struct branch_map *map,
                                               struct path_place place) {
  do {
    place = branch_next(map, place);
  } while (branch_step(map, place)->is_inner);
  return branch_step(map, place)->instruction;
}

static bool is_at_inner_loop(const struct flow_path *path,
                             const struct uoplint_location *location) {
  for (uint32_t i = 0; i < path->visit_count; i++) {
    const struct uoplint_loop_facts *facts = &path->visits[i].loop->facts;
    if (facts->role != UOPLINT_ROLE_FUNCTION && facts->location &&
        finding_same_line(facts->location, location)) {
      return true;
    }
  }
  return false;
}

/* A compiler tests whether an inner loop, or its remainder, has any trips. */
static bool guards_inner_loop(const struct branch_map *map, struct path_place place) {
  const struct uoplint_location *location = branch_step(map, place)->instruction->location;
  if (location && location->line > 0) {
    return is_at_inner_loop(map->paths[0], location);
  }
  for (unsigned i = 0; i < LONGEST_PREHEADER; i++) {
    place = branch_next(map, place);
    const struct flow_step *step = branch_step(map, place);
    if (step->is_inner || step->instruction->code.control != ISA_FALLS_THROUGH) {
      return step->is_inner;
    }
  }
  return false;
}

static bool is_same_column(const struct uoplint_location *first,
                           const struct uoplint_location *second) {
  return first && second && first->line > 0 && finding_same_line(first, second) &&
         first->column == second->column;
}

static bool is_on_floats(const struct branch_map *map, struct path_place place) {
  return place.step > 0 && branch_step(map, place)[-1].instruction->code.traits & ISA_FLOAT;
}

/* A compiler checks the argument of a function that it expands, such as sqrt(), and calls the real
 * one to report an error. */
static bool checks_argument(const struct branch_map *map, struct path_place place) {
  const struct uoplint_location *location = branch_step(map, place)->instruction->location;
  for (unsigned i = 0; i < LONGEST_PREHEADER; i++) {
    place = branch_next(map, place);
    const struct flow_instruction *instruction = branch_step(map, place)->instruction;
    if (instruction->code.control != ISA_FALLS_THROUGH) {
      return instruction->code.control == ISA_CALL &&
             is_same_column(instruction->location, location);
    }
  }
  return false;
}

static void add_way(const struct branch_map *map, struct branch *branch, struct path_place place) {
  const struct flow_step *step = branch_step(map, place);
  branch->path_mask |= bit(place.path);
  for (uint32_t i = 0; i < branch->way_count; i++) {
    if (next_own(map, branch->ways[i]) == next_own(map, place) &&
        branch_step(map, branch->ways[i])->is_taken == step->is_taken) {
      return;
    }
  }
  branch->is_lopsided |= step->other_way != FLOW_OTHER_WAY_STAYS || guards_inner_loop(map, place) ||
                         (is_on_floats(map, place) && checks_argument(map, place));
  branch->is_lopsided |= step->has_miss_rate && step->miss_rate < FINDING_PREDICTED_RATE;
  branch->ways[branch->way_count++] = place;
}

static void add_path(struct arena *arena, struct branch_map *map, struct table *known,
                     const struct flow_path *path) {
  uint32_t index = map->path_count++;
  map->paths[index] = path;
  map->at[index] = ARENA_ARRAY(arena, struct branch *, path->step_count);
  for (uint32_t i = 0; i < path->step_count; i++) {
    const struct flow_step *step = &path->steps[i];
    uintptr_t key = (uintptr_t)step->instruction;
    if (step->is_inner) {
      continue;
    }
    /* Only the studied path holds inner loops, so the others rejoin it in front of each. */
    bool rejoins = index == 0 ? path->steps[(i + 1) % path->step_count].is_inner
                              : map->has_inner_steps && table_find(known, &key, sizeof key);
    map->has_inner_steps |= rejoins;
    if (!parts_ways(step) && !rejoins) {
      continue;
    }
    struct branch *branch = table_value(known, &key, sizeof key, sizeof *branch);
    if (!branch->instruction) {
      branch->instruction = step->instruction;
      *ARENA_PUSH(arena, map->branches, map->branch_count) = branch;
    }
    map->at[index][i] = branch;
    add_way(map, branch, (struct path_place){index, i});
  }
}

static struct branch_map *map_branches(const struct study *study) {
  struct branch_map *map = ARENA_NEW(study->arena, struct branch_map);
  struct table known = {.arena = study->arena};
  add_path(study->arena, map, &known, study->path);
  for (uint32_t i = 1; i < study->loop->path_count; i++) {
    add_path(study->arena, map, &known, &study->loop->paths[i]);
  }
  for (uint32_t i = 0; i < map->branch_count && !map->anchor; i++) {
    map->anchor = map->branches[i]->path_mask == bit(map->path_count) - 1 ? map->branches[i] : NULL;
  }
  return map;
}

const char *branch_describe(const struct study *study, const struct branch *branch) {
  bool is_switch = branch->instruction->code.control == ISA_INDIRECT_JUMP;
  const char *name = flow_memory(branch->load)->name;
  name = name ? name : branch->load->variable;
  const char *source =
      branch->load->code.control == ISA_CALL ? "the result of a call" : "data that the loop loads";
  return arena_printf(study->arena, "this %s depends on %s", is_switch ? "jump" : "branch",
                      name ? arena_printf(study->arena, "'%s'", name) : source);
}

bool branch_is_copy(const struct branch *first, const struct branch *second) {
  return branch_goes_by_data(first) && branch_goes_by_data(second) &&
         is_same_column(first->instruction->location, second->instruction->location);
}

/* Unrolling copies a branch, and the reader knows only the one in the source. */
static uint32_t count_in_source(struct branch_map *map) {
  const struct branch *seen[MOST_COMPARED];
  uint32_t count = 0;
  for (uint32_t i = 0; i < map->branch_count; i++) {
    const struct branch *branch = map->branches[i];
    bool is_new = branch_goes_by_data(branch);
    for (uint32_t j = 0; is_new && j < MIN(count, MOST_COMPARED); j++) {
      is_new = !branch_is_copy(seen[j], branch);
    }
    if (is_new && count < MOST_COMPARED) {
      seen[count] = branch;
    }
    count += is_new;
  }
  map->first_on_data = count > 0 ? seen[0] : NULL;
  return count;
}

static const struct branch *next_branch(const struct branch_map *map, struct path_place place) {
  do {
    place = branch_next(map, place);
  } while (!branch_at(map, place));
  return branch_at(map, place);
}

bool branch_may_meet_copy(const struct branch_map *map, const struct branch *branch) {
  const struct branch *first = next_branch(map, branch->ways[0]);
  const struct branch *second = next_branch(map, branch->ways[1]);
  return first != second &&
         is_same_column(first->instruction->location, second->instruction->location);
}

struct branch_map *branches_map(const struct study *study) {
  bool may_part = study->path->is_loop && may_go_either_way(study->path);
  struct branch_map *map = may_part ? map_branches(study) : NULL;
  return map && map->anchor ? map : NULL;
}

uint32_t branches_find_data(const struct study *study, struct branch_map *map) {
  for (uint32_t i = 0; i < map->path_count; i++) {
    flow_complete_path(study->arena, map->paths[i]);
  }
  branch_trace_conditions(study, map);
  return count_in_source(map);
}

void branches_study(struct study *study) {
  struct branch_map *map = branches_map(study);
  uint32_t count = map ? branches_find_data(study, map) : 0;
  if (count == 0) {
    return;
  }
  double cycles = branch_time_mix(study, map);
  if (cycles == 0) {
    return;
  }
  const struct branch *first = map->first_on_data;
  study->branches = map;
  study->data_branch_count = count;
  /* The other paths may be so much shorter that they make up for the mispredicts. */
  study->cycles_unpredictable = MAX(cycles, study->cycles);
  study_add_note(study, FINDING_NOTE_CAUSE, first->instruction->location,
                 branch_describe(study, first));
}
