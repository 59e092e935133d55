// The LLVM objects that decode, encode and print.
#ifndef UOPLINT_ISA_LLVM_CODEC_HH
#define UOPLINT_ISA_LLVM_CODEC_HH

#include "isa/llvm_context.hh"

#include <llvm/ADT/DenseMap.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>

struct isa_codec {
  llvm::MCTargetOptions options;
  std::unique_ptr<llvm::MCAsmInfo> assembly_info;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget; // accepts every extension
  std::unique_ptr<llvm::MCContext> context;
  std::unique_ptr<llvm::MCDisassembler> disassembler;
  std::unique_ptr<llvm::MCCodeEmitter> emitter;
  std::unique_ptr<llvm::MCInstPrinter> printers[2];  // by syntax, made when first needed
  llvm::DenseMap<unsigned, isa_instruction> samples; // by opcode
  llvm::raw_null_ostream no_comments;
  const llvm::MCExpr *some_symbol;
  isa_register stack_pointer;
};

isa_codec &isa_codec_of(struct isa *isa);
void isa_print_llvm(struct isa *isa, const llvm::MCInst &inst, isa_style style,
                    llvm::SmallVectorImpl<char> &text);
// Returns the length. `bytes` has room for twice the longest instruction.
size_t isa_emit(struct isa *isa, const llvm::MCInst &inst, uint8_t *bytes);
// As isa_decode() would give it, from what LLVM decodes those bytes to.
void isa_from_llvm(struct isa *isa, arena *arena, const llvm::MCInst &inst,
                   llvm::ArrayRef<uint8_t> bytes, isa_instruction *instruction);
void isa_close_parser(struct isa *isa);

#endif
