#include "occupancy/time_model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "occupancy/measured.h"

// A launch is a closed queueing network. Each SM holds a fixed number of blocks. A block is either stalled as a whole
// (starting, or waiting for its first loads) or has its warps competing for the SM's units. L2 and DRAM serve the
// whole card, and their latency grows with their utilisation. Times are in cycles.
namespace gpuadvise {
namespace {

using namespace measured;

constexpr double kLanes = 32;
constexpr double kSector = 32;
constexpr double kSchedulers = 4;
constexpr double kInterferenceNorm = 6;  // chosen on tile sweeps: from 4 to 8, they rank alike
constexpr double kSaturated = 0.65;      // the utilisation from which a unit is named as the bound

/// Something that blocks queue for.
struct Unit {
  std::string_view name;
  double cycles = 0;          // of one block
  double copies = 1;          // in an SM; a warp stays with one of them
  bool servesBlocks = false;  // a block's life already has the time that its own warps queue for it
};

class Network {
 public:
  Network(const Card& card, const Workload& workload)
      : card_(card), work_(workload), sms_(smsForClusters(card, workload.clusterBlocks)) {
    const Instructions& count = workload.instructions;
    const Traffic& traffic = workload.traffic;
    const auto pipe = [&](std::string_view name, double operations, double rate) {
      return Unit{name, rate > 0 ? operations / rate / workload.blocks : 0, kSchedulers};
    };
    const double fromL2 =
        std::max(traffic.l2ReadSectors * kSector / kSmReadBytes, traffic.l2ReadRequests / kSmReadRequests);
    const double toL2 =
        std::max(traffic.l2WriteSectors * kSector / kSmWriteBytes, traffic.l2WriteRequests / kSmWriteRequests);
    tensor_ = pipe("tensor", count.tensorFma, card.rates.tensorFma).cycles;
    l1_ = (traffic.l1Cycles + traffic.sharedCycles) / workload.blocks;
    smUnits_ = {
        pipe("fp32", count.fp32 * kLanes, card.rates.fp32),
        pipe("fp64", count.fp64 * kLanes, card.rates.fp64),
        pipe("integer", count.integer * kLanes, card.rates.integer),
        pipe("special", count.special * kLanes, card.rates.special),
        workload.pipeline.steps > 0 || workload.hasWideProducts ? Unit{"tensor", tensor_, 1, true}
                                                                : Unit{"tensor", tensor_, kSchedulers},
        pipe("issue", count.issued * kLanes, card.rates.issue),
        {traffic.sharedCycles > traffic.l1Cycles ? "shared" : "l1", l1_},
        {"l2", (fromL2 + toL2) / workload.blocks},
        {"l2", traffic.bulkSharedBytes / kBulkSmBytes / workload.blocks, 1, true},
    };
    dram_ = dramCycles() / workload.blocks;
    l2_ = l2Cycles() / workload.blocks;
    atomics_ = traffic.atomicCycles / workload.blocks;
  }

  double cycles() const {
    const double wave = static_cast<double>(work_.blocksPerSm) * sms_;
    const double laterWaves = std::ceil(work_.blocks / wave) - 1;
    const double lastBlocks = work_.blocks - laterWaves * wave;
    const double firstWave = waveCycles(std::min(wave, work_.blocks), false);
    double total = firstWave;
    if (laterWaves >= 1) total += waveCycles(lastBlocks, false);
    if (laterWaves >= 2) total += (laterWaves - 1) * waveCycles(wave, true);
    if (work_.pipeline.steps <= 0) total = withInterference(total + drainCycles(firstWave, total));
    return std::max({total, work_.blocks * kDispatchCycles + waveCycles(1, false), powerLimitedCycles()});
  }

  /// Each unit with its cycles over the launch. Those of an SM are the fullest one's.
  std::vector<Unit> loads() const {
    std::vector<Unit> all = {{"dram", dram_ * work_.blocks},
                             {"l2", l2_ * work_.blocks},
                             {"atomics", atomics_ * work_.blocks},
                             {"tensor", powerLimitedCycles()},
                             {"dispatch", kDispatchCycles * work_.blocks}};
    for (const Unit& unit : smUnits_) all.push_back({unit.name, unit.cycles * std::ceil(work_.blocks / sms_)});
    return all;
  }

