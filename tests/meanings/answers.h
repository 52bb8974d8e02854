#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/chip/trial.h"

namespace gpuadvise::chip {

/// What the machine makes of one result in one case.
struct Answer {
  bool isReached = false;
  std::optional<std::uint64_t> bits;  // empty: unknown
  bool isEstimate = false;
};

/// Reads the kernel and runs it in blocks of one warp. Gives the address of each store, for each thread.
std::vector<std::vector<Answer>> runOnMachine(const std::string& kernel, int threads, const Values& inputs = {});

/// What one thread has in `%d` after the instructions, which may use `%a` to `%d` of 32 bits, `%h`, `%x`, `%p` and
/// `%q` of 16, 64 and 1, and the vector `%v`.
std::optional<std::uint32_t> valueAfter(const std::string& instructions);

}  // namespace gpuadvise::chip
