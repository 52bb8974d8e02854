#pragma once

#include "analyzer/ir/program.h"
#include "analyzer/model/analysis.h"

namespace gpuadvise {

/// Works out and runs each distinct launch of a kernel, or an assumed one where the file has none.
void analyzeLaunches(const ir::Program& program, const TargetAnalysis& target, const Job& job,
                     const Overrides& overrides, const std::vector<const LaunchSite*>& sites, KernelAnalysis& kernel);

}  // namespace gpuadvise
