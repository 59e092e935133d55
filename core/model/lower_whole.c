/* Makes one operation of each instruction, as LLVM's tables describe it. */
#include "model/lower.h"

#include "model/overrides.h"

/* What llvm-mca charges for a call. Otherwise a call costs its own micro-ops, as a lower bound. */
enum {
  CALL_LATENCY = 100
};

struct lowering {
  struct model_cpu *cpu;
  struct builder builder;
  struct estimates estimates;
  struct table first_of_opcode;
  bool *is_zero; /* by cell; NULL unless some register file eliminates only moves of zero */
};

/* An instruction, with what the tables say of it. */
struct matched {
  const struct isa_instruction *code;
  struct isa_match match;
  const struct table_class *class;
  uint32_t op;
  bool is_followed;
};

static const struct isa_register_info *info_of(const struct lowering *lowering, isa_register reg) {
  return isa_register_info(lowering->cpu->isa, reg);
}

static struct renaming renaming_of(const struct lowering *lowering, isa_register reg) {
  return lowering->cpu->renamings != NULL ? lowering->cpu->renamings[reg] : (struct renaming){0};
}

static bool merges(const struct lowering *lowering, const struct isa_register_access *write) {
  isa_register renamed_as = renaming_of(lowering, write->reg).as;
  return renamed_as != 0 && renamed_as != write->reg && !write->clears_upper_bits;
}

static bool holds_zero(const struct lowering *lowering, isa_register reg) {
  return lowering->is_zero != NULL && lowering->is_zero[info_of(lowering, reg)->cells[0]];
}

/* A swap copies its reads to its writes in reverse. */
static isa_register source_of(const struct isa_instruction *code, unsigned write) {
  return code->reads[code->read_count - 1 - write].reg;
}

static bool is_eliminated(const struct lowering *lowering, const struct matched *matched) {
  const struct isa_instruction *code = matched->code;
  if (!matched->match.is_move || code->write_count != code->read_count || code->write_count == 0 ||
      code->write_count > 2) {
    return false;
  }
  for (unsigned i = 0; i < code->write_count; i++) {
    struct renaming to = renaming_of(lowering, code->writes[i].reg);
    struct renaming from = renaming_of(lowering, source_of(code, i));
    if (to.as == 0 || from.as == 0 || to.file != from.file || !to.allows_move_elimination ||
        merges(lowering, &code->writes[i])) {
      return false;
    }
    if (lowering->cpu->tables.register_files[to.file].eliminates_only_zero_moves &&
        !holds_zero(lowering, source_of(code, i))) {
      return false;
    }
  }
  return true;
}

static void note_zeros(struct lowering *lowering, const struct matched *matched, bool eliminated) {
  const struct isa_instruction *code = matched->code;
  for (unsigned i = 0; lowering->is_zero != NULL && i < code->write_count; i++) {
    bool copies_zero = eliminated && holds_zero(lowering, source_of(code, i));
    lowering->is_zero[info_of(lowering, code->writes[i].reg)->cells[0]] =
        matched->match.is_zero_idiom || copies_zero;
  }
}

/* A zero from late in one pass is still there early in the next. */
static void find_zeros(struct lowering *lowering, const struct flow_path *path) {
  const struct isa_tables *tables = &lowering->cpu->tables;
  for (unsigned i = 0; i < tables->register_file_count && lowering->is_zero == NULL; i++) {
    if (tables->register_files[i].eliminates_only_zero_moves) {
      lowering->is_zero = ARENA_ARRAY(lowering->builder.arena, bool, lowering->builder.cell_count);
    }
  }
  for (uint32_t i = 0; lowering->is_zero != NULL && i < path->step_count; i++) {
    struct matched matched = {.code = &path->steps[i].instruction->code};
    matched.match = isa_match_instruction(lowering->cpu->schedule, matched.code);
    note_zeros(lowering, &matched, is_eliminated(lowering, &matched));
  }
}

static void copy_registers(struct lowering *lowering, const struct isa_instruction *code) {
  struct builder *builder = &lowering->builder;
  uint16_t spare_cell = (uint16_t)(builder->cell_count - 1);
  struct cells spare = {&spare_cell, 1};
  unsigned last = code->write_count - 1U;
  builder_copy(builder, spare, cells_of(info_of(lowering, source_of(code, last))));
  builder_copy(builder, cells_of(info_of(lowering, code->writes[0].reg)),
               cells_of(info_of(lowering, source_of(code, 0))));
  builder_copy(builder, cells_of(info_of(lowering, code->writes[last].reg)), spare);
}

