#pragma once

#include "analyzer/source/device/generic_code.h"

namespace gpuadvise::source {

bool callsMathLibrary(const Unit& unit, const clang::CallExpr& call);

/// Whether it makes a whole number of a real one. The last bit of its operand can decide which.
bool roundsToWhole(const Unit& unit, const clang::Stmt& node);

/// A call of the math library or a floating-point division. `statementLine` and `variesByThread` are left unset.
std::optional<MathCall> describeMath(const Unit& unit, const GenericCode& generic, const clang::Expr& expression);

/// Adds the literals and calls in a statement's expression that turn float arithmetic into double.
/// `rounded`: the value of `root` goes into a whole number.
void findPromotions(const Unit& unit, const GenericCode& generic, const clang::Expr& root, const Range& statement,
                    bool rounded, std::vector<Promotion>& out);

}  // namespace gpuadvise::source
