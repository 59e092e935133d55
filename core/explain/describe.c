/* Words the cause, at the source lines that it comes from. */
#include "base/text.h"
#include "base/util.h"
#include "explain/describe_hazard.h"

enum {
  MOST_LINES_TRACKED = 32,
  MOST_CHAIN_NOTES = 4,
  MOST_PORT_NOTES = 3,
  MOST_CLASSES_NAMED = 4,
  LEAST_STALL_PERCENT = 5,
  CONSTANT_STALL_PERCENT = 95,
};

/* An enum isa_class, or one of these. */
typedef unsigned work_kind;
enum {
  WORK_CALL = ISA_CLASS_COUNT,
  WORK_RETURN,
  WORK_REPEATED,
  WORK_FENCE,
  WORK_KIND_COUNT,
};

static const char *const NOUNS[WORK_KIND_COUNT][2] = {
    [ISA_CLASS_OTHER] = {"operation", "operations"},
    [ISA_CLASS_MOVE] = {"move", "moves"},
    [ISA_CLASS_LOAD] = {"load", "loads"},
    [ISA_CLASS_STORE] = {"store", "stores"},
    [ISA_CLASS_ADD] = {"addition", "additions"},
    [ISA_CLASS_SUBTRACT] = {"subtraction", "subtractions"},
    [ISA_CLASS_ORDERED_SUM] = {"in-order sum", "in-order sums"},
    [ISA_CLASS_MULTIPLY] = {"multiplication", "multiplications"},
    [ISA_CLASS_MULTIPLY_ADD] = {"multiply-add", "multiply-adds"},
    [ISA_CLASS_DIVIDE] = {"division", "divisions"},
    [ISA_CLASS_SQUARE_ROOT] = {"square root", "square roots"},
    [ISA_CLASS_MINIMUM] = {"minimum", "minimums"},
    [ISA_CLASS_MAXIMUM] = {"maximum", "maximums"},
    [ISA_CLASS_AND] = {"AND", "ANDs"},
    [ISA_CLASS_OR] = {"OR", "ORs"},
    [ISA_CLASS_XOR] = {"XOR", "XORs"},
    [ISA_CLASS_LOGIC] = {"bit operation", "bit operations"},
    [ISA_CLASS_CARRY] = {"addition with carry", "additions with carry"},
    [ISA_CLASS_SHIFT] = {"shift", "shifts"},
    [ISA_CLASS_ROTATE] = {"rotation", "rotations"},
    [ISA_CLASS_BIT_COUNT] = {"bit count", "bit counts"},
    [ISA_CLASS_COMPARE] = {"comparison", "comparisons"},
    [ISA_CLASS_SELECT] = {"selection", "selections"},
    [ISA_CLASS_SHUFFLE] = {"shuffle", "shuffles"},
    [ISA_CLASS_CONVERT] = {"conversion", "conversions"},
    [ISA_CLASS_GATHER] = {"gather", "gathers"},
    [ISA_CLASS_SCATTER] = {"scatter", "scatters"},
    [ISA_CLASS_CRYPTO] = {"hash or cipher step", "hash or cipher steps"},
    [ISA_CLASS_BRANCH] = {"branch", "branches"},
    [WORK_CALL] = {"call", "calls"},
    [WORK_RETURN] = {"return", "returns"},
    [WORK_REPEATED] = {"string instruction", "string instructions"},
    [WORK_FENCE] = {"fence", "fences"},
};

static const char *class_noun(work_kind kind, unsigned count) {
  return NOUNS[kind][count != 1];
}

static work_kind kind_of(const struct study *study, uint32_t op) {
  const struct isa_instruction *code = study_code(study, op);
  if (code->control == ISA_CALL || code->control == ISA_RETURN) {
    return code->control == ISA_CALL ? WORK_CALL : WORK_RETURN;
  }
  if (code->traits & (ISA_REPEATED | ISA_FENCES_LOADS)) {
    return code->traits & ISA_REPEATED ? WORK_REPEATED : WORK_FENCE;
  }
  return study_class(study, op);
}