/* llvm-mca takes an opcode's reads from the first instruction that has it, and leaves out the zero
 * register. So after a `mul`, which is a `madd` of zero, a real `madd` loses its accumulator. */
static uint64_t reads_that_llvm_mca_sees(struct lowering *lowering,
                                         const struct isa_instruction *code) {
  const struct model_cpu *cpu = lowering->cpu;
  if (!cpu->follows_llvm_mca || !isa_target_of(cpu->isa)->has_zero_register ||
      isa_sched_class_of(cpu->schedule, code->opcode) == 0) {
    return UINT64_MAX;
  }
  struct table_entry *entry =
      table_insert(&lowering->first_of_opcode, &code->opcode, sizeof code->opcode);
  entry->value = entry->value != NULL ? entry->value : (void *)code;
  const struct isa_instruction *first = entry->value;
  uint64_t seen = 0;
  for (unsigned i = 0; i < first->read_count; i++) {
    seen |= bit(first->reads[i].index);
  }
  return seen;
}

/* The tables do not say that a stack's register is needed only after the load. */
static int16_t stack_advance(const struct lowering *lowering, const struct matched *matched,
                             const struct isa_register_access *read) {
  const struct model_cpu *cpu = lowering->cpu;
  if (!(matched->code->traits & ISA_REGISTER_STACK) || !matched->code->may_load ||
      read->forms_address || cpu->follows_llvm_mca) {
    return 0;
  }
  return (int16_t)MIN(cpu->tables.load_latency, MAX(matched->class->latency, 1) - 1U);
}

static void read_registers(struct lowering *lowering, const struct matched *matched) {
  uint64_t seen = reads_that_llvm_mca_sees(lowering, matched->code);
  bool sees_idioms = !lowering->cpu->table_machine.is_in_order;
  for (unsigned i = 0; i < matched->code->read_count; i++) {
    const struct isa_register_access *read = &matched->code->reads[i];
    bool is_seen = read->index >= 64 || (seen & bit(read->index)) != 0;
    if (!is_seen || (sees_idioms && is_ignored(&matched->match, read))) {
      continue;
    }
    const struct isa_register_info *info = info_of(lowering, read->reg);
    struct value_read *added =
        builder_read(&lowering->builder, cells_of(info), matched->op, read->reg);
    added->kind = edge_kind_of(matched->code, read, info);
    added->index = read->index;
    added->advance = stack_advance(lowering, matched, read);
    added->advance_count = (uint16_t)matched->class->source.advance_count;
    added->advances = matched->class->source.advances;
  }
}

static void write_register(struct lowering *lowering, const struct matched *matched,
                           const struct isa_register_access *write) {
  struct sim_op *op = &lowering->builder.ops[matched->op];
  struct renaming renaming = renaming_of(lowering, write->reg);
  const struct model_overrides *overrides = lowering->cpu->overrides;
  if (renaming.as == 0 && overrides != NULL && overrides->counts_mappings) {
    renaming.file = lowering->cpu->table_machine.register_file_count - 1;
    renaming.cost = 1;
  }
  op->registers_tested[renaming.file] += renaming.cost;
  if (op->is_eliminated) {
    return;
  }
  bool has_own_latency = write->index < matched->class->source.write_count;
  uint16_t latency =
      has_own_latency ? class_write_latency(matched->class, write->index) : op->latency;
  op->first_write_latency = MIN(op->first_write_latency, latency);
  struct cells cells = cells_of(info_of(lowering, renaming.as != 0 ? renaming.as : write->reg));
  if (merges(lowering, write)) {
    struct value_read *read = builder_read(&lowering->builder, cells, matched->op, write->reg);
    read->kind = SIM_EDGE_FALSE;
    /* It may start early, as long as it does not finish first. */
    read->advance = (int16_t)MAX(latency - 1, 0);
  } else if (!matched->match.is_zero_idiom) {
    op->registers_taken[renaming.file] += renaming.cost;
  }
  builder_write(
      &lowering->builder, cells,
      (struct value_write){matched->op, latency, class_write_id(matched->class, write->index)});
}

static uint16_t call_latency(const struct model_cpu *cpu) {
  bool is_given = cpu->overrides != NULL && cpu->overrides->has_call_latency;
  return is_given ? (uint16_t)cpu->overrides->call_latency : CALL_LATENCY;
}

