#pragma once

#include <vector>

#include "driver/engine.h"
#include "driver/project/project.h"
#include "tuning/rewrites/source.h"

namespace gpuadvise::cli {

/// Runs the tasks and joins their reports. The findings that checks, excludes and NOLINT leave are merged and ranked.
/// Their fixes are not yet checked; `sources` receives what that takes.
Report analyse(std::vector<Task> tasks, Project& project, const Engine& engine, int workers,
               std::vector<tuning::Source>* sources = nullptr);

}  // namespace gpuadvise::cli
