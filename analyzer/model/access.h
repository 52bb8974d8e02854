#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/geometry.h"

namespace gpuadvise {

enum class Space { Global, Shared, Local, Constant };
enum class AccessKind { Load, Store, Atomic };

/// How far the totals of an access can be trusted.
enum class Basis {
  Counted,     // follows from the launch and its arguments
  Estimated,   // data decides how often it runs, or its alignment
  Unknown,     // data decides the addresses; there are no transactions
  NotReached,  // no sampled thread runs it
};

/// One warp's request, for drawing.
struct LaneSample {
  std::uint32_t activeLanes = 0;
  std::vector<std::int64_t> offsets;  // for each of the 32 lanes, in bytes from a 128-byte boundary
};

struct Access {
  Location location;                  // the innermost line in the user's code
  std::optional<Location> innermost;  // where that differs: the line in a toolkit header, where CUPTI puts it
  std::string expression;             // "a[i * 8]"; empty where no expression matched
  Space space = Space::Global;
  AccessKind kind = AccessKind::Load;
  int bytesPerLane = 0;
  double requests = 0;                 // these three are totals over the launch
  std::optional<double> transactions;  // sectors (global, local), wavefronts (shared) or distinct addresses (constant)
  double idealTransactions = 0;
  Basis basis = Basis::Counted;
  std::string reason;                // why the basis is not Counted
  std::optional<LaneSample> sample;  // only for a wasteful access
};

}  // namespace gpuadvise
