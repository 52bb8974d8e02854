#include "analyzer/cost/reuse.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "analyzer/cost/streams.h"
#include "occupancy/measured.h"

// A stream's indices nest: threads, then loops from the inside out, then (for
// L2) the blocks that run later. Data is reused along an index if all that one step of it touches fits the cache.
namespace gpuadvise::cost {
namespace {

constexpr int kLineBytes = 128;
constexpr int kDramBytes = static_cast<int>(measured::kDramAccessBytes);
constexpr int kLaneBits = 5;
constexpr int kWholeBlock = -1;  // a level: loops have their own index, and bit b of the block index has -2 - b

/// One stream as one cache sees it.
struct Nest {
  std::vector<Axis> together;
  std::vector<Level> levels;
};

/// Replacement is not perfect, so a cache does not go from holding everything to nothing at one size.
double fits(double bytes, double capacity) {
  return std::clamp((1.15 * capacity - bytes) / (0.3 * capacity), 0.0, 1.0);
}

/// Blocks that are out of step come back to their data after very different times. The range was chosen on sweeps of
/// kernels that read a row twice.
double fitsOutOfStep(double bytes, double capacity) { return std::clamp(1.4 - bytes / capacity, 0.0, 1.0); }

/// The granules of the nest's first 0, 1, 2... levels.
std::vector<double> footprints(const Stream& stream, const Nest& nest, int granule) {
  std::vector<Axis> axes = nest.together;
  std::vector<double> counts{countGranules(stream.pattern, axes, granule)};
  for (const Level& level : nest.levels) {
    axes.push_back(level.axis);
    counts.push_back(level.axis.stride == 0 ? counts.back() : countGranules(stream.pattern, axes, granule));
  }
  return counts;
}

class Cache {
 public:
  explicit Cache(double capacity, bool blocksDrift = false)
      : capacity_(std::max(1.0, capacity)), blocksDrift_(blocksDrift) {}

  void hold(const Nest& nest, const std::vector<double>& footprint, double bytesEach) {
    for (std::size_t at = 0; at < nest.levels.size(); ++at)
      workingSets_[nest.levels[at].id] += footprint[at] * bytesEach;
    workingSets_[kWholeBlock] +=
        footprint[std::ranges::count_if(nest.levels, [](const Level& level) { return level.id >= 0; })] * bytesEach;
  }

  double fetched(const Stream& stream, const Nest& nest, const std::vector<double>& footprint) const {
    double total = footprint[0];
    for (std::size_t at = 0; at < nest.levels.size(); ++at) {
      const double count = nest.levels[at].axis.count;
      total *= std::lerp(count, std::min(count, footprint[at + 1] / footprint[at]),
                         fits(workingSet(nest.levels[at].id), capacity_));
    }
    const auto kept = blocksDrift_ && stream.rereads ? fitsOutOfStep : fits;
    return stream.repeats ? total * (1 - kept(workingSet(kWholeBlock), capacity_)) : total;
  }

 private:
  double workingSet(int level) const {
    const auto found = workingSets_.find(level);
    return found == workingSets_.end() ? 0 : found->second;
  }

