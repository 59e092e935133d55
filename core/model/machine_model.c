/* Reads [machine] and [memory], and assembles the machine. */
#include "model/machine_model.h"

#include "base/spelling.h"
#include "model/call_costs.h"
#include "model/rules.h"

enum key_kind {
  KEY_NUMBER,
  KEY_YES_OR_NO,
  KEY_USES,
};

struct key {
  const char *name;
  size_t offset;
  enum section section;
  enum key_kind kind;
  unsigned least;
  unsigned most;
};

enum {
  USUAL_RENAMED_STORES = 16,
  WIDEST = 64,
  LARGEST = 8192,
  SLOWEST = 1000,
  MOST_ENTRIES = 1 << 20,
};

/* A key for a figure of the same name, and one for a limit of the simulated machine. */
#define KEY(section, name, ...)                                                                    \
  { #name, offsetof(struct machine_model, figures.name), SECTION_##section, __VA_ARGS__ }
#define LIMIT(section, name, field, ...)                                                           \
  {                                                                                                \
#name, offsetof(struct machine_model, machine.field), SECTION_##section, KEY_NUMBER,           \
        __VA_ARGS__                                                                                \
  }

#define HIERARCHY(section, name, field, ...)                                                       \
  {                                                                                                \
#name, offsetof(struct machine_model, hierarchy.field), SECTION_##section, KEY_NUMBER,         \
        __VA_ARGS__                                                                                \
  }

static const struct key keys[] = {
    LIMIT(MACHINE, dispatch_width, dispatch_width, 1, WIDEST),
    LIMIT(MACHINE, vector_dispatch_width, quotas[QUOTA_VECTOR].per_cycle, 0, WIDEST),
    KEY(MACHINE, scalable_bits, KEY_NUMBER, 128, 2048),
    KEY(MACHINE, vector_pipe_bits, KEY_NUMBER, 128, 512),
    LIMIT(MACHINE, retire_width, retire_width, 0, WIDEST),
    LIMIT(MACHINE, reorder_buffer, reorder_buffer_size, 1, LARGEST),
    LIMIT(MACHINE, general_registers, register_files[FILE_GENERAL].size, 0, LARGEST),
    LIMIT(MACHINE, vector_registers, register_files[FILE_VECTOR].size, 0, LARGEST),
    LIMIT(MACHINE, mask_registers, register_files[FILE_MASK].size, 0, LARGEST),
    LIMIT(MACHINE, micro_op_queue, front_end.queue_size, 0, LARGEST),
    LIMIT(MACHINE, micro_op_cache_width, front_end.width, 0, WIDEST),
    KEY(MACHINE, changing_jump_cycles, KEY_NUMBER, 0, WIDEST),
    KEY(MACHINE, micro_op_cache_size, KEY_NUMBER, 0, UINT16_MAX),
    KEY(MACHINE, micro_op_cache_entry, KEY_NUMBER, 0, WIDEST),
    LIMIT(MACHINE, loop_buffer, front_end.loop_buffer_size, 0, LARGEST),
    LIMIT(MACHINE, taken_branches, front_end.taken_branches, 0, WIDEST),
    LIMIT(MACHINE, mispredict_penalty, mispredict_penalty, 1, SLOWEST),
    LIMIT(MACHINE, fetch_bytes, front_end.fetch_bytes, 16, WIDEST),
    LIMIT(MACHINE, predecode_width, front_end.predecode_width, 0, WIDEST),
    KEY(MACHINE, prefix_penalty, KEY_NUMBER, 0, WIDEST),
    LIMIT(MACHINE, decoders, front_end.decoders, 0, WIDEST),
    LIMIT(MACHINE, decode_width, front_end.decode_width, 1, WIDEST),
    KEY(MACHINE, binds_loads_at_rename, KEY_YES_OR_NO, 0, 0),
    KEY(MACHINE, llvm_counts_unfused, KEY_YES_OR_NO, 0, 0),
    KEY(MACHINE, defers_fusible, KEY_YES_OR_NO, 0, 0),
    KEY(MACHINE, unlaminates, KEY_YES_OR_NO, 0, 0),
    KEY(MACHINE, fuses_every_condition, KEY_YES_OR_NO, 0, 0),
    KEY(MACHINE, eliminates_moves_to_self, KEY_YES_OR_NO, 0, 0),
    KEY(MACHINE, taken_branch_ends_group, KEY_YES_OR_NO, 0, 0),
    KEY(MACHINE, pairs_taken_branches, KEY_YES_OR_NO, 0, 0),
    LIMIT(MACHINE, shortest_assigned, shortest_assigned, 0, LARGEST),
    KEY(MACHINE, one_result_ports, KEY_USES, 0, 0),
    KEY(MACHINE, wakes_early, KEY_USES, 0, 0),
    KEY(MACHINE, stack_sync_uses, KEY_USES, 0, 0),
    LIMIT(MEMORY, load_queue, load_queue_size, 0, LARGEST),
    LIMIT(MEMORY, store_queue, store_queue_size, 0, LARGEST),
    KEY(MEMORY, load_latency, KEY_NUMBER, 1, SLOWEST),
    KEY(MEMORY, indexed_load_latency, KEY_NUMBER, 1, SLOWEST),
    KEY(MEMORY, complex_load_latency, KEY_NUMBER, 1, SLOWEST),
    KEY(MEMORY, pointer_chase_latency, KEY_NUMBER, 1, SLOWEST),
    KEY(MEMORY, vector_load_latency, KEY_NUMBER, 1, SLOWEST),
    KEY(MEMORY, load_latency_256, KEY_NUMBER, 1, SLOWEST),
    KEY(MEMORY, forward_latency, KEY_NUMBER, 0, SLOWEST),
    KEY(MEMORY, vector_forward_latency, KEY_NUMBER, 0, SLOWEST),
    KEY(MEMORY, wide_forward_latency, KEY_NUMBER, 0, SLOWEST),
    KEY(MEMORY, failed_forward_latency, KEY_NUMBER, 0, SLOWEST),
    KEY(MEMORY, locked_latency, KEY_NUMBER, 0, SLOWEST),
    KEY(MEMORY, modify_slots, KEY_NUMBER, 0, WIDEST),
    KEY(MEMORY, failed_forward_drains, KEY_YES_OR_NO, 0, 0),
    KEY(MEMORY, renamed_stores, KEY_NUMBER, 1, LARGEST),
    KEY(MEMORY, learnt_pairs, KEY_NUMBER, 0, LARGEST),
    KEY(MEMORY, renames_memory, KEY_YES_OR_NO, 0, 0),
    KEY(MEMORY, repeats_line_crossings, KEY_YES_OR_NO, 0, 0),
    KEY(MEMORY, load_uses, KEY_USES, 0, 0),
    KEY(MEMORY, vector_load_uses, KEY_USES, 0, 0),
    KEY(MEMORY, wide_load_uses, KEY_USES, 0, 0),
    KEY(MEMORY, store_uses, KEY_USES, 0, 0),
    KEY(MEMORY, indexed_store_uses, KEY_USES, 0, 0),
    KEY(MEMORY, vector_store_uses, KEY_USES, 0, 0),
    KEY(MEMORY, wide_store_uses, KEY_USES, 0, 0),
    HIERARCHY(MEMORY, l1_kilobytes, levels[CACHE_L1].kilobytes, 1, 1024),
    HIERARCHY(MEMORY, l1_ways, levels[CACHE_L1].ways, 1, WIDEST),
    HIERARCHY(MEMORY, l2_kilobytes, levels[CACHE_L2].kilobytes, 0, MOST_ENTRIES),
    HIERARCHY(MEMORY, l2_ways, levels[CACHE_L2].ways, 1, WIDEST),
    HIERARCHY(MEMORY, l2_latency, levels[CACHE_L2].latency, 1, LARGEST),
    HIERARCHY(MEMORY, l2_bandwidth, levels[CACHE_L2].bandwidth, 1, SLOWEST),
    HIERARCHY(MEMORY, l2_misses, levels[CACHE_L2].misses, 1, SLOWEST),
    HIERARCHY(MEMORY, l3_kilobytes, levels[CACHE_L3].kilobytes, 0, MOST_ENTRIES),
    HIERARCHY(MEMORY, l3_ways, levels[CACHE_L3].ways, 1, WIDEST),
    HIERARCHY(MEMORY, l3_latency, levels[CACHE_L3].latency, 1, LARGEST),
    HIERARCHY(MEMORY, l3_bandwidth, levels[CACHE_L3].bandwidth, 1, SLOWEST),
    HIERARCHY(MEMORY, l3_misses, levels[CACHE_L3].misses, 1, SLOWEST),
    HIERARCHY(MEMORY, memory_latency, levels[CACHE_MEMORY].latency, 1, LARGEST),
    HIERARCHY(MEMORY, memory_bandwidth, levels[CACHE_MEMORY].bandwidth, 1, SLOWEST),
    HIERARCHY(MEMORY, memory_misses, levels[CACHE_MEMORY].misses, 1, SLOWEST),
    HIERARCHY(MEMORY, line_bytes, line_bytes, 16, 256),
    HIERARCHY(MEMORY, page_kilobytes, page_kilobytes, 1, MOST_ENTRIES),
    HIERARCHY(MEMORY, l1_code_kilobytes, l1_code_kilobytes, 1, 1024),
    HIERARCHY(MEMORY, l1_tlb_entries, l1_tlb_entries, 1, LARGEST),
    HIERARCHY(MEMORY, l2_tlb_entries, l2_tlb_entries, 1, MOST_ENTRIES),
    HIERARCHY(MEMORY, l2_tlb_latency, l2_tlb_latency, 0, SLOWEST),
    HIERARCHY(MEMORY, page_walk_latency, page_walk_latency, 0, SLOWEST),
    HIERARCHY(MEMORY, l2_tlb_interval, l2_tlb_interval, 0, SLOWEST),
    HIERARCHY(MEMORY, page_walks, page_walks, 1, WIDEST),
    HIERARCHY(MEMORY, conflict_misses, conflict_misses, 0, WIDEST),
    HIERARCHY(MEMORY, conflict_store_cycles, conflict_store_cycles, 0, SLOWEST),
    HIERARCHY(MEMORY, prefetch_streams, prefetch_streams, 0, SLOWEST),
    HIERARCHY(MEMORY, prefetch_gap, prefetch_gap, 1, 8),
    HIERARCHY(MEMORY, prefetch_stride, prefetch_stride, 0, MOST_ENTRIES),
    HIERARCHY(MACHINE, predictor_entries, predictor_entries, 64, MOST_ENTRIES),
    HIERARCHY(MACHINE, predictor_history, predictor_history, 8, SLOWEST),
    HIERARCHY(MACHINE, indirect_entries, indirect_entries, 64, MOST_ENTRIES),
    HIERARCHY(MACHINE, wrong_path_cycles, wrong_path_cycles, 0, SLOWEST),
    HIERARCHY(MACHINE, return_stack, return_stack, 1, SLOWEST),
};

/* Fitted stand-ins for the assignment of ports. Files that have them still open. */
static const char RETIRED_KEYS[] = "taken_branch_uses store_conflict_interval";

static const struct key *find_key(struct machine_model *model, const struct setting *setting) {
  for (size_t i = 0; i < COUNT_OF(keys); i++) {
    if (strcasecmp(keys[i].name, setting->key) != 0) {
      continue;
    }
    if (keys[i].section == setting->section) {
      return &keys[i];
    }
    MODEL_FAIL(model, setting, "'%s' belongs in [%s]", keys[i].name,
               keys[i].section == SECTION_MEMORY ? "memory" : "machine");
    return NULL;
  }
  struct spelling spelling = {.typed = setting->key};
  for (size_t i = 0; i < COUNT_OF(keys); i++) {
    spelling_offer(&spelling, keys[i].name);
  }
  MODEL_FAIL(model, setting, "unknown setting '%s'; did you mean '%s'?", setting->key,
             spelling.nearest);
  return NULL;
}

static bool read_figure(struct machine_model *model, const struct setting *setting) {
  if (list_has_word(RETIRED_KEYS, setting->key)) {
    return true;
  }
  const struct key *key = find_key(model, setting);
  if (key == NULL) {
    return false;
  }
  void *field = (char *)model + key->offset;
  struct span value = span_of(setting->value);
  if (key->kind == KEY_USES) {
    return ports_read_uses(model, setting, value, field);
  }
  if (key->kind == KEY_YES_OR_NO) {
    *(bool *)field = span_is(value, "yes");
    return *(bool *)field || span_is(value, "no") ||
           MODEL_FAIL(model, setting, "%s must be 'yes' or 'no'", key->name);
  }
  return (read_number(value, key->most, field) && *(unsigned *)field >= key->least) ||
         MODEL_FAIL(model, setting, "%s must be a whole number from %u to %u", key->name,
                    key->least, key->most);
}

static void default_number(unsigned *figure, unsigned fallback) {
  *figure = *figure != 0 ? *figure : fallback;
}

static void default_uses(struct micro_ops *uses, struct micro_ops fallback) {
  *uses = uses->items != NULL ? *uses : fallback;
}

static void fill_gaps(struct figures *figures, const struct model_cpu *cpu) {
  default_number(&figures->renamed_stores, USUAL_RENAMED_STORES);
  default_number(&figures->scalable_bits, cpu->info.scalable_bits);
  default_number(&figures->load_latency, cpu->tables.load_latency);
  default_number(&figures->indexed_load_latency, figures->load_latency);
  default_number(&figures->complex_load_latency, figures->indexed_load_latency);
  default_number(&figures->pointer_chase_latency, figures->load_latency);
  default_number(&figures->vector_load_latency, figures->load_latency);
  default_number(&figures->load_latency_256, figures->vector_load_latency);
  default_number(&figures->forward_latency, figures->load_latency);
  default_number(&figures->vector_forward_latency, figures->vector_load_latency);
  default_number(&figures->wide_forward_latency, figures->vector_forward_latency);
  default_number(&figures->failed_forward_latency, figures->vector_forward_latency);
  default_uses(&figures->vector_load_uses, figures->load_uses);
  default_uses(&figures->wide_load_uses, figures->vector_load_uses);
  default_uses(&figures->indexed_store_uses, figures->store_uses);
}

static void finish_machine(struct machine_model *model) {
  struct sim_machine *machine = &model->machine;
  const struct sim_machine *tables = &model->cpu->table_machine;
  machine->is_in_order = tables->is_in_order;
  machine->issue_policy = SIM_ISSUE_OLDEST_FIRST;
  default_number(&machine->dispatch_width, tables->dispatch_width);
  default_number(&machine->reorder_buffer_size, MAX(tables->reorder_buffer_size, 1U));
  default_number(&machine->load_queue_size, tables->load_queue_size);
  default_number(&machine->store_queue_size, tables->store_queue_size);
  default_number(&machine->mispredict_penalty, tables->mispredict_penalty);
  default_number(&machine->front_end.decode_width, machine->dispatch_width);
  machine->register_file_count = FILE_COUNT;
  machine->register_files[FILE_GENERAL].label = "integer registers";
  machine->register_files[FILE_VECTOR].label = "vector registers";
  machine->register_files[FILE_MASK].label = "mask registers";
  machine->quotas[QUOTA_VECTOR].label = "vector operations";
}

struct machine_model *machine_model_build(struct model_cpu *cpu, const struct model_file *file,
                                          const char **error) {
  struct machine_model *model = ARENA_NEW(cpu->arena, struct machine_model);
  model->cpu = cpu;
  model->file = file;
  model->hierarchy = model_default_hierarchy;
  model->families.arena = cpu->arena;
  model->rule_names.arena = cpu->arena;
  ports_build(model);
  for (size_t i = 0; i < file->setting_count && model->error == NULL; i++) {
    const struct setting *setting = &file->settings[i];
    if (setting->section == SECTION_MACHINE || setting->section == SECTION_MEMORY) {
      read_figure(model, setting);
    } else if (setting->section == SECTION_INSTRUCTIONS) {
      rules_add(model, setting);
    } else if (setting->section == SECTION_FAMILIES) {
      rules_add_family(model, setting);
    }
  }
  assignment_build(model);
  if (model->error != NULL) {
    *error = model->error;
    return NULL;
  }
  fill_gaps(&model->figures, cpu);
  finish_machine(model);
  model->hierarchy.levels[CACHE_L1].latency = model->figures.load_latency;
  cpu->info.scalable_bits = (uint16_t)model->figures.scalable_bits;
  return model;
}

static bool names_its_source(struct machine_model *model, const struct setting *setting) {
  for (size_t i = 0; setting->source != NULL && i < model->file->setting_count; i++) {
    const struct setting *source = &model->file->settings[i];
    if (source->section == SECTION_SOURCES && strcasecmp(source->key, setting->source) == 0) {
      return true;
    }
  }
  return setting->source == NULL ||
         MODEL_FAIL(model, setting, "this section's source '%s' is not in [sources]",
                    setting->source);
}

bool machine_model_check(struct machine_model *model, const char **error) {
  const char *checked_source = NULL;
  for (size_t i = 0; i < model->file->setting_count && model->error == NULL; i++) {
    const struct setting *setting = &model->file->settings[i];
    if (setting->source != checked_source && names_its_source(model, setting)) {
      checked_source = setting->source;
    }
    if (setting->section == SECTION_INSTRUCTIONS) {
      rules_check(model, setting);
    } else if (setting->section == SECTION_FAMILIES) {
      rules_check_family(model, setting);
    } else if (setting->section == SECTION_CALLS) {
      call_cost_read(model->cpu->arena, setting, &(struct call_cost){0}, &model->error);
    }
  }
  *error = model->error;
  return model->error == NULL;
}
