#include "model/calls.h"

#include "base/text.h"

enum {
  MOST_STEPS_BACK = 64, /* in the search for a size */
  MOST_CYCLES = 60000,  /* that an operation can hold */
  MOST_NAMED = 3,
};

/* Without a version or "@PLT". */
static struct span callee_of(const struct isa_instruction *call) {
  return span_between(call->symbol, call->symbol + strcspn(call->symbol, "@"));
}

/* "__memcpy_chk" and "__exp_finite" do the work of "memcpy" and "exp". */
static struct span plain_name(struct span name) {
  static const char *const suffixes[] = {"_chk", "_finite"};
  for (size_t i = 0; i < COUNT_OF(suffixes) && span_starts_with(name, "__"); i++) {
    size_t length = strlen(suffixes[i]);
    if (name.length > length + 2 && span_is(span_after(name, name.length - length), suffixes[i])) {
      return span_between(name.start + 2, span_end(name) - length);
    }
  }
  return name;
}

static const struct call_cost *find_cost(const struct model_cpu *cpu,
                                         const struct isa_instruction *code) {
  bool is_repeated = code->traits & ISA_REPEATED;
  bool is_named_call = code->control == ISA_CALL && code->symbol && isa_symbol_offset(code) == 0;
  if (cpu->follows_llvm_mca || !(is_repeated || is_named_call)) {
    return NULL;
  }
  const struct call_cost *cost =
      call_costs_find(cpu, is_repeated ? span_of(code->name) : plain_name(callee_of(code)));
  return cost != NULL && is_repeated == (cost->size_kind == CALL_SIZE_IS_COUNT) ? cost : NULL;
}

bool model_estimates_call(const struct model_cpu *cpu, const struct isa_instruction *call) {
  return find_cost(cpu, call) != NULL;
}

const struct call_cost *calls_find_cost(const struct model_cpu *cpu, const struct flow_step *step) {
  return step->is_followed ? NULL : find_cost(cpu, &step->instruction->code);
}

static const struct call_registers *call_registers(struct model_cpu *cpu) {
  struct call_registers *registers = &cpu->call_registers;
  const struct isa_target *target = isa_target_of(cpu->isa);
  if (registers->results[0] != 0) {
    return registers;
  }
  for (size_t i = 0; i < ISA_CALL_RESULTS; i++) {
    registers->results[i] = isa_find_register(cpu->isa, target->call_results[i]);
  }
  for (size_t i = 0; i < ISA_ARGUMENTS; i++) {
    registers->integers[i] = isa_find_register(cpu->isa, target->integer_arguments[i]);
    registers->floats[i] = isa_find_register(cpu->isa, target->float_arguments[i]);
  }
  registers->count = target->repeat_count ? isa_find_register(cpu->isa, target->repeat_count) : 0;
  return registers;
}

static bool overwrites(struct isa *isa, const struct flow_step *step, isa_register whole) {
  const struct isa_instruction *code = &step->instruction->code;
  bool found = code->name == NULL || code->traits & ISA_REPEATED ||
               (code->control == ISA_CALL && !step->is_followed);
  found &= !isa_register_info(isa, whole)->survives_call;
  for (unsigned i = 0; i < code->write_count; i++) {
    found |= isa_register_info(isa, code->writes[i].reg)->whole == whole;
  }
  return found;
}

/* Follows copies back to a constant that the path sets before `step`. */
static bool find_constant(struct isa *isa, const struct flow_path *path, uint32_t step,
                          isa_register reg, uint64_t *value) {
  uint64_t factor = 1;
  *value = 0;
  for (uint32_t back = 1; back <= MIN(step, MOST_STEPS_BACK); back++) {
    const struct isa_instruction *code = &path->steps[step - back].instruction->code;
    if (!overwrites(isa, &path->steps[step - back], reg)) {
      continue;
    }
    struct isa_arithmetic sum;
    if (code->name == NULL || isa_touches_memory(code) || code->symbol != NULL ||
        !isa_target_of(isa)->semantics->arithmetic(isa, code, 0, &sum) || sum.is_product) {
      return false;
    }
    bool has_first =
        sum.first && sum.first_factor && !isa_register_info(isa, sum.first)->is_constant;
    bool has_second =
        sum.second && sum.second_factor && !isa_register_info(isa, sum.second)->is_constant;
    *value += factor * sum.constant;
    if (has_first == has_second) {
      return !has_first;
    }
    factor *= has_first ? sum.first_factor : sum.second_factor;
    reg = isa_register_info(isa, has_first ? sum.first : sum.second)->whole;
  }
  return false;
}

static void read_register(struct model_cpu *cpu, struct builder *builder, isa_register reg) {
  builder_read(builder, cells_of(isa_register_info(cpu->isa, reg)), builder->op_count - 1, reg);
}

static void write_register(struct model_cpu *cpu, struct builder *builder, isa_register reg,
                           uint16_t latency) {
  builder_write(builder, cells_of(isa_register_info(cpu->isa, reg)),
                (struct value_write){builder->op_count - 1, latency, 0});
}

static void write_results(struct model_cpu *cpu, struct builder *builder, uint16_t latency) {
  for (size_t i = 0; i < ISA_CALL_RESULTS; i++) {
    write_register(cpu, builder, call_registers(cpu)->results[i], latency);
  }
}

void calls_return_unknown(struct model_cpu *cpu, struct builder *builder) {
  write_results(cpu, builder, 0);
}

static void link_call(struct model_cpu *cpu, struct builder *builder, const struct call_cost *cost,
                      uint16_t latency) {
  for (unsigned i = 0; i < cost->integer_arguments; i++) {
    read_register(cpu, builder, call_registers(cpu)->integers[i]);
  }
  for (unsigned i = 0; i < cost->float_arguments; i++) {
    read_register(cpu, builder, call_registers(cpu)->floats[i]);
  }
  write_results(cpu, builder, latency);
}

