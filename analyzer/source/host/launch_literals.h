#pragma once

#include "analyzer/source/syntax.h"

namespace gpuadvise::source {

/// Where the integer literals are spelled that reach this launch and nothing else: those in the launch itself, and in
/// the variables and macros that only it uses. Nothing that other files can link to or call has any.
/// Who else includes a header is left to the check of the fix.
std::set<Location> literalsOwnedBy(const Unit& unit, const clang::CUDAKernelCallExpr& launch);

}  // namespace gpuadvise::source
