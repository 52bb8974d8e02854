#pragma once

#include <map>
#include <set>
#include <vector>

#include "analyzer/model/geometry.h"

// What one rule sees and another must know, to stay silent on a fault that is not its own.
namespace gpuadvise::rules {

/// From index-overflow, by access.
struct IndexOverflow {
  Location arithmetic;
  std::int64_t exact = 0;
};

struct BarrierVisits {
  Location location;
  bool missedBySome = false;     // some threads of a block never reach it, while others do
  bool unevenCounts = false;     // threads that reach it do so a different number of times
  bool dependsOnData = false;    // data that differs between lanes decides who reaches it
  bool othersWaitLater = false;  // those that miss it go on to another barrier
};

/// From divergent-barrier.
struct Barriers {
  std::vector<BarrierVisits> visited;
  std::set<Location> splits;  // branches that threads of one block take differently
};

/// The floating-point warp instructions of some lines that are the same in every thread.
struct UniformMath {
  double instructions = 0;
  double fp64 = 0;
  double runs = 0;   // how often each warp of the launch runs the most repeated of them
  double lanes = 0;  // its mean number of active lanes
  bool root = false;
  bool division = false;
  bool exponential = false;
};

/// From redundant-math.
struct UniformLines {
  std::map<std::pair<std::string, int>, UniformMath> byLine;

  UniformMath between(const std::string& file, int firstLine, int lastLine) const;
};

}  // namespace gpuadvise::rules
