#pragma once

#include "analyzer/source/syntax.h"

namespace gpuadvise::source {

void findIdleLoops(const Unit& unit, const clang::FunctionDecl& function, std::vector<IdleLoop>& out);

}  // namespace gpuadvise::source
