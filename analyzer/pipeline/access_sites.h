#pragma once

#include "analyzer/model/analysis.h"
#include "analyzer/warp/executor.h"

namespace gpuadvise {

/// Joins each memory instruction to its source expression, and adds up the unrolled copies of one.
std::vector<AccessSite> groupIntoSites(const Run& run, const LaunchSite& launch, const KernelFacts& facts);

/// For each shared array with a conflict, runs the kernel with other layouts until one cures it.
void findCures(const ptx::Program& program, const warp::LaunchInput& input, const KernelFacts& facts,
               double conflictRatio, Run& run);

}  // namespace gpuadvise
