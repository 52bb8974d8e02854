#include "analyzer/solver/presumptions.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <numeric>

namespace gpuadvise::solver {
namespace {

using Kind = Presumption::Kind;
using Restrictions = std::vector<Restriction>;

constexpr std::size_t kMostSizes = 12;
constexpr std::size_t kMostSizesCompared = 6;

Term allOf(const Restrictions& list, const Restriction* except = nullptr) {
  Term all = truth(true);
  for (const Restriction& each : list) all = &each == except ? all : all && each.condition();
  return all;
}

/// A number that the formula's constant divisors and steps are likely to divide.
std::int64_t commonMultiple(const Term& formula) {
  constexpr std::int64_t kLargestFactor = 1 << 13;
  std::int64_t multiple = 4096;
  visit(formula.value(), [&](const Expr& node) {
    const bool scales = node.op == Op::Div || node.op == Op::Rem || node.op == Op::Mul;
    const std::int64_t factor = scales ? Evaluator::toInteger(node.operands[1]->known.value_or(0)) : 0;
    if (factor > 1 && factor <= kLargestFactor && std::lcm(multiple, factor) <= (1 << 20))
      multiple = std::lcm(multiple, factor);
    return !node.known;
  });
  return multiple;
}

class Search {
 public:
  Search(const Proposal& proposal, Query& reachable) : proposal_(proposal), reachable_(reachable) {
    llvm::copy_if(proposal.sizes, std::back_inserter(sizes_),
                  [](const Size& size) { return size.term->type != kBoolType && size.name != "argc"; });
  }

  Restrictions run() {
    // A fault that needs a large size is about that size, though some multiple may happen to avoid it too.
    std::array forms{&Search::nonEmpty, &Search::lowerBounds, &Search::multiples, &Search::upperBounds};
    if (proposal_.overflow == Overflow::Wraps) std::swap(forms[1], forms[3]);
    for (const auto form : forms) {
      Restrictions found = sizes_.size() <= kMostSizes ? (this->*form)() : Restrictions{};
      if (!found.empty() && reachable_.check(allOf(found)).isFound()) return found;
    }
    return sizes_.size() <= kMostSizesCompared ? ordering() : Restrictions{};
  }

 private:
  bool rulesOut(const Term& condition) const {
    return !proposal_.holds(condition) && proposal_.query->check(condition).isNever();
  }

  /// Intervals see at once that a product is divisible, where the solver may not.
  bool rulesOut(const Restrictions& list, const Restriction* except = nullptr) const {
    Domain domain = *proposal_.domain;
    for (const Restriction& each : list) {
      const auto range = domain.find(&origin(*each.term.value()));
      if (&each != except && each.kind == Kind::MultipleOf && range != domain.end())
        range->second.zeros = std::countr_zero(static_cast<std::uint64_t>(each.number));
    }
    return !Ranges(domain, proposal_.overflow).canHold(proposal_.fault) || rulesOut(allOf(list, except));
  }

  /// One for each size, less those that are not needed. Empty where all of them together are not enough.
  Restrictions needed(Kind kind, llvm::function_ref<std::int64_t(const Size&)> numberFor) const {
    Restrictions list;
    for (const Size& size : sizes_) list.push_back({{size.name, kind, numberFor(size)}, size.term});
    if (!rulesOut(list)) return {};
    for (auto each = list.begin(); each != list.end();) each = rulesOut(list, &*each) ? list.erase(each) : each + 1;
    return list;
  }

  /// Moves a bound up to the nearest fault, given the others.
  void loosen(Restriction& bound, const Term& others) const {
    const int sign = bound.kind == Kind::AtMost ? 1 : -1;
    const Term distance = (bound.term - bound.number) * sign;
    Proposal nearest = proposal_;
    if (!nearest.moveTo(others)) return;
    const std::int64_t exact = bound.number + sign * (nearest.minimise(distance, 1, others) - 1);
    if (rulesOut(others && Restriction{{"", bound.kind, exact}, bound.term}.condition())) bound.number = exact;
  }

