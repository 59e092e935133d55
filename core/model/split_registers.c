/* Which micro-op of an instruction reads and writes each register. */
#include "model/split.h"

enum {
  NEAR_DISPLACEMENT = 2048,
};

/* A register's cells, but of the flags only those of `groups`, for which there is `room`. */
static struct cells cells_touched(const struct splitter *splitter,
                                  const struct isa_register_info *info, enum isa_flags groups,
                                  uint16_t room[2]) {
  if (info->kind != ISA_REGISTER_FLAGS) {
    return cells_of(info);
  }
  room[0] = groups == ISA_CARRY ? splitter->carry_cell : info->cells[0];
  room[1] = splitter->carry_cell;
  return (struct cells){room, groups == ISA_ALL_FLAGS ? 2 : 1};
}

static const struct special_latency *find_special(const struct rule *rule, bool is_result,
                                                  unsigned index) {
  for (unsigned i = rule->special_count; i-- > 0;) {
    if (rule->special[i].is_result == is_result && rule->special[i].index == index) {
      return &rule->special[i];
    }
  }
  return NULL;
}

/* Operands are counted from the first result, and reads from the first input. */
static unsigned operand_index(const struct isa_instruction *code,
                              const struct isa_register_access *read) {
  unsigned results = 0;
  for (unsigned i = 0; i < code->write_count; i++) {
    results = code->writes[i].is_implicit ? results : code->writes[i].index + 1U;
  }
  return results + read->index;
}

/* The operand goes to the last micro-op from which the result is that many cycles away. */
static void read_late(const struct splitter *splitter, const struct parts *parts, int cycles,
                      struct value_read *read) {
  const struct sim_op *ops = splitter->builder.ops;
  read->op = parts->last_compute;
  int to_result = ops[read->op].latency;
  while (to_result < cycles && read->op > parts->first_compute) {
    to_result += ops[--read->op].latency;
  }
  read->advance = (int16_t)(to_result - cycles);
}

static void time_read(const struct splitter *splitter, const struct parts *parts,
                      const struct isa_register_access *access, struct value_read *read) {
  static const struct isa_read_advance chase = {0, LOADED_POINTER, 1};
  const struct opcode_description *opcode = parts->opcode;
  const struct figures *figures = &splitter->model->figures;
  const struct isa_address *address = &parts->code->address;
  if (read->op == parts->load && opcode->adds_load) {
    bool is_simple = address->index == 0 && address->displacement >= 0 &&
                     address->displacement < NEAR_DISPLACEMENT;
    bool chases = is_simple && figures->pointer_chase_latency < figures->load_latency;
    read->advances = &chase;
    read->advance_count = chases;
    return;
  }
  if (read->op != parts->first_compute) {
    return;
  }
  const struct special_latency *special = NULL;
  if (opcode->rule.special_count > 0 && !access->forms_address) {
    special = find_special(&opcode->rule, false, operand_index(parts->code, access));
  }
  if (special != NULL) {
    read_late(splitter, parts, special->cycles, read);
  } else if (opcode->rule.has_bypass) {
    static const struct isa_read_advance bypass = {0, BYPASSED, 1};
    read->advances = &bypass;
    read->advance_count = 1;
  } else if (opcode->class != NULL && opcode->memory_latency == 0) {
    read->index = access->index;
    read->advances = opcode->class->source.advances;
    read->advance_count = (uint16_t)opcode->class->source.advance_count;
  }
}

void split_read(struct splitter *splitter, const struct parts *parts, uint32_t op,
                enum reads reads) {
  for (unsigned i = 0; i < parts->code->read_count; i++) {
    const struct isa_register_access *access = &parts->code->reads[i];
    if (!(reads & (access->forms_address ? READS_ADDRESS : READS_DATA)) ||
        is_ignored(&parts->match, access)) {
      continue;
    }
    const struct isa_register_info *info = isa_register_info(splitter->isa, access->reg);
    uint16_t room[2];
    struct cells cells = cells_touched(splitter, info, parts->code->flags_read, room);
    struct value_read *read = builder_read(&splitter->builder, cells, op, access->reg);
    read->kind = edge_kind_of(parts->code, access, info);
    time_read(splitter, parts, access, read);
  }
}

static void take_register(struct sim_op *op, enum isa_register_kind kind) {
  enum register_file file = FILE_GENERAL;
  if (kind == ISA_REGISTER_VECTOR || kind == ISA_REGISTER_MASK) {
    file = kind == ISA_REGISTER_VECTOR ? FILE_VECTOR : FILE_MASK;
  } else if (kind != ISA_REGISTER_GENERAL) {
    return;
  }
  op->registers_tested[file]++;
  op->registers_taken[file]++;
}

