// Follows the AsmPrinter, to hand the core each function exactly as it is emitted.
#include "ir_facts.hh"
#include "source_index.hh"
#include "tap.hh"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/CodeGen/AsmPrinter.h>
#include <llvm/CodeGen/AsmPrinterHandler.h>
#include <llvm/CodeGen/DebugHandlerBase.h>
#include <llvm/CodeGen/MachineBlockFrequencyInfo.h>
#include <llvm/CodeGen/MachineBranchProbabilityInfo.h>
#include <llvm/CodeGen/MachineDominators.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineLoopInfo.h>
#include <llvm/CodeGen/PseudoSourceValue.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCFixup.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCSectionELF.h>
#include <llvm/MC/MCValue.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>

#include <deque>
#include <optional>

using namespace llvm;

namespace uoplint {
namespace {

// In post-order, only an edge that closes a cycle leads to a block that is yet to come.
bool has_loops(const MachineFunction &code) {
  BitVector is_done(code.getNumBlockIDs());
  for (const MachineBasicBlock *block : post_order(&code)) {
    if (any_of(block->successors(), [&](auto *next) { return !is_done[next->getNumber()]; })) {
      return true;
    }
    is_done.set(block->getNumber());
  }
  return false;
}

// Whether inline assembly holds code that does not reach the streamer as instructions.
bool hides_code(const MachineInstr &assembly, const MCAsmInfo &syntax) {
  std::string text = StringRef(assembly.getOperand(0).getSymbolName()).trim().lower();
  if (!syntax.useIntegratedAssembler()) {
    return !text.empty();
  }
  static const char *const DATA[] = {".byte", ".inst", ".short", ".word", ".hword",
                                     ".long", ".quad", ".fill",  ".nops", ".ascii"};
  return any_of(DATA, [&](const char *word) { return text.find(word) != std::string::npos; });
}

// One function: the instructions seen so far, and then the answers to the core's questions.
class Capture {
public:
  Capture(AsmPrinter &printer, const MachineFunction &code, Unit &unit, MCCodeEmitter &encoder)
      : printer(printer), code(code), unit(unit), encoder(encoder), facts(code.getFunction()),
        contents(code.getNumBlockIDs()), tap(*printer.OutStreamer, see, this) {
    emitted.reserve(code.getInstructionCount());
  }

  void begin_instruction(const MachineInstr *instruction) {
    origin = instruction;
    section = printer.OutStreamer->getCurrentSectionOnly();
    tail_call_count += instruction && instruction->isReturn() && instruction->isCall();
    if (instruction && instruction->isInlineAsm() && hides_code(*instruction, *printer.MAI)) {
      contents[instruction->getParent()->getNumber()].is_incomplete = true;
    }
  }

  void hand_over();

private:
  // A third of the size of an MCInst.
  struct Emitted {
    unsigned opcode;
    unsigned flags;
    ArrayRef<MCOperand> operands;
    const MachineInstr *origin;
  };

  struct Content {
    uint32_t index;
    size_t first;
    size_t count;
    bool is_incomplete;
  };

  static void see(void *context, const MCInst &instruction);
  std::vector<uoplint_block> describe_blocks();
  void add_edges(const MachineBasicBlock &block, const MachineBranchProbabilityInfo &odds);
  uoplint_block_code get_code(uint32_t index, bool wants_origins);
  uoplint_loop_facts get_loop_facts(ArrayRef<uint32_t> indexes, uint32_t height);
  uoplint_piece encode(const Emitted &seen);
  void describe_origin(const MachineInstr &instruction, uoplint_piece &piece);
  uoplint_memory describe_memory(const MachineInstr &instruction);

  AsmPrinter &printer;
  const MachineFunction &code;
  Unit &unit;
  MCCodeEmitter &encoder;
  IrFacts facts;

