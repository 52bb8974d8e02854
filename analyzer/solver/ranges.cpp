#include "analyzer/solver/ranges.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gpuadvise::solver {
namespace {

constexpr Interval kAnything{-0x1p200L, 0x1p200L};

Interval point(Number number, bool isReal) {
  return {number, number, isReal ? 0 : std::countr_zero<std::uint64_t>(Evaluator::toInteger(number))};
}

Interval verdict(bool always, bool never) { return {always ? 1.0L : 0, never ? 0 : 1.0L}; }

Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), std::min(a.zeros, b.zeros)};
}

template <typename Function>
Interval corners(const Interval& a, const Interval& b, Function function, int zeros = 0) {
  const auto [low, high] =
      std::minmax({function(a.low, b.low), function(a.low, b.high), function(a.high, b.low), function(a.high, b.high)});
  return {low, high, std::min(zeros, 64)};
}

Number magnitude(const Interval& a) { return std::max(-a.low, a.high); }
bool isZero(const Interval& a) { return a.low == 0 && a.high == 0; }
bool isNeverZero(const Interval& a) { return a.low > 0 || a.high < 0; }

Interval quotient(const Interval& a, const Interval& b, bool isReal) {
  if (isNeverZero(b)) return corners(a, b, [&](Number x, Number y) { return isReal ? x / y : std::trunc(x / y); });
  return isReal ? kAnything : Interval{a.low >= 0 && b.low >= 0 ? 0 : -magnitude(a), magnitude(a)};
}

Interval ofBits(Op op, const Interval& a, const Interval& b) {
  const int zeros = op == Op::And ? std::max(a.zeros, b.zeros) : std::min(a.zeros, b.zeros);
  if (op == Op::And && (a.low >= 0 || b.low >= 0))
    return {0, std::min(a.low >= 0 ? a.high : kAnything.high, b.low >= 0 ? b.high : kAnything.high), zeros};
  if (op == Op::And && b.low == b.high) return {a.low + b.low + 1, a.high, zeros};
  const Number top = std::exp2(std::ceil(std::log2(std::max(magnitude(a), magnitude(b)) + 1)));
  if (a.low < 0 || b.low < 0) return {-top, top - 1, zeros};
  return {op == Op::Or ? std::max(a.low, b.low) : 0, std::min(top - 1, a.high + b.high), zeros};
}

Interval ofTwo(const Expr& node, const Interval& a, const Interval& b) {
  const int zeros = std::min(a.zeros, b.zeros);
  const Interval shift{std::clamp<Number>(b.low, 0, 63), b.low < 0 ? 63 : std::min<Number>(b.high, 63)};
  const bool differ = a.high < b.low || b.high < a.low;
  const bool agree = a.low == b.high && a.high == b.low;
  switch (node.op) {
    case Op::Add: return {a.low + b.low, a.high + b.high, zeros};
    case Op::Sub: return {a.low - b.high, a.high - b.low, zeros};
    case Op::Mul: return corners(a, b, std::multiplies(), a.zeros + b.zeros);
    case Op::MulHigh:
      return corners(a, b, [&](Number x, Number y) { return std::floor(std::ldexp(x * y, -node.type.bits)); });
    case Op::Div: return quotient(a, b, node.type.isReal);
    case Op::Rem: {
      if (b.low == b.high && b.zeros <= a.zeros && b.low == std::exp2l(b.zeros)) return point(0, false);
      const Number most = std::max<Number>(magnitude(b) - 1, 0);
      return {std::clamp<Number>(a.low, -most, 0), std::clamp<Number>(a.high, 0, most), zeros};
    }
    case Op::Shl:
      return corners(
          a, shift, [](Number x, Number y) { return x * std::exp2(y); }, a.zeros + static_cast<int>(shift.low));
    case Op::Shr:
      return corners(
          a, shift, [](Number x, Number y) { return std::floor(x / std::exp2(y)); },
          std::max(0, a.zeros - static_cast<int>(shift.high)));
    case Op::And:
      return node.type == kBoolType ? verdict(a.low > 0 && b.low > 0, isZero(a) || isZero(b)) : ofBits(node.op, a, b);
    case Op::Or:
    case Op::Xor: return ofBits(node.op, a, b);
    case Op::Min: return {std::min(a.low, b.low), std::min(a.high, b.high), zeros};
    case Op::Max: return {std::max(a.low, b.low), std::max(a.high, b.high), zeros};
    case Op::Less: return verdict(a.high < b.low, a.low >= b.high);
    case Op::LessEqual: return verdict(a.high <= b.low, a.low > b.high);
    case Op::Equal: return verdict(agree, differ);
    case Op::NotEqual: return verdict(differ, agree);
    default: return kAnything;
  }
}

