#pragma once

#include <string>
#include <vector>

#include "report/report.h"
#include "runtime-validator/recording/recording.h"

namespace gpuadvise {

/// Counters cost a run of the program for each shape.
constexpr std::size_t kMaxCountedShapes = 64;

/// Drops the kernels whose name does not match `glob`, with their findings. An empty `glob` keeps all.
void keepKernels(Report& report, const std::string& glob);

/// The shapes whose counters are worth reading: those of the report's kernels, or without a report those that match
/// `glob`. Past the limit, every kernel gets one before any gets two, the longest-running first, and `recording` notes
/// the rest as missing.
std::vector<LaunchShape> shapesToCount(Recording& recording, const Report* report, const std::string& glob);

}  // namespace gpuadvise