static struct value_write time_write(const struct parts *parts,
                                     const struct isa_register_access *access, uint32_t op,
                                     unsigned latency) {
  const struct opcode_description *opcode = parts->opcode;
  struct value_write write = {op, (uint16_t)latency, 0};
  if (op != parts->last_compute) {
    write.id = op == parts->load ? LOADED_POINTER : 0;
    return write;
  }
  int total = opcode->rule.latency;
  const struct special_latency *special = find_special(&opcode->rule, true, access->index);
  if (special != NULL) {
    total = special->cycles;
  } else if (opcode->class != NULL) {
    total = class_write_latency(opcode->class, access->index) - opcode->memory_latency;
    total = MAX(total, MIN(opcode->rule.latency, 1));
    write.id = class_write_id(opcode->class, access->index);
  }
  write.id = opcode->rule.has_bypass ? BYPASSED : write.id;
  write.latency = (uint16_t)MAX((int)latency + total - opcode->rule.latency, 0);
  return write;
}

static bool waits_for_old_value(const struct isa_register_info *info,
                                const struct isa_register_access *write,
                                const struct opcode_description *opcode) {
  return info->is_partial || (opcode->rule.has_false_dependence && !write->is_implicit);
}

uint64_t model_false_waits(struct model_cpu *cpu, const struct isa_instruction *code) {
  const struct opcode_description *opcode = NULL;
  if (cpu->model != NULL && code->write_count > 0) {
    struct isa_match match = isa_match_instruction(cpu->schedule, code);
    opcode = opcode_find(cpu->model, code, &match);
  }
  uint64_t mask = 0;
  for (unsigned i = 0; i < MIN(code->write_count, 64); i++) {
    const struct isa_register_access *write = &code->writes[i];
    bool waits = opcode == NULL ||
                 waits_for_old_value(isa_register_info(cpu->isa, write->reg), write, opcode);
    mask |= waits ? bit(i) : 0;
  }
  return mask;
}

void split_write(struct splitter *splitter, const struct parts *parts, uint32_t op,
                 unsigned latency) {
  struct builder *builder = &splitter->builder;
  for (unsigned i = 0; i < parts->code->write_count; i++) {
    const struct isa_register_access *access = &parts->code->writes[i];
    if (access->forms_address) {
      continue;
    }
    const struct isa_register_info *info = isa_register_info(splitter->isa, access->reg);
    uint16_t room[2];
    struct cells cells = cells_touched(splitter, info, parts->code->flags_written, room);
    if (waits_for_old_value(info, access, parts->opcode)) {
      uint32_t reader = parts->first_compute != NO_MICRO_OP ? parts->first_compute : op;
      struct value_read *read = builder_read(builder, cells, reader, access->reg);
      read->kind = SIM_EDGE_FALSE;
      /* A load merges in its last cycle. */
      read->advance = (int16_t)(reader == parts->load ? MAX(latency, 1) - 1 : 0);
    }
    builder_write(builder, cells, time_write(parts, access, op, latency));
    if (!parts->match.is_zero_idiom) {
      take_register(&builder->ops[op], info->kind);
    }
  }
}

/* A move may be spelled as an OR with zero, or with itself, that does not shift. */
static bool copies_one_register(const struct isa_instruction *code) {
  bool is_plain = code->write_count == 1 && code->read_count > 0;
  for (unsigned i = 0; i < code->read_count; i++) {
    is_plain &= code->reads[i].reg == code->reads[0].reg;
  }
  for (unsigned i = 0; i < code->operand_count; i++) {
    is_plain &= code->operands[i].kind == ISA_OPERAND_REGISTER || code->operands[i].value == 0;
  }
  return is_plain;
}

bool split_eliminate_move(struct splitter *splitter, const struct parts *parts) {
  const struct isa_instruction *code = parts->code;
  if (!parts->opcode->rule.is_eliminated || !copies_one_register(code)) {
    return false;
  }
  const struct isa_register_info *to = isa_register_info(splitter->isa, code->writes[0].reg);
  const struct isa_register_info *from = isa_register_info(splitter->isa, code->reads[0].reg);
  if (from->is_high_byte ||
      (to->whole == from->whole && !splitter->model->figures.eliminates_moves_to_self)) {
    return false;
  }
  builder_copy(&splitter->builder, cells_of(to), cells_of(from));
  return true;
}