/// The symbol that a value is, where no conversion on the way can change it.
const Expr* plainSymbol(Domain& domain, const Value& value) {
  const Expr& symbol = origin(*value);
  if (symbol.op != Op::Symbol || !domain.contains(&symbol)) return nullptr;
  for (const Expr* node = value.get(); node != &symbol; node = node->operands[0].get()) {
    if (node->type.isReal || (node->type != kBoolType && !domain[&symbol].isIn(Interval::of(node->type))))
      return nullptr;
    if (node->type == kBoolType && symbol.type != kBoolType) return nullptr;
  }
  return &symbol;
}

}  // namespace

Interval Interval::of(NumberType type) {
  if (type.isReal) return kAnything;
  const Number count = std::exp2l(type.bits);
  return type.isSigned ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

Interval Ranges::exact(const Value& value) {
  const Expr& node = *value;
  if (node.known) return point(*node.known, node.type.isReal);
  if (node.op == Op::Symbol) return domain_.contains(&node) ? domain_.at(&node) : Interval::of(node.type);
  const Interval a = (*this)(node.operands[0]);
  switch (node.op) {
    case Op::Named: return a;
    case Op::Convert:
      if (node.type == kBoolType) return verdict(isNeverZero(a), isZero(a));
      return node.type.isReal ? Interval{a.low, a.high} : Interval{std::trunc(a.low), std::trunc(a.high), a.zeros};
    case Op::Select:
      if (isZero(a) || isNeverZero(a)) return (*this)(node.operands[isZero(a) ? 2 : 1]);
      return hull((*this)(node.operands[1]), (*this)(node.operands[2]));
    case Op::Ceil:
    case Op::Floor:
    case Op::Round: return {std::floor(a.low), std::ceil(a.high)};
    case Op::Sqrt: return {0, std::sqrt(magnitude(a)) + 1};
    case Op::Log2: return {-1100, std::log2(magnitude(a) + 1) + 1};
    default: return ofTwo(node, a, (*this)(node.operands[1]));
  }
}

Ranges::Fit Ranges::fitOf(const Value& value, const Interval& exact) const {
  const NumberType type = value->type;
  if (type.isReal || exact.isIn(Interval::of(type))) return Fit::AsItIs;
  const NumberType from = value->operands.empty() ? type : value->operands[0]->type;
  if ((overflow_ == Overflow::Wraps && type.bits < 64) || type.bits <= 16)
    return from.isReal ? Fit::Assumed : Fit::Modulo;
  const bool changesSign =
      type.isSigned ? value->op == Op::Convert && !from.isSigned && from.bits == type.bits : exact.low < 0;
  return changesSign ? Fit::OtherSign : Fit::Assumed;
}

Interval Ranges::operator()(const Value& value) {
  if (const auto found = known_.find(value); found != known_.end()) return found->second;
  Interval result = exact(value);
  const Interval all = Interval::of(value->type);
  if (const Fit fit = fitOf(value, result); fit == Fit::Assumed) {
    result = {std::clamp(result.low, all.low, all.high), std::clamp(result.high, all.low, all.high), result.zeros};
  } else if (fit != Fit::AsItIs) {
    result = {all.low, all.high, std::min(result.zeros, value->type.bits)};
  }
  return known_[value] = result;
}

void narrow(Domain& domain, const Value& condition, bool holds) {
  const Expr& test = *condition;
  if (test.known || test.type != kBoolType || test.operands.empty()) return;
  if (test.op == Op::Named || test.op == (holds ? Op::And : Op::Or)) {
    for (const Value& part : test.operands) narrow(domain, part, holds);
    return;
  }
  if (test.op == Op::Equal && test.operands[0]->type == kBoolType && test.operands[1]->known == 0)
    return narrow(domain, test.operands[0], !holds);
  for (int side = 0; side < 2 && test.op >= Op::Less && test.op <= Op::NotEqual; ++side) {
    const Expr* symbol = plainSymbol(domain, test.operands[side]);
    const std::optional<Number>& bound = test.operands[1 - side]->known;
    if (symbol == nullptr || !bound) continue;
    Interval& range = domain[symbol];
    if (test.op == Op::Less || test.op == Op::LessEqual) {
      const int gap = (test.op == Op::Less) == holds ? 1 : 0;
      if ((side == 0) == holds) {
        range.high = std::min(range.high, *bound - gap);
      } else {
        range.low = std::max(range.low, *bound + gap);
      }
    } else if ((test.op == Op::Equal) == holds) {
      range = {std::max(range.low, *bound), std::min(range.high, *bound)};
    } else if (range.low == *bound) {
      ++range.low;
    }
  }
}

}  // namespace gpuadvise::solver
