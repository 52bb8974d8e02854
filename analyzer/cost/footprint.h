#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace gpuadvise::cost {

/// An index that moves an address by `stride` bytes, over `count` values. A mean count need not be whole.
struct Axis {
  std::int64_t stride = 0;
  double count = 1;

  auto operator<=>(const Axis&) const = default;
};

/// Runs of `bytes` at each start, repeated along axes.
struct Pattern {
  std::vector<std::int64_t> starts;
  int bytes = 0;
  std::int64_t alignment = 0;  // divides whatever else moves the whole pattern; 0 where nothing does
};

/// How many aligned pieces of `granule` bytes, a power of two, the pattern touches on average.
double countGranules(const Pattern& pattern, std::span<const Axis> axes, int granule);

}  // namespace gpuadvise::cost
