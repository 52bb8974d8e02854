#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/report.h"
#include "occupancy/workload.h"

namespace gpuadvise {

/// What one memory instruction adds to the workload.
struct AccessCost {
  Traffic actual;
  Traffic ideal;  // were it coalesced, aligned, free of conflicts and uncontended
};

/// The predicted time of a launch, and what trying other launches found.
struct Tuning {
  std::optional<Prediction> prediction;
  Workload workload;
  std::vector<AccessCost> accessCosts;  // for each of Profile::accesses
  double spillRequests = 0;
  Traffic spillTraffic;

  std::optional<Candidate> advice;
  std::optional<Candidate> adviceWithNewGrid;  // in place of `advice` where the source's grid would not follow it
  std::optional<Fix> adviceFix;
  bool adviceRoundsUp = false;  // the source's grid rounds down, which the advised one must not
  bool adviceReordersSums = false;
  bool stridesOverGrid = false;  // any grid does the same work
  std::string adviceNote;
  std::vector<Candidate> sweep;
};

}  // namespace gpuadvise
