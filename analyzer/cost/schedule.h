#pragma once

#include <vector>

#include "analyzer/cost/loop_counts.h"

namespace gpuadvise::cost {

/// How one warp gets through a program once ptxas has unrolled its loops and hoisted its loads.
struct Schedule {
  struct Block {
    ir::Pipes instructions;  // of one execution
    std::array<double, kTensorKinds> multiplyAdds{};
    double shuffles = 0;
    double sharedAccesses = 0;
    double barriers = 0;
    double cycles = 0;  // with the SM to itself, and every load an L1 hit
    double sleepNanoseconds = 0;
    int unrolled = 1;
    bool isPredicated = false;  // so that every warp of the block before it issues it
  };

  std::vector<Block> blocks;
  /// The global loads that are in flight together, as instructions. An unrolled loop has one for each copy.
  std::vector<std::vector<int>> waits;
};

Schedule scheduleProgram(const ir::Program& program, const Profile& profile, int registers);

}  // namespace gpuadvise::cost
