/* Reads [assignment], which says how dispatch assigns micro-ops to ports. */
#include "model/machine_model.h"

static const struct {
  const char *name;
  enum sim_assignment_rule rule;
  bool is_loose;
} rules[] = {
    {"in turn", SIM_ASSIGN_IN_TURN, false},
    {"loosely in turn", SIM_ASSIGN_IN_TURN, true},
    {"emptiest", SIM_ASSIGN_TO_EMPTIEST, false},
    {"by slot", SIM_ASSIGN_BY_SLOT, false},
};

static bool read_lanes(struct machine_model *model, const struct setting *setting,
                       struct span names, struct sim_assignment *assignment) {
  for (names = span_trim(names); names.length > 0;) {
    uint64_t lane = ports_read_members(model, setting, span_take_word(&names));
    if (lane == 0) {
      return false;
    }
    if (assignment->lane_count == SIM_MAX_LANES || (assignment->ports & lane) != 0) {
      return MODEL_FAIL(model, setting, "expected at most %d lanes, with no port in two",
                        SIM_MAX_LANES);
    }
    assignment->lanes[assignment->lane_count++] = lane;
    assignment->ports |= lane;
  }
  return assignment->lane_count > 1 || MODEL_FAIL(model, setting, "expected at least two lanes");
}

static uint64_t assigned_ports(const struct sim_machine *machine) {
  uint64_t ports = 0;
  for (unsigned i = 0; i < machine->assignment_count; i++) {
    ports |= machine->assignments[i].ports;
  }
  return ports;
}

static unsigned count_backlogs(const struct sim_assignment *assignment) {
  return assignment->rule == SIM_ASSIGN_IN_TURN ? 0 : assignment->lane_count;
}

static bool add_assignment(struct sim_machine *machine, struct sim_assignment assignment) {
  for (unsigned i = 0; i < machine->assignment_count; i++) {
    assignment.first_backlog += count_backlogs(&machine->assignments[i]);
  }
  if (machine->assignment_count == SIM_MAX_ASSIGNMENTS ||
      assignment.first_backlog + count_backlogs(&assignment) > SIM_MAX_LANES ||
      (assignment.ports & assigned_ports(machine)) != 0) {
    return false;
  }
  machine->assignments[machine->assignment_count++] = assignment;
  return true;
}

static void read_assignment(struct machine_model *model, const struct setting *setting) {
  struct span names = span_of(setting->value);
  struct span rule = span_trim(span_take_field(&names, ':'));
  struct sim_assignment assignment = {.rule = SIM_ASSIGN_AT_ISSUE};
  for (size_t i = 0; i < COUNT_OF(rules); i++) {
    if (span_is(rule, rules[i].name)) {
      assignment.rule = rules[i].rule;
      assignment.is_loose = rules[i].is_loose;
    }
  }
  if (assignment.rule == SIM_ASSIGN_AT_ISSUE) {
    MODEL_FAIL(
        model, setting,
        "expected 'none', or 'in turn', 'loosely in turn', 'emptiest' or 'by slot' and then ': "
        "LANES'");
  } else if (read_lanes(model, setting, names, &assignment) &&
             !add_assignment(&model->machine, assignment)) {
    MODEL_FAIL(model, setting,
               "a model has room for %d assignments, with no port in two, and for %d lanes that "
               "are not taken in turn",
               SIM_MAX_ASSIGNMENTS, SIM_MAX_LANES);
  }
}

static uint64_t ports_of(const struct machine_model *model, struct micro_ops uses, unsigned most) {
  uint64_t ports = 0;
  for (unsigned i = 0; i < MIN(uses.count, most); i++) {
    ports |= model->machine.resources[uses.items[i]->uses[0].resource].members;
  }
  return ports;
}

/* A line of [assignment] for the same ports comes first. */
static void bind_loads(struct machine_model *model) {
  uint64_t ports = ports_of(model, model->figures.load_uses, 1);
  struct sim_assignment assignment = {.ports = ports, .rule = SIM_ASSIGN_IN_TURN};
  while (ports != 0 && assignment.lane_count < SIM_MAX_LANES) {
    assignment.lanes[assignment.lane_count++] = bit(take_lowest_bit(&ports));
  }
  if (assignment.lane_count > 1 && ports == 0) {
    add_assignment(&model->machine, assignment);
  }
}

void assignment_build(struct machine_model *model) {
  for (size_t i = 0; i < model->file->setting_count && model->error == NULL; i++) {
    const struct setting *setting = &model->file->settings[i];
    if (setting->section == SECTION_ASSIGNMENT && !span_is(span_of(setting->value), "none") &&
        ports_find_setting(model, SECTION_ASSIGNMENT, setting->key) == setting) {
      read_assignment(model, setting);
    }
  }
  if (model->figures.binds_loads_at_rename) {
    bind_loads(model);
  }
  model->machine.early_waking_ports = ports_of(model, model->figures.wakes_early, MOST_MICRO_OPS);
  model->machine.one_result_ports =
      ports_of(model, model->figures.one_result_ports, MOST_MICRO_OPS);
}