  const MachineInstr *origin = nullptr;
  const MCSection *section = nullptr;
  uint32_t tail_call_count = 0;
  std::vector<Emitted> emitted;
  std::vector<Content> contents; // by block number
  std::vector<const MachineBasicBlock *> layout;
  std::vector<uoplint_edge> edges;
  const uoplint_location *named_location = nullptr; // the last
  Names names{};
  Tap tap;
};

void Capture::see(void *context, const MCInst &instruction) {
  Capture &self = *static_cast<Capture *>(context);
  if (!self.origin || self.printer.OutStreamer->getCurrentSectionOnly() != self.section) {
    return;
  }
  Content &content = self.contents[self.origin->getParent()->getNumber()];
  if (content.count++ == 0) {
    content.first = self.emitted.size();
  }
  ArrayRef<MCOperand> operands(instruction.begin(), instruction.end());
  self.emitted.push_back({instruction.getOpcode(), instruction.getFlags(),
                          operands.copy(self.unit.function_memory()), self.origin});
  // The compiler does not know where a branch inside inline assembly goes.
  if (self.origin->getOpcode() == TargetOpcode::INLINEASM) {
    content.is_incomplete |=
        self.printer.TM.getMCInstrInfo()->get(instruction.getOpcode()).isBranch();
  }
}

void Capture::add_edges(const MachineBasicBlock &block, const MachineBranchProbabilityInfo &odds) {
  SmallSetVector<const MachineBasicBlock *, 4> targets;
  for (const MachineInstr &branch : block.terminators()) {
    for (const MachineOperand &operand : branch.operands()) {
      if (operand.isMBB() && block.isSuccessor(operand.getMBB())) {
        targets.insert(operand.getMBB());
      }
    }
  }
  targets.insert(block.succ_begin(), block.succ_end());
  auto last = block.getLastNonDebugInstr();
  bool falls_through = last == block.end() || !last->isBarrier();
  for (const MachineBasicBlock *target : targets) {
    if (!target->isEHPad()) {
      BranchProbability chance = odds.getEdgeProbability(&block, target);
      edges.push_back({contents[target->getNumber()].index,
                       static_cast<float>(chance.getNumerator()) / chance.getDenominator(),
                       falls_through && block.isLayoutSuccessor(target)});
    }
  }
}

std::vector<uoplint_block> Capture::describe_blocks() {
  size_t most_edges = 0;
  for (const MachineBasicBlock &block : code) {
    contents[block.getNumber()].index = layout.size();
    layout.push_back(&block);
    most_edges += block.succ_size();
  }
  edges.reserve(most_edges);

  // These only read the function. Asking the pass manager for them could change the pipeline.
  auto &function = const_cast<MachineFunction &>(code);
  MachineDominatorTree dominators(function);
  MachineLoopInfo loops(dominators);
  MachineBranchProbabilityInfo odds;
  MachineBlockFrequencyInfo frequencies(function, odds, loops);

  std::vector<uoplint_block> blocks;
  blocks.reserve(layout.size());
  for (const MachineBasicBlock *block : layout) {
    size_t first = edges.size();
    add_edges(*block, odds);
    blocks.push_back({edges.data() + first, static_cast<uint32_t>(edges.size() - first),
                      frequencies.getBlockFreqRelativeToEntryBlock(block),
                      block->isEHPad() || block->getSectionID() == MBBSectionID::ColdSectionID,
                      loops.getLoopFor(block) ? facts.loop_depth_of(block->getBasicBlock()) : 0});
  }
  return blocks;
}

uoplint_piece Capture::encode(const Emitted &seen) {
  MCInst instruction;
  instruction.setOpcode(seen.opcode);
  instruction.setFlags(seen.flags);
  for (const MCOperand &operand : seen.operands) {
    instruction.addOperand(operand);
  }
  SmallString<16> bytes;
  SmallVector<MCFixup, 2> fixups;
#if LLVM_VERSION_MAJOR >= 17
  encoder.encodeInstruction(instruction, bytes, fixups, code.getSubtarget());
#else
  raw_svector_ostream stream(bytes);
  encoder.encodeInstruction(instruction, stream, fixups, code.getSubtarget());
#endif
  uoplint_piece piece{};
  piece.bytes = reinterpret_cast<const uint8_t *>(unit.save(bytes));
  piece.size = bytes.size();
  for (const MCOperand &operand : instruction) {
    MCValue value;
#if LLVM_VERSION_MAJOR >= 21
    // A specifier, as on AArch64's calls, cannot be evaluated without an assembler.
    const MCExpr *expression = operand.isExpr() ? operand.getExpr() : nullptr;
    if (const auto *specified = dyn_cast_or_null<MCSpecifierExpr>(expression)) {
      expression = specified->getSubExpr();
    }
    bool is_known = expression && expression->evaluateAsRelocatable(value, nullptr);
    const MCSymbol *symbol = is_known ? value.getAddSym() : nullptr;
#else
    bool is_known =
        operand.isExpr() && operand.getExpr()->evaluateAsRelocatable(value, nullptr, nullptr);
    const MCSymbol *symbol = is_known && value.getSymA() ? &value.getSymA()->getSymbol() : nullptr;
#endif
    if (symbol && !piece.symbol) {
      piece.symbol = unit.save(symbol->getName());
      piece.symbol_offset = value.getConstant();
    }
  }
  return piece;
}

uoplint_memory Capture::describe_memory(const MachineInstr &instruction) {
  const MachineFrameInfo &frame = code.getFrameInfo();
  auto is_spill = [&](const MachineMemOperand *access) {
    const auto *slot = dyn_cast_or_null<FixedStackPseudoSourceValue>(access->getPseudoValue());
    return slot && frame.isSpillSlotObjectIndex(slot->getFrameIndex());
  };
  uoplint_memory memory{};
  ArrayRef<MachineMemOperand *> accesses = instruction.memoperands();
  if (accesses.empty()) {
    return memory;
  }
  // An instruction that both reads and writes lists its one access twice; a pair lists two.
  const MachineMemOperand &access = *accesses.front();
  bool is_one_place = all_of(accesses, [&](const MachineMemOperand *other) {
    return other->getPointerInfo().V == access.getPointerInfo().V &&
           other->getOffset() == access.getOffset();
  });
  if (is_one_place && access.getValue()) {
    memory = facts.describe(instruction.getParent()->getBasicBlock(), access.getValue(),
                            access.getOffset(), access.getAAInfo());
  }
  const PseudoSourceValue *pseudo = access.getPseudoValue();
  // The registers that a function saves for its caller are in spill slots too.
  memory.is_spill = all_of(accesses, is_spill) && !instruction.getFlag(MachineInstr::FrameSetup) &&
                    !instruction.getFlag(MachineInstr::FrameDestroy);
  memory.is_volatile = access.isVolatile();
  memory.is_only_loaded = !instruction.mayStore();
  memory.is_read_only |= access.isInvariant() || (pseudo && pseudo->isConstant(&frame));
  return memory;
}

void Capture::describe_origin(const MachineInstr &instruction, uoplint_piece &piece) {
  piece.location = unit.locate(instruction.getDebugLoc().get());
  piece.memory = describe_memory(instruction);
  if (!front_end || !piece.location || piece.location->in_system_header || piece.memory.is_spill) {
    return;
  }
  if (std::exchange(named_location, piece.location) != piece.location) {
    names = front_end->source->find_names(*piece.location);
  }
  // A load that was folded into an operation has that operation's location, not its own.
  piece.memory.name = instruction.mayStore()  ? (names.writes_memory ? names.written : nullptr)
                      : instruction.mayLoad() ? names.read
                                              : nullptr;
  piece.variable = names.written;
}

uoplint_block_code Capture::get_code(uint32_t index, bool wants_origins) {
  const Content &content = contents[layout[index]->getNumber()];
  auto *pieces = unit.function_memory().Allocate<uoplint_piece>(content.count);
  size_t count = 0;
  for (size_t i = content.first; i < content.first + content.count; i++) {
    uoplint_piece piece = encode(emitted[i]);
    if (piece.size == 0) {
      continue;
    }
    if (wants_origins) {
      describe_origin(*emitted[i].origin, piece);
    }
    pieces[count++] = piece;
  }
  return {pieces, count, content.is_incomplete || !Tap::is_working()};
}

uoplint_loop_facts Capture::get_loop_facts(ArrayRef<uint32_t> indexes, uint32_t height) {
  SmallVector<const BasicBlock *, 8> blocks;
  for (uint32_t index : indexes) {
    if (const BasicBlock *block = layout[index]->getBasicBlock()) {
      blocks.push_back(block);
    }
  }
  const DILocation *location = nullptr;
  uoplint_loop_facts result = facts.describe(blocks, height > 0, location);
  result.location = unit.locate(location);
  return result;
}

void Capture::hand_over() {
  const Function &source = code.getFunction();
  std::vector<uoplint_block> blocks = describe_blocks();
  auto count = source.getEntryCount();
  auto prefix = source.getSectionPrefix();

  uoplint_function function{};
  function.symbol = unit.save(printer.CurrentFnSym->getName());
  function.location = unit.locate(source);
  function.tune_cpu = unit.save(source.getFnAttribute("tune-cpu").getValueAsString());
  function.arch_cpu = unit.save(code.getSubtarget().getCPU());
  function.is_unoptimized = source.hasOptNone();
  function.is_hot = source.hasFnAttribute(Attribute::Hot) || (prefix && *prefix == "hot");
  function.is_cold = source.hasFnAttribute(Attribute::Cold) || (prefix && *prefix == "unlikely");
  function.has_profile = static_cast<bool>(count);
  function.calls = count ? count->getCount() : 0;
  function.tail_call_count = tail_call_count;
  function.blocks = blocks.data();
  function.block_count = blocks.size();
  function.context = this;
  function.get_code = [](void *self, uint32_t block) {
    return static_cast<Capture *>(self)->get_code(block, true);
  };
  function.get_bare_code = [](void *self, uint32_t block) {
    return static_cast<Capture *>(self)->get_code(block, false);
  };
  function.get_loop_facts = [](void *self, const uint32_t *loop, size_t size, uint32_t height) {
    return static_cast<Capture *>(self)->get_loop_facts({loop, size}, height);
  };
  function.may_alias = [](void *self, const void *first, const void *second) {
    return static_cast<Capture *>(self)->facts.may_alias(first, second);
  };
  unit.add(source, function);
}

class Listener : public AsmPrinterHandler {
public:
  explicit Listener(AsmPrinter &printer) : printer(printer) {}

