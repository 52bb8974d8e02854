#pragma once

#include "analyzer/solver/ranges.h"
#include "analyzer/solver/z3_library.h"

namespace gpuadvise::solver {

/// Writes values as Z3's unbounded integers, which it decides far better than bit vectors. What has no encoding becomes
/// a free variable, so a model is only a proposal.
class Encoder {
 public:
  Encoder(Z3_context context, Ranges& ranges) : context_(context), ranges_(ranges) {}

  /// The condition, with the bounds of the variables that it is the first to use.
  Z3_ast encode(const Term& condition);

  struct Variable {
    Value symbol;
    Z3_ast term;
  };
  const std::vector<Variable>& variables() const { return variables_; }

 private:
  using Ast = Z3_ast;

  Ast condition(const Value& value);
  Ast integer(const Value& value);
  Ast real(const Value& value);
  Ast exactInteger(const Value& value);
  Ast fitted(const Value& value, Ast exact);
  Ast quotient(const Value& a, const Value& b);
  Ast shifted(const Expr& node);
  Ast commonBits(const Value& a, const Value& b);
  Ast maskedBits(Ast value, const Interval& range, Number mask);
  int degreeOf(const Value& value);
  Ast freeVariable(const Interval& range);
  void require(Ast value, const Interval& range);

  Ast number(Number value) const;
  Ast join(decltype(&Z3_mk_add) make, Ast a, Ast b) const { return make(context_, 2, std::array{a, b}.data()); }
  Ast add(Ast a, Ast b) const { return join(z3_.mk_add, a, b); }
  Ast sub(Ast a, Ast b) const { return join(z3_.mk_sub, a, b); }
  Ast mul(Ast a, Ast b) const { return join(z3_.mk_mul, a, b); }
  Ast div(Ast a, Ast b) const { return z3_.mk_div(context_, a, b); }
  Ast mod(Ast a, Number b) const { return z3_.mk_mod(context_, a, number(b)); }
  Ast less(Ast a, Ast b) const { return z3_.mk_lt(context_, a, b); }
  Ast same(Ast a, Ast b) const { return z3_.mk_eq(context_, a, b); }
  Ast choose(Ast holds, Ast a, Ast b) const { return z3_.mk_ite(context_, holds, a, b); }
  Ast floor(Ast value) const { return z3_.mk_real2int(context_, value); }
  Ast negated(Ast value) const { return mul(number(-1), value); }

  const Z3Library& z3_ = z3();
  Z3_context context_;
  Ranges& ranges_;
  std::unordered_map<Value, Ast> conditions_;
  std::unordered_map<Value, Ast> numbers_;
  std::unordered_map<Value, int> degrees_;
  std::vector<Ast> facts_;
  std::vector<Variable> variables_;
  int names_ = 0;
};

}  // namespace gpuadvise::solver
