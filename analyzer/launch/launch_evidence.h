#pragma once

#include "analyzer/ir/program.h"
#include "analyzer/model/analysis.h"

namespace gpuadvise {

/// The site must be complete.
LaunchEvidence evidenceOfLaunch(const ir::Program& program, const LaunchSite& site);

}  // namespace gpuadvise
