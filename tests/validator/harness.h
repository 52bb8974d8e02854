#pragma once

#include <string>
#include <vector>

#include "support/process.h"

namespace gpuadvise {

/// Runs the built `gpuadvise` in the root of the checkout.
inline ProcessResult runGpuadvise(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), GPUADVISE_BINARY);
  return runProcess({.arguments = arguments, .directory = GPUADVISE_SOURCE_DIR});
}

}  // namespace gpuadvise
