#include "rules/sizes/dropped_tails.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/launch/site_values.h"

namespace gpuadvise::rules {
namespace {

constexpr double kMostBlocks = 8;

/// The quotients in the grid of a size by itself, which round down.
std::vector<Value> quotientsOfSizes(const LaunchSite& site) {
  std::vector<Value> found;
  for (const Value& side : site.grid) {
    visit(side, [&](const Expr& node) {
      const bool divides = (node.op == Op::Div || node.op == Op::Shr) && !node.type.isReal && !node.known;
      if (divides && origin(*node.operands[0]).op == Op::Symbol) found.emplace_back(side, &node);
      return !node.known;
    });
  }
  return found;
}

/// Whether another launch works with what the division leaves of the size.
bool remainderGoesElsewhere(const Subject& subject, const Expr& size) {
  bool found = false;
  for (LaunchSite site : subject.target.source->launches) {
    if (site.code.range == subject.launch->site->code.range) continue;
    forEachValue(site, [&](const Value& value) {
      visit(value, [&](const Expr& node) {
        found |= (node.op == Op::Rem || node.op == Op::And || node.op == Op::Sub) &&
                 &origin(*node.operands[0]) == &size && !(node.op == Op::Sub && node.operands[1]->known);
        return !node.known;
      });
    });
  }
  return found;
}

/// The bytes that the whole launch moves. Empty where they cannot be counted.
std::optional<double> workAt(const Subject& subject, const Proposal& proposal, const Bindings& values) {
  Evaluator evaluate(values);
  const Dim3 grid = configOf(*subject.launch->site, evaluate).grid;
  if (volume(grid) > kMostBlocks || volume(grid) < 1) return std::nullopt;
  solver::Trial trial{values};
  for (std::int64_t at = 0; at < grid[0] * grid[1] * grid[2]; ++at)
    trial.blocks.push_back({at % grid[0], at / grid[0] % grid[1], at / grid[0] / grid[1]});
  const Run run = subject.sizes->confirm(proposal, std::move(trial));
  double bytes = 0;
  for (const AccessProfile& access : run.profile.accesses) {
    if (access.space == Space::Global) bytes += access.counts.lanes * access.bytesPerLane;
  }
  return run.executed && run.profile.caveat.empty() && bytes > 0 ? std::optional(bytes) : std::nullopt;
}

}  // namespace

std::optional<DroppedTail> findDroppedTail(const Subject& subject) {
  if (subject.sizes->thread() == nullptr) return std::nullopt;
  const solver::LaunchTerms& launch = subject.sizes->launch();
  for (const Value& quotient : quotientsOfSizes(launch.site)) {
    const Term size = quotient->operands[0];
    const Term divisor =
        quotient->op == Op::Div ? Term(quotient->operands[1]) : solver::apply(Op::Shl, 1, quotient->operands[1]);
    if (!divisor->known || remainderGoesElsewhere(subject, origin(*size.value()))) continue;
    const std::optional<Proposal> proposal = subject.sizes->findInKernel(size > divisor && size % divisor > 0);
    if (!proposal) continue;
    const std::int64_t covered = proposal->valueOf(size - size % divisor);
    Bindings whole = proposal->values;
    whole[&origin(*size.value())] = covered;
    // A kernel that takes several elements at a time has more to do only at a large remainder.
    Bindings nearlyNext = proposal->values;
    nearlyNext[&origin(*size.value())] = covered + proposal->valueOf(divisor) - 1;
    const std::optional<double> work = workAt(subject, *proposal, whole);
    if (!work || work != workAt(subject, *proposal, proposal->values) || work != workAt(subject, *proposal, nearlyNext))
      continue;
    FaultAtSizes fault(subject, *proposal);
    fault.witness.block = fault.witness.thread = std::nullopt;
    if (fault.presumptions.size() != 1 || fault.presumptions[0].kind != Presumption::Kind::MultipleOf) continue;
    return DroppedTail{std::move(fault), covered, quotient->range.begin};
  }
  return std::nullopt;
}

}  // namespace gpuadvise::rules
