#pragma once

#include "rules/sizes/witnesses.h"

namespace gpuadvise::rules {

/// An access that goes past the end of a buffer, and where that end is.
struct OverrunTerm {
  const AccessTerm* access = nullptr;
  Term happens;
  Term length;  // in bytes
};

/// A caller's buffer is taken to be as long as the count that a side of the grid is rounded up from. That holds only
/// for an access that moves by whole elements with a thread's place in that count, and from wherever it starts.
std::optional<OverrunTerm> overrunOfCount(const Subject& subject, const AccessTerm& access, int dimension,
                                          const solver::RoundedSide& side);

}  // namespace gpuadvise::rules