  Unit busiest() const {
    std::vector<Unit> all = loads();
    // A pipe that nearly fills the issue slots says more than "issue" does.
    std::ranges::find(all, "issue", &Unit::name)->cycles *= 0.85;
    return std::ranges::max(all, {}, &Unit::cycles);
  }

 private:
  /// A block's life when it has the SM's units to itself.
  struct Life {
    double stalled = 0;  // none of its warps can run
    double running = 0;
  };

  double powerLimitedCycles() const {
    return card_.rates.tensorFma >= kPowerLimitedRate ? tensor_ * work_.blocks / card_.sms / kPowerLimitedShare : 0;
  }

  /// Blocks drift apart as in a random walk of DRAM trips, and the last ones cannot keep DRAM busy. The rows
  /// dram_read_in_waves of bench/micro show it.
  double drainCycles(double wave, double total) const {
    return std::sqrt(wave * kDramLatency) * std::min(1.0, dram_ * work_.blocks / total);
  }

  /// While one part of the card holds the warps up, the others run dry. So each adds a little, the more the busier it
  /// is.
  double withInterference(double cycles) const {
    const std::vector<Unit> all = loads();
    const auto busiestOf = [&](std::initializer_list<std::string_view> names) {
      double most = 0;
      for (const Unit& unit : all) most = std::max(most, std::ranges::count(names, unit.name) > 0 ? unit.cycles : 0);
      return most;
    };
    std::array parts{busiestOf({"dram"}), busiestOf({"l2"}), busiestOf({"l1", "shared"}),
                     busiestOf({"issue", "fp32", "fp64", "integer", "special", "tensor"})};
    *std::ranges::max_element(parts) = cycles;
    double sum = 0;
    for (const double part : parts) sum += std::pow(part / cycles, kInterferenceNorm);
    return cycles * std::pow(sum, 1 / kInterferenceNorm);
  }

  /// A stage is filled, used, and only then filled again. So each turn through all stages takes at least a copy's
  /// latency and one step.
  Life pipelineLife(double l2Queue, double dramQueue) const {
    const Pipeline& pipeline = work_.pipeline;
    if (pipeline.steps <= 0) return {};
    const double latency = std::lerp(kBulkL2Latency + l2Queue, kBulkDramLatency + dramQueue, pipeline.fromDram) +
                           pipeline.stageBytes / kBulkSmBytes;
    const double use =
        std::max({pipeline.consumerCycles + pipeline.awaitedProducts * tensor_, tensor_, pipeline.producerCycles});
    const double turns = pipeline.steps / pipeline.stages;
    return {latency, std::max(use, turns * (latency + (use + pipeline.producerCycles) / pipeline.steps) - latency)};
  }

  double dramCycles() const {
    const Traffic& traffic = work_.traffic;
    const double bytes = traffic.dramReadBytes + traffic.dramWriteBytes;
    if (bytes <= 0) return 0;
    const double mix = 4 * traffic.dramReadBytes * traffic.dramWriteBytes / (bytes * bytes);
    const double bytesPerCycle = kDramEfficiency * card_.dramGbPerSecond / card_.clockGhz;
    return std::max(bytes, traffic.dramScatteredLines * kDramScatteredLineBytes) * (1 + kDramTurnaround * mix) /
           bytesPerCycle;
  }

  /// Data travels to and from L2 on separate paths, but every request goes the way that written data does.
  double l2Cycles() const {
    const Traffic& traffic = work_.traffic;
    const double requests = traffic.l2ReadRequests / kL2ReadRequests + traffic.l2WriteRequests / kL2WriteRequests;
    return std::max({requests, traffic.l2ReadSectors * kSector / kL2ReadBytes + traffic.bulkReadBytes / kBulkL2Bytes,
                     (traffic.l2WriteSectors * kSector + traffic.bulkWriteBytes) / kL2WriteBytes}) /
           card_.sms;
  }

