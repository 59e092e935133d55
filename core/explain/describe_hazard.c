#include "explain/describe_hazard.h"

#include "base/util.h"

/* A hazard that holds less of a chain than this does not explain it. */
static const double LEAST_SHARE = 0.3;
/* Nor does a false dependence without which the chains are still this long. */
static const double MOST_SHARE_LEFT = 0.9;

/* The wait along a link, with the time that its consumer then takes. */
static uint32_t cycles_through(const struct chain *chain, uint32_t link) {
  return chain->links[link].edge->latency +
         chain->links[(link + 1) % chain->link_count].edge->latency;
}

static struct hazard_note find_lock(const struct study *study, const struct chain *chain) {
  struct hazard_note note = {0};
  uint32_t cycles = 0;
  uint32_t count = 0;
  for (const struct chain_link *link = chain->links; link < chain->links + chain->link_count;
       link++) {
    uint32_t op = link->edge->producer;
    if (study_code(study, op)->traits & ISA_LOCKED && study_op(study, op)->is_load) {
      note.op = count++ == 0 ? op : MIN(op, note.op);
      cycles += study_op(study, op)->latency;
    }
  }
  if (count == 0 || cycles < LEAST_SHARE * chain->latency) {
    return note;
  }
  note.kind = HAZARD_LOCK;
  note.text = arena_printf(study->arena,
                           "this locked instruction holds back later loads for %u cycles, even "
                           "with no other thread",
                           study_op(study, note.op)->latency);
  if (count > 1) {
    note.text = arena_printf(study->arena, "%s, and each %s has %u", note.text,
                             describe_pass_noun(study), count);
  }
  return note;
}

static const char *name_access(const struct study *study, uint32_t op, const char *noun) {
  unsigned size = study_code(study, op)->address.size;
  return size == 0 ? noun : arena_printf(study->arena, "%u-byte %s", size, noun);
}

static struct hazard_note find_failed_forward(const struct study *study,
                                              const struct chain *chain) {
  const struct chain_link *first = NULL;
  uint32_t cycles = 0;
  for (uint32_t i = 0; i < chain->link_count; i++) {
    if (chain->links[i].edge->is_failed_forward) {
      first = first ? first : &chain->links[i];
      cycles += cycles_through(chain, i);
    }
  }
  if (!first || cycles < LEAST_SHARE * chain->latency) {
    return (struct hazard_note){0};
  }
  const struct uoplint_location *load =
      study_frame(study, study_instruction(study, first->consumer)->location);
  const struct uoplint_location *store =
      study_frame(study, study_instruction(study, first->edge->producer)->location);
  bool is_elsewhere = load && store && store->line != 0 && finding_same_file(load, store) &&
                      store->line != load->line;
  const char *text = arena_printf(
      study->arena,
      "a failed store forward: this %s needs more than a recent %s%s holds, so it waits for the "
      "cache, in a chain of %u cycles",
      name_access(study, first->consumer, "load"),
      name_access(study, first->edge->producer, "store"),
      is_elsewhere ? arena_printf(study->arena, " on line %u", store->line) : "", chain->latency);
  return (struct hazard_note){HAZARD_STORE_FORWARD, first->consumer, text, NULL};
}

/* Scalar code copies, masks and shuffles whole vectors too, so those prove nothing. */
static bool uses_every_lane(const struct isa_instruction *code) {
  enum isa_class kind = code->opcode_class;
  return code->traits & ISA_PACKED && kind != ISA_CLASS_MOVE && kind != ISA_CLASS_SHUFFLE &&
         kind != ISA_CLASS_SELECT && !(kind >= ISA_CLASS_AND && kind <= ISA_CLASS_LOGIC);
}

