#include "analyzer/pipeline/access_sites.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

#include "analyzer/pipeline/access_match.h"

namespace gpuadvise {
namespace {

constexpr std::int64_t kStepsForCure = 24000;
constexpr double kCured = 1.1;
constexpr double kClearlyLess = 0.9;
constexpr std::int64_t kTileRowBytes = 16;
constexpr std::int64_t kBankRowBytes = 128;

template <typename T>
void keepFirst(std::optional<T>& kept, const std::optional<T>& other) {
  if (!kept) kept = other;
}

void addRows(RowStarts& rows, const RowStarts& more) {
  rows.divisor = std::gcd(rows.divisor, more.divisor);
  if (more.first) rows.add(*more.first);
}

void merge(AccessSite& site, const AccessProfile& access) {
  if (access.basis == Basis::NotReached) return;
  if (site.basis == Basis::NotReached) {
    static_cast<AccessProfile&>(site) = access;
    return;
  }
  if (access.basis > site.basis) {
    site.basis = access.basis;
    site.reason = access.reason;
  }
  if (access.waste() > site.waste() && access.sample) site.sample = access.sample;
  site.counts.add(access.counts);
  site.bytesPerLane = std::max(site.bytesPerLane, access.bytesPerLane);
  site.inLoop |= access.inLoop;
  site.dynamicIndex |= access.dynamicIndex;
  site.addressEvidence |= access.addressEvidence;
  site.lowestOffset = std::min(site.lowestOffset, access.lowestOffset);
  site.highestOffset = std::max(site.highestOffset, access.highestOffset);
  // Unrolled copies show the step of the loop as it was written.
  if (const std::int64_t gap = site.firstOffset && access.firstOffset ? *access.firstOffset - *site.firstOffset : 0;
      gap != 0) {
    if (site.strides.step.value_or(0) == 0 || std::abs(gap) < std::abs(*site.strides.step)) site.strides.step = gap;
  }
  addRows(site.gridRows, access.gridRows);
  addRows(site.blockRows, access.blockRows);
  keepFirst(site.strides.threadX, access.strides.threadX);
  keepFirst(site.strides.threadY, access.strides.threadY);
  keepFirst(site.reloadedStore, access.reloadedStore);
  keepFirst(site.outOfBounds, access.outOfBounds);
  keepFirst(site.misalignedOffset, access.misalignedOffset);
  keepFirst(site.overflow, access.overflow);
}

/// `alignment` is what the array's accesses need, as far as the PTX shows.
std::vector<warp::Relayout> layoutsToTry(const AccessSite& site, int bytes, std::int64_t alignment,
                                         const KernelFacts& facts) {
  const auto array = llvm::find_if(
      facts.arrays, [&](const ArrayVariable& each) { return each.space == Space::Shared && each.name == site.base; });
  const bool hasRows = array != facts.arrays.end() && array->extents.size() > 1;
  const std::int64_t stride = std::abs(site.strides.threadX.value_or(0));
  const std::int64_t across = std::abs(site.strides.threadY.value_or(0));
  if (array != facts.arrays.end()) alignment = std::max(alignment, array->accessAlignment);
  const std::int64_t element = std::lcm(std::max(hasRows ? array->elementBytes : bytes, 4), alignment);
  std::vector<warp::Relayout> layouts;
  if (!hasRows && stride > bytes && stride < kBankRowBytes && site.strides.step &&
      std::abs(*site.strides.step) < stride)
    layouts.push_back({site.object, stride, 0, bytes});
  const std::int64_t row = hasRows                       ? array->extents.back() * array->elementBytes
                           : stride >= kBankRowBytes / 2 ? stride
                           : across >= kBankRowBytes     ? across
                                                         : kBankRowBytes;
  for (std::int64_t padding = element; padding <= kBankRowBytes / 2 && row > 0; padding *= 2)
    layouts.push_back({site.object, row, padding});
  return layouts;
}

/// The smallest change that cures the array's accesses taken together.
std::optional<LayoutCure> bestLayout(const ptx::Program& program, const warp::LaunchInput& input,
                                     const KernelFacts& facts, const Run& run, const AccessSite& culprit) {
  const auto isOfArray = [&](const AccessProfile& access) {
    return access.space == Space::Shared && access.object == culprit.object;
  };
  const auto wasteIn = [&](const Profile& profile) {
    Counts total;
    for (const AccessProfile& access : llvm::make_filter_range(profile.accesses, isOfArray)) total.add(access.counts);
    return total.ideal > 0 ? total.transactions / total.ideal : std::numeric_limits<double>::infinity();
  };
  const bool hasTiles = llvm::any_of(run.sites, [&](const AccessSite& site) { return isOfArray(site) && site.isTile; });
  const double accepted = std::min(kCured, std::max(1.0, kClearlyLess * wasteIn(run.profile)));
  for (const warp::Relayout& layout :
       layoutsToTry(culprit, program.instructions[culprit.instruction].bytes, hasTiles ? kTileRowBytes : 1, facts)) {
    const double waste =
        wasteIn(warp::execute(program, input, {.steps = kStepsForCure, .inspect = false, .relayout = layout}));
    if (waste <= accepted + 1e-6)
      return LayoutCure{layout.rowBytes, layout.paddingBytes, layout.interleaveBytes, waste};
  }
  return std::nullopt;
}

}  // namespace

std::vector<AccessSite> groupIntoSites(const Run& run, const LaunchSite& launch, const KernelFacts& facts) {
  std::map<std::pair<AccessStatement, const AccessExpression*>, std::size_t> indices;
  std::vector<AccessSite> sites;
  for (const auto& [index, expression] : matchAccesses(run, launch, facts)) {
    const AccessProfile& access = run.profile.accesses[index];
    const auto [place, isFirst] = indices.try_emplace({statementOf(access), expression}, sites.size());
    if (isFirst) {
      sites.push_back({access, expression});
    } else {
      merge(sites[place->second], access);
    }
    sites[place->second].members.push_back(index);
  }
  // What never ran has no base, and is left out where a copy of it did run.
  std::set<std::tuple<std::string, int, AccessKind>> reached;
  for (const AccessSite& site : sites) {
    if (site.basis != Basis::NotReached) reached.emplace(site.location.file, site.location.line, site.kind);
  }
  std::erase_if(sites, [&](const AccessSite& site) {
    return site.basis == Basis::NotReached && reached.contains({site.location.file, site.location.line, site.kind});
  });
  return sites;
}

void findCures(const ptx::Program& program, const warp::LaunchInput& input, const KernelFacts& facts,
               double conflictRatio, Run& run) {
  std::map<std::int64_t, const AccessSite*> worst;
  const auto excess = [](const AccessSite* site) {
    return site == nullptr ? 0 : site->counts.transactions - site->counts.ideal;
  };
  for (const AccessSite& site : run.sites) {
    const bool conflicts = site.space == Space::Shared && site.kind != AccessKind::Atomic &&
                           site.basis <= Basis::Estimated && site.waste() >= conflictRatio - 0.05;
    if (conflicts && excess(&site) > excess(worst[site.object])) worst[site.object] = &site;
  }
  for (const auto& [object, culprit] : worst) {
    if (culprit == nullptr) continue;
    const std::optional<LayoutCure> cure = bestLayout(program, input, facts, run, *culprit);
    for (AccessSite& site : run.sites) {
      if (site.space == Space::Shared && site.object == object) site.cure = cure;
    }
  }
}

}  // namespace gpuadvise
