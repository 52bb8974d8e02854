#pragma once

#include "analyzer/model/source_facts.h"

namespace gpuadvise {

/// As LaunchSite::optedInBytes. An opt-in anywhere in the file counts, but one under a test of the launch's own bytes
/// only where that holds. One of an unknown size counts as `mostBytes`.
Value optedInBytes(const SourceFacts& source, const LaunchSite& site, std::int64_t mostBytes);

}  // namespace gpuadvise
