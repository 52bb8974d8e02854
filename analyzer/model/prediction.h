#pragma once

#include <cstdint>
#include <string>

#include "analyzer/model/geometry.h"

namespace gpuadvise {

struct Prediction {
  double microseconds = 0;
  std::string bound;  // a name from occupancy/time_model.h, such as "dram"
  double dramBytes = 0;
  bool cardMeasured = false;  // false: the card's latencies are borrowed from one that was measured
  std::string caveat;         // why the time is rough, such as a loop whose length depends on data
};

/// One row of the block-size sweep.
struct Candidate {
  Dim3 block{1, 1, 1};
  Dim3 grid{1, 1, 1};
  std::int64_t dynamicSharedBytes = 0;
  double occupancyPercent = 0;
  double microseconds = 0;
  std::string bound;
  std::string rejected;  // why this launch would not compute the same thing; it then has no time
};

}  // namespace gpuadvise