  void beginModule(Module *module) override {
    unit.emplace(*module);
    announce_callees(printer, *module, *unit);
  }

  void beginFunction(const MachineFunction *code) override {
    if (unit && unit->wants(printer.CurrentFnSym->getName().str().c_str(), has_loops(*code))) {
      capture.emplace(printer, *code, *unit, get_encoder());
    }
  }

  void enter(const MachineInstr *instruction) {
    if (capture) {
      capture->begin_instruction(instruction);
    }
  }

  void endFunction(const MachineFunction *) override {
    if (capture) {
      capture->hand_over();
      capture.reset();
    }
  }

  void endModule() override;

#if LLVM_VERSION_MAJOR != 19
  void setSymbolSize(const MCSymbol *, uint64_t) override {}

  void beginInstruction(const MachineInstr *instruction) override {
    enter(instruction);
  }

  void endInstruction() override {
    enter(nullptr);
  }
#endif

private:
  MCCodeEmitter &get_encoder() {
    if (!encoder) {
      const TargetMachine &machine = printer.TM;
      encoder.reset(machine.getTarget().createMCCodeEmitter(*machine.getMCInstrInfo(),
#if LLVM_VERSION_MAJOR < 15
                                                            *machine.getMCRegisterInfo(),
#endif
                                                            printer.OutContext));
    }
    return *encoder;
  }

