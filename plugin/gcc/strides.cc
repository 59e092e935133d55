// Tells whether a loop walks through arrays one element at a time. Only of such a loop is the
// vectoriser's reason ever shown, and to hear one costs more than to simulate the loop.
#include "adapter.hh"

#include <backend.h>

#include <gimple.h>

#include <cfgloop.h>
#include <gimple-iterator.h>
#include <ssa.h>

namespace uoplint {
namespace {

// What one pass adds to a value.
struct pace {
  bool is_steady;
  unsigned HOST_WIDE_INT step;
};

const pace still = {true, 0};
const pace unsteady = {false, 0};

bool is_still(pace value) {
  return value.is_steady && value.step == 0;
}

pace operator+(pace first, pace second) {
  return {first.is_steady && second.is_steady, first.step + second.step};
}

pace operator*(pace value, unsigned HOST_WIDE_INT factor) {
  return {value.is_steady, value.step * factor};
}

pace times(pace value, tree factor) {
  if (factor == NULL_TREE || TREE_CODE(factor) != INTEGER_CST) {
    return is_still(value) ? still : unsteady;
  }
  return value * wi::to_wide(factor).to_shwi();
}

// It follows the arithmetic that the core does in machine code.
class pacer {
public:
  explicit pacer(const class loop *loop) : loop(loop) {}

  pace of_place(tree place);

  bool has_given_up() const {
    return steps_left == 0;
  }

private:
  pace of_value(tree value);
  pace of_variable(gphi *phi);
  pace of_assignment(gimple *assignment);

  const class loop *loop;
  unsigned steps_left = 1000;
  bool is_in_last_pass = false;
};

pace pacer::of_place(tree place) {
  pace sum = still;
  for (; handled_component_p(place); place = TREE_OPERAND(place, 0)) {
    if (TREE_CODE(place) == ARRAY_REF) {
      sum = sum + times(of_value(TREE_OPERAND(place, 1)), TYPE_SIZE_UNIT(TREE_TYPE(place)));
    }
  }
  return TREE_CODE(place) == MEM_REF ? sum + of_value(TREE_OPERAND(place, 0)) : sum;
}

pace pacer::of_value(tree value) {
  if (TREE_CODE(value) == ADDR_EXPR) {
    return of_place(TREE_OPERAND(value, 0));
  }
  gimple *definition = TREE_CODE(value) == SSA_NAME ? SSA_NAME_DEF_STMT(value) : nullptr;
  if (definition == nullptr || gimple_bb(definition) != loop->header || has_given_up()) {
    return still;
  }
  steps_left--;
  if (gphi *phi = dyn_cast<gphi *>(definition)) {
    return of_variable(phi);
  }
  return is_gimple_assign(definition) ? of_assignment(definition) : unsteady;
}

// One that is no counter may still hold a counter's last value.
pace pacer::of_variable(gphi *phi) {
  if (HOST_WIDE_INT step = step_of(loop, phi)) {
    return {true, static_cast<unsigned HOST_WIDE_INT>(step)};
  }
  tree next = next_value_of(phi, loop);
  if (next == NULL_TREE || is_in_last_pass) {
    return next == NULL_TREE ? still : unsteady;
  }
  is_in_last_pass = true;
  pace last = of_value(next);
  is_in_last_pass = false;
  return last;
}

pace pacer::of_assignment(gimple *assignment) {
  tree first = gimple_assign_rhs1(assignment);
  tree second = gimple_assign_rhs2(assignment);
  if (gimple_assign_load_p(assignment)) {
    return is_still(of_place(first)) ? still : unsteady;
  }
  switch (gimple_assign_rhs_code(assignment)) {
  case SSA_NAME:
  case ADDR_EXPR:
  CASE_CONVERT:
    return of_value(first);
  case PLUS_EXPR:
  case POINTER_PLUS_EXPR:
    return of_value(first) + of_value(second);
  case MINUS_EXPR:
  case POINTER_DIFF_EXPR:
    return of_value(first) + of_value(second) * -1;
  case NEGATE_EXPR:
  case BIT_NOT_EXPR:
    return of_value(first) * -1;
  case MULT_EXPR:
    return is_still(of_value(second)) ? times(of_value(first), second) : unsteady;
  case LSHIFT_EXPR:
    if (tree_fits_uhwi_p(second) && tree_to_uhwi(second) < HOST_BITS_PER_WIDE_INT) {
      return of_value(first) * (HOST_WIDE_INT_1U << tree_to_uhwi(second));
    }
    break;
  default:
    break;
  }
  for (unsigned index = 1; index < gimple_num_ops(assignment); index++) {
    if (!is_still(of_value(gimple_op(assignment, index)))) {
      return unsteady;
    }
  }
  return still;
}

} // namespace

// Accesses may yet be joined into wider ones, so a stride need not be their own size.
bool may_stream_elements(const class loop *loop) {
  const unsigned widest_integer = 4;
  const unsigned widest_float = 8;
  pacer paces(loop);
  unsigned HOST_WIDE_INT widest = 0;
  bool has_floats = false;
  bool loads = false;
  for (gimple_stmt_iterator each = gsi_start_nondebug_bb(loop->header); !gsi_end_p(each);
       gsi_next_nondebug(&each)) {
    gimple *statement = gsi_stmt(each);
    tree result = gimple_get_lhs(statement);
    has_floats |= result != NULL_TREE && FLOAT_TYPE_P(TREE_TYPE(result));
    if (gimple_vuse(statement) == NULL_TREE) {
      continue;
    }
    if (!is_gimple_assign(statement)) {
      // A masked access, or else a call, which nothing lets the vectoriser take.
      return is_gimple_call(statement) && gimple_call_internal_p(statement);
    }
    bool is_load = gimple_assign_load_p(statement);
    pace stride = paces.of_place(is_load ? gimple_assign_rhs1(statement) : result);
    if (paces.has_given_up()) {
      return true;
    }
    if (!stride.is_steady || (stride.step != 0 && !pow2p_hwi(stride.step))) {
      return false;
    }
    widest = std::max(widest, stride.step);
    loads |= is_load && stride.step != 0;
  }
  return loads && widest <= (has_floats ? widest_float : widest_integer);
}

} // namespace uoplint
