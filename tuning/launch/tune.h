#pragma once

#include "analyzer/ir/program.h"
#include "analyzer/model/analysis.h"

namespace gpuadvise {

/// Predicts the time of a launch that was executed. With `tryOthers`, also tries other block sizes.
Tuning tune(const ir::Program& program, const TargetAnalysis& target, const KernelAnalysis& kernel,
            const LaunchAnalysis& launch, bool tryOthers);

}  // namespace gpuadvise
