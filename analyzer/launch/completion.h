#pragma once

#include "analyzer/ir/program.h"
#include "analyzer/model/job.h"
#include "analyzer/model/source_facts.h"

namespace gpuadvise {

/// A launch that suits how the kernel uses its indices, for a kernel that nothing in the file launches.
LaunchSite assumeLaunch(const ir::Program& program, const KernelFacts& facts, std::int64_t mostThreads);

/// Gives a symbol to every argument and device variable that has no value, and finds the sizes of its buffers.
void completeSite(const ir::Program& program, const SourceFacts& source, LaunchSite& site);

/// Applies what the user gave. Returns the names among `overrides.values` that were found.
std::set<std::string> applyOverrides(const Overrides& overrides, Ground giver, LaunchSite& site);

}  // namespace gpuadvise
