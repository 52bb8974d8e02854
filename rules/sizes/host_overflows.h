#pragma once

#include "rules/sizes/witnesses.h"

namespace gpuadvise::rules {

/// Whether the one thing that a fault needs is a large 64-bit count from a caller, which the grid is made to cover.
bool narrowsCount(const Subject& subject, const FaultAtSizes& fault);

/// Reports 32-bit arithmetic for a grid, an argument or an allocation that overflows at some size.
void checkHostArithmetic(const Subject& subject, Findings& findings);

}  // namespace gpuadvise::rules
