#include "analyzer/pipeline/kernel_report.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace gpuadvise {
namespace {

constexpr double kWorthDrawing = 1.03;

std::vector<Unchecked> uncheckedOf(const LaunchAnalysis& launch) {
  std::set<Unchecked> all(launch.unchecked.begin(), launch.unchecked.end());
  const auto add = [&](const Run& run) {
    for (Unchecked skipped : run.profile.unchecked) {
      if (skipped.location && skipped.location->line == 0) skipped.location.reset();
      all.insert(std::move(skipped));
    }
  };
  add(launch.run);
  if (launch.awkward) add(*launch.awkward);
  return {all.begin(), all.end()};
}

LaunchReport reportLaunch(const KernelAnalysis& kernel, const LaunchAnalysis& launch) {
  const Run& run = launch.run;
  LaunchReport report{.grid = run.grid,
                      .block = run.block,
                      .dynamicSharedBytes = run.dynamicSharedBytes,
                      .assumed = launch.assumed,
                      .occupancy = launch.occupancy,
                      .prediction = launch.tuning.prediction,
                      .advice = launch.tuning.advice,
                      .adviceNote = launch.tuning.adviceNote,
                      .sweep = launch.tuning.sweep,
                      .unchecked = uncheckedOf(launch)};
  if (launch.inSource) report.location = launch.site->code.range.begin;
  std::ranges::copy_if(run.values, std::back_inserter(report.values),
                       [](const NamedValue& value) { return value.certainty != Certainty::Known; });
  for (const AccessSite& site : run.sites) {
    Access& access = report.accesses.emplace_back(reportAccess(site));
    if (access.location.line == 0) access.location = kernel.nameRange.begin;
  }
  return report;
}

}  // namespace

Access reportAccess(const AccessSite& site) {
  Access access{.location = site.location,
                .innermost = site.innermost,
                .space = site.space,
                .kind = site.kind,
                .bytesPerLane = site.bytesPerLane,
                .requests = std::round(site.counts.requests),
                .idealTransactions = std::round(site.counts.ideal),
                .basis = site.basis,
                .reason = site.reason};
  if (site.basis != Basis::Unknown) access.transactions = std::round(site.counts.transactions);
  if (site.basis != Basis::Unknown && site.waste() >= kWorthDrawing) access.sample = site.sample;
  if (site.expression != nullptr) {
    access.expression = site.expression->code.text;
    if (site.expression->code.range.begin.line == site.location.line)
      access.location = site.expression->code.range.begin;
  }
  return access;
}

KernelReport reportKernel(const std::string& sourceFile, const TargetAnalysis& target, const KernelAnalysis& kernel) {
  KernelReport report{kernel.name,
                      kernel.mangledName,
                      sourceFile,
                      target.arch,
                      std::string(target.card->name),
                      kernel.nameRange.begin,
                      {},
                      kernel.library,
                      kernel.resources};
  std::set<Range> extent(kernel.facts->extent.begin(), kernel.facts->extent.end());
  for (const LaunchAnalysis& launch : kernel.launches) {
    report.launches.push_back(reportLaunch(kernel, launch));
    if (launch.inSource) extent.insert(launch.site->code.range);
  }
  report.extent.assign(extent.begin(), extent.end());
  return report;
}

}  // namespace gpuadvise