/* The operation has read the instruction's own registers, which leave out the count. */
static void link_repeats(struct model_cpu *cpu, struct builder *builder,
                         const struct isa_instruction *code, uint16_t latency) {
  read_register(cpu, builder, call_registers(cpu)->count);
  write_register(cpu, builder, call_registers(cpu)->count, latency);
  for (unsigned i = 0; i < code->write_count; i++) {
    write_register(cpu, builder, code->writes[i].reg, latency);
  }
}

static void remember(struct arena *arena, struct estimates *estimates, struct estimate estimate) {
  for (uint32_t i = 0; i < estimates->count; i++) {
    if (estimates->items[i].cost == estimate.cost) {
      estimates->items[i].assumes_size |= estimate.assumes_size;
      return;
    }
  }
  *ARENA_PUSH(arena, estimates->items, estimates->count) = estimate;
}

static struct call_timing time_observed_repeats(const struct call_cost *cost,
                                                const struct flow_observation *seen) {
  struct call_timing timing = call_cost_at(cost, seen->earlier_repeats + seen->repeats);
  if (seen->earlier_repeats > 0) {
    struct call_timing paid = call_cost_at(cost, seen->earlier_repeats);
    timing.cycles -= MIN(paid.cycles, timing.cycles);
    timing.latency -= MIN(paid.latency, timing.latency);
  }
  return timing;
}

void calls_apply_cost(struct model_cpu *cpu, struct builder *builder, const struct flow_path *path,
                      const struct call_cost *cost, struct estimates *estimates) {
  struct sim_op *op = &builder->ops[builder->op_count - 1];
  const struct isa_instruction *code = &path->steps[op->step].instruction->code;
  bool is_repeated = cost->size_kind == CALL_SIZE_IS_COUNT;
  const struct call_registers *registers = call_registers(cpu);
  isa_register reg = is_repeated ? registers->count : registers->integers[cost->size_argument];
  uint64_t size = 0;
  bool has_size = (is_repeated || cost->size_kind == CALL_SIZE_IS_ARGUMENT) &&
                  find_constant(cpu->isa, path, op->step, reg, &size) && size <= INT32_MAX;
  struct call_timing timing = call_cost_at(cost, has_size ? size : cost->assumed_size);
  if (path->observations != NULL) {
    timing = time_observed_repeats(cost, &path->observations[op->step]);
  }
  if (timing.cycles > MOST_CYCLES) {
    builder_mark_unmodelled(builder, op->step);
  }
  op->held_cycles = (uint16_t)MIN(timing.cycles, MOST_CYCLES);
  op->latency = op->first_write_latency = (uint16_t)MIN(timing.latency, MOST_CYCLES);
  if (is_repeated) {
    link_repeats(cpu, builder, code, op->latency);
  } else {
    link_call(cpu, builder, cost, op->latency);
  }
  bool assumes_size = cost->size_kind != CALL_HAS_NO_SIZE && !has_size;
  remember(builder->arena, estimates, (struct estimate){code, cost, assumes_size});
}

const char *model_name_estimated(struct isa *isa, struct arena *arena,
                                 const struct isa_instruction *code) {
  if (code->control == ISA_CALL) {
    struct span callee = callee_of(code);
    const char *name = isa_demangle(arena, arena_substring(arena, callee.start, callee.length));
    return arena_printf(arena, "the call to '%.*s'", (int)strcspn(name, "("), name);
  }
  struct span text = span_of(isa_print(isa, arena, code));
  struct span prefix = span_take_word(&text);
  struct span mnemonic = span_take_word(&text);
  return arena_printf(arena, "'%.*s %.*s'", (int)prefix.length, prefix.start, (int)mnemonic.length,
                      mnemonic.start);
}

static void add_name(struct text *text, const struct model_cpu *cpu,
                     const struct estimate *estimate) {
  text_add(text, model_name_estimated(cpu->isa, text->arena, estimate->code));
  if (estimate->assumes_size) {
    text_printf(text, " (%u %s assumed)", estimate->cost->assumed_size,
                estimate->cost->size_kind == CALL_SIZE_IS_COUNT ? "repeats" : "bytes");
  }
}

/* An assumption is always stated, however many there are. */
static bool is_named(const struct estimates *estimates, uint32_t index) {
  return estimates->items[index].assumes_size || estimates->count <= MOST_NAMED || index == 0;
}

const char *calls_describe(const struct model_cpu *cpu, struct arena *arena,
                           const struct estimates *estimates) {
  if (estimates->count == 0) {
    return NULL;
  }
  struct text text = {.arena = arena};
  const struct call_cost *least_sure = estimates->items[0].cost;
  uint32_t left = estimates->count;
  for (uint32_t i = 0; i < estimates->count; i++) {
    least_sure = estimates->items[i].cost->is_borrowed ? estimates->items[i].cost : least_sure;
    if (is_named(estimates, i)) {
      text_add(&text, i == 0 ? "" : left == 1 ? " and " : ", ");
      add_name(&text, cpu, &estimates->items[i]);
      left--;
    }
  }
  if (left > 0) {
    text_printf(&text, " and %u more", left);
  }
  text_add(&text, estimates->count == 1 ? " is an estimate" : " are estimates");
  if (least_sure->source != NULL) {
    text_printf(&text, ", %s %s", least_sure->is_borrowed ? "borrowed from" : "timed on",
                least_sure->source);
  }
  return text_string(&text);
}

isa_register model_call_result(struct model_cpu *cpu, unsigned index) {
  return call_registers(cpu)->results[index];
}
