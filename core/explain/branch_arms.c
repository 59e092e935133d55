#include "explain/branch_arms.h"

#include "base/util.h"
#include "explain/advice.h"

enum {
  MOST_GUARDED = 6, /* instructions of one arm alone */
};

static isa_register whole_of(const struct study *study, isa_register reg) {
  return reg ? isa_register_info(study->isa, reg)->whole : 0;
}

bool arms_is_among(const struct study *study, const struct isa_register_access *accesses,
                   unsigned count, isa_register reg) {
  for (unsigned i = 0; i < count && reg; i++) {
    if (whole_of(study, accesses[i].reg) == whole_of(study, reg)) {
      return true;
    }
  }
  return false;
}

static bool reads(const struct study *study, const struct isa_instruction *code, isa_register reg) {
  return arms_is_among(study, code->reads, code->read_count, reg);
}

static bool writes(const struct study *study, const struct isa_instruction *code,
                   isa_register reg) {
  return arms_is_among(study, code->writes, code->write_count, reg);
}

/* A compiler may turn a comparison and its branch round as it copies them. */
static bool is_copy(const struct isa_instruction *first, const struct isa_instruction *second) {
  if (first->control == ISA_CONDITIONAL_BRANCH) {
    return second->control == ISA_CONDITIONAL_BRANCH;
  }
  if (first->opcode_class == ISA_CLASS_COMPARE && first->opcode == second->opcode &&
      !first->may_load && first->read_count == 2 && second->read_count == 2 &&
      first->reads[0].reg == second->reads[1].reg && first->reads[1].reg == second->reads[0].reg) {
    return true;
  }
  return first->length == second->length && memcmp(first->bytes, second->bytes, first->length) == 0;
}

/* Where each arm has its own copy of the next branch, they meet there too. */
static bool do_meet(const struct branch_map *map, struct path_place first,
                    struct path_place second) {
  return branch_step(map, first)->instruction == branch_step(map, second)->instruction ||
         branch_is_copy(branch_at(map, first), branch_at(map, second));
}

/* Follows the two ways until they meet, and sets `join` to that place on the first. */
static bool follow_ways(const struct branch_map *map, const struct branch *branch,
                        struct arm arms[2], struct path_place *join) {
  struct path_place first = branch_next(map, branch->ways[0]);
  for (arms[0].count = 0; arms[0].count < LONGEST_ARM; first = branch_next(map, first)) {
    struct path_place second = branch_next(map, branch->ways[1]);
    for (arms[1].count = 0; arms[1].count < LONGEST_ARM; second = branch_next(map, second)) {
      if (do_meet(map, first, second)) {
        *join = first;
        return true;
      }
      if (branch_at(map, second)) {
        break;
      }
      arms[1].steps[arms[1].count++] = branch_step(map, second);
    }
    if (branch_at(map, first)) {
      return false;
    }
    arms[0].steps[arms[0].count++] = branch_step(map, first);
  }
  return false;
}

static void mark_shared(struct arm arms[2]) {
  for (uint32_t i = 0; i < arms[0].count; i++) {
    for (uint32_t j = 0; j < arms[1].count && !arms[0].is_shared[i]; j++) {
      if (!arms[1].is_shared[j] &&
          is_copy(&arms[0].steps[i]->instruction->code, &arms[1].steps[j]->instruction->code)) {
        arms[0].is_shared[i] = arms[1].is_shared[j] = true;
      }
    }
  }
}

const struct flow_instruction *arms_guarded(const struct arm *arm, uint32_t index) {
  const struct flow_instruction *instruction = arm->steps[index]->instruction;
  bool is_gone = instruction->code.control == ISA_JUMP || instruction->code.traits & ISA_NOP;
  return arm->is_shared[index] || is_gone ? NULL : instruction;
}

/* Whether the pass has loaded from there already, on its way to the branch. */
static bool is_loaded_before(const struct fork *fork, const struct isa_instruction *access) {
  const struct flow_path *path = fork->study->branches->paths[0];
  for (uint32_t back = 1; back < path->step_count; back++) {
    uint32_t step = (fork->branch->ways[0].step + path->step_count - back) % path->step_count;
    const struct isa_instruction *code = &path->steps[step].instruction->code;
    if (code->may_load && advice_is_same_place(code, access)) {
      return true;
    }
    if (code->control == ISA_CONDITIONAL_BRANCH) {
      return false;
    }
  }
  return false;
}

static bool arm_writes(const struct study *study, const struct arm *arm, isa_register reg) {
  for (uint32_t i = 0; i < arm->count; i++) {
    if (arms_guarded(arm, i) && writes(study, &arms_guarded(arm, i)->code, reg)) {
      return true;
    }
  }
  return false;
}

