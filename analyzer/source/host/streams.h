#pragma once

#include "analyzer/source/syntax.h"

namespace gpuadvise::source {

/// The stream that the work around a launch on the default stream goes to, or that its function was given.
std::optional<StreamInScope> findIgnoredStream(const Unit& unit, const clang::FunctionDecl& function,
                                               const clang::CUDAKernelCallExpr& launch);

}  // namespace gpuadvise::source
