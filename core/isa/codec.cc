// Opens an architecture, and decodes and prints its instructions with LLVM.
#include "isa/llvm_codec.hh"

#include <llvm/ADT/SmallString.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCFixup.h>
#include <llvm/Support/TargetSelect.h>

#include <mutex>

using namespace llvm;

namespace {

// All at once, since LLVM's list of targets cannot be read while it grows.
void register_targets() {
#define ISA_TARGET(arch, target, llvm_name)                                                        \
  LLVMInitialize##llvm_name##TargetInfo();                                                         \
  LLVMInitialize##llvm_name##TargetMC();                                                           \
  LLVMInitialize##llvm_name##Disassembler();                                                       \
  LLVMInitialize##llvm_name##AsmParser();
#include "isa/targets.def"
}

enum isa_control classify_control(const MCInstrDesc &description) {
  if (description.isReturn()) {
    return ISA_RETURN;
  }
  if (description.isCall()) {
    return ISA_CALL;
  }
  if (description.isIndirectBranch()) {
    return ISA_INDIRECT_JUMP;
  }
  if (description.isBranch()) {
    return description.isBarrier() ? ISA_JUMP : ISA_CONDITIONAL_BRANCH;
  }
  return description.isTrap() ? ISA_TRAP : ISA_FALLS_THROUGH;
}

void copy_operands(arena *arena, const MCInst &inst, isa_instruction *instruction) {
  auto *operands = static_cast<isa_operand *>(
      arena_uninitialized(arena, inst.getNumOperands(), sizeof(isa_operand)));
  instruction->operands = operands;
  instruction->operand_count = inst.getNumOperands();
  for (const MCOperand &operand : inst) {
    *operands++ = operand.isReg() ? isa_operand{ISA_OPERAND_REGISTER, operand.getReg().id()}
                                  : isa_operand{ISA_OPERAND_IMMEDIATE, operand.getImm()};
  }
}

isa_instruction describe_opcode(struct isa *isa, arena *arena, const MCInst &inst) {
  const MCInstrDesc &description = isa->instructions->get(inst.getOpcode());
  isa_instruction sample = {};
  sample.name = isa->instructions->getName(inst.getOpcode()).data();
  sample.opcode = inst.getOpcode();
  sample.control = classify_control(description);
  sample.may_load = description.mayLoad();
  sample.may_store = description.mayStore();
  sample.address.scale = isa_touches_memory(&sample) ? 1 : 0;
  sample.address_operand = sample.relative_operand = ISA_NO_OPERAND;
  for (int i = 0; i < description.NumOperands; i++) {
    if (description.operands()[i].OperandType == MCOI::OPERAND_PCREL) {
      sample.relative_operand = static_cast<int8_t>(i);
    }
  }
  copy_operands(arena, inst, &sample);
  isa_list_registers(isa, arena, inst, &sample);
  isa_classify(isa, &sample);
  return sample;
}

// What all instructions with this opcode share. Its operands and registers are stale.
const isa_instruction &sample_of(struct isa *isa, arena *arena, const MCInst &inst) {
  auto &samples = isa->codec->samples;
  auto found = samples.find(inst.getOpcode());
  if (found == samples.end()) {
    found = samples.try_emplace(inst.getOpcode(), describe_opcode(isa, arena, inst)).first;
  }
  return found->second;
}

void fill_in(struct isa *isa, arena *arena, const isa_instruction &sample, const MCInst &inst,
             ArrayRef<uint8_t> bytes, isa_instruction *instruction) {
  *instruction = sample;
  instruction->prefixes = inst.getFlags();
  instruction->length = bytes.size();
  memcpy(instruction->bytes, bytes.data(), bytes.size());
  copy_operands(arena, inst, instruction);
  isa->target->decoding->read_operands(isa, instruction);
  isa_list_registers(isa, arena, inst, instruction);
}

const MCExpr *symbol_expression(struct isa *isa, const isa_instruction *instruction,
                                int64_t offset) {
  MCContext &context = *isa->codec->context;
  const MCExpr *sum =
      MCSymbolRefExpr::create(context.getOrCreateSymbol(instruction->symbol), context);
  if (offset != 0) {
    sum = MCBinaryExpr::createAdd(sum, MCConstantExpr::create(offset, context), context);
  }
  return sum;
}

} // namespace

