#include "rules/watch/races.h"

#include <algorithm>

#include "rules/watch/sights.h"

namespace gpuadvise::rules {

bool canJudgeRaces(const Subject& subject) {
  const Run& run = subject.launch->run;
  for (const auto& [reason, location] : run.seen<Races>().gaps)
    leaveUnchecked(subject, std::string(reason), location.line > 0 ? std::optional(location) : std::nullopt);
  // A barrier that some threads miss is a finding of its own.
  const auto explains = [&](const BarrierVisits& barrier) {
    return barrier.othersWaitLater || barrier.unevenCounts ||
           (barrier.missedBySome && !subject.kernel->facts->barriers.empty());
  };
  if (run.seen<Races>().found.empty() || std::ranges::none_of(run.seen<Barriers>().visited, explains)) return true;
  leaveUnchecked(subject, "some threads miss a barrier, which may explain a race");
  return false;
}

std::vector<SiteRace> firstRaces(const Run& run, bool insideWarp) {
  std::map<int, const AccessSite*> siteOf;
  for (const AccessSite& site : run.sites) {
    for (const int member : site.members) siteOf[member] = &site;
  }
  std::map<std::tuple<std::int64_t, std::string, int>, SiteRace> first;
  std::set<std::int64_t> betweenWarps;
  const auto order = [](const SiteRace& found) {
    return std::tie(found.writer->object, found.race.sameWarp, found.race.bothWrite, found.writer->instruction,
                    found.other->instruction);
  };
  for (const Race& race : run.seen<Races>().found) {
    const SiteRace found{siteOf[race.writer], siteOf[race.other], race};
    if (found.writer == nullptr || found.other == nullptr || (race.bothWrite && found.writer == found.other)) continue;
    const AccessSite& writer = *found.writer;
    if (!race.sameWarp) betweenWarps.insert(writer.object);
    const auto [kept, isNew] = first.try_emplace({writer.object, writer.location.file, writer.location.line}, found);
    if (order(found) < order(kept->second)) kept->second = found;
  }
  std::vector<SiteRace> races;
  for (const auto& [line, found] : first) {
    if (insideWarp ? !betweenWarps.contains(found.writer->object) : !found.race.sameWarp) races.push_back(found);
  }
  std::ranges::sort(races, {}, order);
  return races;
}

const AccessSite* raceBehindMissingBarrier(const Run& run) {
  std::set<std::int64_t> arrays;
  for (const SiteRace& found : firstRaces(run, false)) arrays.insert(found.writer->object);
  for (const AccessSite& site : run.sites) {
    const auto isInsideWarp = [&](const Race& race) {
      return race.sameWarp && std::ranges::count(site.members, race.writer) > 0;
    };
    if (arrays.contains(site.object) && std::ranges::any_of(run.seen<Races>().found, isInsideWarp)) return &site;
  }
  return nullptr;
}

Evidence raceEvidence(const Subject& subject) {
  const bool isFlat = !subject.kernel->code.readsThreadIndex[1] && subject.launch->run.profile.barriers > 0;
  return groundIf(!isFlat, subject.launch->evidence.block);
}

}  // namespace gpuadvise::rules
