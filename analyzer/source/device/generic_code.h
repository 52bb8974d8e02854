#pragma once

#include "analyzer/source/syntax.h"

namespace gpuadvise::source {

/// What an edit to one instantiation of a function must know about the others.
class GenericCode {
 public:
  GenericCode(const Unit& unit, const clang::FunctionDecl& function);

  const clang::FunctionDecl& function() const { return function_; }
  bool isInstantiation() const { return pattern_ != nullptr; }

  /// Whether it is a template that files other than this one can instantiate.
  bool isOpen() const;

  /// Whether a template argument can change the type of anything in that code.
  bool typesVaryIn(const Range& code) const;

  /// The name of its one type parameter, where that is float or double in every instantiation. Otherwise empty.
  std::string realParameter() const;

 private:
  const Unit& unit_;
  const clang::FunctionDecl& function_;
  const clang::FunctionDecl* pattern_;
  mutable std::optional<std::set<Location>> varying_;
};

}  // namespace gpuadvise::source