struct isa *isa_open(enum isa_arch arch) {
  static std::once_flag registered;
  std::call_once(registered, register_targets);
  auto *isa = new (std::nothrow) struct isa();
  if (isa == nullptr) {
    return nullptr;
  }
  isa->arch = arch;
  isa->target = isa_target(arch);
  isa->triple = Triple(isa->target->llvm_triple);
  isa->features = isa->target->llvm_features;
  std::string error;
  isa->llvm_target = TargetRegistry::lookupTarget(isa->triple, error);
  isa->registers.reset(isa->llvm_target->createMCRegInfo(isa->triple));
  isa->instructions.reset(isa->llvm_target->createMCInstrInfo());
  isa->analysis.reset(isa->llvm_target->createMCInstrAnalysis(isa->instructions.get()));
  return isa;
}

void isa_close(struct isa *isa) {
  if (isa != nullptr) {
    isa_close_parser(isa);
    delete isa->codec;
    delete isa;
  }
}

enum isa_arch isa_arch(const struct isa *isa) {
  return isa->arch;
}

const struct isa_target *isa_target_of(const struct isa *isa) {
  return isa->target;
}

isa_codec &isa_codec_of(struct isa *isa) {
  if (isa->codec != nullptr) {
    return *isa->codec;
  }
  isa->codec = new isa_codec();
  isa_codec &codec = *isa->codec;
  const Target &target = *isa->llvm_target;
  codec.options.MCNoWarn = true;
  codec.assembly_info.reset(target.createMCAsmInfo(*isa->registers, isa->triple, codec.options));
  codec.subtarget.reset(target.createMCSubtargetInfo(isa->triple, isa->cpu, isa->features));
  codec.context =
      std::make_unique<MCContext>(isa->triple, codec.assembly_info.get(), isa->registers.get(),
                                  codec.subtarget.get(), nullptr, &codec.options);
  codec.context->setDiagnosticHandler([](auto &&...) {});
  codec.disassembler.reset(target.createMCDisassembler(*codec.subtarget, *codec.context));
  codec.emitter.reset(target.createMCCodeEmitter(*isa->instructions, *codec.context));
  codec.some_symbol =
      MCSymbolRefExpr::create(codec.context->getOrCreateSymbol("symbol"), *codec.context);
  codec.stack_pointer = isa_find_register(isa, isa->target->stack_pointer);
  return codec;
}

void isa_use_narrow_mode(struct isa *isa) {
  isa->triple = Triple(isa->target->syntax->narrow_llvm_triple);
  isa->is_narrow = true;
}

void isa_restrict_to(struct isa *isa, const char *cpu, const char *features) {
  std::unique_ptr<MCSubtargetInfo> plain(
      isa->llvm_target->createMCSubtargetInfo(isa->triple, "", ""));
  if (plain->isCPUStringValid(cpu)) {
    isa->cpu = cpu;
    isa->features = features;
  }
}

const char *isa_list_features(struct isa *isa, arena *arena) {
  std::unique_ptr<MCSubtargetInfo> plain(
      isa->llvm_target->createMCSubtargetInfo(isa->triple, "", ""));
  std::string names;
  for (const SubtargetFeatureKV &feature : plain->getAllProcessorFeatures()) {
    names.append(feature.Key).push_back(' ');
  }
  return arena_string(arena, names.c_str());
}

bool isa_has_side_effects(const struct isa *isa, const isa_instruction *instruction) {
  return isa->instructions->get(instruction->opcode).hasUnmodeledSideEffects();
}

isa_register isa_stack_pointer(struct isa *isa) {
  return isa_codec_of(isa).stack_pointer;
}

bool isa_decode(struct isa *isa, arena *arena, const uint8_t *bytes, size_t size,
                isa_instruction *instruction) {
  isa_codec &codec = isa_codec_of(isa);
  unsigned prefixes = 0;
  ArrayRef<uint8_t> window(bytes, std::min<size_t>(size, ISA_LONGEST_INSTRUCTION));
  // In 32-bit code LLVM looks past the end of `bound`, to tell it from a prefix.
  uint8_t padded[ISA_LONGEST_INSTRUCTION];
  if (isa->is_narrow) {
    std::fill(llvm::copy(window, padded), std::end(padded), 0);
    window = padded;
  }
  for (size_t used = 0; used < window.size();) {
    MCInst inst;
    uint64_t length = 0;
    if (codec.disassembler->getInstruction(inst, length, window.drop_front(used), 0,
                                           codec.no_comments) == MCDisassembler::Fail ||
        used + length > size) {
      break;
    }
    used += std::max<uint64_t>(length, 1);
    const isa_instruction &sample = sample_of(isa, arena, inst);
    if ((sample.traits & ISA_PREFIX) == 0) {
      inst.setFlags(prefixes | inst.getFlags());
      fill_in(isa, arena, sample, inst, {bytes, used}, instruction);
      return true;
    }
    prefixes |= sample.prefixes;
  }
  *instruction = {};
  instruction->length = std::min<size_t>(size, std::max<size_t>(isa->target->fixed_length, 1));
  std::copy_n(bytes, instruction->length, instruction->bytes);
  return false;
}

