#include "model/opcode.h"

#include "model/machine_model.h"

static const struct sim_needs *const portless[] = {&sim_no_needs};

/* LLVM's micro-ops for an instruction, on the model's ports. */
struct table_uses {
  const struct sim_needs *items[MOST_MICRO_OPS];
  unsigned count;
  unsigned cycles;
};

/* Several cycles of a group are several micro-ops, which need not go to the same port. */
static void add_table_use(struct machine_model *model, const struct sim_use *use,
                          struct table_uses *uses) {
  enum {
    FEW = 4
  };
  unsigned resource = model->own_resources[use->resource];
  if (resource == NO_RESOURCE) {
    return;
  }
  unsigned ports = count_bits(model->machine.resources[resource].members);
  unsigned count = ports > 1 && use->cycles <= FEW ? use->cycles : MIN(use->cycles, ports);
  for (unsigned i = 0; i < count && uses->count < MOST_MICRO_OPS; i++) {
    uses->items[uses->count++] = ports_needs(model, resource, (use->cycles + i) / count);
  }
  uses->cycles += use->cycles;
}

static void list_table_uses(struct machine_model *model, const struct table_class *class,
                            uint64_t left_out, struct table_uses *uses) {
  for (unsigned i = 0; class != NULL && i < class->needs->use_count; i++) {
    const struct sim_use *use = &class->needs->uses[i];
    if (model->cpu->table_machine.resources[use->resource].members & ~left_out) {
      add_table_use(model, use, uses);
    }
  }
}

static bool updates_base(const struct isa_instruction *code) {
  return code->write_count > 0 && code->writes[0].forms_address && !code->writes[0].is_implicit;
}

/* LLVM's list holds the update as a use of the ports that an addition takes. */
static const struct sim_needs *take_base_update(struct machine_model *model,
                                                struct table_uses *uses) {
  struct model_cpu *cpu = model->cpu;
  struct table_uses addition = {0};
  list_table_uses(model, cpu_class_named(cpu, cpu->pipeline->base_update_opcode), 0, &addition);
  for (unsigned i = 0; addition.count > 0 && i < uses->count; i++) {
    if (uses->items[i] == addition.items[0]) {
      uses->items[i] = uses->items[--uses->count];
      break;
    }
  }
  return addition.count > 0 ? addition.items[0] : &sim_no_needs;
}

static bool touches_vectors(struct isa *isa, const struct isa_instruction *code) {
  bool found = false;
  for (unsigned i = 0; i < code->read_count + code->write_count; i++) {
    isa_register reg =
        i < code->read_count ? code->reads[i].reg : code->writes[i - code->read_count].reg;
    enum isa_register_kind kind = isa_register_info(isa, reg)->kind;
    found |= kind == ISA_REGISTER_VECTOR || kind == ISA_REGISTER_MASK;
  }
  return found;
}

/* From the most general name to the most particular, so that the latter's figures win. */
static void apply_plain_rules(struct machine_model *model, const char *name, bool computes,
                              struct rule *rule) {
  char register_form[LONGEST_OPCODE_NAME + 1];
  char memory_form[LONGEST_OPCODE_NAME + 1];
  model->cpu->pipeline->plain_name(name, false, register_form);
  model->cpu->pipeline->plain_name(name, true, memory_form);
  if (computes && !same_string(register_form, memory_form)) {
    rules_apply(model, register_form, rule);
  }
  if (!same_string(memory_form, name)) {
    rules_apply(model, memory_form, rule);
  }
  rule->is_eliminated = false;
}

