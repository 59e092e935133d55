/* Splits each instruction into the micro-ops that a model gives it, and fuses them as it says. */
#include "model/split.h"

#include <fnmatch.h>

uint32_t split_add(struct splitter *splitter, const struct parts *parts,
                   const struct sim_needs *needs, unsigned latency) {
  struct sim_op *op = builder_add(&splitter->builder);
  op->needs = needs;
  op->latency = op->first_write_latency = (uint16_t)latency;
  op->step = parts->step;
  return splitter->builder.op_count - 1;
}

void split_follow(struct splitter *splitter, uint32_t consumer, uint32_t producer,
                  unsigned latency) {
  builder_link(&splitter->builder, consumer,
               (struct sim_edge){
                   .producer = producer, .latency = (uint16_t)latency, .kind = SIM_EDGE_INTERNAL});
}

static void give_slots(struct splitter *splitter, uint32_t op, unsigned slots) {
  splitter->builder.ops[op].slots += slots;
  splitter->builder.ops[op].reorder_entries += slots;
}

static const struct isa_register_access *find_stack_access(const struct splitter *splitter,
                                                           const struct isa_register_access *list,
                                                           unsigned count) {
  for (unsigned i = 0; i < count; i++) {
    if (isa_register_info(splitter->isa, list[i].reg)->is_stack_pointer) {
      return &list[i];
    }
  }
  return NULL;
}

/* Returns the register, if the instruction needs a stack pointer that rename has yet to update. */
static isa_register follow_stack(struct splitter *splitter, const struct isa_instruction *code) {
  const struct isa_register_access *read =
      find_stack_access(splitter, code->reads, code->read_count);
  const struct isa_register_access *write =
      find_stack_access(splitter, code->writes, code->write_count);
  bool needs_update = splitter->stack_is_offset && read != NULL && !read->is_implicit;
  if (needs_update || write != NULL) {
    splitter->stack_is_offset = write != NULL && is_stack_engine_access(write);
  }
  return needs_update ? read->reg : 0;
}

static void add_stack_update(struct splitter *splitter, const struct parts *parts) {
  struct micro_ops uses = splitter->model->figures.stack_sync_uses;
  isa_register reg = uses.count > 0 ? follow_stack(splitter, parts->code) : 0;
  if (reg != 0) {
    uint32_t op = split_add(splitter, parts, uses.items[0], 1);
    struct cells cells = cells_of(isa_register_info(splitter->isa, reg));
    give_slots(splitter, op, 1);
    builder_read(&splitter->builder, cells, op, reg);
    builder_write(&splitter->builder, cells, (struct value_write){op, 1, 0});
  }
}

/* The new base waits for the old one alone, not for the access. */
static void add_base_update(struct splitter *splitter, const struct parts *parts) {
  uint32_t op = split_add(splitter, parts, parts->opcode->base_update, 1);
  split_read(splitter, parts, op, READS_ADDRESS);
  builder_write(&splitter->builder,
                cells_of(isa_register_info(splitter->isa, parts->code->writes[0].reg)),
                (struct value_write){op, 1, 0});
}

/* The last micro-op takes the operands that are needed late, so it lasts no longer than they do. */
static unsigned last_latency(const struct rule *rule, unsigned latency) {
  unsigned last = latency - MIN(rule->uses.count - 1, MAX(latency, 1) - 1);
  for (unsigned i = 0; i < rule->special_count && rule->uses.count > 1; i++) {
    last = rule->special[i].is_result ? last : MIN(last, rule->special[i].cycles);
  }
  return last;
}

/* Each micro-op passes its result to the next in a cycle, while the latency lasts. */
static void add_computation(struct splitter *splitter, struct parts *parts) {
  const struct rule *rule = &parts->opcode->rule;
  unsigned latency = (unsigned)rule->latency;
  if (parts->code->control != ISA_FALLS_THROUGH) {
    latency = MIN(latency, 1);
  }
  unsigned last = last_latency(rule, latency);
  for (unsigned i = 0; i < rule->uses.count; i++) {
    unsigned own_latency = latency > last;
    if (i + 2 >= rule->uses.count) {
      own_latency = i + 1 == rule->uses.count ? last : latency - last;
    }
    uint32_t op = split_add(splitter, parts, rule->uses.items[i], own_latency);
    if (i > 0) {
      split_follow(splitter, op, op - 1, splitter->builder.ops[op - 1].latency);
    } else {
      parts->first_compute = op;
    }
    splitter->builder.ops[op].has_bypass = rule->has_bypass;
    parts->last_compute = op;
    latency -= own_latency;
  }
  bool accesses_apart = parts->opcode->adds_load || parts->opcode->adds_store;
  split_read(splitter, parts, parts->first_compute, accesses_apart ? READS_DATA : READS_ALL);
  if (parts->load != NO_MICRO_OP) {
    split_follow(splitter, parts->first_compute, parts->load, parts->load_latency);
  }
}

