// What GCC knows about an instruction's operands: the user's names for them, and what memory they
// can touch. Nothing here builds a declaration or an alias set, as that would renumber later ones.
#include "adapter.hh"

#include <backend.h>
#include <rtl.h>

#include <gimple.h>

#include <alias.h>
#include <cfgloop.h>
#include <gimple-iterator.h>
#include <memmodel.h>
#include <rtl-iter.h>
#include <ssa.h>
#include <tree-dfa.h>

#include <emit-rtl.h>

namespace uoplint {

static const char *returned_variable;
static hash_map<const void *, const char *> *place_of_temporary;
static hash_map<const void *, const char *> *array_of_cursor;
static hash_set<const char *, false, nofree_string_hash> *vectorized_variables;

static const char *join(const char *first, const char *second, const char *third = "") {
  char *text = allocate<char>(strlen(first) + strlen(second) + strlen(third) + 1);
  stpcpy(stpcpy(stpcpy(text, first), second), third);
  return text;
}

static const char *name_of(tree value);

// The vectoriser calls the vector that stands for `sum` "vect_sum_12.8" or "stmp_sum_12.9".
static const char *scalar_behind(const char *temporary) {
  const size_t prefix_length = strlen("vect_");
  if (strncmp(temporary, "vect_", prefix_length) != 0 &&
      strncmp(temporary, "stmp_", prefix_length) != 0) {
    return nullptr;
  }
  const char *name = temporary + prefix_length;
  const char *end = strrchr(name, '_');
  if (end == nullptr || vectorized_variables == nullptr) {
    return nullptr;
  }
  const char *variable = copy_text(name, end - name);
  return vectorized_variables->contains(variable) ? variable : nullptr;
}

// GCC keeps a coroutine's variables under new names in a structure, "NAME.Frame".
static bool is_coroutine_frame(tree type) {
  tree name = type != NULL_TREE && TYPE_P(type) ? TYPE_IDENTIFIER(type) : NULL_TREE;
  return name != NULL_TREE && strcasestr(IDENTIFIER_POINTER(name), ".frame") != nullptr;
}

static const char *name_of_declaration(tree declaration) {
  if (TREE_CODE(declaration) == RESULT_DECL) {
    return returned_variable;
  }
  // A field or element that GCC has moved to a variable of its own.
  if (VAR_P(declaration) && DECL_HAS_DEBUG_EXPR_P(declaration)) {
    return name_of(DECL_DEBUG_EXPR(declaration));
  }
  tree type = TREE_TYPE(declaration);
  if (DECL_NAME(declaration) == NULL_TREE || is_coroutine_frame(DECL_CONTEXT(declaration)) ||
      (POINTER_TYPE_P(type) && is_coroutine_frame(TREE_TYPE(type)))) {
    return nullptr;
  }
  const char *name = IDENTIFIER_POINTER(DECL_NAME(declaration));
  if (DECL_ARTIFICIAL(declaration)) {
    return scalar_behind(name);
  }
  bool is_library_internal = name[0] == '_' && (name[1] == '_' || ISUPPER(name[1]));
  return is_library_internal || strchr(name, '.') != nullptr ? nullptr : join(name, "");
}

// As in C++, or a Fortran argument: the user writes no `*` or `->`.
static bool is_reference(tree pointer) {
  return TREE_CODE(TREE_TYPE(pointer)) == REFERENCE_TYPE;
}

static const char *name_of_field(tree reference) {
  tree object = TREE_OPERAND(reference, 0);
  const char *field = name_of_declaration(TREE_OPERAND(reference, 1));
  if (field == nullptr) {
    return nullptr;
  }
  bool is_indirect = TREE_CODE(object) == MEM_REF &&
                     TREE_CODE(TREE_OPERAND(object, 0)) == SSA_NAME &&
                     integer_zerop(TREE_OPERAND(object, 1));
  const char *owner = name_of(is_indirect ? TREE_OPERAND(object, 0) : object);
  bool has_arrow = is_indirect && !is_reference(TREE_OPERAND(object, 0));
  return owner == nullptr ? field : join(owner, has_arrow ? "->" : ".", field);
}

static const char *name_of_element(tree array, tree index) {
  const char *name = name_of(array);
  if (name == nullptr) {
    return nullptr;
  }
  if (index == NULL_TREE || !tree_fits_shwi_p(index)) {
    return join(name, "[]");
  }
  char subscript[sizeof "[-9223372036854775808]"];
  snprintf(subscript, sizeof subscript, "[" HOST_WIDE_INT_PRINT_DEC "]", tree_to_shwi(index));
  return join(name, subscript);
}

static const char *name_of_target(tree reference) {
  tree pointer = TREE_OPERAND(reference, 0);
  if (TREE_CODE(pointer) == ADDR_EXPR) {
    return name_of(TREE_OPERAND(pointer, 0));
  }
  // An index may be the distance to another array.
  bool has_index = TREE_CODE(reference) == TARGET_MEM_REF &&
                   (TMR_INDEX(reference) != NULL_TREE || TMR_INDEX2(reference) != NULL_TREE);
  const char **array = array_of_cursor != nullptr ? array_of_cursor->get(pointer) : nullptr;
  if (array != nullptr && !has_index) {
    return join(*array, "[]");
  }
  if (TREE_CODE(reference) == MEM_REF && integer_zerop(TREE_OPERAND(reference, 1))) {
    const char *name = name_of(pointer);
    return name == nullptr || is_reference(pointer) ? name : join("*", name);
  }
  return name_of_element(pointer, NULL_TREE);
}

// A variable or a place in memory as the user would write it, or null for a temporary.
static const char *name_of(tree value) {
  switch (value == NULL_TREE ? ERROR_MARK : TREE_CODE(value)) {
  case SSA_NAME:
    return name_of(SSA_NAME_VAR(value));
  case VAR_DECL:
  case PARM_DECL:
  case RESULT_DECL:
    return name_of_declaration(value);
  case COMPONENT_REF:
    return name_of_field(value);
  case ARRAY_REF:
    return name_of_element(TREE_OPERAND(value, 0), TREE_OPERAND(value, 1));
  case MEM_REF:
  case TARGET_MEM_REF:
    return name_of_target(value);
  default:
    return nullptr;
  }
}

// All that may_alias() looks at, besides the base. A record asks about each pair of kinds.
struct access_kind {
  alias_set_type set;
  unsigned short clique;
  unsigned short restricted_base;
  const_rtx first_access;
  access_kind *next;
};

static hash_map<const void *, access_kind *> *kinds_of_base;

void forget_variables() {
  delete kinds_of_base;
  kinds_of_base = nullptr;
  returned_variable = nullptr;
  delete vectorized_variables;
  vectorized_variables = nullptr;
  delete place_of_temporary;
  place_of_temporary = nullptr;
  delete array_of_cursor;
  array_of_cursor = nullptr;
}

void note_loop_variables(class loop *loop) {
  for (gphi_iterator each = gsi_start_phis(loop->header); !gsi_end_p(each); gsi_next(&each)) {
    if (const char *name = name_of(gimple_phi_result(each.phi()))) {
      if (vectorized_variables == nullptr) {
        vectorized_variables = new hash_set<const char *, false, nofree_string_hash>;
      }
      vectorized_variables->add(name);
    }
  }
}

// A variable that the function returns shares its register with GCC's `<retval>`, and takes that
// name. This keeps the user's.
void note_returned_variable() {
  basic_block exit = EXIT_BLOCK_PTR_FOR_FN(cfun);
  const char *returned = nullptr;
  for (unsigned index = 0; index < EDGE_COUNT(exit->preds); index++) {
    gimple *last = gsi_stmt(gsi_last_nondebug_bb(EDGE_PRED(exit, index)->src));
    if (last == nullptr || !is_a<greturn *>(last)) {
      continue;
    }
    const char *name = name_of(gimple_return_retval(as_a<greturn *>(last)));
    if (name != nullptr && returned != nullptr && strcmp(name, returned) != 0) {
      return;
    }
    returned = name != nullptr ? name : returned;
  }
  returned_variable = returned;
}

// The named place that a value is stored to, at once or after it leaves its loop.
static const char *place_stored_to(tree value, int joins_left) {
  imm_use_iterator uses;
  use_operand_p use = nullptr;
  FOR_EACH_IMM_USE_FAST(use, uses, value) {
    gimple *user = USE_STMT(use);
    const char *name = nullptr;
    if (gimple_assign_single_p(user) && gimple_store_p(user) && gimple_assign_rhs1(user) == value) {
      name = name_of(gimple_assign_lhs(user));
    } else if (is_a<gphi *>(user) && joins_left > 0 && !bb_loop_header_p(gimple_bb(user))) {
      name = place_stored_to(gimple_phi_result(user), joins_left - 1);
    }
    if (name != nullptr && strstr(name, "[]") == nullptr) {
      return name;
    }
  }
  return nullptr;
}

// In `p->sum += x`, GCC carries the sum round the loop in a temporary. This names it after the
// place.
void note_promoted_variables(class loop *loop) {
  for (gphi_iterator each = gsi_start_phis(loop->header); !gsi_end_p(each); gsi_next(&each)) {
    tree value = gimple_phi_result(each.phi());
    tree next = next_value_of(each.phi(), loop);
    if (virtual_operand_p(value) || next == NULL_TREE || name_of(value) != nullptr) {
      continue;
    }
    if (const char *place = place_stored_to(next, 2)) {
      if (place_of_temporary == nullptr) {
        place_of_temporary = new hash_map<const void *, const char *>;
      }
      for (tree name : {value, next}) {
        place_of_temporary->put(SSA_NAME_VAR(name) != NULL_TREE ? SSA_NAME_VAR(name) : name, place);
      }
    }
  }
}

// The user's pointer or array that an address was worked out from, if there is just one.
static const char *array_behind(tree value, int links_left) {
  if (TREE_CODE(value) == ADDR_EXPR) {
    tree object = TREE_OPERAND(value, 0);
    return TREE_CODE(TREE_TYPE(object)) == ARRAY_TYPE ? name_of(object) : nullptr;
  }
  gimple *definition = TREE_CODE(value) == SSA_NAME ? SSA_NAME_DEF_STMT(value) : nullptr;
  if (definition == nullptr || links_left == 0) {
    return nullptr;
  }
  if (const char *name = POINTER_TYPE_P(TREE_TYPE(value)) ? name_of(value) : nullptr) {
    return name;
  }
  if (gphi *phi = dyn_cast<gphi *>(definition)) {
    const class loop *loop = gimple_bb(phi)->loop_father;
    if (loop == nullptr || loop->header != gimple_bb(phi) || gimple_phi_num_args(phi) != 2 ||
        step_of(loop, phi) == 0) {
      return nullptr;
    }
    unsigned entry = gimple_phi_arg_edge(phi, 0)->src == loop->latch ? 1 : 0;
    return array_behind(gimple_phi_arg_def(phi, entry), links_left - 1);
  }
  tree_code code = is_gimple_assign(definition) ? gimple_assign_rhs_code(definition) : ERROR_MARK;
  bool adds_constant =
      code == PLUS_EXPR && TREE_CODE(gimple_assign_rhs2(definition)) == INTEGER_CST;
  bool keeps_array = adds_constant || code == POINTER_PLUS_EXPR || code == SSA_NAME ||
                     code == ADDR_EXPR || CONVERT_EXPR_CODE_P(code);
  return keeps_array ? array_behind(gimple_assign_rhs1(definition), links_left - 1) : nullptr;
}

// For `v[i]`, GCC steps a pointer of its own through the array. This names it after the array.
void note_cursors() {
  const int most_links = 8;
  unsigned index = 0;
  tree value = NULL_TREE;
  FOR_EACH_SSA_NAME(index, value, cfun) {
    gimple *definition = POINTER_TYPE_P(TREE_TYPE(value)) ? SSA_NAME_DEF_STMT(value) : nullptr;
    basic_block block = definition != nullptr ? gimple_bb(definition) : nullptr;
    if (block == nullptr || bb_loop_depth(block) == 0 || !gimple_assign_cast_p(definition) ||
        name_of(value) != nullptr) {
      continue;
    }
    if (const char *array = array_behind(value, most_links)) {
      if (array_of_cursor == nullptr) {
        array_of_cursor = new hash_map<const void *, const char *>;
      }
      array_of_cursor->put(value, array);
    }
  }
}

static const char *name_of_register(rtx reg) {
  tree value = REG_EXPR(reg);
  // A register that only holds a loaded value is labelled with the place it came from.
  if (value == NULL_TREE || REFERENCE_CLASS_P(value)) {
    return nullptr;
  }
  const char **place = place_of_temporary != nullptr ? place_of_temporary->get(value) : nullptr;
  return place != nullptr ? *place : name_of(value);
}

const char *variable_written_by(rtx_insn *insn) {
  rtx pattern = PATTERN(insn);
  int count = GET_CODE(pattern) == PARALLEL ? XVECLEN(pattern, 0) : 1;
  for (int index = 0; index < count; index++) {
    rtx part = GET_CODE(pattern) == PARALLEL ? XVECEXP(pattern, 0, index) : pattern;
    if (GET_CODE(part) == SET && REG_P(SET_DEST(part))) {
      if (const char *name = name_of_register(SET_DEST(part))) {
        return name;
      }
    }
  }
  return nullptr;
}

// The one place in memory that an instruction reads or writes, if there is just one.
static const_rtx only_memory_operand(rtx_insn *insn) {
  const_rtx found = NULL_RTX;
  subrtx_iterator::array_type stack;
  FOR_EACH_SUBRTX(each, stack, PATTERN(insn), NONCONST) {
    if (*each != NULL_RTX && MEM_P(*each)) {
      if (found != NULL_RTX && rtx_equal_p(found, *each) == 0) {
        return NULL_RTX;
      }
      found = *each;
      each.skip_subrtxes();
    }
  }
  return found;
}

static bool is_spill(const_rtx memory) {
  return MEM_EXPR(memory) != NULL_TREE && MEM_EXPR(memory) == get_spill_slot_decl(false);
}

// Fills in the object and offset of an access whose address is the same all through the function.
static void find_fixed_address(const_rtx operand, uoplint_memory *memory) {
  poly_int64 offset = 0;
  tree base = get_addr_base_and_unit_offset(MEM_EXPR(operand), &offset);
  if (base == NULL_TREE || !MEM_OFFSET_KNOWN_P(operand)) {
    return;
  }
  offset += MEM_OFFSET(operand);
  if (TREE_CODE(base) == MEM_REF) {
    tree pointer = TREE_OPERAND(base, 0);
    if (TREE_CODE(pointer) != SSA_NAME || !SSA_NAME_IS_DEFAULT_DEF(pointer)) {
      return;
    }
    offset += mem_ref_offset(base).force_shwi();
    base = pointer;
  } else if (!DECL_P(base)) {
    return;
  }
  if (offset.is_constant()) {
    memory->object = base;
    memory->offset = offset.to_constant();
  }
}

static bool is_indirect(tree base) {
  return TREE_CODE(base) == MEM_REF || TREE_CODE(base) == TARGET_MEM_REF;
}

static const_rtx first_access_like(const_rtx operand) {
  tree base = MEM_EXPR(operand) != NULL_TREE ? get_base_address(MEM_EXPR(operand)) : NULL_TREE;
  if (base == NULL_TREE || MEM_READONLY_P(operand)) {
    return operand;
  }
  access_kind kind = {MEM_ALIAS_SET(operand), 0, 0, operand, nullptr};
  if (is_indirect(base)) {
    kind.clique = MR_DEPENDENCE_CLIQUE(base);
    kind.restricted_base = MR_DEPENDENCE_BASE(base);
    base = TREE_OPERAND(base, 0);
  }
  if (kinds_of_base == nullptr) {
    kinds_of_base = new hash_map<const void *, access_kind *>;
  }
  bool is_known = false;
  access_kind *&kinds = kinds_of_base->get_or_insert(base, &is_known);
  kind.next = is_known ? kinds : nullptr;
  for (const access_kind *each = kind.next; each != nullptr; each = each->next) {
    if (each->set == kind.set && each->clique == kind.clique &&
        each->restricted_base == kind.restricted_base) {
      return each->first_access;
    }
  }
  kinds = allocate<access_kind>();
  *kinds = kind;
  return operand;
}

uoplint_memory memory_accessed_by(rtx_insn *insn) {
  uoplint_memory memory = {};
  const_rtx operand = CALL_P(insn) ? NULL_RTX : only_memory_operand(insn);
  if (operand == NULL_RTX) {
    return memory;
  }
  memory.handle = first_access_like(operand);
  memory.is_spill = is_spill(operand);
  memory.is_volatile = MEM_VOLATILE_P(operand);
  memory.is_read_only = MEM_READONLY_P(operand);
  const_rtx set = single_set(insn);
  memory.is_only_loaded = set != NULL_RTX && !reg_mentioned_p(operand, SET_DEST(set)) &&
                          !volatile_insn_p(PATTERN(insn));
  if (MEM_EXPR(operand) != NULL_TREE && !memory.is_spill) {
    memory.name = name_of(MEM_EXPR(operand));
    find_fixed_address(operand, &memory);
  }
  return memory;
}

static bool may_point_to(tree pointer, tree declaration) {
  if (!may_be_aliased(declaration)) {
    return false;
  }
  bool is_known = TREE_CODE(pointer) == SSA_NAME && POINTER_TYPE_P(TREE_TYPE(pointer)) &&
                  SSA_NAME_PTR_INFO(pointer) != nullptr;
  return !is_known || pt_solution_includes(&SSA_NAME_PTR_INFO(pointer)->pt, declaration);
}

static bool objects_may_overlap(tree first, tree second) {
  if (DECL_P(first) && DECL_P(second)) {
    return compare_base_decls(first, second) != 0;
  }
  if (is_indirect(first) && is_indirect(second)) {
    bool are_restrict = MR_DEPENDENCE_CLIQUE(first) != 0 &&
                        MR_DEPENDENCE_CLIQUE(first) == MR_DEPENDENCE_CLIQUE(second) &&
                        MR_DEPENDENCE_BASE(first) != MR_DEPENDENCE_BASE(second);
    return !are_restrict && ptr_derefs_may_alias_p(TREE_OPERAND(first, 0), TREE_OPERAND(second, 0));
  }
  if (DECL_P(first)) {
    std::swap(first, second);
  }
  return !is_indirect(first) || !DECL_P(second) || may_point_to(TREE_OPERAND(first, 0), second);
}

// GCC's own tests also compare offsets, which tells accesses apart only within one iteration.
bool may_alias(void *, const void *first_handle, const void *second_handle) {
  const auto *first = static_cast<const_rtx>(first_handle);
  const auto *second = static_cast<const_rtx>(second_handle);
  if (first == NULL_RTX || second == NULL_RTX) {
    return true;
  }
  if (MEM_READONLY_P(first) || MEM_READONLY_P(second)) {
    return false;
  }
  // An atomic access is in no real alias set.
  if (MEM_ALIAS_SET(first) == ALIAS_SET_MEMORY_BARRIER ||
      MEM_ALIAS_SET(second) == ALIAS_SET_MEMORY_BARRIER) {
    return true;
  }
  if (!alias_sets_conflict_p(MEM_ALIAS_SET(first), MEM_ALIAS_SET(second))) {
    return false;
  }
  if (MEM_EXPR(first) == NULL_TREE || MEM_EXPR(second) == NULL_TREE) {
    return true;
  }
  if (is_spill(first) || is_spill(second)) {
    return is_spill(first) && is_spill(second);
  }
  tree first_base = get_base_address(MEM_EXPR(first));
  tree second_base = get_base_address(MEM_EXPR(second));
  return first_base == NULL_TREE || second_base == NULL_TREE ||
         objects_may_overlap(first_base, second_base);
}

} // namespace uoplint
