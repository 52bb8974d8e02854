#pragma once

#include "rules/sizes/witnesses.h"

namespace gpuadvise::rules {

/// A size with a remainder, at which the launch does no more than without it.
struct DroppedTail {
  FaultAtSizes fault;
  std::int64_t covered = 0;
  Location division;
};

std::optional<DroppedTail> findDroppedTail(const Subject& subject);

}  // namespace gpuadvise::rules