static void describe(const struct lowering *lowering, const struct matched *matched,
                     struct sim_op *op) {
  const struct isa_sched_class *source = &matched->class->source;
  uint16_t latency = matched->class->latency;
  if (matched->code->control == ISA_CALL) {
    latency =
        lowering->cpu->follows_llvm_mca && !matched->is_followed ? call_latency(lowering->cpu) : 1;
  }
  bool is_move_eliminated = is_eliminated(lowering, matched);
  *op = (struct sim_op){
      .needs = matched->class->needs,
      .latency = latency,
      .first_write_latency = latency,
      .slots = (uint16_t)source->micro_ops,
      .reorder_entries = (uint16_t)MAX(source->micro_ops, 1),
      .is_load = matched->code->may_load,
      .is_store = matched->code->may_store,
      .is_load_barrier = matched->code->traits & ISA_FENCES_LOADS,
      .is_store_barrier = matched->code->traits & ISA_FENCES_STORES,
      .begins_group = source->begins_group,
      .ends_group = source->ends_group,
      .may_finish_out_of_order = source->retires_out_of_order,
      .is_eliminated = is_move_eliminated,
  };
}

static void lower_step(struct lowering *lowering, const struct flow_path *path, uint32_t index) {
  static const struct table_class unknown = {{.micro_ops = 1}, &sim_no_needs, 1};
  struct model_cpu *cpu = lowering->cpu;
  const struct flow_step *step = &path->steps[index];
  const struct call_cost *cost = runs_unseen_code(step) ? calls_find_cost(cpu, step) : NULL;
  struct matched matched = {.code = &step->instruction->code, .is_followed = step->is_followed};
  matched.match = isa_match_instruction(cpu->schedule, matched.code);
  if (!cpu->follows_llvm_mca && matched.code->traits & ISA_REPEATED) {
    matched.match.class_id = 0; /* its cost depends on the count */
  }
  matched.class = matched.match.class_id != 0 ? cpu_class(cpu, matched.match.class_id) : &unknown;
  if (!cpu->follows_llvm_mca && class_is_placeholder(matched.class, matched.code)) {
    matched.match.class_id = 0;
    matched.class = &unknown;
  }
  bool hides_cost = matched.code->traits & ISA_LOCKED;
  if ((matched.match.class_id == 0 && cost == NULL) || (!cpu->follows_llvm_mca && hides_cost)) {
    builder_mark_unmodelled(&lowering->builder, index);
  }
  matched.op = lowering->builder.op_count;
  struct sim_op *op = builder_add(&lowering->builder);
  describe(lowering, &matched, op);
  op->step = index;
  op->length = matched.code->length;
  op->is_taken_branch = is_taken(step);
  if (op->is_eliminated) {
    copy_registers(lowering, matched.code);
  } else {
    read_registers(lowering, &matched);
  }
  for (unsigned i = 0; i < matched.code->write_count; i++) {
    if (!is_stack_engine_access(&matched.code->writes[i])) {
      write_register(lowering, &matched, &matched.code->writes[i]);
    }
  }
  note_zeros(lowering, &matched, op->is_eliminated);
  if (cost != NULL) {
    calls_apply_cost(cpu, &lowering->builder, path, cost, &lowering->estimates);
  } else if (runs_unseen_code(step) && matched.code->control == ISA_CALL &&
             !cpu->follows_llvm_mca) {
    calls_return_unknown(cpu, &lowering->builder);
  }
}

/* The tables say nothing of forwarding, so a load may start just after its store has the value. */
static void link_memory(struct builder *builder, const struct flow_path *path) {
  for (uint32_t i = 0; i < path->dependence_count; i++) {
    const struct flow_memory_dependence *dependence = &path->dependences[i];
    const struct sim_op *store = &builder->ops[dependence->store];
    builder_link(builder, dependence->load,
                 (struct sim_edge){.producer = dependence->store,
                                   .distance = (uint16_t)dependence->distance,
                                   .latency = store->is_load ? store->latency : 1,
                                   .kind = SIM_EDGE_MEMORY});
  }
}

struct model_lowering lower_whole_instructions(struct model_cpu *cpu, struct arena *arena,
                                               const struct flow_path *path) {
  struct lowering lowering = {.cpu = cpu, .builder = builder_start(arena, cpu->isa)};
  lowering.first_of_opcode.arena = arena;
  struct register_stack stack;
  path = register_stack_open(&stack, cpu, arena, path);
  find_zeros(&lowering, path);
  for (uint32_t i = 0; i < path->step_count; i++) {
    lower_step(&lowering, path, i);
    if (stack.steps != NULL) {
      register_stack_move(&stack, &lowering.builder, i);
    }
  }
  if (!cpu->follows_llvm_mca) {
    link_memory(&lowering.builder, path);
  }
  struct model_lowering result = builder_finish(&lowering.builder);
  result.estimate = calls_describe(cpu, arena, &lowering.estimates);
  return result;
}
