#include "analyzer/solver/terms.h"

#include <llvm/ADT/DenseSet.h>

namespace gpuadvise::solver {

Term truth(bool holds) { return makeConstant(holds ? 1 : 0, kBoolType); }

Term apply(Op op, const Term& a, const Term& b) {
  if (op >= Op::Less && op <= Op::NotEqual) return makeOp(op, kBoolType, {a.value(), b.value()});
  const bool keepsFirst =
      ((op == Op::Add || op == Op::Sub) && b.is(0)) || ((op == Op::Mul || op == Op::Div) && b.is(1));
  if (keepsFirst) return a;
  if ((op == Op::Add && a.is(0)) || (op == Op::Mul && a.is(1))) return b;
  if (op == Op::Mul && (a.is(0) || b.is(0))) return 0;
  return makeOp(op, kLongType, {a.value(), b.value()});
}

Term select(const Term& holds, const Term& a, const Term& b) {
  if (holds->known) return holds.is(0) ? b : a;
  if (a.value() == b.value() || (a->known && a->known == b->known)) return a;
  const bool isTest = a->type == kBoolType && b->type == kBoolType;
  return makeOp(Op::Select, isTest ? kBoolType : kLongType, {holds.value(), a.value(), b.value()});
}

Term operator!(const Term& a) { return a->known ? truth(a.is(0)) : makeNot(a.value()); }

Term operator&&(const Term& a, const Term& b) {
  if (a->known) return a.is(0) ? truth(false) : b;
  if (b->known) return b.is(0) ? truth(false) : a;
  return makeOp(Op::And, kBoolType, {a.value(), b.value()});
}

Term operator||(const Term& a, const Term& b) {
  if (a->known) return a.is(0) ? b : truth(true);
  if (b->known) return b.is(0) ? a : truth(true);
  return makeOp(Op::Or, kBoolType, {a.value(), b.value()});
}

std::vector<Value> symbolsOf(std::span<const Term> terms) {
  std::vector<Value> symbols;
  llvm::DenseSet<const Expr*> seen;
  const auto add = [&](const auto& self, const Value& value) -> void {
    if (value->known || !seen.insert(value.get()).second) return;
    if (value->op == Op::Symbol) symbols.push_back(value);
    for (const Value& operand : value->operands) self(self, operand);
  };
  for (const Term& term : terms) add(add, term.value());
  return symbols;
}

bool mentions(const Term& term, const Expr* node) {
  bool found = false;
  visit(term.value(), [&](const Expr& each) { return !(found = found || &each == node); });
  return found;
}

}  // namespace gpuadvise::solver