static void mark_whole_access(struct splitter *splitter, struct parts *parts) {
  struct sim_op *ops = splitter->builder.ops;
  if (parts->code->may_load && !parts->opcode->adds_load) {
    parts->load = parts->first_compute;
    parts->load_latency =
        (uint16_t)opcode_load_latency(splitter->model, parts->opcode, parts->code);
    ops[parts->load].is_load = true;
  }
  if (parts->code->may_store && !parts->opcode->adds_store) {
    parts->first_store = parts->last_store = parts->first_compute;
    ops[parts->first_store].is_store = true;
  }
  ops[parts->first_compute].is_load_barrier = parts->code->traits & ISA_FENCES_LOADS;
  ops[parts->first_compute].is_store_barrier = parts->code->traits & ISA_FENCES_STORES;
}

/* A load shares the slot of the micro-op that uses it, and a store's two parts share one. */
static void share_out_slots(struct splitter *splitter, const struct parts *parts) {
  const struct figures *figures = &splitter->model->figures;
  const struct opcode_description *opcode = parts->opcode;
  unsigned slots = (unsigned)opcode->rule.slots;
  if (parts->first_compute != NO_MICRO_OP) {
    for (uint32_t op = parts->first_compute + 1; op <= parts->last_compute && slots > 1; op++) {
      give_slots(splitter, op, 1);
      slots--;
    }
    const struct isa_pipeline *pipeline = splitter->model->cpu->pipeline;
    if (opcode->adds_load && figures->unlaminates && pipeline->unlaminates != NULL &&
        pipeline->unlaminates(parts->code)) {
      give_slots(splitter, parts->first_compute, 1);
    }
  }
  if (opcode->adds_store && parts->first_store != parts->first) {
    give_slots(splitter, parts->first_store, figures->modify_slots);
  }
  give_slots(splitter, parts->first, slots);
}

static void add_work(struct splitter *splitter, struct parts *parts) {
  const struct opcode_description *opcode = parts->opcode;
  if (opcode->adds_load) {
    split_add_load(splitter, parts);
  }
  if (opcode->rule.uses.count > 0) {
    add_computation(splitter, parts);
    mark_whole_access(splitter, parts);
  }
  if (opcode->adds_store) {
    split_add_store(splitter, parts);
  }
  share_out_slots(splitter, parts);
  if (splitter->is_wary != NULL) {
    split_order_access(splitter, parts);
  }
  if (opcode->base_update != NULL) {
    add_base_update(splitter, parts);
  }
  uint32_t writer = parts->last_compute != NO_MICRO_OP ? parts->last_compute : parts->load;
  writer = writer != NO_MICRO_OP ? writer : parts->first;
  split_write(splitter, parts, writer, splitter->builder.ops[writer].latency);
}

static uint32_t add_eliminated(struct splitter *splitter, const struct parts *parts) {
  uint32_t op = split_add(splitter, parts, &sim_no_needs, 0);
  splitter->builder.ops[op].is_eliminated = true;
  return op;
}

static bool reads_result_of(const struct isa_instruction *second,
                            const struct isa_instruction *first) {
  for (unsigned i = 0; i < second->read_count; i++) {
    for (unsigned j = 0; j < first->write_count; j++) {
      if (second->reads[i].reg == first->writes[j].reg) {
        return true;
      }
    }
  }
  return false;
}

