#pragma once

#include <string>

#include "report/adoption/baseline.h"

namespace gpuadvise {

/// The JSON that `readBaseline` reads, for a file at `path`. Sorted, with one entry a line, so that it merges well.
std::string baselineText(Baseline baseline, const std::string& path);

}  // namespace gpuadvise
