// What only LLVM's C++ interface tells of x86 instructions.
#include "isa/llvm_codec.hh"

extern "C" {
#include "isa/x86/x86.h"
}

#include <llvm/ADT/SmallString.h>

// The last step of LLVM's x86 parser. Its header is not installed.
namespace llvm::X86 {
bool optimizeInstFromVEX3ToVEX2(MCInst &inst, const MCInstrDesc &description);
} // namespace llvm::X86

using namespace llvm;

namespace {

// No public table has the size of a memory operand, but Intel syntax spells it out.
uint16_t memory_size(struct isa *isa, const isa_instruction *code) {
  static const isa_names sizes[] = {{1, "byte"},     {2, "word"},     {4, "dword"},
                                    {8, "qword"},    {10, "tbyte"},   {16, "xmmword"},
                                    {32, "ymmword"}, {64, "zmmword"}, {}};
  SmallString<128> text;
  isa_print_llvm(isa, isa_to_llvm(isa, code), {true, false}, text);
  size_t end = text.find(" ptr ");
  if (end == StringRef::npos) {
    return 0;
  }
  size_t start = text.substr(0, end).find_last_of(" \t") + 1;
  return isa_first_named(text.c_str() + start, sizes);
}

MCInst shortest_form(struct isa *isa, const isa_instruction *code) {
  MCInst inst = isa_to_llvm(isa, code);
  X86::optimizeInstFromVEX3ToVEX2(inst, isa->instructions->get(inst.getOpcode()));
  return inst;
}

} // namespace

void x86_find_address(struct isa *isa, isa_instruction *code) {
  const MCInstrDesc &description = isa->instructions->get(code->opcode);
  if ((code->traits & X86_LEA) != 0) {
    code->address_operand = 1;
  }
  for (int i = 0, run = 0; i < description.NumOperands; i++) {
    run = description.operands()[i].OperandType == MCOI::OPERAND_MEMORY ? run + 1 : 0;
    if (run == X86_ADDRESS_OPERANDS) {
      code->address_operand = static_cast<int8_t>(i + 1 - run);
      code->address.size = isa_touches_memory(code) ? memory_size(isa, code) : 0;
    }
  }
}

size_t x86_encode(struct isa *isa, const isa_instruction *code, uint8_t *bytes) {
  return isa_emit(isa, shortest_form(isa, code), bytes);
}

void x86_complete(struct isa *isa, arena *arena, isa_instruction *code, uint16_t prefixes) {
  MCInst inst = shortest_form(isa, code);
  uint8_t bytes[2 * ISA_LONGEST_INSTRUCTION];
  size_t length = isa_emit(isa, inst, bytes);
  inst.setFlags(prefixes);
  for (MCOperand &operand : inst) {
    operand = operand.isExpr() ? MCOperand::createImm(0) : operand;
  }
  isa_from_llvm(isa, arena, inst, {bytes, std::min<size_t>(length, ISA_LONGEST_INSTRUCTION)}, code);
}
