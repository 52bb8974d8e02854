#pragma once

#include <vector>

#include "analyzer/ir/program.h"
#include "analyzer/model/profile.h"

namespace gpuadvise::cost {

struct LoopCount {
  double entries = 0;  // by warps
  double trips = 0;    // the mean for each entry
};

/// For each of the program's loops.
std::vector<LoopCount> countLoops(const ir::Program& program, const Profile& profile);

}  // namespace gpuadvise::cost
