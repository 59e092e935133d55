/* The branches at which a loop's paths part, and which of them go by its data. */
#ifndef UOPLINT_EXPLAIN_BRANCHES_H
#define UOPLINT_EXPLAIN_BRANCHES_H

#include "explain/study.h"

enum {
  BRANCH_MOST_PATHS = FLOW_MOST_PATHS + 1, /* the loop's own, and the one that is studied */
};

/* A step of one of the map's paths. */
struct path_place {
  uint32_t path;
  uint32_t step;
};

struct branch {
  const struct flow_instruction *instruction;
  struct path_place ways[BRANCH_MOST_PATHS]; /* itself, going each way; the likeliest first */
  uint32_t way_count;
  uint32_t path_mask;                  /* those that hold it */
  bool is_lopsided;                    /* by a hint or a profile, or as it only checks for errors */
  const struct flow_instruction *load; /* or call, that its condition comes from; else NULL */
};

struct branch_map {
  const struct flow_path *paths[BRANCH_MOST_PATHS]; /* the studied one first */
  struct branch **at[BRANCH_MOST_PATHS];            /* by step; NULL for all but these branches */
  uint32_t path_count;
  struct branch **branches; /* those of the studied path first */
  uint32_t branch_count;
  const struct branch *anchor; /* every path holds it */
  const struct branch *first_on_data;
  bool has_inner_steps;
};

static inline bool branch_goes_by_data(const struct branch *branch) {
  return branch && branch->load && !branch->is_lopsided;
}

static inline const struct flow_step *branch_step(const struct branch_map *map,
                                                  struct path_place place) {
  return &map->paths[place.path]->steps[place.step];
}

static inline struct branch *branch_at(const struct branch_map *map, struct path_place place) {
  return map->at[place.path][place.step];
}

/* After a path's last step comes its first. */
static inline struct path_place branch_next(const struct branch_map *map, struct path_place place) {
  place.step = place.step + 1 < map->paths[place.path]->step_count ? place.step + 1 : 0;
  return place;
}

/* Whether both go by data, and were made of one test in the source. Either may be NULL. */
bool branch_is_copy(const struct branch *first, const struct branch *second);

/* NULL if there is no branch that every path holds. None is yet known to go by the data. */
struct branch_map *branches_map(const struct study *study);

/* Finds those that go by the data, and returns how many there are in the source. */
uint32_t branches_find_data(const struct study *study, struct branch_map *map);

/* Whether its two ways lead to two branches that were made of one test in the source. */
bool branch_may_meet_copy(const struct branch_map *map, const struct branch *branch);

/* Sets the `load` of each branch. */
void branch_trace_conditions(const struct study *study, const struct branch_map *map);

/* Cycles per pass when the branches on data go their ways at random; 0 if there is no result. */
double branch_time_mix(const struct study *study, const struct branch_map *map);

/* Steps that were put together from the loop's paths, as a loop of their own. */
struct flow_path branch_join_steps(const struct study *study, const struct flow_step *steps,
                                   uint32_t step_count);

/* "this branch depends on 'v[i]'" */
const char *branch_describe(const struct study *study, const struct branch *branch);

#endif
