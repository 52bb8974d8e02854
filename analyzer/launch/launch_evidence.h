#pragma once

#include "analyzer/model/analysis.h"
#include "analyzer/ptx/program.h"

namespace gpuadvise {

/// The site must be complete.
LaunchEvidence evidenceOfLaunch(const ptx::Program& program, const LaunchSite& site);

}  // namespace gpuadvise
