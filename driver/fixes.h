#pragma once

#include <vector>

#include "driver/engine.h"
#include "driver/project/project.h"
#include "tuning/rewrites/fix_checker.h"

namespace gpuadvise::cli {

/// Takes away the fixes that would edit a file which the config excludes, unless a task names it.
void dropExcludedFixes(std::vector<Finding>& findings, const std::vector<Task>& tasks);

/// The findings that have a safe fix, or with `unsafe` any fix.
std::vector<const Finding*> fixable(const std::vector<Finding>& findings, bool unsafe);

/// A checker whose trials run in worker processes, and are cached as any analysis is.
tuning::FixChecker fixCheckerFor(std::vector<tuning::Source> sources, const Project& project, const Engine& engine,
                                 int workers);

}  // namespace gpuadvise::cli
