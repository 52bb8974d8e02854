#pragma once

#include "rules/watch/watching.h"

namespace gpuadvise::rules {

/// Another layout for a shared array.
struct Layout {
  std::int64_t rowBytes = 0;
  std::int64_t paddingBytes = 0;     // added to each row
  std::int64_t interleaveBytes = 0;  // in place of padding: element i of every row comes before element i + 1 of any
};

/// For the array of each site: the smallest change that cures its accesses taken together, by object. Runs the kernel
/// again.
std::map<std::int64_t, Layout> findCures(const Watched& watched, const Run& run,
                                         const std::vector<const AccessSite*>& culprits);

}  // namespace gpuadvise::rules