void isa_from_llvm(struct isa *isa, arena *arena, const MCInst &inst, ArrayRef<uint8_t> bytes,
                   isa_instruction *instruction) {
  fill_in(isa, arena, sample_of(isa, arena, inst), inst, bytes, instruction);
}

MCInst isa_to_llvm(struct isa *isa, const isa_instruction *instruction) {
  MCInst inst;
  inst.setOpcode(instruction->opcode);
  inst.setFlags(instruction->prefixes);
  for (const isa_operand &operand : ArrayRef(instruction->operands, instruction->operand_count)) {
    if (operand.kind == ISA_OPERAND_REGISTER) {
      inst.addOperand(MCOperand::createReg(operand.value));
    } else if (operand.kind == ISA_OPERAND_IMMEDIATE) {
      inst.addOperand(MCOperand::createImm(operand.value));
    } else {
      inst.addOperand(MCOperand::createExpr(isa_codec_of(isa).some_symbol));
    }
  }
  return inst;
}

size_t isa_emit(struct isa *isa, const MCInst &inst, uint8_t *bytes) {
  isa_codec &codec = isa_codec_of(isa);
  SmallString<32> code;
  SmallVector<MCFixup, 2> fixups;
  codec.emitter->encodeInstruction(inst, code, fixups, *codec.subtarget);
  size_t size = std::min<size_t>(code.size(), 2 * ISA_LONGEST_INSTRUCTION);
  memcpy(bytes, code.data(), size);
  return size;
}

void isa_print_llvm(struct isa *isa, const MCInst &inst, isa_style style,
                    SmallVectorImpl<char> &text) {
  isa_codec &codec = isa_codec_of(isa);
  unsigned syntax = style.is_second_syntax ? 1 : 0;
  auto &printer = codec.printers[syntax];
  if (!printer) {
    printer.reset(isa->llvm_target->createMCInstPrinter(isa->triple, syntax, *codec.assembly_info,
                                                        *isa->instructions, *isa->registers));
  }
  printer->setPrintImmHex(style.has_hex_immediates);
  raw_svector_ostream stream(text);
  printer->printInst(&inst, 0, "", *codec.subtarget, stream);
}

const char *isa_print_in_style(struct isa *isa, arena *arena, const isa_instruction *instruction,
                               isa_style style) {
  MCInst inst = isa_to_llvm(isa, instruction);
  for (unsigned i = 0; i < instruction->operand_count; i++) {
    const isa_operand &operand = instruction->operands[i];
    if (operand.kind == ISA_OPERAND_SYMBOLIC) {
      inst.getOperand(i).setExpr(symbol_expression(isa, instruction, operand.value));
    }
  }
  SmallString<128> printed;
  isa_print_llvm(isa, inst, style, printed);
  StringRef text = printed.str().ltrim();
  return arena_substring(arena, text.data(), text.size());
}

const char *isa_print(struct isa *isa, arena *arena, const isa_instruction *instruction) {
  if (instruction->name == nullptr) {
    return instruction->source != nullptr ? instruction->source : "(not understood)";
  }
  SmallString<128> line;
  for (char character : StringRef(isa_print_in_style(isa, arena, instruction, {})).trim()) {
    if (!is_blank(character)) {
      line.push_back(character);
    } else if (line.back() != ' ') {
      line.push_back(' ');
    }
  }
  return arena_substring(arena, line.data(), line.size());
}

const char *isa_demangle(arena *arena, const char *symbol) {
  std::string name;
  bool may_be_mangled = symbol != nullptr && symbol[0] == '_';
  if (!may_be_mangled || !nonMicrosoftDemangle(symbol, name)) {
    return symbol;
  }
  return arena_substring(arena, name.data(), name.size());
}

span isa_demangle_microsoft(arena *arena, span symbol) {
  if (symbol.length == 0 || symbol.start[0] != '?') {
    return symbol;
  }
  auto flags =
      static_cast<MSDemangleFlags>(MSDF_NoAccessSpecifier | MSDF_NoCallingConvention |
                                   MSDF_NoReturnType | MSDF_NoMemberType | MSDF_NoVariableType);
  std::unique_ptr<char, decltype(&free)> name(
      microsoftDemangle({symbol.start, symbol.length}, nullptr, nullptr, flags), free);
  return name ? span_of(arena_string(arena, name.get())) : symbol;
}
