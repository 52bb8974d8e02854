#pragma once

#include <memory>
#include <span>
#include <vector>

#include "analyzer/ir/program.h"

namespace gpuadvise::ir {

/// The reachable basic blocks of a kernel, in execution order, with LLVM's analyses of them.
class FlowGraph {
 public:
  /// The last instruction ends a block, and none jumps to the first.
  explicit FlowGraph(std::vector<Instruction> instructions);
  ~FlowGraph();

  /// Fills the program's loops, and the edges, loop and dominator of its blocks.
  void describe(Program& program) const;

  std::vector<Instruction>& instructionsOf(int block);

  /// Those of `liveIn` where values that were set in different blocks of `setting` meet.
  std::vector<int> meetingPoints(std::span<const int> setting, std::span<const int> liveIn) const;

 private:
  struct Analyses;
  std::unique_ptr<Analyses> analyses_;
};

}  // namespace gpuadvise::ir
