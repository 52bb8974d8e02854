#include <algorithm>

#include "rules/reporting.h"
#include "rules/watch/sights.h"
#include "rules/watch/watching.h"

namespace gpuadvise::rules {
namespace {

struct Overrun {
  std::int64_t offset = 0;  // in bytes
  std::int64_t size = 0;
  Dim3 block{};
  Dim3 thread{};
};

class BoundsWatcher : public Watcher {
 public:
  using Watcher::Watcher;

  void onAccess(const WarpState& warp, const machine::Access& access) override {
    const auto [size, isNew] = sizes_.try_emplace(access.place.object);
    if (isNew) size->second = watched_.context.addresses.sizeOf(access.place.object);
    if (!size->second || (access.lowest >= 0 && access.highest + access.bytes <= *size->second) ||
        !isCertain(warp, access))
      return;
    forEachLane(access.sizes != nullptr ? access.mask & ~access.sizes->unknown : access.mask, [&](int lane) {
      const std::int64_t offset = access.offsetOf(lane);
      const std::int64_t bytes = access.sizes != nullptr ? ir::signExtend(access.sizes->lanes[lane], 32) : access.bytes;
      if (!access.isInPlace(lane) || (offset >= 0 && offset + bytes <= *size->second)) return;
      const Dim3 thread = machine::threadAt(watched_.context.input.block, warp.firstThread + lane);
      overruns_.try_emplace(access.index, Overrun{offset, *size->second, warp.block->index, thread});
    });
  }

  std::any finish(const Run& /*run*/) override { return std::move(overruns_); }

  std::string fault(const Profile& profile) const override {
    return overruns_.empty()
               ? ""
               : fmt::format("it would go past the end of '{}'", profile.accesses[overruns_.begin()->first].base);
  }