const char *describe_op_noun(const struct study *study, uint32_t op) {
  return class_noun(kind_of(study, op), 1);
}

/* What one source line, or the whole loop, adds to the cause. */
struct share {
  const struct uoplint_location *location; /* of its heaviest instruction */
  uint32_t heaviest;
  uint32_t weight;
  uint32_t count;
  uint32_t class_weights[WORK_KIND_COUNT];
  uint32_t class_counts[WORK_KIND_COUNT];
  uint32_t last_step;
  work_kind last_class;
  uint32_t last_weight;
};

struct shares {
  struct share total;
  struct share lines[MOST_LINES_TRACKED];
  uint32_t line_numbers[MOST_LINES_TRACKED]; /* side by side, to be searched */
  unsigned line_count;
};

/* Micro-ops in a row that do one job for one instruction count as one. */
static void add_to(struct share *share, const struct uoplint_location *location, uint32_t step,
                   work_kind kind, uint32_t weight) {
  bool is_new = share->count == 0 || step != share->last_step || kind != share->last_class;
  share->last_step = step;
  share->last_class = kind;
  share->last_weight = is_new ? weight : share->last_weight + weight;
  if (share->last_weight > share->heaviest) {
    share->heaviest = share->last_weight;
    share->location = location;
  }
  share->weight += weight;
  share->count += is_new;
  share->class_weights[kind] += weight;
  share->class_counts[kind] += is_new;
}

/* A comparison that is fused to a branch runs where branches do. */
static bool is_fused_to_branch(const struct study *study, uint32_t op) {
  return op + 1 < study->scenario.program.op_count && study_op(study, op + 1)->slots == 0 &&
         study_op(study, op + 1)->step != study_op(study, op)->step &&
         kind_of(study, op + 1) == ISA_CLASS_BRANCH;
}

static void add_share(const struct study *study, struct shares *shares, uint32_t op,
                      uint32_t weight) {
  if (weight == 0) {
    return;
  }
  const struct uoplint_location *location =
      study_frame(study, study_instruction(study, op)->location);
  bool is_branch = study->cause.kind == BOTTLENECK_PORTS && is_fused_to_branch(study, op);
  work_kind kind = is_branch ? ISA_CLASS_BRANCH : kind_of(study, op);
  add_to(&shares->total, location, study_op(study, op)->step, kind, weight);
  if (!location || location->line == 0) {
    return;
  }
  unsigned line = 0;
  while (line < shares->line_count &&
         (shares->line_numbers[line] != location->line ||
          !finding_same_file(shares->lines[line].location, location))) {
    line++;
  }
  if (line == shares->line_count && line < MOST_LINES_TRACKED) {
    shares->line_numbers[line] = location->line;
    shares->lines[shares->line_count++] = (struct share){0};
  }
  if (line < shares->line_count) {
    add_to(&shares->lines[line], location, study_op(study, op)->step, kind, weight);
  }
}

/* Removes the heaviest line, the earliest of equals. With no line left, its weight is 0. */
static struct share take_heaviest_line(struct shares *shares) {
  struct share *heaviest = NULL;
  for (struct share *line = shares->lines; line < shares->lines + shares->line_count; line++) {
    heaviest = !heaviest || line->weight > heaviest->weight ? line : heaviest;
  }
  if (!heaviest) {
    return (struct share){0};
  }
  struct share taken = *heaviest;
  heaviest->weight = 0;
  return taken;
}

/* Where work is spread thinly over many lines, the note belongs at the loop. */
static bool stands_out(const struct share *line, const struct shares *shares) {
  return 5 * line->weight >= shares->total.weight;
}

