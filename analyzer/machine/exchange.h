#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "analyzer/machine/registers.h"

namespace gpuadvise::machine {

/// The lanes that carry out an instruction together.
struct Party {
  Mask mask = 0;
  bool isCertain = true;
  llvm::function_ref<Mask()> elsewhere;  // the others that have not exited
};

/// The lane whose value a shuffle gives to `lane`. It is that lane itself where the other is out of range.
int shuffleSource(ir::Op step, int lane, ir::Word distance, ir::Word control, bool& inRange);

/// Runs an instruction that crosses lanes.
void exchange(const ir::Instruction& instruction, RegisterFile& registers, const Party& party);

}  // namespace gpuadvise::machine
