#pragma once

#include "rules/sizes/witnesses.h"

namespace gpuadvise::rules {

/// Sizes that the host lets through, at which its launch cannot start.
struct FailedLaunch {
  FaultAtSizes fault;
  Violation violation;
  LaunchConfig config;
};

/// Looks among the ways to fail that `isWanted` picks.
std::optional<FailedLaunch> findFailedLaunch(const Subject& subject,
                                             llvm::function_ref<bool(LaunchPart, Violation::Limit)> isWanted);

}  // namespace gpuadvise::rules
