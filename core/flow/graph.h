/* A function as blocks and edges, whether it came from a compiler or from a file. */
#ifndef UOPLINT_FLOW_GRAPH_H
#define UOPLINT_FLOW_GRAPH_H

#include "flow/flow.h"
#include "isa/arithmetic.h"

#define FLOW_NO_BLOCK UINT32_MAX
#define FLOW_NO_EDGE UINT32_MAX
#define FLOW_NO_NODE UINT32_MAX

struct block_code {
  const struct flow_instruction *instructions;
  uint32_t count;
  bool is_incomplete;
  bool is_loaded;
};

/* What a run counted of a block. */
struct block_counts {
  bool is_known;
  double runs;
  double *edges; /* the times that each was taken */
  double mispredicts;
};

struct flow_graph {
  struct isa *isa;
  struct arena *arena;
  const struct uoplint_block *blocks;
  uint32_t block_count;
  struct block_code *code;                 /* of each block; a compiler's is loaded on demand */
  const struct uoplint_function *function; /* NULL for a listing */
  struct flow_callees *callees;            /* may be NULL */
  const struct block_counts *counts;       /* of each block; NULL without a run */
};

/* Whether the odds of the block's edges were measured. */
static inline bool flow_has_profile(const struct flow_graph *graph, uint32_t block) {
  return (graph->counts && graph->counts[block].is_known) ||
         (graph->function && graph->function->has_profile);
}

struct flow_graph flow_graph_of_function(struct isa *isa, struct arena *arena,
                                         const struct uoplint_function *function,
                                         struct flow_callees *callees);
struct flow_graph flow_graph_of_listing(struct isa *isa, struct arena *arena,
                                        const struct flow_listing *listing);

/* Gives the blocks and edges the frequencies and odds that were counted. Call flow_share_dispatch()
 * before counting. */
void flow_apply_counts(struct flow_graph *graph, const struct block_counts *counts, double calls);

/* An edge as the innermost body that holds both its ends sees it. */
struct way {
  uint32_t block; /* that it leaves, which may lie in an inner loop */
  uint32_t edge;  /* FLOW_NO_EDGE for a function's return */
  uint32_t node;  /* that it leads to; 0 ends a pass, or a call of the function */
};

/* One of a body's own blocks, or a whole loop inside it. */
struct body_node {
  uint32_t block;          /* the inner loop's header, if it is one */
  struct loop_body *inner; /* or NULL */
  struct way *ways;        /* those that stay in the body */
  uint32_t way_count;
};

struct block_place {
  struct loop_body *body; /* the innermost that holds it */
  uint32_t node;          /* FLOW_NO_NODE if nothing leads there from the function's entry */
};

/* A loop, or the function around all loops. Without the ways to its first node it has no cycle. */
struct loop_body {
  struct block_place place; /* in the body around it; the function has none */
  struct body_node *nodes;  /* each before those that it leads to */
  uint32_t node_count;
  uint32_t depth;
  uint32_t height;
  struct flow_loop *loop;
  uint64_t counted_passes; /* what its counters show: the exact number, or a limit; 0 if nothing */
  uint64_t most_passes;
  /* For trips.c. */
  uint64_t written_places; /* a mask of general registers and of words on the stack */
  struct state *states;    /* at the start of each node */
};

struct loop_tree {
  const struct block_place *places; /* of each block */
  struct loop_body **bodies;        /* the function first, and each loop before those in it */
  uint32_t body_count;
};

/* Makes blocks that can all jump to the same several targets do so through one empty block. The
 * handlers of an interpreter are then one loop, and not each the header of another. */
void flow_share_dispatch(struct flow_graph *graph);

struct loop_tree flow_find_loops(const struct flow_graph *graph);

struct block_list {
  uint32_t *items;
  uint32_t count;
};

/* Without those that core/flow added, which come last and hold no code. */
struct block_list flow_own_blocks(const struct flow_graph *graph, const struct loop_body *body);