  Life lifeAt(double dramUtilisation, double l2Utilisation) const {
    const CriticalPath& path = work_.path;
    const double l2Queue = kL2QueueCycles * l2Utilisation / (1 - l2Utilisation);
    const double dramQueue = kDramQueueCycles * dramUtilisation / (1 - dramUtilisation) + l2Queue;
    const double trips = path.l2Trips + path.dramTrips;
    const double lineDoublings = std::log2(std::max(1.0, path.linesPerTrip));
    const double waiting =
        path.l2Trips * (kL2Latency - kL1Latency + l2Queue + kL2LatencyPerDoubling * lineDoublings) +
        path.dramTrips * (kDramLatency - kL1Latency + dramQueue + kDramLatencyPerDoubling * lineDoublings);

    // The warps start together and meet at barriers, so they wait together once in each such phase.
    const double phases = std::min(trips, 1 + path.barriersBetweenTrips);
    // While a tile is filled, no warp of the block has other work to hide the wait behind.
    const double together = trips > 0 ? std::clamp(path.fillingTrips, phases, trips) / trips : 0;
    // A phase lasts until its slowest warp is done. Over many trips, the warps' luck evens out.
    const double spread = path.l2Trips * (kL2LatencyPerDoubling + l2Queue * std::numbers::ln2 / 2) +
                          path.dramTrips * (kDramLatencyPerDoubling + dramQueue * std::numbers::ln2 / 2);
    const double stragglers = spread * std::sqrt(trips > 0 ? phases / trips : 0) * std::log2(work_.busyWarpsPerBlock);

    const double turnover = kBlockTurnover + kBlockTurnoverPerWarp * work_.warpsPerBlock +
                            (work_.traffic.l2WriteSectors > 0 ? kStoreDrain : 0);
    const double barriers = path.barriers * (kBarrierLatency + kBarrierLatencyPerWarp * work_.warpsPerBlock);
    const double ownRequests = l1_ / work_.busyWarpsPerBlock;
    // The path's latencies are those of wide pipes. A narrow one, such as a GeForce's FP64, holds even a lone warp up.
    const Life pipeline = pipelineLife(l2Queue, dramQueue);
    double arithmetic = path.cycles + pipeline.running;
    for (const Unit& unit : smUnits_) {
      if (unit.copies > 1) arithmetic = std::max(arithmetic, unit.cycles * unit.copies / work_.busyWarpsPerBlock);
    }
    return {turnover + pipeline.stalled + stragglers + waiting * together,
            arithmetic + barriers + ownRequests + waiting * (1 - together)};
  }

  /// How long `blocks` running blocks take on one SM. Each unit is a queue with a fixed service time.
  double runningCycles(const Life& life, int blocks, bool wholeWarps) const {
    // Some SM has more than its share of inner blocks.
    const double warps =
        blocks * work_.busyWarpsPerBlock + (wholeWarps ? std::sqrt(blocks) * work_.sparedWarpsPerBlock : 0);
    double longest = life.running;
    for (const Unit& unit : smUnits_) {
      const double own = unit.servesBlocks ? unit.cycles : unit.cycles * unit.copies / work_.busyWarpsPerBlock;
      const double share = unit.servesBlocks ? blocks : warps / unit.copies;
      const double others = own * std::max(0.0, (wholeWarps && unit.copies > 1 ? std::ceil(share - 0.05) : share) - 1);
      const double gap = life.running - others;
      const double queued = (life.running + others + std::sqrt(gap * gap + 2 * own * others)) / 2;
      longest = std::max({longest, queued, others + own});
    }
    return longest;
  }

  /// Each load and each store that fills a tile waits for a turn of the running blocks' warps, while they keep L1 busy
  /// (fill_latency_beside_readers). They finish at `rate` blocks a cycle.
  double fillingQueue(int running, double rate) const {
    const double busy = rate * l1_;
    return 2 * work_.path.fillingTrips * busy * running * work_.busyWarpsPerBlock * kLanes / card_.rates.loadStore;
  }

  /// The time in which an SM finishes as many blocks as it holds, once they have drifted out of step.
  double steadyCycles(const Life& life, int resident) const {
    double likelihood = 1;  // of this many blocks running, relative to none
    double likelihoods = 1;
    double finishing = 0;
    double rate = 0;
    for (int running = 1; running <= resident; ++running) {
      const double stalled = life.stalled + fillingQueue(running - 1, rate);
      rate = running / runningCycles(life, running, false);
      likelihood *= (resident - running + 1) / stalled / rate;
      likelihoods += likelihood;
      finishing += likelihood * rate;
      finishing /= likelihoods;  // rescaled as it goes, since the terms can pass the range of a double
      likelihood /= likelihoods;
      likelihoods = 1;
    }
    return resident / finishing;
  }

