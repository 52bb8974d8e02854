#pragma once

#include "analyzer/advice/schedule.h"
#include "analyzer/model/analysis.h"
#include "analyzer/warp/executor.h"

namespace gpuadvise::advice {

/// One kernel on one card: what stays the same from one launch to another.
struct Subject {
  const ptx::Program& program;
  const TargetAnalysis& target;
  const KernelAnalysis& kernel;

  Occupancy occupancyOf(const warp::LaunchInput& input) const;
};

/// The launch must fit. `profile` may be that of another launch whose warps do
/// the same. With `warm`, data that fits L2 is there from the launch before.
LaunchCost buildWorkload(const Subject& subject, const Schedule& schedule, const warp::LaunchInput& input,
                         const Profile& profile, bool warm = true);

}  // namespace gpuadvise::advice
