#pragma once

#include "analyzer/source/syntax.h"

namespace gpuadvise::source {

/// Follows the index arithmetic of device code in the order of its text. That is enough to tell a statement's accesses
/// apart; every figure comes from the compiled code.
class DeviceOffsets {
 public:
  explicit DeviceOffsets(const Unit& unit) : unit_(unit) {}

  void initialise(const clang::ValueDecl& variable, const clang::Expr& value);

  /// Takes in an assignment, an increment or a decrement.
  void update(const clang::Expr& change);

  /// Where an lvalue or a pointer lies in its buffer. Null where data or a call decides that.
  Value offsetOf(const clang::Expr& lvalue) const;
  Value valueOf(const clang::Expr& expression) const;

 private:
  Value variableValue(const clang::Expr& name, NumberType type) const;
  Value combine(clang::BinaryOperatorKind kind, const clang::Expr& left, const clang::Expr& right) const;
  Value advance(Op op, const Value& pointer, const Value& count, clang::QualType element) const;

  const Unit& unit_;
  std::map<const clang::ValueDecl*, Value> values_;
};

}  // namespace gpuadvise::source
