// Hears why the vectoriser leaves loops alone. It says so only while some dump is on, so this takes
// the destination that GCC keeps for its own tests, which the user's dumps and records never see.
#include "adapter.hh"

#include <backend.h>
#include <target.h>

#include <gimple.h>

#include <bversion.h>
#include <cfgloop.h>
#include <dump-context.h>
#include <gimple-iterator.h>
#include <langhooks-def.h>
#include <langhooks.h>
#include <predict.h>
#include <ssa.h>
#include <tree-vectorizer.h>

// GCC lets a class of this name into its dump context, and defines it only for those tests.
class selftest::temp_dump_context {
public:
  static void send_to(pretty_printer *printer) {
    dump_context &context = dump_context::get();
    context.m_test_pp = printer;
    context.m_test_pp_flags = MSG_MISSED_OPTIMIZATION | MSG_ALL_PRIORITIES;
    context.refresh_dumps_are_enabled();
  }

  static unsigned &scope_depth() {
    return dump_context::get().m_scope_depth;
  }
};

namespace uoplint {

using dump_access = selftest::temp_dump_context;

// A loop that the vectoriser is about to look at.
struct candidate {
  unsigned number; // the caller's
  location_t place;
  uoplint_loop_facts facts;
  bool is_heard;
  bool is_of_interest;
  bool is_plain; // it is unlikely to fail before its costs are counted
};

static vec<candidate> candidates;
static unsigned first_unheard;
static candidate *speaking;
static bool is_hearing;
static machine_mode first_mode;
static pretty_printer *heard;
static unsigned outer_scope_depth;
static const char *(*print_name)(tree, int);
static unsigned (*list_vector_modes)(vector_modes *, bool);
static opt_machine_mode (*find_related_mode)(machine_mode, scalar_mode, poly_uint64);

static bool holds_call(const class loop *loop) {
  for (gimple_stmt_iterator each = gsi_start_bb(loop->header); !gsi_end_p(each); gsi_next(&each)) {
    if (is_gimple_call(gsi_stmt(each)) && gimple_vdef(gsi_stmt(each)) != NULL_TREE) {
      return true;
    }
  }
  return false;
}

// The vectoriser tests a loop's shape before there is a chance to listen, so this does too.
static const char *fault_of_shape(class loop *loop) {
  if (loop->num_nodes <= 2) {
    return nullptr;
  }
  if (holds_call(loop)) {
    return "contains function calls";
  }
  return single_exit(loop) == nullptr ? "multiple exits" : "control flow in loop";
}

// The one statement in the loop that uses a value, or null.
static gimple *only_user_of(tree value, const class loop *loop) {
  gimple *found = nullptr;
  imm_use_iterator uses;
  use_operand_p use = nullptr;
  FOR_EACH_IMM_USE_FAST(use, uses, value) {
    gimple *user = USE_STMT(use);
    if (!is_gimple_debug(user) && gimple_bb(user) == loop->header &&
        std::exchange(found, user) != nullptr) {
      return nullptr;
    }
  }
  return found;
}

// A variable to which each pass only adds, and which nothing else in the loop reads.
static bool is_sum(const class loop *loop, gphi *phi) {
  tree value = gimple_phi_result(phi);
  for (gimple *user = only_user_of(value, loop); user != phi; user = only_user_of(value, loop)) {
    if (user == nullptr || !is_gimple_assign(user) || gimple_assign_rhs_code(user) != PLUS_EXPR ||
        (value != gimple_phi_result(phi) && !has_single_use(value))) {
      return false;
    }
    value = gimple_assign_lhs(user);
  }
  return true;
}

// Whether it carries only counters and sums from pass to pass, and has no call or volatile access.
static bool is_plain(const class loop *loop) {
  for (gphi_iterator each = gsi_start_phis(loop->header); !gsi_end_p(each); gsi_next(&each)) {
    if (!virtual_operand_p(gimple_phi_result(each.phi())) && step_of(loop, each.phi()) == 0 &&
        !is_sum(loop, each.phi())) {
      return false;
    }
  }
  for (gimple_stmt_iterator each = gsi_start_bb(loop->header); !gsi_end_p(each); gsi_next(&each)) {
    const gimple *statement = gsi_stmt(each);
    if (is_gimple_call(statement) || gimple_code(statement) == GIMPLE_ASM ||
        gimple_has_volatile_ops(statement)) {
      return false;
    }
  }
  return true;
}

void add_vectorizer_candidate(class loop *loop, unsigned number) {
  candidate added = {number, UNKNOWN_LOCATION, {}, true, false, false};
  if (const char *fault = fault_of_shape(loop)) {
    uoplint_word_scalar_reason(fault, &added.facts);
  } else if (optimize_loop_nest_for_speed_p(loop)) {
    added.place = find_loop_location(loop).get_location_t();
    added.is_heard = false;
    added.is_of_interest = may_stream_elements(loop);
    added.is_plain = BUILDING_GCC_MAJOR >= 12 && is_plain(loop);
  }
  candidates.safe_push(added);
}

// A message that the core has no words for is given as it is, without the statement that it quotes.
static bool read_messages(uoplint_loop_facts *facts) {
  static const char prefix[] = "not vectorized: ";
  char *text = const_cast<char *>(pp_formatted_text(heard));
  bool is_known = false;
  for (char *line = strsep(&text, "\n"); line != nullptr && !is_known; line = strsep(&text, "\n")) {
    const char *message = strstr(line, "missed: ");
    is_known = message != nullptr && uoplint_word_scalar_reason(message, facts);
    const char *words = strstr(line, prefix);
    if (facts->why_scalar == nullptr && words != nullptr) {
      words += strlen(prefix);
      facts->why_scalar = copy_text(words, strcspn(words, ":."));
    }
  }
  pp_clear_output_area(heard);
  return is_known;
}

void ignore_rest_of_loop() {
  if (speaking != nullptr) {
    read_messages(&speaking->facts);
    dump_access::send_to(nullptr);
    speaking = nullptr;
    is_hearing = false;
  }
}

static void start_hearing() {
  const unsigned deeper_than_any_scope = 8;
  if (!dump_enabled_p()) {
    // Scopes that began while dumps were off may end while they are on.
    dump_access::scope_depth() = deeper_than_any_scope;
    // The front end's own way to print a name can instantiate templates, which changes the output.
    lang_hooks.decl_printable_name = lhd_decl_printable_name;
  }
  dump_access::send_to(heard);
  is_hearing = true;
}

// The analysis of a loop starts by asking for the sizes of vector to try.
static unsigned watch_vector_modes(vector_modes *modes, bool wants_all) {
  const unsigned most_tries = 64;
  ignore_rest_of_loop();
  unsigned tries = 0;
  for (unsigned index = first_unheard; index < candidates.length() && tries < most_tries; index++) {
    candidate &each = candidates[index];
    first_unheard += each.is_heard && index == first_unheard ? 1 : 0;
    tries += each.is_heard ? 0 : 1;
    if (!each.is_heard && each.place == vect_location.get_location_t()) {
      each.is_heard = true;
      speaking = each.is_of_interest ? &each : nullptr;
      first_mode = VOIDmode;
      if (each.is_of_interest && !each.is_plain) {
        start_hearing();
      }
      break;
    }
  }
  return list_vector_modes(modes, wants_all);
}

// GCC goes on to narrower vectors, but the first reason is the one that tells the user something.
// To print all the rest would cost 2% of a compile.
static opt_machine_mode watch_related_mode(machine_mode mode, scalar_mode element,
                                           poly_uint64 count) {
  first_mode = first_mode == VOIDmode ? mode : first_mode;
  if (is_hearing && read_messages(&speaking->facts)) {
    ignore_rest_of_loop();
  } else if (speaking != nullptr && !is_hearing && mode != first_mode) {
    start_hearing(); // a plain loop failed early after all, and will again
  }
  return find_related_mode(mode, element, count);
}

#if BUILDING_GCC_MAJOR >= 12
static vector_costs *(*create_costs)(vec_info *, bool);

// Two thirds of the messages come before this, so a plain loop is heard only from here on.
static vector_costs *watch_costs(vec_info *plan, bool is_for_scalars) {
  if (speaking != nullptr && !is_hearing) {
    start_hearing();
  }
  return create_costs(plan, is_for_scalars);
}
#endif

void listen_to_vectorizer() {
  if (candidates.is_empty()) {
    return;
  }
  if (heard == nullptr) {
    heard = new pretty_printer;
  }
  first_unheard = 0;
  outer_scope_depth = dump_access::scope_depth();
  print_name = lang_hooks.decl_printable_name;
  list_vector_modes =
      std::exchange(targetm.vectorize.autovectorize_vector_modes, watch_vector_modes);
  find_related_mode = std::exchange(targetm.vectorize.related_mode, watch_related_mode);
#if BUILDING_GCC_MAJOR >= 12
  create_costs = std::exchange(targetm.vectorize.create_costs, watch_costs);
#endif
}

void stop_listening_to_vectorizer(void (*note)(unsigned number, const uoplint_loop_facts &facts)) {
  if (candidates.is_empty()) {
    return;
  }
  ignore_rest_of_loop();
  dump_access::scope_depth() = outer_scope_depth;
  lang_hooks.decl_printable_name = print_name;
  targetm.vectorize.autovectorize_vector_modes = list_vector_modes;
  targetm.vectorize.related_mode = find_related_mode;
#if BUILDING_GCC_MAJOR >= 12
  targetm.vectorize.create_costs = create_costs;
#endif
  for (candidate &each : candidates) {
    // With the right shape, only this stops a loop before its analysis.
    if (!each.is_heard) {
      uoplint_word_scalar_reason("number of iterations cannot be computed", &each.facts);
    }
    note(each.number, each.facts);
  }
  candidates.truncate(0);
}

void explain_absent_vectorizer(uoplint_loop_facts *facts) {
  if (optimize_size != 0) {
    uoplint_word_scalar_reason(UOPLINT_OPTIMIZED_FOR_SIZE, facts);
  } else if (flag_tree_loop_vectorize == 0) {
    const int first_level = BUILDING_GCC_MAJOR >= 12 ? 2 : 3;
    bool is_by_level = optimize < first_level && global_options_set.x_flag_tree_loop_vectorize == 0;
    uoplint_word_scalar_reason(
        is_by_level ? UOPLINT_GCC_VECTORIZER_OFF : UOPLINT_VECTORIZER_SWITCHED_OFF, facts);
  }
}

} // namespace uoplint