static bool arm_stores_to(const struct arm *arm, const struct isa_instruction *access) {
  for (uint32_t i = 0; i < arm->count; i++) {
    const struct isa_instruction *code = &arm->steps[i]->instruction->code;
    if (code->may_store && advice_is_same_place(code, access)) {
      return true;
    }
  }
  return false;
}

static unsigned count_stores(const struct arm *arm) {
  unsigned count = 0;
  for (uint32_t i = 0; i < arm->count; i++) {
    count += arms_guarded(arm, i) && arms_guarded(arm, i)->code.may_store;
  }
  return count;
}

/* Whether the arm moves the register on by a constant, as it would the end of its output. */
static bool is_cursor(const struct study *study, const struct arm *arm, isa_register reg) {
  for (uint32_t i = 0; i < arm->count && reg; i++) {
    const struct flow_instruction *instruction = arms_guarded(arm, i);
    struct isa_arithmetic sum;
    const struct isa_semantics *semantics = isa_target_of(study->isa)->semantics;
    if (!instruction || !instruction->code.name) {
      continue;
    }
    const struct isa_instruction *code = &instruction->code;
    bool is_sum = isa_touches_memory(code) ? semantics->base_update(study->isa, code, &sum)
                                           : semantics->arithmetic(study->isa, code, 0, &sum);
    if (!is_sum || sum.result == ISA_MEMORY || sum.first == ISA_MEMORY ||
        whole_of(study, sum.result) != whole_of(study, reg)) {
      continue;
    }
    if (whole_of(study, sum.first) == whole_of(study, reg) && !sum.second) {
      return true;
    }
    /* It may be a copy of the cursor, or an address that is worked out from it. */
    return whole_of(study, sum.first) != whole_of(study, reg) && !sum.is_product &&
           (arm_writes(study, arm, sum.first) || arm_writes(study, arm, sum.second));
  }
  return false;
}

static bool is_safe_access(struct fork *fork, const struct arm *arm, const struct arm *other,
                           const struct isa_instruction *code) {
  const struct study *study = fork->study;
  const struct isa_address *address = &code->address;
  if (code->may_store && count_stores(arm) == count_stores(other)) {
    return true;
  }
  if (is_loaded_before(fork, code)) {
    fork->stores_back |= code->may_store;
    return true;
  }
  bool is_at_cursor =
      address->is_known && arm_stores_to(arm, code) &&
      (is_cursor(study, arm, address->base) || is_cursor(study, arm, address->index));
  fork->stores_ahead |= is_at_cursor;
  return is_at_cursor;
}

/* Arms that leave the loop by tests of their own are no choice between two values. */
static bool has_own_exit(const struct arm *arm) {
  for (uint32_t i = 1; i < arm->count; i++) {
    if (arm->steps[i]->instruction->code.control == ISA_CONDITIONAL_BRANCH &&
        arms_guarded(arm, i - 1) &&
        arms_guarded(arm, i - 1)->code.opcode_class == ISA_CLASS_COMPARE) {
      return true;
    }
  }
  return false;
}

static bool is_safe(struct fork *fork, const struct arm *arm, const struct arm *other) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < arm->count; i++) {
    const struct flow_instruction *instruction = arms_guarded(arm, i);
    if (!instruction) {
      continue;
    }
    const struct isa_instruction *code = &instruction->code;
    if (++count > MOST_GUARDED || arm->steps[i]->is_inner || !code->name ||
        code->control != ISA_FALLS_THROUGH || code->traits & (ISA_ATOMIC | ISA_REPEATED) ||
        code->opcode_class == ISA_CLASS_DIVIDE || code->opcode_class == ISA_CLASS_SQUARE_ROOT ||
        flow_memory(instruction)->is_volatile ||
        (isa_touches_memory(code) && !is_safe_access(fork, arm, other, code))) {
      return false;
    }
  }
  return !has_own_exit(arm);
}

/* What last wrote the register on the way to a step; NULL if nothing in the loop does. */
static const struct isa_instruction *writer_of(const struct study *study, uint32_t reader,
                                               isa_register reg) {
  const struct flow_path *path = study->path;
  for (uint32_t back = 1; back < path->step_count; back++) {
    uint32_t step = (reader + path->step_count - back) % path->step_count;
    const struct isa_instruction *code = &path->steps[step].instruction->code;
    if (writes(study, code, reg)) {
      return code;
    }
  }
  return NULL;
}

static const struct isa_instruction *comparison_of(const struct study *study, uint32_t branch) {
  const struct isa_instruction *jump = &study->path->steps[branch].instruction->code;
  const struct isa_instruction *writer =
      jump->read_count > 0 ? writer_of(study, branch, jump->reads[0].reg) : NULL;
  return writer ? writer : jump;
}

