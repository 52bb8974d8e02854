#pragma once

#include "analyzer/machine/machine.h"

namespace gpuadvise::cost {

/// Runs a launch and counts what it does, all but `statements`. The other observers see the same run.
Profile profile(const machine::Context& context, const machine::RunOptions& options,
                std::vector<machine::Observer*> others = {});

}  // namespace gpuadvise::cost
