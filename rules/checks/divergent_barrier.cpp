#include "rules/evidence.h"

namespace gpuadvise::rules {
namespace {

/// What a run saw at a barrier, over all of its unrolled copies.
BarrierProfile observe(const GuardedBarrier& guarded, const Profile& profile) {
  BarrierProfile seen;
  const Range& range = guarded.barrier.range;
  for (const BarrierProfile& copy : profile.barriers) {
    if (copy.location.file != range.begin.file || copy.location.line < range.begin.line ||
        copy.location.line > range.endLine)
      continue;
    seen.missedBySome |= copy.missedBySome;
    seen.unevenCounts |= copy.unevenCounts;
    seen.dependsOnData |= copy.dependsOnData;
    seen.othersWaitLater |= copy.othersWaitLater;
  }
  // Threads that have returned miss every barrier, so then the condition itself must be seen to split the block.
  const Range& condition = guarded.condition.range;
  const bool splits = statementsIn(profile, condition.begin.file, condition.begin.line, condition.endLine).splitsBlock;
  return guarded.afterEarlyReturn && !splits ? BarrierProfile{} : seen;
}

bool diverges(const BarrierProfile& seen) { return seen.missedBySome || seen.unevenCounts; }

void check(const Subject& subject, Findings& findings) {
  const LaunchAnalysis& launch = *subject.launch;
  std::set<Range> conditions;
  for (const GuardedBarrier& guarded : subject.kernel->facts->barriers) {
    const BarrierProfile seen = observe(guarded, launch.run.profile);
    const bool atSomeSizes = !diverges(seen) && launch.awkward && diverges(observe(guarded, launch.awkward->profile));
    if ((!diverges(seen) && !seen.dependsOnData && !atSomeSizes) || !conditions.insert(guarded.condition.range).second)
      continue;
    // Threads that leave the kernel instead of waiting elsewhere may do no harm.
    const Evidence evidence = runEvidence(subject) | groundIf(!seen.othersWaitLater, Ground::Condition);
    const std::optional<Severity> severity =
        judge(subject, Claim::Fault, evidence, "some threads miss a barrier", guarded.barrier.range.begin);
    if (!severity) continue;
    Finding& finding = report(findings, *severity, guarded.barrier.range,
                              fmt::format("{} threads of a block reach this barrier",
                                          diverges(seen) || atSomeSizes ? "only some" : "data decides which"));
    if (atSomeSizes) finding.message += fmt::format(" when {} does not fill the last block", awkwardNames(launch));
    finding.notes.push_back(
        {fmt::format("'{}' differs between them", guarded.condition.text), guarded.condition.range.begin});
    finding.help = "move the barrier out of the condition, so that every thread reaches it equally often";
  }
}

}  // namespace

extern const Rule divergent_barrier;
const Rule divergent_barrier{
    .info = {.name = "divergent-barrier",
             .category = Category::Correctness,
             .severity = Severity::Error,
             .summary = "Only some threads of a block reach a barrier",
             .explanation = R"(`__syncthreads` must be reached by every thread of the block that is still running. Under
a condition that differs between them, the block may hang, or go on with data that is not there yet.

The condition must visibly depend on the thread, and running the launch must show threads on both sides of it. An early
`return` is not reported. It is an error where the threads that miss the barrier go on to another one.)",
             .bad = R"(__global__ void reduce(float* x) {
  __shared__ float part[256];
  int t = threadIdx.x;
  part[t] = x[blockIdx.x * 256 + t];
  __syncthreads();
  for (int gap = 128; gap > 0; gap /= 2) {
    if (t < gap) {
      part[t] += part[t + gap];
      __syncthreads();
    }
  }
  if (t == 0) x[blockIdx.x * 256] = part[0];
}

void run(float* x) { reduce<<<4096, 256>>>(x); }
)",
             .good = R"(__global__ void reduce(float* x) {
  __shared__ float part[256];
  int t = threadIdx.x;
  part[t] = x[blockIdx.x * 256 + t];
  __syncthreads();
  for (int gap = 128; gap > 0; gap /= 2) {
    if (t < gap) {
      part[t] += part[t + gap];
    }
    __syncthreads();
  }
  if (t == 0) x[blockIdx.x * 256] = part[0];
}

void run(float* x) { reduce<<<4096, 256>>>(x); }
)"},
    .onLaunch = check};

}  // namespace gpuadvise::rules
