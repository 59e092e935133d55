// Copies LLVM's scheduling tables into plain C data.
#include "isa/llvm_context.hh"

#include <llvm/ADT/APInt.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/TargetParser/Host.h>

#include <mutex>

struct isa_schedule {
  struct isa *isa;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
};

namespace {

void add_alias(void *list, const char *alias, const char *cpu) {
  auto &names = *static_cast<std::vector<isa_cpu_name> *>(list);
  auto meant = llvm::find_if(names, [&](isa_cpu_name each) { return strcmp(each.name, cpu) == 0; });
  if (meant != names.end()) {
    names.push_back({alias, meant->name, meant->tables});
  }
}

std::vector<isa_cpu_name> list_cpus(enum isa_arch arch) {
  std::vector<isa_cpu_name> names;
  std::unique_ptr<struct isa, decltype(&isa_close)> isa(isa_open(arch), isa_close);
  if (!isa) {
    return names;
  }
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget(
      isa->llvm_target->createMCSubtargetInfo(isa->triple, "", ""));
  for (const llvm::SubtargetSubTypeKV &cpu : subtarget->getAllProcessorDescriptions()) {
    if (cpu.SchedModel->hasInstrSchedModel()) {
      names.push_back({cpu.Key, cpu.Key, cpu.SchedModel});
    }
  }
  if (isa->target->list_cpu_aliases != nullptr) {
    isa->target->list_cpu_aliases(add_alias, &names);
    llvm::sort(names, [](isa_cpu_name a, isa_cpu_name b) { return strcmp(a.name, b.name) < 0; });
  }
  return names;
}

void read_register_files(const isa_schedule *schedule, arena *arena, isa_tables &tables) {
  const llvm::MCExtraProcessorInfo &extra =
      schedule->subtarget->getSchedModel().getExtraProcessorInfo();
  isa_register_file *files = nullptr;
  isa_renamed_register *renamed = nullptr;
  // The first file is a placeholder.
  for (unsigned i = 1; i < extra.NumRegisterFiles; i++) {
    const llvm::MCRegisterFileDesc &file = extra.RegisterFiles[i];
    *ARENA_PUSH(arena, files, tables.register_file_count) = {file.NumPhysRegs,
                                                             file.AllowZeroMoveEliminationOnly};
    for (const llvm::MCRegisterCostEntry &entry : llvm::ArrayRef(
             extra.RegisterCostTable + file.RegisterCostEntryIdx, file.NumRegisterCostEntries)) {
      for (isa_register reg : schedule->isa->registers->getRegClass(entry.RegisterClassID)) {
        *ARENA_PUSH(arena, renamed, tables.renamed_count) = {reg, static_cast<uint8_t>(i - 1),
                                                             static_cast<uint8_t>(entry.Cost),
                                                             entry.AllowMoveElimination};
      }
    }
  }
  tables.register_files = files;
  tables.renamed = renamed;
}

unsigned resolve_class(const isa_schedule *schedule, const llvm::MCInst &inst) {
  const llvm::MCInstrInfo *instructions = schedule->isa->instructions.get();
  const llvm::MCSchedModel &model = schedule->subtarget->getSchedModel();
  unsigned id = instructions->get(inst.getOpcode()).getSchedClass();
  while (id != 0 && model.getSchedClassDesc(id)->isVariant()) {
    id = schedule->subtarget->resolveVariantSchedClass(id, &inst, instructions,
                                                       model.getProcessorID());
  }
  return model.getSchedClassDesc(id)->isValid() ? id : 0;
}

} // namespace

struct isa_cpu_names isa_cpu_names(enum isa_arch arch) {
  static std::once_flag listed[ISA_ARCH_COUNT];
  static std::vector<isa_cpu_name> names[ISA_ARCH_COUNT];
  std::call_once(listed[arch], [arch] { names[arch] = list_cpus(arch); });
  return {names[arch].data(), names[arch].size()};
}

const char *isa_host_cpu(void) {
  return llvm::sys::getHostCPUName().data(); // always a string literal
}