static work_kind heaviest_class(const struct share *share, uint64_t excluded) {
  work_kind heaviest = WORK_KIND_COUNT;
  uint32_t weight = 0;
  for (work_kind kind = 0; kind < WORK_KIND_COUNT; kind++) {
    if (!(excluded & bit(kind)) && share->class_weights[kind] > weight) {
      heaviest = kind;
      weight = share->class_weights[kind];
    }
  }
  return heaviest;
}

/* "2 loads (8), an XOR (1)", or without the cycles "2 loads and an XOR". */
static void add_classes(struct text *text, const struct share *share, bool with_cycles) {
  uint64_t named = 0;
  uint32_t count_left = share->count;
  uint32_t weight_left = share->weight;
  while (count_left > 0) {
    work_kind kind = heaviest_class(share, named | bit(ISA_CLASS_OTHER));
    bool is_rest = kind == WORK_KIND_COUNT || (count_bits(named) == MOST_CLASSES_NAMED - 1 &&
                                               share->class_counts[kind] < count_left);
    uint32_t count = is_rest ? count_left : share->class_counts[kind];
    uint32_t weight = is_rest ? weight_left : share->class_weights[kind];
    text_add(text, !named ? "" : count == count_left && !with_cycles ? " and " : ", ");
    const char *noun = class_noun(is_rest ? ISA_CLASS_OTHER : kind, count);
    if (count == 1 && !(is_rest && named)) {
      text_add(text, strchr("aeiouAOX", noun[0]) ? "an " : "a ");
    } else {
      text_printf(text, is_rest && named ? "%u other " : "%u ", count);
    }
    text_add(text, noun);
    if (with_cycles && count < share->count) {
      text_printf(text, " (%u)", weight);
    }
    named |= bit(kind);
    count_left -= count;
    weight_left -= weight;
  }
}

static const char *cycles_noun(uint32_t count) {
  return count == 1 ? "cycle" : "cycles";
}

const char *describe_pass_noun(const struct study *study) {
  if (study->loop->facts.role == UOPLINT_ROLE_FUNCTION) {
    return "call";
  }
  return study->iterations_per_pass == 1 ? "iteration" : "pass";
}

static const char *stall_name(const struct study *study, enum sim_stall stall) {
  static const char *const names[SIM_STALL_COUNT] = {
      [SIM_STALL_ROB] = "reorder buffer full",      [SIM_STALL_REGISTERS] = "no free registers",
      [SIM_STALL_SCHEDULER] = "scheduler full",     [SIM_STALL_LOAD_QUEUE] = "load queue full",
      [SIM_STALL_STORE_QUEUE] = "store queue full", [SIM_STALL_GROUP] = "dispatch group ended",
  };
  const struct sim_machine *machine = study->scenario.machine;
  if (stall == SIM_STALL_SCHEDULER && study->timing.fullest_buffer < machine->resource_count) {
    const char *label = machine->resources[study->timing.fullest_buffer].label;
    if (strstr(label, "scheduler")) {
      return arena_printf(study->arena, "%s full", label);
    }
  }
  return machine->is_in_order && stall == SIM_STALL_REGISTERS ? "waiting for a result"
                                                              : names[stall];
}

static unsigned percent_of_cycles(const struct study *study, uint32_t cycles) {
  return (unsigned)(100.0 * cycles / study->timing.cycles + 0.5);
}

/* Names only the commonest reason; JSON and the views have them all. */
static void add_stalls(struct text *text, const struct study *study) {
  const struct sim_result *timing = &study->timing;
  enum sim_stall commonest = 0;
  for (enum sim_stall stall = 0; stall < SIM_STALL_COUNT; stall++) {
    commonest = timing->stalls[stall] > timing->stalls[commonest] ? stall : commonest;
  }
  if (percent_of_cycles(study, timing->stalls[commonest]) < LEAST_STALL_PERCENT) {
    return;
  }
  text_add(text, "; dispatch stalls");
  unsigned percent = percent_of_cycles(study, timing->stalled_cycles);
  if (percent < CONSTANT_STALL_PERCENT) {
    text_printf(text, " in %u%% of cycles", percent);
  }
  text_printf(text, " (%s)", stall_name(study, commonest));
}

