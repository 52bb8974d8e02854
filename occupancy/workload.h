#pragma once

// What one launch asks of a card. Amounts are totals over the launch unless they say otherwise.
namespace gpuadvise {

/// Warp instructions.
struct Instructions {
  double issued = 0;
  double fp32 = 0;
  double fp64 = 0;
  double integer = 0;
  double special = 0;
  double tensorFma = 0;  // as many dense FP16 multiply-adds as would take the same time
};

struct Traffic {
  double l1Cycles = 0;  // the L1 and shared memory are one unit, so these two add up
  double sharedCycles = 0;
  double l2ReadSectors = 0;
  double l2ReadRequests = 0;  // one for each 128-byte line that a warp asks for
  double l2WriteSectors = 0;
  double l2WriteRequests = 0;
  double dramReadBytes = 0;
  double dramWriteBytes = 0;
  double dramScatteredLines = 0;  // lines that are fetched apart from their neighbours
  double atomicCycles = 0;        // at the busiest part of L2: see atomicCycles()
  double bulkReadBytes = 0;       // these two are from and to L2, and not among its sectors
  double bulkWriteBytes = 0;
  double bulkSharedBytes = 0;  // a multicast counts in each block

  void add(const Traffic& other, double factor = 1);
};

/// What the slowest warp of a block waits for, one thing after another.
struct CriticalPath {
  double cycles = 0;        // arithmetic, branches, shared memory and L1 hits
  double l2Trips = 0;       // waits for loads that L2 serves; loads that are in flight together count once
  double dramTrips = 0;     // likewise
  double linesPerTrip = 1;  // how many lines such a wait is for
  double barriers = 0;
  double barriersBetweenTrips = 0;  // of those, the ones after the first trip and before the last
  double fillingTrips = 0;          // of the trips, those that only fill shared memory before a barrier
};

/// A block's loop over stages that bulk copies fill. Its cycles are not part of the CriticalPath.
struct Pipeline {
  double steps = 0;  // 0 where there is none
  double stages = 1;
  double stageBytes = 0;
  double fromDram = 0;        // the share of the steps that wait for DRAM
  double producerCycles = 0;  // these two are over all steps, without waits and asynchronous products
  double consumerCycles = 0;
  double awaitedProducts = 0;  // the share of the block's products that one consumer waits for before its next step
};

struct Workload {
  double blocks = 0;
  int warpsPerBlock = 1;
  double busyWarpsPerBlock = 1;    // the mean, without those that leave at once
  double sparedWarpsPerBlock = 0;  // how many more an inner block has, since blocks on the edge have fewer
  int blocksPerSm = 1;
  Instructions instructions;
  Traffic traffic;
  CriticalPath path;
  Pipeline pipeline;
  int clusterBlocks = 1;
  bool hasWideProducts = false;  // one warp's product uses all of an SM's tensor cores
};

}  // namespace gpuadvise
