#pragma once

#include "analyzer/cost/schedule.h"
#include "analyzer/machine/launch_input.h"
#include "analyzer/model/analysis.h"

namespace gpuadvise::cost {

/// One kernel on one card: what stays the same from one launch to another.
struct Subject {
  const ir::Program& program;
  const TargetAnalysis& target;
  const KernelAnalysis& kernel;

  Occupancy occupancyOf(const machine::LaunchInput& input) const;
};

/// The launch must fit. `profile` may be that of another launch whose warps do
/// the same. With `warm`, data that fits L2 is there from the launch before.
LaunchCost buildWorkload(const Subject& subject, const Schedule& schedule, const machine::LaunchInput& input,
                         const Profile& profile, bool warm = true);

}  // namespace gpuadvise::cost