/* What follows from the cause, whatever it is. */
static void add_consequences(struct text *text, const struct study *study, bool states_gain) {
  if (!cause_is_tied(study->cycles - study->cause.clash_cycles, study->cycles)) {
    text_printf(text, "; micro-ops that clash at one port while another is idle add %s",
                study_figure(study, study->cause.clash_cycles));
  }
  add_stalls(text, study);
  double without = study->cause.cycles_without;
  if (states_gain && without > 0 && !cause_is_tied(without, study->cycles)) {
    text_printf(text, "; otherwise %s%s", study_figure(study, without),
                study->cause.was_run ? "" : " at best");
  }
  if (study->path->assumes_no_aliasing && study->cause.kind != BOTTLENECK_MEMORY) {
    text_add(text, "; assumes no aliasing");
  }
}

static bool is_uniform(const struct share *total) {
  work_kind kind = heaviest_class(total, bit(ISA_CLASS_OTHER));
  return kind != WORK_KIND_COUNT && total->class_counts[kind] == total->count &&
         total->heaviest * total->count == total->weight;
}

static void add_uniform_wait(struct text *text, const struct share *total, const char *name) {
  work_kind kind = heaviest_class(total, 0);
  bool adds = kind == ISA_CLASS_ADD || kind == ISA_CLASS_MULTIPLY_ADD;
  text_printf(text, "each %s", class_noun(kind, 1));
  if (name && kind < ISA_CLASS_COUNT) {
    text_printf(text, " %s %s", adds ? "to" : kind == ISA_CLASS_SUBTRACT ? "from" : "of", name);
  }
  text_printf(text, " waits %u %s for the previous one", total->heaviest,
              cycles_noun(total->heaviest));
}

static void add_wait(struct text *text, const struct study *study, const struct chain *chain) {
  if (!study->cause.recurrence) {
    text_printf(text, "each %s is a chain of %u %s, too long for enough of them to overlap",
                describe_pass_noun(study), chain->latency, cycles_noun(chain->latency));
    return;
  }
  const char *name = study_name_chain(study, chain);
  text_printf(text, "each %s waits %u %s for %s from ", describe_pass_noun(study), chain->latency,
              cycles_noun(chain->latency), name ? name : "a value");
  if (chain->distance == 1) {
    text_add(text, "the previous one");
  } else {
    text_printf(text, "%u %s earlier", chain->distance,
                study->iterations_per_pass == 1 ? "iterations" : "passes");
  }
  text_add(text, study->cause.recurrence->is_through_memory ? ", through memory" : "");
}

/* Returns false if no hazard explains the chain. */
static bool describe_chain_as_hazard(struct study *study, const struct chain *chain,
                                     bool states_gain) {
  struct hazard_note note = describe_hazard(study, chain);
  if (note.kind == HAZARD_NONE) {
    return false;
  }
  const struct uoplint_location *location = study_instruction(study, note.op)->location;
  struct text text = {.arena = study->arena};
  text_add(&text, note.text);
  add_consequences(&text, study, states_gain);
  study_add_note(study, FINDING_NOTE_CAUSE, location, text_string(&text));
  if (note.caveat) {
    study_add_note(study, FINDING_NOTE_CAVEAT, location, note.caveat);
  }
  study->hazard = note.kind;
  return true;
}

