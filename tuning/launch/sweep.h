#pragma once

#include "analyzer/cost/workload.h"

namespace gpuadvise::advice {

/// Tries the other block sizes of a launch, and fills in the sweep and the advice. `tuning` has its prediction.
void sweepBlocks(const cost::Subject& subject, const cost::Schedule& schedule, const LaunchAnalysis& launch,
                 Tuning& tuning);

}  // namespace gpuadvise::advice
