#pragma once

#include "analyzer/model/value.h"

// Formulas over host values and device indices, in 64-bit integers.
namespace gpuadvise::solver {

constexpr NumberType kLongType{64, true, false};

/// A Value with operators. They drop what changes nothing, which keeps a query small.
class Term {
 public:
  Term(Value value) : value_(std::move(value)) {}                         // NOLINT(google-explicit-constructor)
  Term(std::int64_t number) : value_(makeConstant(number, kLongType)) {}  // NOLINT(google-explicit-constructor)
  Term(int number) : Term(std::int64_t{number}) {}                        // NOLINT(google-explicit-constructor)

  const Value& value() const { return value_; }
  const Expr* operator->() const { return value_.get(); }
  bool is(Number number) const { return value_->known == number; }

  /// Whether it depends on what is only known at run time.
  bool isData() const { return !value_->known && value_->evidence.restsOn(Ground::Data); }
  bool dependsOnSizes() const { return value_->evidence.isAssumed(); }

 private:
  Value value_;
};

Term truth(bool holds);
Term apply(Op op, const Term& a, const Term& b);
Term select(const Term& holds, const Term& a, const Term& b);
Term operator!(const Term& a);
Term operator&&(const Term& a, const Term& b);
Term operator||(const Term& a, const Term& b);

inline Term operator+(const Term& a, const Term& b) { return apply(Op::Add, a, b); }
inline Term operator-(const Term& a, const Term& b) { return apply(Op::Sub, a, b); }
inline Term operator*(const Term& a, const Term& b) { return apply(Op::Mul, a, b); }
inline Term operator/(const Term& a, const Term& b) { return apply(Op::Div, a, b); }
inline Term operator%(const Term& a, const Term& b) { return apply(Op::Rem, a, b); }
inline Term operator<(const Term& a, const Term& b) { return apply(Op::Less, a, b); }
inline Term operator<=(const Term& a, const Term& b) { return apply(Op::LessEqual, a, b); }
inline Term operator>(const Term& a, const Term& b) { return b < a; }
inline Term operator>=(const Term& a, const Term& b) { return b <= a; }
inline Term equal(const Term& a, const Term& b) { return apply(Op::Equal, a, b); }

/// The symbols in some terms, in the order in which they are first met.
std::vector<Value> symbolsOf(std::span<const Term> terms);
inline std::vector<Value> symbolsOf(const Term& term) { return symbolsOf(std::span(&term, 1)); }

bool mentions(const Term& term, const Expr* node);

}  // namespace gpuadvise::solver
