#pragma once

#include "analyzer/source/syntax.h"

namespace gpuadvise::source {

/// Where the integer literals are spelled that reach this launch and nothing else: those in the launch itself, and in
/// the variables and macros that only it uses. Nothing that other files can see or call has any.
std::set<Location> literalsOwnedBy(const Unit& unit, const clang::CUDAKernelCallExpr& launch);

}  // namespace gpuadvise::source
