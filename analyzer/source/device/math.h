#pragma once

#include "analyzer/source/device/generic_code.h"
#include "analyzer/source/device/rounding.h"

namespace gpuadvise::source {

bool callsMathLibrary(const Unit& unit, const clang::CallExpr& call);

/// A call of the math library or a floating-point division. `statementLine` and `variesByThread` are left unset.
std::optional<MathCall> describeMath(const Unit& unit, const GenericCode& generic, const clang::Expr& expression);

/// Adds the literals and calls in a statement's expression that turn float arithmetic into double.
void findPromotions(const Unit& unit, const GenericCode& generic, const Rounding& rounding, const clang::Expr& root,
                    const Range& statement, std::vector<Promotion>& out);

}  // namespace gpuadvise::source