bool arms_is_live(const struct study *study, struct path_place place, isa_register reg) {
  for (uint32_t i = 0; i < study->branches->paths[0]->step_count; i++) {
    const struct isa_instruction *code = &branch_step(study->branches, place)->instruction->code;
    if (reads(study, code, reg) || writes(study, code, reg)) {
      return reads(study, code, reg);
    }
    place = branch_next(study->branches, place);
  }
  return true;
}

/* A new maximum is copied over the old one, which on random data soon becomes rare. */
static bool keeps_extreme(const struct fork *fork, const struct isa_instruction *comparison,
                          const struct arm *arm) {
  const struct study *study = fork->study;
  for (uint32_t i = 0; i < arm->count; i++) {
    const struct isa_instruction *code = arms_guarded(arm, i) ? &arms_guarded(arm, i)->code : NULL;
    if (code && code->opcode_class == ISA_CLASS_MOVE && code->read_count > 0 &&
        code->write_count > 0 && reads(study, comparison, code->writes[0].reg) &&
        reads(study, comparison, code->reads[code->read_count - 1].reg) &&
        arms_is_live(study, fork->join, code->writes[0].reg)) {
      return true;
    }
  }
  return false;
}

static bool sets_constant(const struct isa_instruction *code) {
  return code && code->opcode_class == ISA_CLASS_MOVE && code->read_count == 0;
}

/* A compiler may set the limit before the branch, and let the other arm overwrite it. */
static bool overwrites_constant(const struct fork *fork, const struct isa_instruction *code) {
  return code && code->write_count > 0 && !reads(fork->study, code, code->writes[0].reg) &&
         sets_constant(writer_of(fork->study, fork->branch->ways[0].step, code->writes[0].reg));
}

/* Whether the arm replaces the register's value, or sets another to a constant in its place. */
static bool clamps(const struct fork *fork, const struct arm *arm, isa_register reg) {
  for (uint32_t i = 0; i < arm->count; i++) {
    const struct isa_instruction *code = arms_guarded(arm, i) ? &arms_guarded(arm, i)->code : NULL;
    if (sets_constant(code) || overwrites_constant(fork, code)) {
      return true;
    }
  }
  return count_stores(arm) == 0 && arm_writes(fork->study, arm, reg) &&
         arms_is_live(fork->study, fork->join, reg);
}

/* The value that the branch compares with zero. False for floats, and for a test of bits. */
static bool find_compared(const struct study *study, const struct isa_instruction *comparison,
                          const struct isa_instruction *jump, struct isa_arithmetic *value) {
  const struct isa_semantics *semantics = isa_target_of(study->isa)->semantics;
  return semantics->comparison(jump, value) || semantics->comparison(comparison, value) ||
         (comparison->opcode_class == ISA_CLASS_COMPARE &&
          semantics->arithmetic(study->isa, comparison, 0, value));
}

bool arms_seek_one_value(const struct study *study, uint32_t branch) {
  const struct flow_step *step = &study->path->steps[branch];
  const struct isa_instruction *jump = &step->instruction->code;
  enum isa_relation relation = isa_target_of(study->isa)->semantics->relation(jump);
  if (step->odds > 0 || (relation != ISA_EQUAL && relation != ISA_NOT_EQUAL)) {
    return false;
  }
  const struct isa_instruction *comparison = comparison_of(study, branch);
  struct isa_arithmetic value;
  return comparison->traits & ISA_FLOAT || find_compared(study, comparison, jump, &value);
}

/* Without a profile, whether it looks for something that is usually rare: one particular value, a
 * new extreme, or a value beyond a constant limit, which it then clamps. */
static bool looks_lopsided(const struct fork *fork) {
  const struct arm *arms = fork->arms;
  const struct study *study = fork->study;
  const struct isa_instruction *jump = &fork->branch->instruction->code;
  uint32_t step = fork->branch->ways[0].step;
  const struct isa_instruction *comparison = comparison_of(study, step);
  if (study->path->steps[step].odds > 0) {
    return false;
  }
  if (arms_seek_one_value(study, step) || keeps_extreme(fork, comparison, &arms[0]) ||
      keeps_extreme(fork, comparison, &arms[1])) {
    return true;
  }
  struct isa_arithmetic value;
  if (!find_compared(study, comparison, jump, &value)) {
    return false;
  }
  bool has_limit = !value.second && value.constant != 0 && value.first != ISA_MEMORY;
  return has_limit && (clamps(fork, &arms[0], value.first) || clamps(fork, &arms[1], value.first));
}

bool arms_find(struct fork *fork) {
  struct arm *arms = fork->arms;
  if (fork->branch->way_count != 2 ||
      !follow_ways(fork->study->branches, fork->branch, arms, &fork->join)) {
    return false;
  }
  mark_shared(arms);
  return is_safe(fork, &arms[0], &arms[1]) && is_safe(fork, &arms[1], &arms[0]) &&
         !looks_lopsided(fork);
}