static bool fuses(const struct splitter *splitter, const struct parts *first,
                  const struct parts *second) {
  const char *partners = first->opcode->rule.fuses_with;
  if (partners == NULL || first->last_compute == NO_MICRO_OP || second->code->name == NULL ||
      isa_touches_memory(second->code) || second->opcode->rule.uses.count == 0 ||
      !reads_result_of(second->code, first->code) ||
      fnmatch(partners, second->code->name, 0) != 0) {
    return false;
  }
  const struct machine_model *model = splitter->model;
  return model->cpu->pipeline->prevents_fusion == NULL ||
         !model->cpu->pipeline->prevents_fusion(first->code, second->code,
                                                model->figures.fuses_every_condition);
}

/* The pair runs as the first one's micro-op, on a branch port if the second is a branch. */
static void fuse(struct splitter *splitter, const struct parts *first, struct parts *second) {
  struct sim_op *op = &splitter->builder.ops[first->last_compute];
  if (second->code->control != ISA_FALLS_THROUGH) {
    op->needs = second->opcode->rule.uses.items[0];
  }
  split_read(splitter, second, first->last_compute, READS_ALL);
  split_write(splitter, second, first->last_compute, op->latency);
}

/* It changes the copy in place, at the same width, and so can read the original instead. */
static bool absorbs(const struct parts *second, const struct parts *move) {
  const struct isa_instruction *code = second->code;
  if (!second->opcode->rule.absorbs_move || isa_touches_memory(code) || code->write_count == 0) {
    return false;
  }
  isa_register copy = move->code->writes[0].reg;
  unsigned reads = 0;
  for (unsigned i = 0; i < code->read_count; i++) {
    reads += code->reads[i].reg == copy;
  }
  return code->writes[0].reg == copy && reads == 1;
}

static void describe_to_front_end(struct splitter *splitter, const struct parts *parts) {
  const struct figures *figures = &splitter->model->figures;
  struct sim_op *first = &splitter->builder.ops[parts->first];
  first->length = MAX(parts->code->length, 1);
  first->predecode_penalty =
      parts->code->traits & ISA_LENGTH_CHANGING ? (uint8_t)figures->prefix_penalty : 0;
  first->needs_complex_decoder = parts->opcode->rule.slots > 1 ||
                                 (parts->opcode->adds_store && parts->first_store != parts->first &&
                                  figures->modify_slots > 0);
  first->needs_complex_decoder |= parts->opcode->rule.needs_complex_decoder;
  first->avoids_last_decoder = figures->defers_fusible && parts->opcode->rule.fuses_with != NULL;
  first->quotas = parts->opcode->is_vector ? bit(QUOTA_VECTOR) : 0;
  if (parts->is_taken) {
    split_mark_taken_branch(splitter, parts);
  }
}

static void split_step(struct splitter *splitter, struct parts *parts) {
  const struct isa_instruction *code = parts->code;
  bool is_unpriced_lock = code->traits & ISA_LOCKED && splitter->model->figures.locked_latency == 0;
  if ((!parts->opcode->is_known && !(code->traits & ISA_REPEATED)) || is_unpriced_lock) {
    builder_mark_unmodelled(&splitter->builder, parts->step);
  }
  splitter->has_locks |= (code->traits & (ISA_LOCKED | ISA_FENCES_LOADS)) != 0;
  add_stack_update(splitter, parts);
  parts->first = splitter->builder.op_count;
  if (parts->step > 0 && fuses(splitter, parts - 1, parts)) {
    fuse(splitter, parts - 1, parts);
    parts->is_fused = true;
  } else if (parts->match.is_zero_idiom) {
    give_slots(splitter, add_eliminated(splitter, parts), 1);
    split_write(splitter, parts, parts->first, 0);
  } else if (split_eliminate_move(splitter, parts)) {
    parts->is_absorbed = parts->step + 1 < splitter->path->step_count && absorbs(parts + 1, parts);
    give_slots(splitter, add_eliminated(splitter, parts), !parts->is_absorbed);
  } else {
    add_work(splitter, parts);
  }
  /* The second of a fused pair still has a place in the stream, for the front end and for views. */
  if (parts->first == splitter->builder.op_count) {
    add_eliminated(splitter, parts);
  }
  describe_to_front_end(splitter, parts);
}

