// Follows each loop through the optimisers, to learn its source statement, its role and how many
// source iterations one pass of it does.
#include "adapter.hh"

#include <backend.h>
#include <rtl.h>

#include <gimple.h>

#include <cfghooks.h>
#include <cfgloop.h>
#include <gimple-iterator.h>
#include <memmodel.h>
#include <ssa.h>
#include <tree-vectorizer.h>

#include <emit-rtl.h>

namespace uoplint {

struct tracked_loop {
  uoplint_loop_facts facts;
  int number;        // GCC's, which a copy of the loop does not share
  unsigned original; // the loop that this is a copy of, since the last start_families()
  tree counter;      // an induction variable, and its step, before a pass that may unroll
  HOST_WIDE_INT step;
  bool had_vectors; // before the vectoriser of straight code ran
  bool has_inner_loops;
  unsigned depth;
};

struct vectorized_loop {
  int number;
  uint32_t factor; // for SVE, with the shortest vectors
  bool is_scalable;
  bool is_epilogue;
};

// Index 0 stands for no loop.
static vec<tracked_loop> tracked;
static vec<vectorized_loop> vectorized;
static vec<unsigned> loop_of_insn;

// GCC gives each copy of a loop the original's `constraints`, and only ever tests the lowest bits.
// The bits above hold the loop's index in `tracked`, so that every copy tells where it came from.
static const unsigned tag_shift = 8;

static unsigned tag_of(const class loop *loop) {
  return loop->constraints >> tag_shift;
}

static void set_tag(class loop *loop, unsigned tag) {
  loop->constraints = (loop->constraints & ((1U << tag_shift) - 1)) | tag << tag_shift;
}

static tracked_loop &record_of(const class loop *loop) {
  return tracked[tag_of(loop)];
}

bool is_in_loop(basic_block block, const class loop *loop) {
  const class loop *own = block->loop_father;
  return own != nullptr && (own == loop || flow_loop_nested_p(loop, own));
}

// What a variable of the loop's header is in the next pass, or null.
tree next_value_of(gphi *phi, const class loop *loop) {
  for (unsigned index = 0; index < gimple_phi_num_args(phi); index++) {
    if (gimple_phi_arg_edge(phi, index)->src == loop->latch) {
      tree value = gimple_phi_arg_def(phi, index);
      return value != NULL_TREE && TREE_CODE(value) == SSA_NAME ? value : NULL_TREE;
    }
  }
  return NULL_TREE;
}

static bool is_alive(const class loop *loop) {
  return loop->header != nullptr;
}

// Outer loops come before the loops in them.
template <typename Visit> static void for_loops_in(class loop *outer, Visit visit) {
  for (class loop *loop = outer->inner; loop != nullptr; loop = loop->next) {
    if (is_alive(loop)) {
      visit(loop);
    }
    for_loops_in(loop, visit);
  }
}

template <typename Visit> static void for_each_loop(Visit visit) {
  if (current_loops != nullptr) {
    for_loops_in(current_loops->tree_root, visit);
  }
}

void forget_loops() {
  tracked.truncate(0);
  tracked.safe_push({});
  loop_of_insn.truncate(0);
  // A function that GCC outlined to run in parallel brings tagged loops with it.
  for_each_loop([](class loop *loop) { set_tag(loop, 0); });
}

// GCC forgets a loop that it restructures, and later finds it again as a new one. Without the
// parser's statements, the two need not have the same location.
static bool may_be_transformed(const uoplint_location *location, const vec<unsigned> &transformed) {
  for (unsigned index : transformed) {
    const tracked_loop &other = tracked[index];
    const class loop *loop = get_loop(cfun, other.number);
    bool is_forgotten = loop == nullptr || !is_alive(loop);
    if (location == nullptr || other.facts.location == nullptr ||
        location->handle == other.facts.location->handle ||
        (is_forgotten && !knows_loop_statements())) {
      return true;
    }
  }
  return false;
}

// Gives a record of its own to each loop that is new or a copy.
static void track_loops() {
  auto_vec<unsigned, 16> transformed;
  unsigned first_unlisted = 1;
  for_each_loop([&](class loop *loop) {
    tracked_loop record = record_of(loop);
    if (tag_of(loop) == 0) {
      record.facts.location = locate_loop(loop, record_of(loop_outer(loop)).facts.location);
      for (; first_unlisted < tracked.length(); first_unlisted++) {
        if (tracked[first_unlisted].facts.iterations_per_pass != 1) {
          transformed.safe_push(first_unlisted);
        }
      }
      record.facts.iterations_per_pass =
          may_be_transformed(record.facts.location, transformed) ? 0 : 1;
      record.facts.vector_factor = record.facts.iterations_per_pass;
      record.original = tracked.length();
    } else if (record.number == loop->num) {
      return;
    }
    record.number = loop->num;
    set_tag(loop, tracked.length());
    tracked.safe_push(record);
  });
}

void start_families() {
  track_loops();
  for_each_loop([](class loop *loop) { record_of(loop).original = tag_of(loop); });
}

// What is done to an outer loop also changes the work in a pass of the loops inside it.
template <typename Change> static void for_nest(class loop *outer, Change change) {
  change(record_of(outer).facts);
  for_loops_in(outer, [&](class loop *loop) { change(record_of(loop).facts); });
}

// A factor of 0 is not known.
static void note_unrolling(class loop *loop, uint32_t factor) {
  for_nest(loop, [=](uoplint_loop_facts &facts) { facts.iterations_per_pass *= factor; });
}

static void demote(class loop *loop, uoplint_role role) {
  for_nest(loop, [=](uoplint_loop_facts &facts) {
    facts.role = facts.role == UOPLINT_ROLE_MAIN ? role : facts.role;
  });
}

// The first variable with a constant step, which must be `wanted` if that is given.
static HOST_WIDE_INT find_counter(class loop *loop, tree wanted, tree *counter) {
  for (gphi_iterator each = gsi_start_phis(loop->header); !gsi_end_p(each); gsi_next(&each)) {
    *counter = gimple_phi_result(each.phi());
    HOST_WIDE_INT step = wanted == NULL_TREE || wanted == *counter ? step_of(loop, each.phi()) : 0;
    if (step != 0) {
      return step;
    }
  }
  return 0;
}

void before_unrolling() {
  start_families();
  for_each_loop([](class loop *loop) {
    tracked_loop &record = record_of(loop);
    record.step = find_counter(loop, NULL_TREE, &record.counter);
  });
}

// Unroll-and-jam, predictive commoning and prefetching unroll a loop in place, which multiplies its
// counter's step, and leave the last iterations to a copy.
void after_unrolling() {
  track_loops();
  auto_bitmap copied;
  for_each_loop([&](class loop *loop) {
    if (record_of(loop).original != tag_of(loop)) {
      class loop *outer = loop_outer(loop);
      if (record_of(outer).original == tag_of(outer)) {
        bitmap_set_bit(copied, record_of(loop).original);
      }
      demote(loop, UOPLINT_ROLE_REMAINDER);
    }
  });
  for_each_loop([&](class loop *loop) {
    const tracked_loop &record = record_of(loop);
    if (record.original != tag_of(loop)) {
      return;
    }
    tree counter = NULL_TREE;
    HOST_WIDE_INT step = record.step == 0 ? 0 : find_counter(loop, record.counter, &counter);
    HOST_WIDE_INT factor = step == 0 || step == HOST_WIDE_INT_MIN ? 0 : step / record.step;
    if (factor > 1) {
      note_unrolling(loop, factor);
    } else if (factor != 1 && bitmap_bit_p(copied, tag_of(loop))) {
      note_unrolling(loop, 0);
    }
  });
}

// The copy is for the strides of 1 that GCC expects, and the original for all others.
void after_versioning_for_strides() {
  track_loops();
  for_each_loop([](class loop *loop) {
    if (record_of(loop).original != tag_of(loop)) {
      tracked[record_of(loop).original].facts.role = UOPLINT_ROLE_FALLBACK;
    }
  });
}

static basic_block (*split_gimple_edge)(edge);

// The vectoriser frees its plan before its pass ends. But it splits the entry edge of each loop
// that it transforms, and the plan is still on the loop then.
static basic_block watch_split_edge(edge split) {
  class loop *loop = split->dest->loop_father;
  loop_vec_info plan = loop != nullptr ? loop_vec_info_for_loop(loop) : nullptr;
  if (plan != nullptr && loop->header == split->dest && LOOP_VINFO_VECTORIZABLE_P(plan)) {
    poly_uint64 factor = LOOP_VINFO_VECT_FACTOR(plan);
    // It finishes one loop before it starts on the next.
    if (vectorized.is_empty() || vectorized.last().number != loop->num) {
      vectorized.safe_push({loop->num, static_cast<uint32_t>(constant_lower_bound(factor)),
                            !factor.is_constant(), LOOP_VINFO_EPILOGUE_P(plan)});
      note_loop_variables(loop);
      ignore_rest_of_loop();
    }
  }
  return split_gimple_edge(split);
}

void before_vectorizing() {
  vectorized.truncate(0);
  split_gimple_edge = gimple_cfg_hooks.split_edge;
  gimple_cfg_hooks.split_edge = watch_split_edge;
  if (flag_tree_loop_vectorize == 0 || !uoplint_wants_scalar_reasons(session)) {
    return;
  }
  for_each_loop([](class loop *loop) {
    if (loop->inner == nullptr && !loop->dont_vectorize && tag_of(loop) != 0) {
      add_vectorizer_candidate(loop, record_of(loop).original);
    }
  });
  listen_to_vectorizer();
}

static void copy_refusal(const uoplint_loop_facts &from, uoplint_loop_facts *to) {
  to->why_scalar = from.why_scalar;
  to->vectorizing_flag = from.vectorizing_flag;
}

// The loop that stays may be the copy that if-conversion made.
static void note_refusals() {
  stop_listening_to_vectorizer([](unsigned original, const uoplint_loop_facts &facts) {
    copy_refusal(facts, &tracked[original].facts);
  });
  for_each_loop([](class loop *loop) {
    copy_refusal(tracked[record_of(loop).original].facts, &record_of(loop).facts);
  });
}

// Whether one loop runs soon after the other, in the same iteration of the loops around them.
static bool leads_to(const class loop *first, const class loop *second) {
  const unsigned most_blocks = 200;
  auto_vec<basic_block, most_blocks> reached;
  reached.safe_push(first->header);
  for (unsigned index = 0; index < reached.length() && index < most_blocks; index++) {
    for (unsigned exit = 0; exit < EDGE_COUNT(reached[index]->succs); exit++) {
      basic_block next = EDGE_SUCC(reached[index], exit)->dest;
      if (next == second->header) {
        return true;
      }
      const class loop *around = next->loop_father;
      bool repeats =
          around != nullptr && around->header == next && is_in_loop(reached[index], around);
      if (!repeats && !reached.contains(next)) {
        reached.safe_push(next);
      }
    }
  }
  return false;
}

void after_vectorizing() {
  gimple_cfg_hooks.split_edge = split_gimple_edge;
  note_refusals();
  if (vectorized.is_empty()) {
    return;
  }
  track_loops();
  auto_vec<class loop *> main_of_family;
  main_of_family.safe_grow_cleared(tracked.length());
  for (const vectorized_loop &each : vectorized) {
    class loop *loop = get_loop(cfun, each.number);
    if (loop != nullptr && tag_of(loop) != 0) {
      for_nest(loop, [&](uoplint_loop_facts &facts) {
        facts.iterations_per_pass *= each.factor;
        facts.vector_factor *= each.factor;
        facts.is_scalable = each.is_scalable;
      });
      if (!each.is_epilogue) {
        main_of_family[record_of(loop).original] = loop;
      }
    }
  }
  for_each_loop([&](class loop *loop) {
    class loop *main = main_of_family[record_of(loop).original];
    if (main != nullptr && main != loop) {
      bool runs_too = leads_to(main, loop) || leads_to(loop, main);
      demote(loop, runs_too ? UOPLINT_ROLE_REMAINDER : UOPLINT_ROLE_FALLBACK);
    }
  });
}

// Calls `visit` with the innermost loop around each vector value that is made in one.
template <typename Visit> static void for_vector_values(Visit visit) {
  if (flag_tree_slp_vectorize == 0) {
    return;
  }
  unsigned index = 0;
  tree value = NULL_TREE;
  FOR_EACH_SSA_NAME(index, value, cfun) {
    gimple *definition = VECTOR_TYPE_P(TREE_TYPE(value)) ? SSA_NAME_DEF_STMT(value) : nullptr;
    basic_block block = definition != nullptr ? gimple_bb(definition) : nullptr;
    if (block != nullptr && block->loop_father != nullptr && tag_of(block->loop_father) != 0) {
      visit(record_of(block->loop_father));
    }
  }
}

void before_slp() {
  track_loops();
  for_vector_values([](tracked_loop &record) { record.had_vectors = true; });
}

void after_slp() {
  for_vector_values(
      [](tracked_loop &record) { record.facts.is_slp_vectorized = !record.had_vectors; });
}

void before_expanding() {
  track_loops();
  note_returned_variable();
  if (tracked.length() > 1) {
    note_cursors();
  }
  for_each_loop([](class loop *loop) {
    record_of(loop).facts.passes = constant_passes_of(loop);
    note_promoted_variables(loop);
  });
}

static tracked_loop final_record_of(const class loop *loop) {
  tracked_loop record = record_of(loop);
  uoplint_loop_facts &facts = record.facts;
  if (loop->lpt_decision.decision != LPT_NONE) {
    // The passes that are left over are peeled off in front.
    facts.iterations_per_pass *= loop->lpt_decision.times + 1;
    facts.passes /= loop->lpt_decision.times + 1;
  }
  facts.most_passes = static_cast<uint64_t>(get_max_loop_iterations_int(loop)) + 1;
  if (facts.passes > facts.most_passes && facts.most_passes != 0) {
    facts.passes = 0; // another exit always comes first
  }
  facts.most_passes = facts.passes != 0 ? facts.passes : facts.most_passes;
  record.has_inner_loops = loop->inner != nullptr;
  record.depth = loop_depth(loop);
  return record;
}

// GCC drops its loops before register allocation, but most instructions keep their number.
void assign_insns_to_loops() {
  if (tracked.length() <= 1 || current_loops == nullptr) {
    return;
  }
  auto_vec<unsigned> record_of_number;
  record_of_number.safe_grow_cleared(number_of_loops(cfun));
  for_each_loop([&](class loop *loop) {
    record_of_number[loop->num] = tracked.length();
    tracked.safe_push(final_record_of(loop));
  });
  loop_of_insn.truncate(0);
  loop_of_insn.safe_grow_cleared(get_max_uid());
  basic_block block = nullptr;
  FOR_EACH_BB_FN(block, cfun) {
    rtx_insn *insn = nullptr;
    if (block->loop_father != nullptr && block->loop_father->num != 0) {
      FOR_BB_INSNS(block, insn) {
        loop_of_insn[INSN_UID(insn)] = record_of_number[block->loop_father->num];
      }
    }
  }
}

int loop_depth_of(const rtx_insn *insn) {
  unsigned number = INSN_UID(insn);
  return number < loop_of_insn.length() ? static_cast<int>(tracked[loop_of_insn[number]].depth)
                                        : -1;
}

// Instructions move in and out of loops, so most of them decide. Those that an outer loop took from
// its inner ones may be many, and count only if there are no others.
static unsigned elect_loop(const vec<rtx_insn *> &insns, bool has_inner_loops) {
  auto_vec<unsigned, 64> votes;
  for (const rtx_insn *insn : insns) {
    if (static_cast<unsigned>(INSN_UID(insn)) < loop_of_insn.length()) {
      votes.safe_push(loop_of_insn[INSN_UID(insn)]);
    }
  }
  std::sort(votes.begin(), votes.end());
  unsigned winner = 0;
  std::pair<bool, ptrdiff_t> best;
  for (unsigned *first = votes.begin(); first != votes.end();) {
    unsigned *end = std::upper_bound(first, votes.end(), *first);
    bool fits = !has_inner_loops || *first == 0 || tracked[*first].has_inner_loops;
    if (std::make_pair(fits, end - first) >= best) {
      best = {fits, end - first};
      winner = *first;
    }
    first = end;
  }
  return winner;
}

uoplint_loop_facts loop_facts_of(const vec<rtx_insn *> &insns, bool has_inner_loops) {
  const tracked_loop &record = tracked[elect_loop(insns, has_inner_loops)];
  uoplint_loop_facts facts = record.facts;
  // Then it is only some of the ways round GCC's loop.
  if (record.has_inner_loops != has_inner_loops) {
    facts.passes = 0;
  }
  if (has_inner_loops || facts.vector_factor != 1 || facts.role != UOPLINT_ROLE_MAIN) {
    facts.why_scalar = facts.vectorizing_flag = nullptr;
  } else if (facts.why_scalar == nullptr) {
    explain_absent_vectorizer(&facts);
  }
  return facts;
}

} // namespace uoplint
