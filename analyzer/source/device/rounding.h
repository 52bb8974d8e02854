#pragma once

#include <optional>
#include <set>

#include "analyzer/source/syntax.h"

namespace gpuadvise::source {

/// The real arithmetic of a kernel that ends in a whole number, where its last bit can decide which one.
/// Values are followed through variables, arguments and results, whatever the order of the statements.
class Rounding {
 public:
  Rounding(const Unit& unit, const clang::FunctionDecl& kernel) : unit_(unit), kernel_(kernel) {}

  bool isFedBy(const clang::Expr& expression) const;

 private:
  const Unit& unit_;
  const clang::FunctionDecl& kernel_;
  mutable std::optional<std::set<const clang::Stmt*>> feeding_;  // few kernels ask
};

}  // namespace gpuadvise::source