static void describe_chain(struct study *study, struct shares *shares, bool states_gain) {
  const struct recurrence *recurrence = study->cause.recurrence;
  struct chain chain = recurrence
                           ? recurrence->slowest
                           : recurrence_deepest_chain(study->arena, &study->scenario.program);
  for (uint32_t i = 0; i < chain.link_count; i++) {
    /* The first link of a closed chain comes from its last operation. */
    const struct chain_link *link = &chain.links[(i + (recurrence != NULL)) % chain.link_count];
    add_share(study, shares, link->edge->producer, link->edge->latency);
    study->is_culprit[study_op(study, link->edge->producer)->step] = true;
    study->is_culprit[study_op(study, link->consumer)->step] = true;
  }
  if (recurrence && describe_chain_as_hazard(study, &chain, states_gain)) {
    return;
  }
  struct share line = take_heaviest_line(shares);
  struct text text = {.arena = study->arena};
  bool is_plain = recurrence && !recurrence->is_through_memory && chain.distance == 1 &&
                  is_uniform(&shares->total);
  bool is_spread = !is_plain && shares->line_count > 1;
  if (is_plain) {
    const char *name = study_name_chain(study, &chain);
    add_uniform_wait(&text, &shares->total,
                     !name && study_is_counter(study, recurrence) ? "the loop's counter" : name);
    if (shares->total.count > 1 && shares->total.count != study->iterations_per_pass) {
      text_printf(&text, ", and each %s has %u", describe_pass_noun(study), shares->total.count);
    }
  } else if (chain.latency == 0) {
    text_add(&text, "instructions stay in flight too long for enough of them to overlap");
  } else {
    add_wait(&text, study, &chain);
    text_printf(&text, is_spread ? "; %u on this line: " : ": ", line.weight);
    add_classes(&text, is_spread ? &line : &shares->total, true);
  }
  add_consequences(&text, study, states_gain);
  study_add_note(study, FINDING_NOTE_CAUSE, line.location, text_string(&text));

  for (unsigned notes = 1; is_spread && notes < MOST_CHAIN_NOTES; notes++) {
    line = take_heaviest_line(shares);
    if (line.weight * 10 < chain.latency) {
      break;
    }
    text = (struct text){.arena = study->arena};
    text_printf(&text, "%u of the chain's cycles %s on this line: ", line.weight,
                line.weight == 1 ? "is" : "are");
    add_classes(&text, &line, true);
    study_add_note(study, FINDING_NOTE_CAUSE, line.location, text_string(&text));
  }
}

static bool is_plural(const char *label) {
  size_t length = strlen(label);
  return strstr(label, "ports ") || strstr(label, "pipes ") || strstr(label, " and ") ||
         (length > 0 && label[length - 1] == 's');
}

/* Vector arithmetic or vector accesses, as opposed to the work of feeding them. */
static bool is_useful_vector_work(const struct study *study, uint32_t op) {
  enum isa_class kind = study_class(study, op);
  return study_code(study, op)->traits & ISA_PACKED && !study_memory(study, op)->is_spill &&
         (kind == ISA_CLASS_MULTIPLY_ADD || kind == ISA_CLASS_MULTIPLY || kind == ISA_CLASS_ADD ||
          kind == ISA_CLASS_SUBTRACT || kind == ISA_CLASS_LOAD || kind == ISA_CLASS_STORE ||
          kind == ISA_CLASS_CRYPTO);
}

/* The width of the vectors if the saturated ports do nothing but useful vector work, else 0. */
static unsigned peak_width(const struct study *study, uint64_t ports) {
  unsigned bits = 0;
  for (uint32_t op = 0; op < study->scenario.program.op_count; op++) {
    if (pressure_cycles_on(study->scenario.machine, study_op(study, op), ports) == 0) {
      continue;
    }
    if (!is_useful_vector_work(study, op)) {
      return 0;
    }
    bits = MAX(bits, study_code(study, op)->vector_bits);
  }
  return bits;
}

