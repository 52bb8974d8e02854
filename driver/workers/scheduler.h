#pragma once

#include <vector>

#include "analyzer/toolchain/toolkit.h"
#include "driver/engine.h"

namespace gpuadvise::cli {

/// One report for each job, in their order: from the cache, or else from `check` in a worker process, `workers` at a
/// time (0: one for each core). A job that crashes or passes a limit is tried again without Clang, and then fails.
std::vector<Report> runJobs(const std::vector<Job>& jobs, const Toolkit& toolkit, const CheckFunction& check,
                            int workers);

Report failedReport(const std::string& path, const std::string& reason);

}  // namespace gpuadvise::cli