unsigned opcode_load_latency(const struct machine_model *model,
                             const struct opcode_description *opcode,
                             const struct isa_instruction *code) {
  enum {
    BYTES_IN_256_BITS = 32
  };
  const struct figures *figures = &model->figures;
  unsigned latency = figures->load_latency;
  if (opcode->is_vector) {
    bool is_wide = code->address.size >= BYTES_IN_256_BITS;
    latency = is_wide ? figures->load_latency_256 : figures->vector_load_latency;
  }
  const struct isa_address *address = &code->address;
  if (address->index == 0) {
    return latency;
  }
  bool has_offset = address->displacement != 0 || address->has_symbol;
  bool is_complex = address->scale > 1 || (address->base != 0 && has_offset);
  unsigned indexed = is_complex ? figures->complex_load_latency : figures->indexed_load_latency;
  return latency + MAX(indexed, figures->load_latency) - figures->load_latency;
}

/* LLVM lets the other operand of a load and operation arrive late by the load's latency. */
static unsigned table_memory_latency(const struct machine_model *model,
                                     const struct opcode_description *opcode,
                                     const struct table_class *class) {
  const struct figures *figures = &model->figures;
  unsigned load = opcode->is_vector ? figures->vector_load_latency : figures->load_latency;
  if (class->source.advance_count > 0 && class->source.advances[0].cycles > 0) {
    load = (unsigned)class->source.advances[0].cycles;
  }
  return (opcode->adds_load ? load : 0) + opcode->adds_store;
}

static int table_slots(const struct machine_model *model, const struct opcode_description *opcode,
                       const struct table_class *class, const struct table_uses *uses) {
  int slots = (int)class->source.micro_ops;
  if (model->figures.llvm_counts_unfused && (opcode->adds_load || opcode->adds_store)) {
    return MIN(slots - 1, (int)uses->cycles);
  }
  return slots;
}

static void fill_from_tables(struct machine_model *model, struct opcode_description *opcode,
                             const struct table_class *class, const struct table_uses *uses) {
  struct rule *rule = &opcode->rule;
  bool has_own_figures = rule->uses.items != NULL || rule->latency != NOT_GIVEN;
  bool accesses_apart = opcode->adds_load || opcode->adds_store;
  opcode->is_known = (class != NULL || has_own_figures) && !rule->is_unmodelled;
  if (rule->slots == NOT_GIVEN) {
    bool has_own_uses = rule->uses.items != NULL;
    rule->slots = class != NULL && !has_own_uses ? table_slots(model, opcode, class, uses) : 1;
  }
  rule->slots = MAX(rule->slots, 1);
  if (rule->uses.items == NULL && rule->latency != 0) {
    rule->uses.items = arena_copy(model->cpu->arena, uses->items, uses->count, sizeof(void *));
    rule->uses.count = uses->count;
  }
  if (rule->latency == NOT_GIVEN && class != NULL) {
    opcode->class = class;
    opcode->memory_latency = (uint16_t)table_memory_latency(model, opcode, class);
    rule->latency = MAX(class->latency - opcode->memory_latency, accesses_apart ? 1 : 0);
  }
  rule->latency = rule->latency == NOT_GIVEN ? 1 : rule->latency;
  if (rule->uses.count == 0 && !accesses_apart) {
    rule->uses = (struct micro_ops){portless, 1};
  }
}

static bool is_only_store(const struct isa_instruction *code) {
  return (code->traits & (ISA_FALSE_LOAD | ISA_FALSE_STORE)) == ISA_FALSE_LOAD;
}

static const struct sim_needs *held_longer(struct model_cpu *cpu, const struct sim_needs *needs,
                                           unsigned times) {
  struct sim_use *uses = arena_copy(cpu->arena, needs->uses, needs->use_count, sizeof *uses);
  for (unsigned i = 0; i < needs->use_count; i++) {
    uses[i].cycles = (uint16_t)MIN(uses[i].cycles * times, UINT16_MAX);
  }
  struct sim_needs longer = *needs;
  longer.uses = uses;
  return needs->use_count > 0 ? cpu_share_needs(cpu, &longer) : needs;
}