isa_schedule *isa_open_schedule(struct isa *isa, const char *cpu) {
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget(
      isa->llvm_target->createMCSubtargetInfo(isa->triple, cpu, ""));
  return new (std::nothrow) isa_schedule{isa, std::move(subtarget)};
}

void isa_close_schedule(isa_schedule *schedule) {
  delete schedule;
}

isa_tables isa_read_tables(const isa_schedule *schedule, arena *arena) {
  const llvm::MCSchedModel &model = schedule->subtarget->getSchedModel();
  isa_tables tables{};
  tables.issue_width = model.IssueWidth;
  tables.reorder_buffer_size = model.MicroOpBufferSize;
  tables.load_latency = model.LoadLatency;
  tables.mispredict_penalty = model.MispredictPenalty;
  tables.is_out_of_order = model.isOutOfOrder();
  tables.class_count = model.NumSchedClasses;

  tables.resource_count = model.getNumProcResourceKinds();
  isa_resource *resources = ARENA_ARRAY(arena, isa_resource, tables.resource_count);
  for (unsigned i = 1; i < tables.resource_count; i++) {
    const llvm::MCProcResourceDesc &resource = *model.getProcResource(i);
    resources[i] = {resource.Name, resource.NumUnits, resource.SuperIdx, resource.BufferSize,
                    resource.SubUnitsIdxBegin};
  }
  tables.resources = resources;

  if (model.hasExtraProcessorInfo()) {
    const llvm::MCExtraProcessorInfo &extra = model.getExtraProcessorInfo();
    if (extra.ReorderBufferSize != 0) {
      tables.reorder_buffer_size = extra.ReorderBufferSize;
    }
    tables.retire_width = extra.MaxRetirePerCycle;
    tables.load_queue = extra.LoadQueueID;
    tables.store_queue = extra.StoreQueueID;
    read_register_files(schedule, arena, tables);
  }
  return tables;
}

isa_match isa_match_instruction(const isa_schedule *schedule, const isa_instruction *instruction) {
  isa_match match{};
  if (instruction->name == nullptr) {
    return match;
  }
  const llvm::MCInstrDesc &description = schedule->isa->instructions->get(instruction->opcode);
  const llvm::MCSchedClassDesc &first_class =
      *schedule->subtarget->getSchedModel().getSchedClassDesc(description.getSchedClass());
  // Only what has nothing but registers is an idiom or a move.
  if (isa_touches_memory(instruction) && !first_class.isVariant()) {
    match.class_id = first_class.isValid() ? description.getSchedClass() : 0;
    return match;
  }
  llvm::MCInst inst = isa_to_llvm(schedule->isa, instruction);
  match.class_id = resolve_class(schedule, inst);

  const llvm::MCInstrAnalysis &analysis = *schedule->isa->analysis;
  unsigned cpu = schedule->subtarget->getSchedModel().getProcessorID();
  llvm::APInt mask;
  match.is_zero_idiom = analysis.isZeroIdiom(inst, mask, cpu);
  if (match.is_zero_idiom || analysis.isDependencyBreaking(inst, mask, cpu)) {
    // An empty mask stands for every explicit read.
    unsigned explicit_reads = description.getNumOperands() - description.getNumDefs();
    match.ignored_reads = mask.isZero() ? (uint64_t{1} << explicit_reads) - 1 : mask.getZExtValue();
  }
  match.is_move = analysis.isOptimizableRegisterMove(inst, cpu);
  return match;
}

