#pragma once

#include "analyzer/ir/program.h"
#include "analyzer/machine/launch_input.h"
#include "analyzer/model/source_facts.h"

namespace gpuadvise {

/// Evaluates a launch. Every value of `site` must be set, as in LaunchAnalysis::site. A flag that the source does not
/// give is left unknown, unless `setsFlags`.
machine::LaunchInput bindLaunch(const ir::Program& program, const SourceFacts& source, const LaunchSite& site,
                                const Bindings& bindings, bool setsFlags = false);

}  // namespace gpuadvise
