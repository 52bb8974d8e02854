#pragma once

#include "rules/sizes/witnesses.h"
#include "rules/watch/races.h"

namespace gpuadvise::rules {

/// Words a race, as a finding that has no severity yet.
using RaceWording = Finding (*)(const Run& run, const SiteRace& race);

/// Reports a race on shared memory that the launch's own values do not show, inside a warp or between warps.
void checkRacesAtOtherSizes(const Subject& subject, bool insideWarp, RaceWording wording, Findings& findings);

}  // namespace gpuadvise::rules
