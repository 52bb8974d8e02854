#include "rules/sizes/failed_launches.h"

#include "analyzer/launch/site_values.h"

namespace gpuadvise::rules {

std::optional<FailedLaunch> findFailedLaunch(const Subject& subject,
                                             llvm::function_ref<bool(LaunchPart, Violation::Limit)> isWanted) {
  Term fails = truth(false);
  for (const auto& [part, limit, happens] : subject.sizes->launch().failures) {
    if (isWanted(part, limit) && happens.dependsOnSizes()) fails = fails || happens;
  }
  const std::optional<Proposal> proposal = subject.launch->inSource ? subject.sizes->findOnHost(fails) : std::nullopt;
  if (!proposal) return std::nullopt;
  const KernelAnalysis& kernel = *subject.kernel;
  Evaluator evaluate(proposal->values);
  const LaunchConfig config = configOf(*subject.launch->site, evaluate);
  for (const Violation& violation :
       whyItCannotStart(config, {*subject.target.architecture, kernel.resources, kernel.code.maxThreads})) {
    if (!isWanted(violation.part, violation.limit)) continue;
    FaultAtSizes fault(subject, *proposal);
    fault.contradicts = fault.isEverywhere;
    return FailedLaunch{std::move(fault), violation, config};
  }
  return std::nullopt;
}

}  // namespace gpuadvise::rules
