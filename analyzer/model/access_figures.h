#pragma once

#include "analyzer/model/analysis.h"

namespace gpuadvise {

/// What the user is told of an access.
Access figuresOf(const AccessSite& site);

}  // namespace gpuadvise
