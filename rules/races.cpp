#include "rules/races.h"

#include <algorithm>

namespace gpuadvise::rules {

std::vector<SiteRace> firstRaces(const Run& run, bool insideWarp) {
  std::map<int, const AccessSite*> siteOf;
  for (const AccessSite& site : run.sites) {
    for (const int member : site.members) siteOf[member] = &site;
  }
  std::map<std::tuple<std::int64_t, std::string, int>, SiteRace> first;
  std::set<std::int64_t> betweenWarps;
  const auto order = [](const SiteRace& found) {
    return std::tie(found.writer->object, found.race.sameWarp, found.writer->instruction, found.other->instruction);
  };
  for (const Race& race : run.profile.races) {
    const SiteRace found{siteOf[race.writer], siteOf[race.other], race};
    if (found.writer == nullptr || found.other == nullptr) continue;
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
    if (arrays.contains(site.object) && std::ranges::any_of(run.profile.races, isInsideWarp)) return &site;
  }
  return nullptr;
}

Evidence raceEvidence(const Subject& subject) {
  const bool isFlat = !subject.kernel->code.readsThreadIndex[1] && !subject.launch->run.profile.barriers.empty();
  return groundIf(!isFlat, subject.launch->evidence.block);
}

}  // namespace gpuadvise::rules