  double capacity_;
  bool blocksDrift_;
  std::map<int, double> workingSets_;
};

/// Of `blocks` blocks on one SM, the part whose data differs. Blocks that differ only in unused index bits share it.
double distinctShare(const Stream& stream, double blocks) {
  double kinds = 1;
  double all = 1;
  for (const Axis& axis : stream.shape->blocks) {
    kinds *= axis.stride != 0 ? axis.count : 1;
    all *= axis.count;
  }
  return kinds >= all || blocks <= 1 ? 1 : kinds * (1 - std::pow(1 - 1 / kinds, blocks)) / blocks;
}

/// Lanes whose rows start at different places in a sector cross into the next one at different steps.
double sectorPhases(const AccessShape& shape) {
  std::set<std::int64_t> phases;
  for (const std::int64_t address : shape.lanes) phases.insert(address % kSectorBytes);
  return static_cast<double>(phases.size());
}

void passThroughL1(const std::vector<Stream>& streams, const Profile& profile, const Residence& residence,
                   std::vector<Misses>& misses) {
  const double capacity = residence.l1Bytes * measured::kL1UsableFraction;
  Cache cache(capacity);
  std::vector<std::vector<double>> lines(streams.size());
  for (std::size_t at = 0; at < streams.size(); ++at) {
    const Stream& stream = streams[at];
    if (stream.scattered || stream.bypassesL1) continue;
    const Nest nest{stream.shape->threads, stream.loops};
    lines[at] = footprints(stream, nest, kLineBytes);
    if (!stream.repeats)
      cache.hold(nest, lines[at], kLineBytes * residence.blocksPerSm * distinctShare(stream, residence.blocksPerSm));
  }
  for (std::size_t at = 0; at < streams.size(); ++at) {
    const Stream& stream = streams[at];
    const Counts& counts = stream.counts;
    Misses& out = misses[at];
    if (!stream.isLoad()) continue;
    if (stream.scattered || stream.bypassesL1) {
      const double missing = stream.bypassesL1 ? 1 : std::max(0.0, 1 - capacity / stream.extent);
      out = {.l2Sectors = missing * counts.transactions,
             .l2Requests = missing * counts.lines,
             .waits = std::min(1.0, missing * counts.transactions / counts.requests),
             .waitedLines = missing * counts.lines / counts.requests};
      continue;
    }
    const Nest nest{stream.shape->threads, stream.loops};
    const double nowShare = distinctShare(stream, residence.blocksPerSm);
    const double everShare = distinctShare(stream, std::ceil(residence.blocks / residence.card->sms));
    // Only what every block reads is used often enough to outlive a wave.
    const bool common = std::ranges::all_of(stream.shape->blocks, [](const Axis& axis) { return axis.stride == 0; });
    const double share =
        common ? std::lerp(nowShare, everShare, fits(2 * lines[at].back() * kLineBytes, capacity)) : nowShare;
    out.l2Sectors =
        std::min(counts.transactions,
                 share * residence.blocks * cache.fetched(stream, nest, footprints(stream, nest, kSectorBytes)));
    const double sectorsInLine = std::max(1.0, counts.transactions / std::max(1.0, counts.lines));
    out.l2Requests = out.l2Sectors / sectorsInLine;

    // A warp also waits for a sector that another has already asked for.
    Nest warp = nest;
    warp.together.resize(std::min<std::size_t>(kLaneBits, warp.together.size()));
    const double fresh = std::min(1.0, share / nowShare * profile.warps *
                                           cache.fetched(stream, warp, footprints(stream, warp, kSectorBytes)) /
                                           std::max(1.0, counts.transactions));
    out.waits = std::min(1.0, fresh * sectorPhases(*stream.shape));
    out.waitedLines = fresh * counts.lines / counts.requests;
  }
}

/// Blocks start in the order of their index, so its low bits run together.
Nest nestInL2(const Stream& stream, const Residence& residence) {
  Nest nest{stream.shape->threads, stream.loops};
  double together = 1;
  for (int bit = 0; bit < std::ssize(stream.shape->blocks); ++bit) {
    const Axis& axis = stream.shape->blocks[bit];
    together *= axis.count;
    if (together <= std::numbers::sqrt2 * residence.blocksPerSm * residence.card->sms) {
      nest.together.push_back(axis);
    } else {
      nest.levels.push_back({kWholeBlock - 1 - bit, axis});
    }
  }
  return nest;
}

bool leavesHoles(const Stream& stream, const Nest& nest) {
  if (stream.scattered) return stream.counts.lanes * stream.pattern.bytes < stream.extent;
  std::vector<Axis> axes = nest.together;
  for (const Level& level : nest.levels) axes.push_back(level.axis);
  const int piece = std::bit_floor<unsigned>(std::clamp(stream.pattern.bytes, 1, kSectorBytes));
  return piece * countGranules(stream.pattern, axes, piece) <
         0.8 * kSectorBytes * countGranules(stream.pattern, axes, kSectorBytes);
}

void passThroughL2(const std::vector<Stream>& streams, const Residence& residence, std::vector<Misses>& misses) {
  const double capacity = residence.card->l2Bytes * measured::kL2UsableFraction;
  Cache cache(capacity, residence.blocks > residence.blocksPerSm * residence.card->sms);
  std::vector<Nest> nests;
  std::vector<std::vector<double>> pieces;
  std::map<std::int64_t, std::pair<double, double>> readAndWritten;  // by object
  for (std::size_t at = 0; at < streams.size(); ++at) {
    const Stream& stream = streams[at];
    nests.push_back(nestInL2(stream, residence));
    pieces.push_back(stream.scattered ? std::vector<double>{} : footprints(stream, nests[at], kDramBytes));
    const double touched = kDramBytes * stream.counts.transactions;
    double& distinct = misses[at].distinctBytes;
    distinct = std::min(touched, stream.scattered ? stream.extent : kDramBytes * pieces[at].back());
    // Where data picks the tiles, nothing shows which they are.
    if (stream.first->map && stream.first->addressEvidence.restsOn(Ground::Data)) distinct = touched;
    if ((!stream.shape->regular || stream.first->map) && stream.extent > 0)
      distinct = std::min(distinct, stream.extent + kDramBytes);
    distinct *= 1 - std::min(1.0, stream.counts.reloads / stream.counts.requests);  // a store has just left it in L2
    if (stream.repeats) continue;
    // Like L1, L2 sets aside a whole line for any part of it (sparse_reread in bench/micro).
    if (!stream.scattered) {
      cache.hold(nests[at], footprints(stream, nests[at], kLineBytes),
                 kLineBytes * distinct / (kDramBytes * pieces[at].back()));
    }
    auto& [read, written] = readAndWritten[stream.first->object];
    (stream.isLoad() ? read : written) += distinct;
  }
  double allBytes = 0;
  for (const auto& [object, bytes] : readAndWritten) allBytes += std::max(bytes.first, bytes.second);
  const double cold = residence.warm ? 1 - fits(allBytes, capacity) : 1;

  for (std::size_t at = 0; at < streams.size(); ++at) {
    const Stream& stream = streams[at];
    Misses& out = misses[at];
    const double arriving = kDramBytes * (stream.isLoad() ? out.l2Sectors : stream.counts.transactions);
    double fetched = 0;
    if (stream.scattered) {
      fetched = std::max(out.distinctBytes, stream.first->isTile ? 0 : arriving * (1 - capacity / stream.extent));
      if (stream.extent > capacity) out.dramScatteredLines = cold * std::min(arriving, fetched) / kDramBytes;
    } else {
      fetched = out.distinctBytes * cache.fetched(stream, nests[at], pieces[at]) / pieces[at].back();
    }
    out.dramBytes = cold * std::min(arriving, fetched);
    for (const Axis& axis : llvm::drop_begin(nests[at].together, stream.shape->threads.size()))
      out.sharers *= axis.stride == 0 && !stream.scattered ? axis.count : 1;
    // Blocks keep in step only where all of them start together.
    out.isPaired = residence.blocks <= residence.card->sms && !stream.shape->blocks.empty() &&
                   stream.shape->blocks[0].stride == 0 && !stream.first->addressEvidence.restsOn(Ground::Data);

    if (stream.isLoad() || stream.first->isBulk || out.dramBytes <= 0 || readAndWritten[stream.first->object].first > 0)
      continue;
    // A sector that is evicted before it is whole has to be read again, as has one that never becomes whole.
    const bool neverWhole = stream.first->kind == AccessKind::Atomic || leavesHoles(stream, nests[at]);
    const bool partial = stream.counts.lanes * stream.pattern.bytes < kSectorBytes * stream.counts.transactions / 2;
    out.dramFillBytes = neverWhole ? out.dramBytes : partial ? std::max(0.0, out.dramBytes - out.distinctBytes) : 0;
  }
}

/// Gives each run of members that a block's threads cover without a gap the number of its first.
void numberRows(const Stream& stream, const std::vector<AccessShape>& shapes, std::vector<Misses>& misses) {
  double covered = stream.pattern.bytes;
  for (const Axis& axis : stream.shape->threads) {
    if (std::abs(axis.stride) <= covered) covered += (axis.count - 1) * std::abs(axis.stride);
  }
  std::vector<int> members = stream.members;
  std::ranges::sort(members, {}, [&](int member) { return std::pair(shapes[member].start, member); });
  for (std::size_t at = 0; at < members.size(); ++at) {
    const bool continues = at > 0 && shapes[members[at]].start - shapes[members[at - 1]].start <= covered;
    misses[members[at]].row = continues ? misses[members[at - 1]].row : members[at];
  }
}

}  // namespace

std::vector<Misses> findMisses(const ir::Program& program, const machine::LaunchInput& input, const Profile& profile,
                               const std::vector<AccessShape>& shapes, const Residence& residence) {
  const std::vector<Stream> streams = findStreams(program, input, profile, shapes);
  std::vector<Misses> ofStreams(streams.size());
  passThroughL1(streams, profile, residence, ofStreams);
  passThroughL2(streams, residence, ofStreams);

  std::vector<Misses> misses(shapes.size());
  for (std::size_t at = 0; at < streams.size(); ++at) {
    for (const int member : streams[at].members) {
      Misses& out = misses[member] = ofStreams[at];
      out.coldShare = std::min(1.0, out.dramBytes / std::max(1.0, out.distinctBytes));
      const double share = profile.accesses[member].counts.requests / streams[at].counts.requests;
      for (double* amount :
           {&out.l2Sectors, &out.l2Requests, &out.dramBytes, &out.dramFillBytes, &out.dramScatteredLines}) {
        *amount *= share;
      }
    }
    numberRows(streams[at], shapes, misses);
  }
  return misses;
}

}  // namespace gpuadvise::cost
