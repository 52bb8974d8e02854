#pragma once

#include "analyzer/source/dialect/compiler.h"

namespace gpuadvise::source {

/// Points `compilation` at a cached header that holds CUDA's own headers and the system headers that the file starts
/// with, and makes that header first where there is none. Does nothing without a cache.
void usePrecompiledHeader(const SourceRequest& request, Compilation& compilation, Dependencies& dependencies);

}  // namespace gpuadvise::source
