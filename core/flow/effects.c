#include "flow/effects.h"

#include "base/table.h"
#include "base/util.h"
#include "isa/arithmetic.h"
#include "isa/target.h"

struct translator {
  struct isa *isa;
  struct arena *arena;
  const struct isa_semantics *semantics;
  bool is_loop;
  uint8_t *slots; /* by register; 0 until it is looked up */
  uint8_t slot_count;
  uint64_t clobbered_by_calls; /* a mask of slots */
  struct effect *effects;
  struct effect_list list;
};

static uint8_t slot_of_new_register(struct translator *translator, isa_register reg) {
  const struct isa_register_info *info = isa_register_info(translator->isa, reg);
  if (info->is_constant) {
    return SLOT_ZERO;
  }
  if (info->kind != ISA_REGISTER_GENERAL) {
    return SLOT_UNKNOWN;
  }
  if (!translator->slots[info->whole] && translator->slot_count < SLOT_COUNT) {
    if (!info->survives_call) {
      translator->clobbered_by_calls |= bit(translator->slot_count);
    }
    translator->slots[info->whole] = translator->slot_count++;
  }
  return translator->slots[info->whole] ? translator->slots[info->whole] : SLOT_UNKNOWN;
}

static uint8_t slot_of(struct translator *translator, isa_register reg) {
  if (reg == 0 || reg == ISA_MEMORY) {
    return reg ? SLOT_MEMORY : SLOT_ZERO;
  }
  if (!translator->slots[reg]) {
    translator->slots[reg] = slot_of_new_register(translator, reg);
  }
  return translator->slots[reg];
}

static inline void add_effect(struct translator *translator, struct effect effect) {
  *ARENA_PUSH(translator->arena, translator->effects, translator->list.effect_count) = effect;
}

static void add_copy(struct translator *translator, uint8_t target, uint8_t source) {
  add_effect(translator, (struct effect){.target = target, .first = source, .first_factor = 1});
}

static uint64_t symbol_address(const char *symbol) {
  return symbol ? hash_string(symbol, 0) : 0;
}

static void add_arithmetic(struct translator *translator, const struct isa_instruction *code,
                           const struct isa_arithmetic *arithmetic, uint8_t target) {
  if (target == SLOT_ZERO || target == SLOT_UNKNOWN) {
    return;
  }
  uint64_t symbol = arithmetic->adds_symbol ? symbol_address(code->symbol) : 0;
  add_effect(translator, (struct effect){
                             .kind = arithmetic->is_product ? EFFECT_PRODUCT : EFFECT_SUM,
                             .target = target,
                             .first = slot_of(translator, arithmetic->first),
                             .second = slot_of(translator, arithmetic->second),
                             .first_factor = arithmetic->first_factor,
                             .second_factor = arithmetic->second_factor,
                             .constant = arithmetic->constant + symbol,
                         });
}

static void add_access(struct translator *translator, const struct isa_instruction *code,
                       uint32_t step, uint64_t pc, bool is_store) {
  const struct isa_address *address = &code->address;
  struct effect_list *list = &translator->list;
  bool is_known = address->is_known && !address->is_gather && address->size > 0;
  uint32_t index = list->access_count;
  *ARENA_PUSH(translator->arena, list->accesses, list->access_count) = (struct access){
      .step = step,
      .size = is_known ? MIN(address->size, ACCESS_LARGEST) : 0,
      .is_store = is_store,
  };
  list->store_count += is_store;
  if (!is_known) {
    add_copy(translator, SLOT_MEMORY, SLOT_UNKNOWN);
    return;
  }
  uint64_t symbol = address->has_symbol ? symbol_address(code->symbol) : 0;
  struct effect effect = {
      .kind = is_store ? EFFECT_STORE : EFFECT_LOAD,
      .access = index,
      .first = slot_of(translator, address->base),
      .second = slot_of(translator, address->index),
      .first_factor = 1,
      .second_factor = address->scale,
      .constant = address->displacement + symbol + scramble(address->segment),
  };
  if (address->is_pc_relative && isa_relative_target(translator->isa, code, pc, &effect.constant)) {
    /* Each copy of a block is one block's length further on. */
    effect.first = translator->is_loop ? SLOT_ZERO : SLOT_PC;
  }
  add_effect(translator, effect);
}

static void add_input(struct translator *translator, uint8_t source, uint64_t name) {
  add_effect(translator, (struct effect){.kind = EFFECT_OPAQUE,
                                         .target = SLOT_INPUTS,
                                         .first = SLOT_INPUTS,
                                         .second = source,
                                         .constant = name});
}

/* Leaves in SLOT_INPUTS a value that is the same only for the same instruction on the same values.
 */
static void add_inputs(struct translator *translator, const struct isa_instruction *code) {
  uint64_t name = code->opcode + symbol_address(code->symbol);
  for (unsigned i = 0; i < code->operand_count; i++) {
    if (code->operands[i].kind != ISA_OPERAND_REGISTER) {
      name = scramble(name) + (uint64_t)code->operands[i].value;
    }
  }
  add_copy(translator, SLOT_INPUTS,
           code->may_load     ? SLOT_MEMORY
           : code->read_count ? SLOT_ZERO
                              : SLOT_UNKNOWN);
  for (unsigned i = 0; i < code->read_count; i++) {
    isa_register reg = code->reads[i].reg;
    /* AL and AH share a slot. */
    bool is_byte = isa_register_info(translator->isa, reg)->bits == 8;
    add_input(translator, slot_of(translator, reg), name + (is_byte ? reg : 0));
  }
}

