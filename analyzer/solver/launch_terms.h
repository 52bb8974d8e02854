#pragma once

#include "analyzer/model/launch_config.h"
#include "analyzer/model/source_facts.h"
#include "analyzer/solver/ranges.h"

namespace gpuadvise::solver {

/// No card has more memory, so a witness that needs more is none.
constexpr std::int64_t kMostDeviceBytes = std::int64_t{288} << 30;

/// A side of the grid that is a count, divided and rounded up.
struct RoundedSide {
  Term count;
  Term step;  // how much of the count one block takes
};

/// The host's side of one launch, with its sizes free. Pointers, reals and made-up values keep their stand-ins.
struct LaunchTerms {
  LaunchTerms(const LaunchSite& original, const Bindings& standIns, const LaunchLimits& limits);

  /// Where one figure passes one limit. `whyItCannotStart` has the last word on that.
  struct Failure {
    LaunchPart part;
    Violation::Limit limit;
    Term happens;
  };

  /// The host's conditions that bear on a formula, directly or through each other.
  Term guardsOf(const Term& formula) const;

  std::optional<RoundedSide> roundedSide(int dimension) const;

  LaunchSite site;
  std::vector<Failure> failures;
  Term starts = truth(true);
  Term fitsMemory = truth(true);
  bool isMadeUp = false;  // a stand-in that is not free decides its shape, or an integer argument
  Domain fromZero;        // what the host's conditions allow, without negative sizes
  Domain fromOne;         // also without empty ones
};

}  // namespace gpuadvise::solver
