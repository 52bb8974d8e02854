#pragma once

#include "analyzer/source/syntax.h"

namespace gpuadvise::source {

/// A 32-bit product. `widening` converts it, or the sum around it, to 64 bits; null where nothing does.
/// `statementLine` is left unset.
NarrowProduct describeProduct(const Unit& unit, const clang::BinaryOperator& product, const clang::CastExpr* widening);

}  // namespace gpuadvise::source