static void describe_ports(struct study *study, struct shares *shares, bool states_gain) {
  struct port_set set = study->bounds.port_sets.items[0];
  for (uint32_t op = 0; op < study->scenario.program.op_count; op++) {
    uint32_t cycles = pressure_cycles_on(study->scenario.machine, study_op(study, op), set.ports);
    add_share(study, shares, op, cycles);
    study->is_culprit[study_op(study, op)->step] |= cycles > 0;
  }
  const char *label = pressure_label(study->arena, study->scenario.machine, &set);
  unsigned percent = (unsigned)(100 * MIN(set.cycles / study->cycles, 1) + 0.5);
  struct share line = take_heaviest_line(shares);
  struct text text = {.arena = study->arena};
  text_printf(&text, "%s %s %u%% busy with ", label, is_plural(label) ? "are" : "is", percent);
  add_classes(&text, &shares->total, false);
  if (study->iterations_per_pass > 1) {
    text_add(&text, " per pass");
  }
  if (!stands_out(&line, shares)) {
    line.location = NULL;
  } else if (line.count > 1 && line.count < shares->total.count) {
    text_printf(&text, " (%u here)", line.count);
  }
  unsigned bits = cause_is_tied(set.cycles, study->cycles) ? peak_width(study, set.ports) : 0;
  study->is_at_peak = bits > 0 && states_gain;
  if (study->is_at_peak) {
    text_printf(&text, ": the CPU's peak rate for %u-bit vectors", bits);
  }
  add_consequences(&text, study, states_gain && !study->is_at_peak);
  study_add_note(study, FINDING_NOTE_CAUSE, line.location, text_string(&text));

  for (unsigned notes = 1; !study->is_at_peak && notes < MOST_PORT_NOTES; notes++) {
    line = take_heaviest_line(shares);
    if (!stands_out(&line, shares) || line.count < 2) {
      break;
    }
    text = (struct text){.arena = study->arena};
    text_add(&text, "this line adds ");
    add_classes(&text, &line, false);
    study_add_note(study, FINDING_NOTE_CAUSE, line.location, text_string(&text));
  }
}

static void add_dispatch_limit(struct text *text, const struct study *study) {
  const struct sim_machine *machine = study->scenario.machine;
  const struct sim_quota *quota = study->bounds.quota;
  if (quota) {
    text_printf(text, "the CPU dispatches at most %u %s a cycle", quota->per_cycle, quota->label);
  } else {
    text_printf(text, "the CPU dispatches at most %u micro-ops a cycle, and each %s has %u%s",
                machine->dispatch_width, describe_pass_noun(study), study->bounds.slots,
                study->bounds.held_cycles > 0 ? " besides those estimated" : "");
  }
}

static void add_front_end_limit(struct text *text, const struct study *study) {
  const struct sim_front_end *front_end = &study->scenario.machine->front_end;
  unsigned taken = 0;
  unsigned paired = 0;
  unsigned calls = 0;
  unsigned call_cycles = 0;
  unsigned bytes = 0;
  bool is_placed = false;
  for (uint32_t op = 0; op < study->scenario.program.op_count; op++) {
    is_placed |= study_op(study, op)->ends_placed_code;
    taken += study_op(study, op)->is_taken_branch;
    paired += study_op(study, op)->is_paired_branch;
    calls += study_op(study, op)->fetch_cycles > 0;
    call_cycles += study_op(study, op)->fetch_cycles;
    bytes += study_op(study, op)->length;
  }
  double bound = study->bounds.cycles[BOTTLENECK_FRONT_END];
  bool is_by_branches = front_end->taken_branches > 0 &&
                        cause_is_tied((double)(taken - paired) / front_end->taken_branches, bound);
  if (study->scenario.program.uses_legacy_decoders) {
    text_printf(text, "each %s decodes %u instructions (%u bytes) without the micro-op cache",
                describe_pass_noun(study), study->path->step_count, bytes);
  } else if (is_placed) {
    text_printf(text,
                "the micro-op cache needs %.0f cycles for the %u bytes of each %s at this address, "
                "%u bytes into a 64-byte line",
                bound, bytes, describe_pass_noun(study),
                study->path->steps[0].instruction->line_place - 1U);
  } else if (2 * call_cycles >= bound && calls > 0) {
    text_printf(text, "the front end needs %u cycles to follow ", call_cycles);
    text_add(text, calls == 1   ? "a call or return"
                   : calls == 2 ? "a call and its return"
                                : arena_printf(study->arena, "%u calls and returns", calls));
  } else if (is_by_branches && paired > 0) {
    text_printf(text, "the front end needs %u %s to follow %u taken branches", taken - paired,
                cycles_noun(taken - paired), taken);
  } else if (is_by_branches) {
    text_printf(text, "the front end follows at most %u taken %s a cycle, and each %s has %u",
                front_end->taken_branches, class_noun(ISA_CLASS_BRANCH, front_end->taken_branches),
                describe_pass_noun(study), taken);
  } else {
    text_printf(text,
                "the front end delivers at most %u micro-ops a cycle and stops at a taken branch; "
                "each %s has %u",
                front_end->width, describe_pass_noun(study), study->bounds.slots);
  }
}

