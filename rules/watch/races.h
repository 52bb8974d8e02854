#pragma once

#include "rules/reporting.h"
#include "rules/watch/race_watcher.h"

namespace gpuadvise::rules {

struct SiteRace {
  const AccessSite* writer = nullptr;
  const AccessSite* other = nullptr;
  Race race;
};

/// Lists what was not judged. Returns whether the races that were seen can be trusted.
bool canJudgeRaces(const Subject& subject);

/// The first race of each line that writes a shared array, among those inside a warp or among those between warps. An
/// array with both kinds has one cause, a missing barrier.
std::vector<SiteRace> firstRaces(const Run& run, bool insideWarp);

/// The writer of a race inside a warp that `firstRaces` leaves out for that reason, or null.
const AccessSite* raceBehindMissingBarrier(const Run& run);

/// A race rests on the block's shape. An assumed one is trusted only in one dimension.
Evidence raceEvidence(const Subject& subject);

}  // namespace gpuadvise::rules
