#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "rules/rule.h"

namespace gpuadvise::rules {

/// What a change to the source would do to a launch.
struct Remedy {
  std::vector<const AccessSite*> idealAccesses;  // become coalesced, aligned, free of conflicts or uncontended
  std::vector<std::pair<const AccessSite*, double>> removedAccesses;  // this fraction of the requests goes
  double instructions = 0;                                            // warp instructions that go
  double fp64 = 0;                                                    // the part of them on that pipe
  double fp64ToFp32 = 0;
  double fp64Conversions = 0;  // that go
  bool spills = false;         // all go
  bool barriers = false;       // all go
  std::optional<Dim3> block;   // the same threads in blocks of this shape
};

/// Empty where the launch has no predicted time.
std::optional<Worth> worthOf(const Subject& subject, const Remedy& remedy);

/// The worth of turning the subject's launch, which must have a predicted time, into `after`.
Worth worthOf(const Subject& subject, const Workload& after);
Worth worthOfTime(const Subject& subject, double microsecondsAfter);

/// Whether a remedy gains too little for a warning, on this card and on the other common ones.
bool gainsLittle(const Subject& subject, const std::optional<Worth>& worth);

/// Many lines can each gain little, and together much. The first among them then gets the worth of `all`.
void priceTogether(const Subject& subject, const Remedy& all, Findings& findings);

}  // namespace gpuadvise::rules
