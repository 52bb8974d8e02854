#include "rules/watch/watching.h"

#include <algorithm>

namespace gpuadvise::rules {

SharedWords::SharedWords(const ir::Program& program) {
  for (const ir::Instruction& instruction : program.instructions) {
    if (instruction.mayUse(ir::StateSpace::Shared) && instruction.access.bytes > 0)
      bytes_ = std::min(bytes_, instruction.access.bytes);
  }
}

bool SharedWords::affords(const WarpState& warp, const machine::Access& access) {
  constexpr int kWordsForBlock = 200000;
  int& spent = spent_(warp, 0);
  spent = std::min(kWordsForBlock, spent + std::popcount(access.mask) * access.bytes / bytes_);
  return spent < kWordsForBlock / warp.block->warps;
}

}  // namespace gpuadvise::rules
