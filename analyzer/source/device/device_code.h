#pragma once

#include "analyzer/source/syntax.h"

namespace gpuadvise::source {

/// Collects what the rules need from a kernel's body and from the user's functions that it calls.
void describeDeviceCode(const Unit& unit, const clang::FunctionDecl& kernel, KernelFacts& facts);

}  // namespace gpuadvise::source