  AsmPrinter &printer;
  std::optional<Unit> unit;
  std::unique_ptr<MCCodeEmitter> encoder;
  std::optional<Capture> capture;
};

void Listener::endModule() {
  StringRef record = unit ? unit->finish() : "";
  if (!record.empty() && printer.TM.getTargetTriple().isOSBinFormatELF()) {
    MCStreamer &out = *printer.OutStreamer;
    MCSection *section = printer.OutContext.getELFSection(".uoplint", ELF::SHT_PROGBITS, 0);
#if LLVM_VERSION_MAJOR >= 15
    out.pushSection();
    out.switchSection(section);
    out.emitBytes(record);
    out.popSection();
#else
    out.PushSection();
    out.SwitchSection(section);
    out.emitBytes(record);
    out.PopSection();
#endif
  }
  unit.reset();
}

#if LLVM_VERSION_MAJOR == 19
// In this version only debug handlers hear of instructions.
class InstructionListener : public DebugHandlerBase {
public:
  InstructionListener(AsmPrinter &printer, Listener &listener)
      : DebugHandlerBase(&printer), listener(listener) {
    Asm = nullptr; // keeps the base class from making labels
  }

  void beginModule(Module *) override {}
  void endModule() override {}
  void beginFunctionImpl(const MachineFunction *) override {}
  void endFunctionImpl(const MachineFunction *) override {}

  void beginInstruction(const MachineInstr *instruction) override {
    listener.enter(instruction);
  }

  void endInstruction() override {
    listener.enter(nullptr);
  }

private:
  Listener &listener;
};
#endif

// The targets as they were before the plugin replaced their printers. Written once, at load.
std::deque<std::pair<const Target *, Target>> original_targets;

AsmPrinter *create_printer(TargetMachine &machine, std::unique_ptr<MCStreamer> &&streamer) {
  auto original =
      find_if(original_targets, [&](auto &entry) { return entry.first == &machine.getTarget(); });
  AsmPrinter *printer = original->second.createAsmPrinter(machine, std::move(streamer));
  // With -ffat-lto-objects the unit was already reported as one that the link finishes.
  if (!printer || (front_end && front_end->defers_code_generation)) {
    return printer;
  }
  auto listener = std::make_unique<Listener>(*printer);
#if LLVM_VERSION_MAJOR == 19
  printer->addDebugHandler(std::make_unique<InstructionListener>(*printer, *listener));
#endif
#if LLVM_VERSION_MAJOR >= 19
  printer->addAsmPrinterHandler(std::move(listener));
#else
  printer->addAsmPrinterHandler({std::move(listener), "uoplint", "uoplint", "plugins", "Plugins"});
#endif
  return printer;
}

// Every target is hooked, so that the core can say that it does not support one.
bool hook_printers() {
  for (const Target &target : TargetRegistry::targets()) {
    original_targets.emplace_back(&target, target);
    TargetRegistry::RegisterAsmPrinter(const_cast<Target &>(target), create_printer);
  }
  return true;
}

[[maybe_unused]] const bool is_hooked = is_right_host() && hook_printers();

} // namespace
} // namespace uoplint