/* Every instruction has a part in these limits, so the note goes to the line with most of them. */
static void describe_width(struct study *study, struct shares *shares, bool states_gain) {
  struct text text = {.arena = study->arena};
  struct share line = {0};
  if (study->cause.kind == BOTTLENECK_FRONT_END) {
    add_front_end_limit(&text, study);
  } else {
    add_dispatch_limit(&text, study);
    for (uint32_t op = 0; op < study->scenario.program.op_count; op++) {
      add_share(study, shares, op, study_op(study, op)->slots);
    }
    line = take_heaviest_line(shares);
    if (!stands_out(&line, shares) || line.count < 2 || study->bounds.quota) {
      line.location = NULL;
    } else if (line.weight < shares->total.weight) {
      text_printf(&text, " (%u here)", line.weight);
    }
  }
  add_consequences(&text, study, states_gain);
  study_add_note(study, FINDING_NOTE_CAUSE, line.location, text_string(&text));
}

/* The micro-ops of an estimated call are unknown, so its cycles are given instead. */
static void describe_estimates(struct study *study, bool states_gain) {
  uint32_t heaviest = 0;
  for (uint32_t op = 0; op < study->scenario.program.op_count; op++) {
    uint16_t cycles = study_op(study, op)->held_cycles;
    heaviest = cycles > study_op(study, heaviest)->held_cycles ? op : heaviest;
    study->is_culprit[study_op(study, op)->step] |= cycles > 0;
  }
  uint32_t cycles = study_op(study, heaviest)->held_cycles;
  struct text text = {.arena = study->arena};
  text_printf(&text, "%s takes about %u cycles",
              model_name_estimated(study->isa, study->arena, study_code(study, heaviest)), cycles);
  if (cycles < study->bounds.held_cycles) {
    text_printf(&text, ", and the other estimates %u", study->bounds.held_cycles - cycles);
  }
  add_consequences(&text, study, states_gain);
  study_add_note(study, FINDING_NOTE_CAUSE, study_instruction(study, heaviest)->location,
                 text_string(&text));
}

void describe_cause(struct study *study, bool states_gain) {
  struct shares *shares = arena_uninitialized(study->arena, 1, sizeof *shares);
  shares->total = (struct share){0};
  shares->line_count = 0;
  switch (study->cause.kind) {
  case BOTTLENECK_LATENCY:
  case BOTTLENECK_MEMORY:
    describe_chain(study, shares, states_gain);
    break;
  case BOTTLENECK_PORTS:
    describe_ports(study, shares, states_gain);
    break;
  case BOTTLENECK_DISPATCH:
    if (study->bounds.held_cycles > 0 &&
        study->bounds.held_cycles * study->scenario.machine->dispatch_width >=
            study->bounds.slots) {
      describe_estimates(study, states_gain);
    } else {
      describe_width(study, shares, states_gain);
    }
    break;
  case BOTTLENECK_FRONT_END:
    describe_width(study, shares, states_gain);
    break;
  default:
    break;
  }
}