  Restrictions nonEmpty() const {
    return needed(Kind::AtLeast, [](const Size& size) { return std::min<std::int64_t>(size.standIn, 1); });
  }

  Restrictions lowerBounds() const {
    Restrictions list = needed(Kind::AtLeast, [](const Size& size) { return size.standIn; });
    for (Restriction& bound : list) loosen(bound, allOf(list, &bound));
    // A bound at the largest size that the host allows only names one value.
    Ranges ranges(*proposal_.domain, proposal_.overflow);
    const auto isLargest = [&](const Restriction& bound) { return bound.number >= ranges(bound.term.value()).high; };
    return llvm::any_of(list, isLargest) ? Restrictions{} : list;
  }

  Restrictions multiples() const {
    const std::int64_t common = commonMultiple(proposal_.fault && proposal_.reached);
    const auto largestWithin = [&](const Size& size) {
      const Number most = Ranges(*proposal_.domain, proposal_.overflow)(size.term.value()).high;
      return most < common
                 ? std::max<std::int64_t>(1, std::bit_floor(static_cast<std::uint64_t>(std::max<Number>(most, 1))))
                 : common;
    };
    Restrictions list = needed(Kind::MultipleOf, largestWithin);
    for (Restriction& each : list) {
      std::int64_t rest = each.number;
      for (std::int64_t prime = 2; rest > 1; ++prime) {
        // The least power that does comes first, since most are small.
        std::int64_t power = 1;
        for (; rest % prime == 0; rest /= prime) power *= prime;
        const std::int64_t enough = each.number;
        for (each.number /= power; each.number < enough && !rulesOut(list);) each.number *= prime;
      }
    }
    return list;
  }

  Restrictions upperBounds() const {
    // The witness is the smallest, so with one size the bound lies just below it.
    if (sizes_.size() == 1 && proposal_.valueOf(sizes_[0].term) > sizes_[0].standIn) {
      Restrictions below{{{sizes_[0].name, Kind::AtMost, proposal_.valueOf(sizes_[0].term) - 1}, sizes_[0].term}};
      if (rulesOut(below)) return below;
    }
    const bool isLarge =
        llvm::any_of(sizes_, [&](const Size& size) { return proposal_.valueOf(size.term) > size.standIn; });
    Restrictions list = needed(Kind::AtMost, [&](const Size& size) {
      return isLarge ? size.standIn : std::max(size.least, proposal_.valueOf(size.term) - 1);
    });
    if (list.size() > 1) {
      Restriction product{{"", Kind::AtMost}, 1};
      for (const Restriction& factor : list) {
        product.subject += (product.subject.empty() ? "" : " * ") + factor.subject;
        product.term = product.term * factor.term;
      }
      const auto atFault = static_cast<std::uint64_t>(proposal_.valueOf(product.term));
      const auto round = static_cast<std::int64_t>(std::bit_floor(atFault));
      for (const std::int64_t most : {static_cast<std::int64_t>(atFault) - 1, round, round - 1, round / 2}) {
        product.number = most;
        if (most > 1 && rulesOut(product.condition())) return {product};
      }
    }
    if (!list.empty()) loosen(list[0], allOf(list, list.data()));
    return list;
  }

  Restrictions ordering() const {
    for (const Size& large : sizes_) {
      for (const Size& small : sizes_) {
        const Term condition = large.term >= small.term;
        if (rulesOut(condition) && reachable_.check(condition).isFound())
          return {{{large.name + " >= " + small.name, Kind::Other}, large.term, condition}};
      }
    }
    return {};
  }

  const Proposal& proposal_;
  Query& reachable_;
  std::vector<Size> sizes_;
};

}  // namespace

Term Restriction::condition() const {
  if (other) return *other;
  if (kind == Kind::MultipleOf) return equal(term % number, 0);
  return kind == Kind::AtLeast ? term >= number : term <= number;
}

std::vector<Restriction> findPresumptions(const Proposal& proposal, Query& reachable) {
  return Search(proposal, reachable).run();
}

}  // namespace gpuadvise::solver
