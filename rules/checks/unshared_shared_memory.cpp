#include <algorithm>

#include "rules/evidence.h"

namespace gpuadvise::rules {
namespace {

constexpr int kMostWords = 32;

void check(const Subject& subject, Findings& findings) {
  const Run& run = subject.launch->run;
  const auto isUnfollowed = [](const AccessSite& site) {
    return site.space == Space::Shared && (site.basis != Basis::Counted || site.object == 0);
  };
  if (volume(run.block) < 2 || run.profile.barriers.empty()) return;
  const auto isUnshared = [](const SharedArrayProfile& array) {
    return array.read && !array.crossesThreads && !array.readsUnwritten && array.wordsPerThread <= kMostWords;
  };
  const auto unfollowed = std::ranges::find_if(run.sites, isUnfollowed);
  for (const SharedArrayProfile& array : run.profile.sharedArrays) {
    if (!isUnshared(array)) continue;
    if (unfollowed != run.sites.end())
      return leaveUnchecked(subject, "an access to shared memory was not counted", rangeOf(*unfollowed).begin);
    Remedy remedy{.barriers = std::ranges::all_of(run.profile.sharedArrays, isUnshared)};
    for (const AccessSite& site : run.sites) {
      if (site.space == Space::Shared && site.object == array.object) remedy.removedAccesses.emplace_back(&site, 1);
    }
    if (remedy.removedAccesses.empty()) continue;
    const ArrayVariable* declared = findArray(*subject.kernel->facts, Space::Shared, array.name);
    Finding& finding = report(findings, remedy.barriers ? Severity::Warning : Severity::Note,
                              declared != nullptr ? declared->range : rangeOf(*remedy.removedAccesses[0].first),
                              fmt::format("no thread reads what another wrote to '{}'", array.name));
    finding.label = counted(array.wordsPerThread, "word") + " for each thread";
    finding.help = remedy.barriers ? "keep the values in local variables, and remove the barriers that guarded them"
                                   : "keep the values in local variables";
    finding.worth = worthOf(subject, remedy);
  }
}

}  // namespace

extern const Rule unshared_shared_memory;
const Rule unshared_shared_memory{
    .info = {.name = "unshared-shared-memory",
             .category = Category::Memory,
             .severity = Severity::Warning,
             .summary = "No thread reads what another put in shared memory",
             .explanation = R"(Shared memory pays where threads exchange or reuse data. Where each thread reads only
what it wrote itself, registers do the same job without the stores, the loads and the barriers.

The finding is given only where every shared access of the kernel was followed, and each thread keeps at most 32 words.)",
             .bad = R"(__global__ void square(const float* in, float* out) {
  __shared__ float staged[256];
  int i = blockIdx.x * 256 + threadIdx.x;
  staged[threadIdx.x] = in[i];
  __syncthreads();
  out[i] = staged[threadIdx.x] * staged[threadIdx.x];
}

void run(const float* in, float* out) { square<<<4096, 256>>>(in, out); }
)",
             .good = R"(__global__ void square(const float* in, float* out) {
  int i = blockIdx.x * 256 + threadIdx.x;
  float value = in[i];
  out[i] = value * value;
}

void run(const float* in, float* out) { square<<<4096, 256>>>(in, out); }
)"},
    .onLaunch = check};

}  // namespace gpuadvise::rules
