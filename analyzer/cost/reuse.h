#pragma once

#include <vector>

#include "analyzer/cost/access_shape.h"
#include "occupancy/card.h"

namespace gpuadvise::cost {

/// How a launch sits on a card.
struct Residence {
  const Card* card = nullptr;
  double blocks = 0;
  double blocksPerSm = 1;  // at one time, and no more than the grid gives
  double l1Bytes = 0;      // what their shared memory leaves
  bool warm = true;        // data that fits L2 is there from the launch before
};

/// What the caches let through of one global access, over the launch.
struct Misses {
  double l2Sectors = 0;  // these two for loads only: stores always go to L2
  double l2Requests = 0;
  double dramBytes = 0;
  double dramFillBytes = 0;  // read to complete the sectors that a store leaves partly written
  double dramScatteredLines = 0;
  double waits = 0;        // the chance that a request has to wait for L2 or DRAM
  double waitedLines = 0;  // for each request
  double distinctBytes = 0;
  double coldShare = 0;   // of those, that come from DRAM
  double sharers = 1;     // blocks that run at the same time, and read the same data
  bool isPaired = false;  // neighbouring SMs load the same bytes at the same time
  int row = 0;            // accesses that continue each other in memory have the same one, and miss L2 together
};

/// For each of `profile.accesses`.
std::vector<Misses> findMisses(const ir::Program& program, const machine::LaunchInput& input, const Profile& profile,
                               const std::vector<AccessShape>& shapes, const Residence& residence);

}  // namespace gpuadvise::cost
