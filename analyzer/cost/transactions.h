#pragma once

#include <llvm/ADT/SmallVector.h>

#include "analyzer/machine/events.h"

// What the hardware counts for one warp's request. samples/access_corners.cu measures each rule.
namespace gpuadvise::cost {

using machine::firstLane;
using machine::forEachLane;
using machine::hasLane;
using machine::kAllLanes;
using machine::Lanes;
using machine::Mask;

constexpr int kLineBytes = 128;

struct Request {
  const Lanes& addresses;
  Mask mask;  // not empty
  int bytes;  // for each lane
  const ir::Instruction& instruction;
  const Lanes* otherSide = nullptr;  // of a cp.async: its addresses in the other space, unless data scatters them
};

/// The request as the hardware gets it, once ptxas has merged it with its neighbours.
Request requestOf(const machine::Access& access);

struct Cost {
  int transactions = 0;
  int ideal = 0;
};

/// The sectors of one 128-byte line that a request touches, as four bits.
struct LineUse {
  std::uint64_t line = 0;
  unsigned sectors = 0;
};
using LineUses = llvm::SmallVector<LineUse, kWarpSize>;

Cost globalCost(const Request& request, LineUses& lines);
Cost sharedCost(const Request& request);
Cost localCost(const Request& request);
Cost constantCost(const Request& request);

/// Whether the atomic, on shared memory, is a loop around a compare-and-swap.
bool retriesInShared(const ir::Instruction& instruction);

/// The first lane at each distinct address.
Mask laneForEachAddress(const Request& request);

/// The most lanes that share one address.
int busiestAddress(const Request& request);

}  // namespace gpuadvise::cost
