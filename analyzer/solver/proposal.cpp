#include "analyzer/solver/proposal.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <numeric>

#include "analyzer/launch/site_values.h"

namespace gpuadvise::solver {

std::vector<Size> sizesIn(const Term& formula, const Bindings& standIns, Ranges& ranges) {
  std::vector<Size> sizes;
  Evaluator evaluate(standIns);
  for (const Expr* leaf : assumedLeaves({formula.value()})) {
    const auto isSame = [&](const Size& other) { return &origin(*other.term.value()) == &origin(*leaf); };
    if (origin(*leaf).kind == SymbolKind::Index || leaf->type.isReal || llvm::any_of(sizes, isSame)) continue;
    const Value value(formula.value(), leaf);
    sizes.push_back({value, leaf->name, evaluate.integer(value), Evaluator::toInteger(ranges(value).low)});
  }
  return sizes;
}

bool Proposal::moveTo(const Term& condition) {
  if (holds(condition)) return true;
  Answer answer = query->check(condition);
  if (!answer.isFound()) return false;
  answer.model.insert(values.begin(), values.end());
  // The encoding leaves some operations free.
  if (Evaluator(answer.model)((fault && reached && condition).value()) == 0) return false;
  values = std::move(answer.model);
  return true;
}

std::int64_t Proposal::minimise(const Term& term, std::int64_t least, const Term& under) {
  constexpr int kMostHalvings = 64;
  const auto tryUpTo = [&](std::int64_t most) {
    if (valueOf(term) > least && !moveTo(under && term <= most)) least = most + 1;
  };
  // The solver's own answer is often at one end.
  tryUpTo(least);
  tryUpTo(valueOf(term) - 1);
  for (std::int64_t now = 0, round = 0; round < kMostHalvings && (now = valueOf(term)) > least; ++round) {
    const bool isFar = least >= 0 && now / 4 > least + 1;
    tryUpTo(isFar ? static_cast<std::int64_t>(std::sqrt((least + 1.0L) * now)) : std::midpoint(least, now - 1));
  }
  return valueOf(term);
}

void Proposal::shrink(std::span<const Term> indices) {
  constexpr std::int64_t kSmall = 64;
  constexpr std::int64_t kModest = 4096;
  const auto allUpTo = [&](std::int64_t most) {
    Term all = truth(true);
    for (const Size& size : sizes) all = all && size.term <= std::max(most, size.least);
    return all;
  };
  Term kept = truth(true);
  if (sizes.size() > 1 && (moveTo(allUpTo(kSmall)) || moveTo(allUpTo(kModest)))) {
    kept = allUpTo(holds(allUpTo(kSmall)) ? kSmall : kModest);
  } else if (sizes.size() > 1) {
    // A large product reads better with ordinary factors than as 2 times a billion.
    for (const Size& size : llvm::reverse(sizes)) {
      if (const Term usual = kept && equal(size.term, size.standIn); moveTo(usual)) kept = usual;
    }
  }
  for (const Size& size : sizes) {
    const bool isFlag = size.term->type == kBoolType || origin(*size.term.value()).provenance == Provenance::Input;
    if (!(isFlag && size.standIn <= 1 && moveTo(kept && equal(size.term, size.standIn))))
      minimise(size.term, size.least, kept);
    kept = kept && equal(size.term, valueOf(size.term));
  }
  for (const Term& index : indices) {
    if (index->known) continue;
    if (valueOf(index) < kModest) {
      minimise(index, 0, kept);
    } else {
      moveTo(kept && equal(index, 0));
    }
    kept = kept && equal(index, valueOf(index));
  }
}

}  // namespace gpuadvise::solver
