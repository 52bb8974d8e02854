#pragma once

#include "analyzer/model/analysis.h"

namespace gpuadvise {

/// Joins each memory instruction to its source expression, and adds up the unrolled copies of one.
std::vector<AccessSite> groupIntoSites(const Run& run, const LaunchSite& launch, const KernelFacts& facts);

}  // namespace gpuadvise