isa_sched_class isa_read_sched_class(const isa_schedule *schedule, arena *arena,
                                     unsigned class_id) {
  const llvm::MCSubtargetInfo &subtarget = *schedule->subtarget;
  const llvm::MCSchedClassDesc &source = *subtarget.getSchedModel().getSchedClassDesc(class_id);
  isa_sched_class result{};
  result.micro_ops = source.NumMicroOps;
  result.begins_group = source.BeginGroup;
  result.ends_group = source.EndGroup;
  result.retires_out_of_order = source.RetireOOO;

  auto *uses = ARENA_ARRAY(arena, isa_resource_use, source.NumWriteProcResEntries);
  for (const llvm::MCWriteProcResEntry &entry : llvm::make_range(
           subtarget.getWriteProcResBegin(&source), subtarget.getWriteProcResEnd(&source))) {
    uses[result.use_count++] = {entry.ProcResourceIdx, entry.ReleaseAtCycle};
  }
  result.uses = uses;

  auto *writes = ARENA_ARRAY(arena, isa_write_latency, source.NumWriteLatencyEntries);
  for (unsigned i = 0; i < source.NumWriteLatencyEntries; i++) {
    const llvm::MCWriteLatencyEntry &entry = *subtarget.getWriteLatencyEntry(&source, i);
    writes[result.write_count++] = {entry.Cycles, entry.WriteResourceID};
  }
  result.writes = writes;

  auto *advances = ARENA_ARRAY(arena, isa_read_advance, source.NumReadAdvanceEntries);
  for (const llvm::MCReadAdvanceEntry &entry : subtarget.getReadAdvanceEntries(source)) {
    advances[result.advance_count++] = {static_cast<uint16_t>(entry.UseIdx),
                                        static_cast<uint16_t>(entry.WriteResourceID),
                                        static_cast<int16_t>(entry.Cycles)};
  }
  result.advances = advances;
  return result;
}

isa_class_figures isa_read_class_figures(const isa_schedule *schedule, arena *arena,
                                         unsigned class_id) {
  using llvm::MCSchedModel;
  const llvm::MCSubtargetInfo &subtarget = *schedule->subtarget;
  const MCSchedModel &model = subtarget.getSchedModel();
  const llvm::MCSchedClassDesc &source = *model.getSchedClassDesc(class_id);
  std::string resources;
  for (const llvm::MCWriteProcResEntry &entry : llvm::make_range(
           subtarget.getWriteProcResBegin(&source), subtarget.getWriteProcResEnd(&source))) {
    if (entry.ReleaseAtCycle == 0) {
      continue;
    }
    resources += resources.empty() ? "" : ",";
    resources += model.getProcResource(entry.ProcResourceIdx)->Name;
    if (entry.ReleaseAtCycle > 1) {
      resources += entry.AcquireAtCycle > 0
                       ? arena_printf(arena, "[%u,%u]", entry.AcquireAtCycle, entry.ReleaseAtCycle)
                       : arena_printf(arena, "[%u]", entry.ReleaseAtCycle);
    }
  }
  unsigned latency =
      MCSchedModel::computeInstrLatency(subtarget, source) +
      MCSchedModel::getForwardingDelayCycles(subtarget.getReadAdvanceEntries(source));
  unsigned bypass = MCSchedModel::getBypassDelayCycles(subtarget, source);
  return {latency, latency - std::min(bypass, latency),
          MCSchedModel::getReciprocalThroughput(subtarget, source),
          arena_string(arena, resources.c_str())};
}

const char *isa_register_file_name(const isa_schedule *schedule, unsigned file) {
  return schedule->subtarget->getSchedModel().getExtraProcessorInfo().RegisterFiles[file + 1].Name;
}

unsigned isa_sched_class_of(const isa_schedule *schedule, unsigned opcode) {
  unsigned id = schedule->isa->instructions->get(opcode).getSchedClass();
  const llvm::MCSchedClassDesc *found = schedule->subtarget->getSchedModel().getSchedClassDesc(id);
  return found->isValid() && !found->isVariant() ? id : 0;
}

// LLVM numbers the pseudo-instructions first, and then the real ones in order of name.
unsigned isa_find_opcode(const struct isa *isa, const char *name) {
  const llvm::MCInstrInfo &instructions = *isa->instructions;
  auto opcodes = llvm::seq(instructions.getNumOpcodes());
  auto found = llvm::partition_point(opcodes, [&](unsigned opcode) {
    return instructions.get(opcode).isPseudo() || instructions.getName(opcode) < name;
  });
  return found != opcodes.end() && instructions.getName(*found) == name ? *found : 0;
}

unsigned isa_opcode_count(const struct isa *isa) {
  return isa->instructions->getNumOpcodes();
}

const char *isa_opcode_name(const struct isa *isa, unsigned opcode) {
  return isa->instructions->getName(opcode).data();
}
