#pragma once

#include "analyzer/machine/watcher.h"
#include "analyzer/solver/size_search.h"

namespace gpuadvise {

/// Runs the machine under every watcher, and fills in what it counted and what they saw.
void execute(const machine::Watched& watched, const LaunchSite& site, Run& run);

/// Runs the blocks of a witness. It is not executed where the launch cannot start.
Run runTrial(const ir::Program& program, const TargetAnalysis& target, const KernelAnalysis& kernel,
             const LaunchSite& site, const solver::Trial& trial, std::int64_t steps);

}  // namespace gpuadvise
