#include "rules/sizes/witnesses.h"
#include "rules/watch/sights.h"
#include "rules/watch/watching.h"

namespace gpuadvise::rules {
namespace {

/// Counts how often each thread of the first blocks reaches each barrier that waits for all.
class BarrierWatcher : public Watcher {
 public:
  using Watcher::Watcher;

  void beginWarp(const WarpState& warp) override {
    if (SharedWords::covers(*warp.block))
      forEachLane(warp.threads, [&](int lane) { threads_.push_back(warp.firstThread + lane); });
  }

  void onBarrier(const WarpState& warp, int at, Mask mask) override {
    constexpr int kMostThreads = 1024;
    if (!SharedWords::covers(*warp.block) || program_.instructions[at].countsArrivals()) return;
    barriers_[at].dependsOnData |= std::ranges::any_of(
        warp.open, [&](const machine::OpenBranch& branch) { return branch.scattered || followsThread(branch.block); });
    std::vector<double>& arrivals = arrivals_[at];
    arrivals.resize(kMostThreads);
    forEachLane(mask, [&](int lane) { arrivals[warp.firstThread + lane] += warp.repetitions; });
    countsExact_ &= !warp.cutShort;
  }

  void onBranch(const WarpState& warp, int block, Mask taken, Mask notTaken) override {
    if (!SharedWords::covers(*warp.block) || !program_.blocks[block].meetsOthers || !followsThread(block)) return;
    if (taken != 0 && notTaken != 0) splitting_.insert(block);
    auto& [yes, no] = outcomes_[block][warp.firstThread];
    (taken != 0 ? yes : no) += warp.repetitions;
  }

  void endBlock(const BlockRun& /*block*/) override {
    if (std::exchange(countsExact_, true)) judge();
    threads_.clear();
    arrivals_.clear();
    outcomes_.clear();
  }

  std::any finish(const Run& /*run*/) override {
    Barriers seen;
    for (const auto& [at, barrier] : barriers_) seen.visited.emplace_back(barrier).location = program_.locationOf(at);
    for (const int block : splitting_) seen.splits.insert(program_.locationOf(program_.blocks[block].end - 1));
    return seen;
  }

  std::string fault(const Profile& /*profile*/) const override {
    const auto isMissed = [](const auto& entry) { return entry.second.missedBySome || entry.second.unevenCounts; };
    return std::ranges::any_of(barriers_, isMissed) ? "some threads would miss a barrier" : "";
  }

 private:
  bool followsThread(int block) const {
    return (program_.dependenceOf(program_.terminatorOf(block).sources[0]) & ir::kOnThread) != 0;
  }

  void judge() {
    for (auto at = arrivals_.begin(); at != arrivals_.end(); ++at) {
      BarrierVisits& barrier = barriers_[at->first];
      const double most = std::ranges::max(at->second);
      for (const int thread : threads_) {
        const double count = at->second[thread];
        if (count > most - 0.5) continue;
        (count == 0 ? barrier.missedBySome : barrier.unevenCounts) = true;
        barrier.othersWaitLater |=
            std::any_of(std::next(at), arrivals_.end(), [&](const auto& later) { return later.second[thread] > 0; });
      }
    }
    for (const auto& [block, warps] : outcomes_) {
      const auto differs = [&first = warps.begin()->second](const auto& warp) { return warp.second != first; };
      if (std::ranges::any_of(warps, differs)) splitting_.insert(block);
    }
  }

  bool countsExact_ = true;
  std::vector<int> threads_;
  std::map<int, std::vector<double>> arrivals_;                       // by instruction and thread
  std::map<int, std::map<int, std::pair<double, double>>> outcomes_;  // by basic block and warp
  std::map<int, BarrierVisits> barriers_;
  std::set<int> splitting_;
};

/// What a run saw at a barrier, over all of its unrolled copies.
BarrierVisits observe(const GuardedBarrier& guarded, const Run& run) {
  const auto& barriers = run.seen<Barriers>();
  BarrierVisits seen;
  const Range& range = guarded.barrier.range;
  for (const BarrierVisits& copy : barriers.visited) {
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
  const auto split = barriers.splits.lower_bound({condition.begin.file, condition.begin.line});
  const bool splits = split != barriers.splits.end() && *split < Location{condition.begin.file, condition.endLine + 1};
  return guarded.afterEarlyReturn && !splits ? BarrierVisits{} : seen;
}

bool diverges(const BarrierVisits& seen) { return seen.missedBySome || seen.unevenCounts; }

void addCause(Finding& finding, const GuardedBarrier& guarded) {
  finding.notes.push_back(
      {fmt::format("'{}' differs between them", guarded.condition.text), guarded.condition.range.begin});
  finding.help = "move the barrier out of the condition, so that every thread reaches it equally often";
}

bool checkPartialBlocks(const Subject& subject, const GuardedBarrier& guarded, Findings& findings) {
  for (const auto& [proposal, run] : subject.sizes->partialBlocks()) {
    if (!diverges(observe(guarded, run))) continue;
    FaultAtSizes fault(subject, proposal);
    fault.contradicts = fault.needsWholeBlocks(subject);
    Finding& finding = report(subject, findings, Claim::Fault, fault, guarded.barrier.range,
                              "only some threads of a block reach this barrier" + fault.when());
    finding.label = "with " + witnessText(fault.witness);
    addCause(finding, guarded);
    return true;
  }
  return false;
}

void check(const Subject& subject, Findings& findings) {
  const LaunchAnalysis& launch = *subject.launch;
  std::set<Range> conditions;
  for (const GuardedBarrier& guarded : subject.kernel->facts->barriers) {
    const BarrierVisits seen = observe(guarded, launch.run);
    if (conditions.contains(guarded.condition.range)) continue;
    if (!diverges(seen) && !seen.dependsOnData) {
      if (checkPartialBlocks(subject, guarded, findings)) conditions.insert(guarded.condition.range);
      continue;
    }
    conditions.insert(guarded.condition.range);
    // Threads that leave the kernel instead of waiting elsewhere may do no harm.
    const Evidence evidence = runEvidence(subject) | groundIf(!seen.othersWaitLater, Ground::Condition);
    const std::optional<Severity> severity =
        judge(subject, Claim::Fault, evidence, "some threads miss a barrier", guarded.barrier.range.begin);
    if (!severity) continue;
    Finding& finding = report(
        findings, *severity, guarded.barrier.range,
        fmt::format("{} threads of a block reach this barrier", diverges(seen) ? "only some" : "data decides which"));
    addCause(finding, guarded);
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
    .onLaunch = check,
    .watchers = {watchWith<BarrierWatcher>}};

}  // namespace gpuadvise::rules
