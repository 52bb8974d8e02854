#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/source/front_end.h"

namespace gpuadvise::source {

/// The -D and -U arguments that give Clang the macros which nvcc predefines.
std::vector<std::string> nvccMacros(const SourceRequest& request, bool hostSide);

/// Headers, by name, to find ahead of the libraries' own. CCCL chooses its workarounds by the compiler, so these hide
/// `__NVCC__` from it while it looks.
const std::map<std::string, std::string>& compilerDetectionShims();

}  // namespace gpuadvise::source