  /// The fullest SM decides. Utilisations and the wave's time depend on each other, so the time is found by bisection.
  double waveCycles(double blocks, bool steady) const {
    const int resident = static_cast<int>(std::ceil(blocks / sms_));
    const auto needed = [&](double duration) {
      const Life life = lifeAt(blocks * dram_ / duration, blocks * l2_ / duration);
      return steady ? steadyCycles(life, resident) : life.stalled + runningCycles(life, resident, true);
    };
    double low = 1 + 1.001 * blocks * std::max({dram_, l2_, atomics_, steady ? kDispatchCycles : 0});
    double high = std::max(low, needed(low));
    while (high > 1.001 * low) {
      const double middle = std::sqrt(low * high);
      (needed(middle) > middle ? low : high) = middle;
    }
    return high;
  }

  const Card& card_;
  const Workload& work_;
  int sms_;
  std::array<Unit, 9> smUnits_;
  double tensor_ = 0;  // these five are for one block
  double l1_ = 0;
  double dram_ = 0;
  double l2_ = 0;
  double atomics_ = 0;
};

}  // namespace

TimeEstimate predictTime(const Card& card, const Workload& workload) {
  const Network network(card, workload);
  const double cycles = network.cycles();
  const double microseconds = cycles / card.clockGhz / 1000;
  if (microseconds < kLaunchMicroseconds) return {microseconds + kLaunchMicroseconds, "launch"};
  const Unit busiest = network.busiest();
  return {microseconds + kLaunchMicroseconds, busiest.cycles >= kSaturated * cycles ? busiest.name : "latency"};
}

std::map<std::string, double> unitLoads(const Card& card, const Workload& workload) {
  const Network network(card, workload);
  const double cycles = network.cycles() + kLaunchMicroseconds * card.clockGhz * 1000;
  std::map<std::string, double> percents;
  for (const Unit& unit : network.loads()) {
    if (unit.cycles <= 0) continue;
    double& percent = percents[std::string(unit.name)];
    percent = std::clamp(std::round(1000 * unit.cycles / cycles) / 10, percent, 100.0);
  }
  return percents;
}

std::string_view describeBound(std::string_view bound) {
  static constexpr auto kWords = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"dram", "DRAM bandwidth"},
      {"l2", "L2 bandwidth"},
      {"l1", "L1 throughput"},
      {"shared", "shared-memory throughput"},
      {"fp32", "FP32 arithmetic"},
      {"fp64", "FP64 arithmetic"},
      {"integer", "integer arithmetic"},
      {"special", "the special-function units"},
      {"tensor", "the tensor cores"},
      {"issue", "instruction issue"},
      {"atomics", "contended atomics"},
      {"dispatch", "the rate at which blocks start"},
      {"latency", "latency"},
      {"launch", "launch overhead"},
  });
  for (const auto& [name, words] : kWords) {
    if (name == bound) return words;
  }
  return bound;
}

bool isMeasured(const Card& card) { return card.name == kCard; }

int smsForClusters(const Card& card, int clusterBlocks) {
  if (clusterBlocks <= 2) return card.sms;
  return std::max(std::min(card.sms, clusterBlocks),
                  static_cast<int>(std::lround(card.sms * kClusterSmShare)) / clusterBlocks * clusterBlocks);
}

double atomicCycles(const Card& card, const AtomicStream& stream) {
  const double slices = std::max(1.0, kAtomicSlicesPerSm * card.sms);
  const double slicesInUse = std::max(1.0, slices * (1 - std::exp(-stream.spanBytes / kAtomicSliceBytes / slices)));
  return std::max(stream.sectors * kAtomicSectorCycles / slicesInUse,
                  stream.onOneAddress * (stream.isFloat ? kAtomicFloatCycles : kAtomicIntegerCycles));
}

}  // namespace gpuadvise
