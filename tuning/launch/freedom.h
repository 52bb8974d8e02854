#pragma once

#include <set>
#include <string>

#include "tuning/launch/influence.h"

namespace gpuadvise::advice {

/// What a kernel's code allows of other block sizes. equivalence.h checks the rest for each size.
struct Freedom {
  std::string tie;  // why no other size is safe; empty where some may be
  bool keepsGrid = false;
  bool keepsTotal = false;  // the number of threads along each axis is part of the result
  bool stridesOverGrid = false;
  bool stridesOverBlock = false;
  bool cooperates = false;  // through shared memory or barriers
  bool needsWholeWarps = false;
  bool mayGrow = true;
  bool uses24Bits = false;  // for a block's index
  std::set<int> summaries;  // atomics that join partial results, so that their number may change
  std::set<int> perItem;    // accesses whose address follows the work, not the thread that does it
};

Freedom findFreedom(const ir::Program& program, const Profile& profile, Variation variation);

}  // namespace gpuadvise::advice
