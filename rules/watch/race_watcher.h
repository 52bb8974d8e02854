#pragma once

#include <optional>
#include <vector>

#include "rules/watch/watching.h"

namespace gpuadvise::rules {

/// Two threads touch one shared address, one of them writes, and neither access happens before the other.
struct Race {
  int writer = 0;  // indices into Profile::accesses
  int other = 0;
  int writerThread = 0;
  int otherThread = 0;
  bool sameWarp = false;
  bool bothWrite = false;
  Dim3 block{};
};

struct Races {
  std::vector<Race> found;
  std::vector<Execution::Gap> gaps;  // why some accesses were not judged
};

/// Returns Races.
std::unique_ptr<Watcher> watchRaces(const Watched& watched);

}  // namespace gpuadvise::rules