 private:
  std::map<std::int64_t, std::optional<std::int64_t>> sizes_;
  ByAccess<Overrun> overruns_;
};

std::string launchIndex(const Dim3& index) {
  return index[1] == 0 && index[2] == 0 ? std::to_string(index[0]) : fmt::format("({})", fmt::join(index, ", "));
}

/// Null where another rule has the cause.
const Overrun* overrunAt(const Run& run, const AccessSite& site) {
  const auto* overrun = seenAt<Overrun>(run, site);
  return overrun != nullptr && overrun->size > 0 && seenAt<IndexOverflow>(run, site) == nullptr && !site.inLibrary
             ? overrun
             : nullptr;
}

void addEvidence(Finding& finding, const AccessSite& site, const Overrun& fault, const Subject& subject) {
  finding.label =
      fmt::format("thread {} of block {} is at byte {} of {}", launchIndex(fault.thread), launchIndex(fault.block),
                  grouped(static_cast<double>(fault.offset)), grouped(static_cast<double>(fault.size)));
  const auto allocation = subject.target.source->allocations.find(site.object);
  if (allocation != subject.target.source->allocations.end())
    finding.notes.push_back(
        {fmt::format("'{}' is allocated here", allocation->second.name), allocation->second.location});
  finding.help = site.space == Space::Global
                     ? "guard the access with a test of the index, or allocate for the whole grid"
                     : "make the array large enough for this launch, or guard the access";
}

void leaveUnknownBounds(const Subject& subject) {
  constexpr std::size_t kMostNames = 3;
  std::vector<std::string> names;
  for (const AccessSite& site : subject.launch->run.sites) {
    const bool hasSize = site.space != Space::Global || subject.launch->site->bufferBytes.contains(site.object) ||
                         std::ranges::any_of(subject.target.source->variables,
                                             [&](const auto& variable) { return variable.second.name == site.base; });
    if (hasSize || site.basis > Basis::Estimated || site.inLibrary) continue;
    if (std::ranges::count(names, arrayName(site)) == 0) names.push_back(arrayName(site));
  }
  if (names.size() > kMostNames) {
    names[kMostNames - 1] = fmt::format("{} more", names.size() - kMostNames + 1);
    names.resize(kMostNames);
  }
  if (!names.empty()) leaveUnchecked(subject, fmt::format("no size is known for {}", fmt::join(names, ", ")));
  for (const Space space : {Space::Global, Space::Shared}) leaveDataAddresses(subject, space);
}

/// Outside global memory the array's size does not follow the arguments, which only decide who gets to the access.
Evidence overrunEvidence(const Subject& subject, const AccessSite& site) {
  const LaunchEvidence& launch = subject.launch->evidence;
  return runEvidence(subject) | site.addressEvidence | launch.block |
         (site.space == Space::Global ? launch.sizes()
                                      : launch.sharedBytes | launch.arguments.assumedAs(Ground::Witness));
}

void check(const Subject& subject, Findings& findings) {
  const LaunchAnalysis& launch = *subject.launch;
  leaveUnknownBounds(subject);
  std::set<std::pair<std::string, int>> lines;
  const auto isNew = [&](const AccessSite& site) {
    return lines.emplace(site.location.file, site.location.line).second;
  };
  std::set<std::int64_t> overrun;
  Causes<std::int64_t> buffers;
  for (const AccessSite& site : launch.run.sites) {
    const Overrun* fault = overrunAt(launch.run, site);
    if (fault == nullptr) continue;
    overrun.insert(site.object);
    const std::optional<Severity> severity =
        judge(subject, Claim::Fault, overrunEvidence(subject, site), "an access is out of bounds", rangeOf(site).begin);
    if (!severity || !isNew(site)) continue;
    const bool before = fault->offset < 0;
    Finding& finding =
        report(findings, *severity, site,
               fmt::format("{} {} {} of {}", describe(site), site.kind == AccessKind::Load ? "reads" : "writes",
                           before ? "before the start" : "past the end", arrayName(site)));
    addEvidence(finding, site, *fault, subject);
    noteAssumptions(finding, launch.run);
    buffers.foldLast(findings, site.object);
  }
  if (!launch.awkward || !launch.inSource) return;
  for (const AccessSite& site : launch.awkward->sites) {
    const Overrun* fault = overrunAt(*launch.awkward, site);
    if (fault == nullptr || site.space != Space::Global || overrun.contains(site.object) || !isNew(site)) continue;
    Finding& finding = report(findings, Severity::Note, rangeOf(site),
                              fmt::format("{} goes past the end of {} when {} does not fill the last block",
                                          describe(site), arrayName(site), awkwardNames(launch)));
    addEvidence(finding, site, *fault, subject);
    noteAssumptions(finding, *launch.awkward);
    buffers.foldLast(findings, site.object);
  }
}

}  // namespace

extern const Rule out_of_bounds;
const Rule out_of_bounds{
    .info = {.name = "out-of-bounds",
             .category = Category::Correctness,
             .severity = Severity::Error,
             .summary = "A thread goes past the end of an array or an allocation",
             .explanation = R"(The first and last blocks of the launch are always run, and each address is compared
with the size of what it points into: a `__shared__` or `__constant__` array, the launch's dynamic shared memory, or a
`cudaMalloc` in the same file. The usual cause is a grid that is rounded up, and a kernel with no guard.

Accesses that data guards or steers are not judged. Where only some sizes go out of bounds, the finding is a note.)",
             .bad = R"(__global__ void clear(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = 0;
}

void run() {
  int n = 1000000;
  float* x;
  cudaMalloc(&x, n * sizeof(float));
  clear<<<(n + 255) / 256, 256>>>(x, n);
}
)",
             .good = R"(__global__ void clear(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
}

void run() {
  int n = 1000000;
  float* x;
  cudaMalloc(&x, n * sizeof(float));
  clear<<<(n + 255) / 256, 256>>>(x, n);
}
)"},
    .onLaunch = check,
    .watcher = watchWith<BoundsWatcher>};

}  // namespace gpuadvise::rules
