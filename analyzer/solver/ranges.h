#pragma once

#include <map>
#include <unordered_map>

#include "analyzer/solver/terms.h"

namespace gpuadvise::solver {

/// What is cheap to know of a value: its bounds, and a power of two that divides it.
struct Interval {
  Number low = 0;
  Number high = 0;
  int zeros = 0;

  static Interval of(NumberType type);
  bool isIn(const Interval& other) const { return low >= other.low && high <= other.high; }
};

/// The values that symbols may take. One that is not listed may be anything that its type holds.
using Domain = std::map<const Expr*, Interval>;

/// What a result does where it does not fit its type.
enum class Overflow : std::uint8_t {
  RuledOut,  // such sizes are left to the check of overflow. A negative value may still be read as unsigned
  Wraps,
};

/// Interval arithmetic. It answers most queries, and spares the solver the wraps that cannot happen.
class Ranges {
 public:
  Ranges(const Domain& domain, Overflow overflow) : domain_(domain), overflow_(overflow) {}

  Interval operator()(const Value& value);

  /// Of the result before it is fitted to its type.
  Interval exact(const Value& value);

  /// How a result that may not fit is brought into its type.
  enum class Fit : std::uint8_t { AsItIs, Assumed, OtherSign, Modulo };
  Fit fitOf(const Value& value, const Interval& exact) const;

  bool canHold(const Term& condition) { return (*this)(condition.value()).high != 0; }

 private:
  const Domain& domain_;
  Overflow overflow_;
  std::unordered_map<Value, Interval> known_;
};

/// Narrows the domain by the parts of a condition that compare a symbol with a constant.
void narrow(Domain& domain, const Value& condition, bool holds = true);

}  // namespace gpuadvise::solver
