#pragma once

#include "analyzer/source/syntax.h"

namespace gpuadvise::source {

/// Every use of a local variable. Empty where its name also stands in code that this parse did not see, such as the
/// other side of an `#if` or an `if constexpr`.
std::optional<std::vector<const clang::DeclRefExpr*>> usesOfLocal(const Unit& unit, const clang::VarDecl& variable);

}  // namespace gpuadvise::source
