#pragma once

#include <string>

#include "tuning/rewrites/patch.h"

namespace gpuadvise::tuning {

/// For `git apply` or `patch -p1` in `workingDirectory`.
std::string unifiedDiff(const Patch& patch, const std::string& workingDirectory);

}  // namespace gpuadvise::tuning