/* A vector that is wider than the pipes goes through them in parts, each with a slot of its own. */
static void split_vector(struct machine_model *model, const struct isa_instruction *code,
                         struct rule *rule) {
  unsigned pipe_bits = model->figures.vector_pipe_bits;
  if (pipe_bits == 0 || code->vector_bits <= pipe_bits || rule->is_unsplit) {
    return;
  }
  unsigned parts = code->vector_bits / pipe_bits;
  const struct sim_needs **items =
      ARENA_ARRAY(model->cpu->arena, const struct sim_needs *, rule->uses.count);
  for (unsigned i = 0; i < rule->uses.count; i++) {
    items[i] = held_longer(model->cpu, rule->uses.items[i], parts);
  }
  rule->uses.items = items;
  rule->slots *= (int)parts;
}

static struct opcode_description *describe_opcode(struct machine_model *model,
                                                  const struct isa_instruction *code,
                                                  const struct isa_match *match,
                                                  const char *variant) {
  struct model_cpu *cpu = model->cpu;
  const struct table_class *class = cpu_class(cpu, match->class_id);
  class = class_is_placeholder(class, code) ? NULL : class;
  struct opcode_description *opcode = ARENA_NEW(cpu->arena, struct opcode_description);
  opcode->rule = (struct rule){.latency = NOT_GIVEN, .slots = NOT_GIVEN};
  opcode->is_vector = code->traits & ISA_REGISTER_STACK || touches_vectors(cpu->isa, code);

  bool may_split = cpu->pipeline->access_opcodes != NULL && model->figures.load_uses.count > 0 &&
                   isa_touches_memory(code) && !code->address.is_gather &&
                   !(code->traits & (ISA_FENCES_LOADS | ISA_FENCES_STORES));
  struct table_uses uses = {0};
  list_table_uses(model, class, may_split ? model->memory_resources : 0, &uses);
  if (cpu->pipeline->plain_name != NULL) {
    apply_plain_rules(model, code->name, class == NULL || uses.count > 0, &opcode->rule);
  }
  rules_apply(model, code->name, &opcode->rule);
  if (variant[0] != '\0') {
    rules_apply(model, arena_printf(cpu->arena, "%s%s", code->name, variant), &opcode->rule);
  }
  opcode->base_update = updates_base(code) ? take_base_update(model, &uses) : NULL;
  if (may_split && opcode->rule.is_whole) {
    uses = (struct table_uses){0};
    list_table_uses(model, class, 0, &uses);
  } else if (may_split) {
    opcode->adds_load = code->may_load && !is_only_store(code);
    opcode->adds_store = code->may_store;
  }
  fill_from_tables(model, opcode, class, &uses);
  split_vector(model, code, &opcode->rule);
  return opcode;
}

/* One of a list of descriptions, with all that it depends on. */
struct described_opcode {
  uint32_t opcode;
  uint32_t class_id;
  const char *variant;
  bool is_system;
  const struct opcode_description *description;
  const struct described_opcode *next;
};

const struct opcode_description *opcode_find(struct machine_model *model,
                                             const struct isa_instruction *code,
                                             const struct isa_match *match) {
  static const struct opcode_description unknown = {
      .rule = {.latency = 1, .slots = 1, .uses = {portless, 1}}};
  if (code->name == NULL || code->traits & ISA_REPEATED) {
    return &unknown;
  }
  const char *variant = model->cpu->pipeline->variant(model->cpu->isa, code);
  bool is_system = code->traits & ISA_SYSTEM;
  const struct described_opcode **list = &model->opcodes[code->opcode % COUNT_OF(model->opcodes)];
  for (const struct described_opcode *known = *list; known != NULL; known = known->next) {
    if (known->opcode == code->opcode && known->class_id == match->class_id &&
        known->variant == variant && known->is_system == is_system) {
      return known->description;
    }
  }
  const struct opcode_description *description = strlen(code->name) > LONGEST_OPCODE_NAME
                                                     ? &unknown
                                                     : describe_opcode(model, code, match, variant);
  struct described_opcode added = {code->opcode, match->class_id, variant,
                                   is_system,    description,     *list};
  *list = arena_copy(model->cpu->arena, &added, 1, sizeof added);
  return description;
}