bool hazard_needs_merge(const struct study *study, uint32_t start, isa_register reg) {
  const struct isa_register_info *written = isa_register_info(study->isa, reg);
  const struct flow_path *path = study->path;
  bool is_vector = written->kind == ISA_REGISTER_VECTOR;
  for (uint32_t i = 1; (is_vector || written->is_partial) && i < path->step_count; i++) {
    const struct isa_instruction *code =
        &path->steps[(start + i) % path->step_count].instruction->code;
    for (unsigned j = 0; j < code->read_count; j++) {
      const struct isa_register_info *read = isa_register_info(study->isa, code->reads[j].reg);
      if (read->whole == written->whole &&
          (is_vector ? uses_every_lane(code) : read->bits > written->bits)) {
        return true;
      }
    }
    for (unsigned j = 0; !is_vector && j < code->write_count; j++) {
      const struct isa_register_info *write = isa_register_info(study->isa, code->writes[j].reg);
      if (write->whole == written->whole && !write->is_partial) {
        return false;
      }
    }
  }
  return false;
}

/* Of the slowest recurrence, if no write waited for an old value. */
static double cycles_without_false_edges(const struct study *study) {
  struct arena_mark mark = arena_mark(study->arena);
  struct sim_program program = study->scenario.program;
  struct sim_op *ops = arena_copy(study->arena, program.ops, program.op_count, sizeof *ops);
  program.ops = ops;
  for (struct sim_op *op = ops; op < ops + program.op_count; op++) {
    struct sim_edge *edges = arena_uninitialized(study->arena, op->edge_count, sizeof *edges);
    uint16_t kept = 0;
    for (unsigned i = 0; i < op->edge_count; i++) {
      if (op->edges[i].kind != SIM_EDGE_FALSE) {
        edges[kept++] = op->edges[i];
      }
    }
    op->edges = edges;
    op->edge_count = kept;
  }
  struct recurrence_list recurrences = recurrence_find(study->arena, &program);
  double cycles = 0;
  for (uint32_t i = 0; i < recurrences.count; i++) {
    cycles = MAX(cycles, recurrences.items[i].cycles);
  }
  arena_release(study->arena, mark);
  return cycles;
}

static const struct chain_link *find_false_link(const struct study *study,
                                                const struct chain *chain) {
  enum {
    MOST_TRIED = 8, /* each may look at the whole path */
  };
  unsigned tried = 0;
  for (uint32_t i = 0; i < chain->link_count && tried < MOST_TRIED; i++) {
    if (chain->links[i].edge->kind != SIM_EDGE_FALSE) {
      continue;
    }
    tried++;
    const struct chain_link *link = &chain->links[i];
    if (!hazard_needs_merge(study, study_op(study, link->consumer)->step, link->edge->reg)) {
      return link;
    }
  }
  return NULL;
}

static struct hazard_note find_false_dependence(const struct study *study,
                                                const struct chain *chain) {
  const struct chain_link *link = find_false_link(study, chain);
  if (!link ||
      cycles_without_false_edges(study) > MOST_SHARE_LEFT * study->cause.recurrence->cycles) {
    return (struct hazard_note){0};
  }
  const char *text = arena_printf(
      study->arena,
      "a false dependence: this %s waits for the old value of %s%s, in a chain of %u cycles",
      describe_op_noun(study, link->consumer), isa_target_of(study->isa)->syntax->register_prefix,
      isa_register_name(study->isa, study->arena, link->edge->reg), chain->latency);
  bool keeps_lanes = study_code(study, link->consumer)->traits & ISA_MERGES &&
                     isa_register_info(study->isa, link->edge->reg)->kind == ISA_REGISTER_VECTOR;
  return (struct hazard_note){
      HAZARD_FALSE_DEPENDENCE, link->consumer, text,
      keeps_lanes ? "some CPUs skip that wait if the register was zeroed before the loop" : NULL};
}

struct hazard_note describe_hazard(const struct study *study, const struct chain *chain) {
  struct hazard_note note = find_lock(study, chain);
  if (note.kind == HAZARD_NONE) {
    note = find_failed_forward(study, chain);
  }
  return note.kind != HAZARD_NONE ? note : find_false_dependence(study, chain);
}