/* Gives the nodes of a new tree their ways. */
void flow_find_ways(const struct flow_graph *graph, const struct loop_tree *tree);

/* Sets the odds that each loop is entered, and returns how often that is in a call of the function,
 * by header. */
const double *flow_weigh_entries(const struct flow_graph *graph, const struct loop_tree *tree);

/* Sets the counted passes of each loop, from the code alone. Of a compiler's function it reads only
 * the nests, to find what the compiler has lost track of. */
void flow_count_passes(const struct flow_graph *graph, const struct loop_tree *tree);

/* Sets the passes of the body's loop from the graph's counts. Its inner loops come first. */
void flow_measure_passes(const struct flow_graph *graph, const struct loop_body *body);

/* The value that a block's last conditional branch compares with zero. */
struct branch_test {
  const struct flow_instruction *instruction; /* that works it out; NULL if it is not understood */
  struct isa_arithmetic value;
  enum isa_relation relation; /* when the branch is taken */
};

bool flow_writes_flags(struct isa *isa, const struct isa_instruction *code);
struct branch_test flow_branch_test(struct isa *isa, const struct block_code *code);

/* One pass through a body, as the way out of each node that it meets. */
struct route {
  struct hop {
    const struct body_node *node;
    const struct way *way;
  } * hops;
  uint32_t count;
};

struct route_list {
  struct route items[FLOW_MOST_PATHS]; /* the likeliest first */
  uint32_t count;
  bool has_more;
};

/* The code of the body's blocks must be loaded, and its inner loops described. */
struct route_list flow_choose_routes(const struct flow_graph *graph, const struct loop_body *body,
                                     uint32_t most_routes);

/* Sets the likeliest path of the body's loop, whose facts must be set, and makes room for those of
 * the other routes. */
void flow_make_first_path(const struct flow_graph *graph, const struct loop_body *body,
                          const struct route_list *routes);
void flow_make_other_paths(const struct flow_graph *graph, const struct loop_body *body,
                           const struct route_list *routes);

/* Whether a compiler has made two nested loops of one, and this is the inner. */
bool flow_is_part_of_parent(const struct flow_loop *loop);

/* Whether the block neither leads on nor returns, like a call of abort(). */
bool flow_is_dead_end(const struct flow_graph *graph, uint32_t block);
/* Whether the edge is all but never taken, by a hint or by where it leads. */
bool flow_is_rare(const struct flow_graph *graph, uint32_t block, uint32_t edge);
/* Whether a way out of the node takes this edge of its own block. */
bool flow_stays_in_body(const struct body_node *node, uint32_t edge);

/* One call of the function that this instruction calls or jumps to; NULL if it cannot be followed.
 */
const struct flow_loop *flow_follow_call(const struct flow_graph *graph,
                                         const struct flow_instruction *call);

/* For a call in a listing. `callees` may be NULL. */
bool flow_never_returns(struct flow_callees *callees, const struct flow_instruction *call);

/* Sets the path's dependences, and whether it rests on an assumption about aliasing. */
void flow_find_dependences(const struct flow_graph *graph, struct flow_path *path,
                           const struct flow_loop *loop);

/* The same, or else it leaves that to flow_complete_path(). */
void flow_plan_dependences(const struct flow_graph *graph, struct flow_path *path,
                           const struct flow_loop *loop);

/* The first time, it asks the compiler for the block's code and decodes it. */
const struct block_code *flow_code_of(const struct flow_graph *graph, uint32_t block);

struct flow_loop_list flow_loops_of_graph(struct flow_graph *graph, struct flow_options options);

/* Code that runs from its first instruction to its last, as a loop or back to back. */
struct flow_loop flow_straight_run(const struct flow_graph *graph, struct block_code code,
                                   bool is_loop);

static inline bool flow_is_branch(const struct flow_instruction *instruction) {
  enum isa_control control = instruction->code.control;
  return control == ISA_CONDITIONAL_BRANCH || control == ISA_JUMP || control == ISA_INDIRECT_JUMP;
}

#endif