static void add_unseen_code(struct splitter *splitter, const struct parts *parts) {
  struct model_cpu *cpu = splitter->model->cpu;
  const struct call_cost *cost = calls_find_cost(cpu, &splitter->path->steps[parts->step]);
  bool is_call = parts->code->control == ISA_CALL;
  if (cost != NULL) {
    if (is_call) {
      split_add(splitter, parts, &sim_no_needs, 0);
    }
    calls_apply_cost(cpu, &splitter->builder, splitter->path, cost, &splitter->estimates);
  } else if (is_call) {
    calls_return_unknown(cpu, &splitter->builder);
  } else {
    builder_mark_unmodelled(&splitter->builder, parts->step);
  }
}

/* Some of LLVM's tables know no idioms. */
static void find_idiom(struct parts *parts) {
  const struct rule *rule = &parts->opcode->rule;
  const struct isa_instruction *code = parts->code;
  if ((rule->is_zero_idiom || rule->is_ones_idiom) && !code->may_load && code->read_count == 2 &&
      code->reads[0].reg == code->reads[1].reg) {
    parts->match.ignored_reads = UINT64_MAX;
    parts->match.is_zero_idiom = rule->is_zero_idiom;
  }
}

static void find_opcodes(struct splitter *splitter) {
  /* A trace runs the same instructions again and again. */
  const struct parts **twins = NULL;
  if (splitter->path->observations != NULL) {
    twins = ARENA_ARRAY(splitter->builder.arena, const struct parts *, CODE_SLOTS);
  }
  for (uint32_t i = 0; i < splitter->path->step_count; i++) {
    struct parts *parts = &splitter->parts[i];
    *parts = (struct parts){.code = &splitter->path->steps[i].instruction->code,
                            .step = i,
                            .is_taken = is_taken(&splitter->path->steps[i]),
                            .load = NO_MICRO_OP,
                            .first_compute = NO_MICRO_OP,
                            .last_compute = NO_MICRO_OP,
                            .first_store = NO_MICRO_OP,
                            .last_store = NO_MICRO_OP};
    const struct parts **twin = twins != NULL ? &twins[split_code_slot(splitter, i)] : NULL;
    if (twin != NULL && *twin != NULL && (*twin)->code == parts->code) {
      parts->match = (*twin)->match;
      parts->opcode = (*twin)->opcode;
    } else {
      parts->match = isa_match_instruction(splitter->model->cpu->schedule, parts->code);
      parts->opcode = opcode_find(splitter->model, parts->code, &parts->match);
      find_idiom(parts);
    }
    if (twin != NULL) {
      *twin = parts;
    }
    /* A pass starts with the stack engine as the one before it left it. */
    if (splitter->model->figures.stack_sync_uses.count > 0) {
      follow_stack(splitter, parts->code);
    }
  }
}

struct model_lowering lower_to_micro_ops(struct model_cpu *cpu, struct arena *arena,
                                         const struct flow_path *path) {
  struct register_stack stack;
  path = register_stack_open(&stack, cpu, arena, path);
  struct splitter splitter = {
      .model = cpu->model,
      .isa = cpu->isa,
      .builder = builder_start(arena, cpu->isa),
      .path = path,
      .parts = arena_uninitialized(arena, path->step_count, sizeof(struct parts)),
      .carry_cell = (uint16_t)isa_cell_count(cpu->isa),
  };
  find_opcodes(&splitter);
  split_pair_branches(&splitter);
  split_find_renaming(&splitter);
  split_find_forwarding(&splitter);
  split_find_wary_loads(&splitter);
  split_find_line_crossings(&splitter);
  for (uint32_t i = 0; i < path->step_count; i++) {
    split_step(&splitter, &splitter.parts[i]);
    if (runs_unseen_code(&path->steps[i])) {
      add_unseen_code(&splitter, &splitter.parts[i]);
    }
    if (stack.steps != NULL) {
      register_stack_move(&stack, &splitter.builder, i);
    }
  }
  split_link_memory(&splitter);
  split_link_locks(&splitter);
  split_place_code(&splitter);
  struct model_lowering lowering = builder_finish(&splitter.builder);
  lowering.estimate = calls_describe(cpu, arena, &splitter.estimates);
  unsigned cache_size = cpu->model->figures.micro_op_cache_size;
  lowering.program.uses_legacy_decoders =
      cache_size != 0 && sim_count_slots(&lowering.program) > cache_size;
  return lowering;
}