static void add_opaque_writes(struct translator *translator, const struct isa_instruction *code) {
  bool has_inputs = false;
  for (unsigned i = 0; i < code->write_count; i++) {
    isa_register reg = code->writes[i].reg;
    uint8_t target = slot_of(translator, reg);
    if (target < SLOT_FIRST_REGISTER) {
      continue;
    }
    if (!has_inputs) {
      add_inputs(translator, code);
      has_inputs = true;
    }
    bool keeps_old_bits = isa_register_info(translator->isa, reg)->is_partial;
    add_effect(translator, (struct effect){.kind = EFFECT_OPAQUE,
                                           .target = target,
                                           .first = SLOT_INPUTS,
                                           .second = keeps_old_bits ? target : SLOT_ZERO,
                                           .constant = i + 1});
  }
}

static bool writes_general_register(struct translator *translator,
                                    const struct isa_instruction *code) {
  for (unsigned i = 0; i < code->write_count; i++) {
    if (slot_of(translator, code->writes[i].reg) >= SLOT_FIRST_REGISTER) {
      return true;
    }
  }
  return false;
}

/* A store's address comes from the registers as they were, so it goes before any write. */
static void translate(struct translator *translator, const struct isa_instruction *code,
                      uint32_t step, uint64_t pc) {
  bool loads = code->may_load && !(code->traits & ISA_FALSE_LOAD);
  bool stores = code->may_store && !(code->traits & ISA_FALSE_STORE);
  bool has_result = writes_general_register(translator, code);
  if (loads) {
    add_access(translator, code, step, pc, false);
  }
  if (!has_result && !stores) {
    return;
  }
  struct isa *isa = translator->isa;
  struct isa_arithmetic sum;
  bool is_sum = translator->semantics->arithmetic(isa, code, pc, &sum);
  struct isa_arithmetic update;
  bool moves_base =
      (loads || stores) && has_result && translator->semantics->base_update(isa, code, &update);
  if (moves_base) {
    add_arithmetic(translator, code, &update, SLOT_NEW_BASE);
  }
  bool stores_sum = is_sum && sum.result == ISA_MEMORY;
  if (stores) {
    if (stores_sum) {
      add_arithmetic(translator, code, &sum, SLOT_MEMORY);
    } else {
      add_copy(translator, SLOT_MEMORY, SLOT_UNKNOWN);
    }
    add_access(translator, code, step, pc, true);
  }
  if (!is_sum) {
    add_opaque_writes(translator, code);
  } else if (!stores_sum) {
    add_arithmetic(translator, code, &sum, slot_of(translator, sum.result));
  }
  if (moves_base && slot_of(translator, update.result) >= SLOT_FIRST_REGISTER) {
    add_copy(translator, slot_of(translator, update.result), SLOT_NEW_BASE);
  }
}

/* Gives a slot to every register that the path reads, so that a call can clobber them all. */
static void add_call(struct translator *translator, const struct flow_path *path, bool is_first) {
  for (uint32_t step = 0; is_first && step < path->step_count; step++) {
    const struct isa_instruction *code = &path->steps[step].instruction->code;
    for (unsigned i = 0; i < code->read_count; i++) {
      slot_of(translator, code->reads[i].reg);
    }
  }
  for (uint64_t slots = translator->clobbered_by_calls; slots;) {
    add_copy(translator, (uint8_t)take_lowest_bit(&slots), SLOT_UNKNOWN);
  }
}

/* By so many return addresses. */
static void move_stack(struct translator *translator, int count) {
  uint8_t stack = slot_of(translator, isa_stack_pointer(translator->isa));
  int bytes = count * isa_target_of(translator->isa)->return_address_bytes;
  add_effect(
      translator,
      (struct effect){.target = stack, .first = stack, .first_factor = 1, .constant = bytes});
}

struct effect_list flow_effects_of_path(struct isa *isa, struct arena *arena,
                                        const struct flow_path *path) {
  struct translator translator = {
      .isa = isa,
      .arena = arena,
      .semantics = isa_target_of(isa)->semantics,
      .is_loop = path->is_loop,
      .slots = ARENA_ARRAY(arena, uint8_t, isa_register_count(isa)),
      .slot_count = SLOT_FIRST_REGISTER,
  };
  uint64_t offset = 0;
  bool has_called = false;
  for (uint32_t step = 0; step < path->step_count; step++) {
    const struct flow_instruction *instruction = path->steps[step].instruction;
    const struct isa_instruction *code = &instruction->code;
    /* Nothing is known of what an instruction without a name writes either. */
    if (path->steps[step].is_followed) {
      move_stack(&translator, code->control == ISA_CALL ? -1 : 1);
    } else if (code->control == ISA_CALL || !code->name) {
      add_call(&translator, path, !has_called);
      has_called = true;
    } else if (code->control != ISA_RETURN) {
      translate(&translator, code, step, instruction->address ? instruction->address : offset);
    }
    offset += code->length;
  }
  add_effect(&translator, (struct effect){
                              .target = SLOT_PC,
                              .first = SLOT_PC,
                              .first_factor = 1,
                              .constant = offset,
                          });
  translator.list.effects = translator.effects;
  translator.list.slot_count = translator.slot_count;
  translator.list.slots = translator.slots;
  return translator.list;
}
