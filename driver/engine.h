#pragma once

#include <functional>
#include <span>
#include <vector>

#include "driver/file/check_file.h"
#include "rules/catalogue.h"

namespace gpuadvise::cli {

using CheckFunction = std::function<CheckedFile(const Job&)>;
using RuleList = std::span<const RuleInfo* const>;

/// The analyser, as the commands see it. `main` supplies the real one, so that nothing else here links Clang.
struct Engine {
  CheckFunction checkFile;
  std::function<void(std::vector<Finding>&)> mergeAndRank;
  RuleList rules;
};

}  // namespace gpuadvise::cli
