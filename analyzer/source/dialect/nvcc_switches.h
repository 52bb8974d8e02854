#pragma once

#include <string>
#include <vector>

#include "analyzer/model/job.h"

namespace gpuadvise::source {

/// Clang's arguments for the flags that bear on the language and on the code that it makes.
std::vector<std::string> clangSwitches(const CompileFlags& flags);

/// The given switches of nvcc for which Clang has nothing.
std::vector<std::string> switchesClangLacks(const CompileFlags& flags);

bool fusesMultiplies(const CompileFlags& flags);

}  // namespace gpuadvise::source
