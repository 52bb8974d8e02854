#include "analyzer/cost/access_counter.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analyzer/cost/pointer_origin.h"

namespace gpuadvise::cost {
namespace {

using ir::Op;
using ir::StateSpace;

/// Generic addresses that never ran count as global.
Space reportedSpace(StateSpace space) {
  switch (space) {
    case StateSpace::Shared: return Space::Shared;
    case StateSpace::Local: return Space::Local;
    case StateSpace::Constant: return Space::Constant;
    default: return Space::Global;
  }
}

/// The atomics that ptxas reduces across the warp first, where the address is uniform.
bool combinesInWarp(const ir::Instruction& atomic) {
  const bool isAssociative = llvm::is_contained({Op::And, Op::Or, Op::Xor, Op::Min, Op::Max}, atomic.combiner);
  return atomic.op == Op::Atomic && !atomic.type.isFloat() &&
         (atomic.combiner == Op::Add || (isAssociative && atomic.type.bits == 32));
}

void lowerBasis(AccessProfile& access, Basis basis, std::string_view reason) {
  if (access.basis != Basis::NotReached && access.basis >= basis) return;
  access.basis = basis;
  access.reason = reason;
}

/// Empty where the count is exact.
std::string_view whyEstimated(const machine::WarpState& warp, const machine::Access& event) {
  const ir::Access& effect = event.instruction.access;
  if (warp.isDoubtful() || !event.maskIsCertain) return "data decides how often it runs";
  if (warp.cutShort) return "a loop was too long to follow";
  if (!event.isKnown() && event.space == StateSpace::Global)
    return "data decides where it starts; it is taken to be aligned";
  if (effect.tile.rows > 0) return "the compiler chooses which lane moves which element";
  if (event.space == StateSpace::Shared && retriesInShared(event.instruction))
    return "a float atomic on shared memory retries until it wins";
  if (effect.asynchronous && effect.bypassesL1 && event.mask != kAllLanes)
    return "a profiler may count the idle lanes of a cp.async.cg too";
  return {};
}

std::int64_t distance(std::uint64_t from, std::uint64_t to) { return ir::signExtend(to - from, 48); }

LaneSample sampleOf(const Request& request) {
  std::uint64_t lowest = ~std::uint64_t{0};
  forEachLane(request.mask, [&](int lane) { lowest = std::min(lowest, request.addresses[lane]); });
  LaneSample sample{request.mask, std::vector<std::int64_t>(kWarpSize)};
  forEachLane(request.mask, [&](int lane) {
    sample.offsets[lane] = distance(lowest / kLineBytes * kLineBytes, request.addresses[lane]);
  });
  return sample;
}

}  // namespace

void AccessCounter::add(int at, StateSpace space) {
  const ir::Instruction& source = program_.instructions[at];
  const ir::Access& effect = source.access;
  const ir::Dependence dependence = program_.dependenceOf(source.address);
  const bool stores = source.op == Op::Store || effect.copiesOut;
  accesses_.push_back({
      .instruction = at,
      .space = reportedSpace(space),
      .kind = source.op == Op::Atomic ? AccessKind::Atomic
              : stores                ? AccessKind::Store
                                      : AccessKind::Load,
      .bytesPerLane = effect.issuedBytes > 0 ? effect.issuedBytes : effect.bytes,
      .inLoop = program_.loopOf(at) >= 0,
      .isVolatile = effect.isVolatile,
      .isTile = effect.isMatrix(),
      .isBulk = source.op == Op::BulkCopy,
      .streamsPastL1 = effect.asynchronous && effect.bypassesL1,
      .warpAggregated = combinesInWarp(source) && (dependence & ir::kOnThread) == 0,
      .gridUniform = (dependence & (ir::kOnThread | ir::kOnBlock)) == 0,
      .reason = "no sampled thread runs it with these arguments",
  });
}

Cost AccessCounter::price(AccessProfile& access, const Request& request, bool scattered, double weight) {
  if (access.space == Space::Local) return localCost(request);
  if (access.space == Space::Constant) return constantCost(request);
  if (access.space == Space::Shared) return sharedCost(request);
  LineUses lines;
  const Cost cost = globalCost(request, lines);
  Counts& counts = access.counts;
  bool misses = false;
  for (const LineUse& use : lines) {
    unsigned fresh = use.sectors;
    if (!scattered) {
      unsigned& seen = touched_[use.line];
      fresh &= ~seen;
      seen |= fresh;
    }
    counts.newSectors += weight * std::popcount(fresh);
    counts.newLines += fresh != 0 ? weight : 0;
    misses |= fresh != 0;
  }
  counts.lines += weight * static_cast<double>(lines.size());
  counts.missingRequests += misses ? weight : 0;
  return cost;
}

void AccessCounter::count(const machine::WarpState& warp, const machine::Access& event) {
  AccessProfile& access = accesses_[event.index];
  const Request request = requestOf(event);
  Request issued = request;
  if (event.instruction.access.countsLanes) issued.mask = laneForEachAddress(request);
  if (access.warpAggregated) issued.mask = Mask{1} << event.leader();
  Cost cost = price(access, issued, event.isScattered(), warp.weight);
  if (const std::optional<int> most = event.isScattered() ? guesser_.smallTableCost(event) : std::nullopt)
    cost = {std::min(cost.transactions, *most), std::min(cost.ideal, *most)};
  if (access.space == Space::Shared && event.instruction.access.asynchronous && cost.transactions > cost.ideal)
    lowerBasis(access, Basis::Estimated, "the wavefronts of an irregular cp.async are approximate");
  Counts& counts = access.counts;
  const double requests = warp.weight / event.instruction.access.joinedIterations;
  counts.requests += requests;
  counts.lanes += requests * std::popcount(request.mask);
  counts.transactions += requests * cost.transactions;
  counts.ideal += requests * cost.ideal;
  if (access.kind == AccessKind::Atomic) counts.busiestLanes += warp.weight * busiestAddress(issued);
  double& worst = histories_[event.index].sampleWaste;
  if (const double waste = 1.0 * cost.transactions / cost.ideal; !event.isScattered() && waste > worst) {
    worst = waste;
    access.sample = sampleOf(request);
  }
}

void AccessCounter::noteStrides(const machine::WarpState& warp, const machine::Access& event) {
  Strides& strides = accesses_[event.index].strides;
  const Dim3& block = context_.input.block;
  const int leader = event.leader();
  const Lanes& addresses = event.address.lanes;
  const Visit last = std::exchange(visits_(warp, event.index), {leader, addresses[leader]});
  if (!strides.threadX && leader < kWarpSize - 1 && hasLane(event.mask, leader + 1) &&
      (warp.firstThread + leader + 1) % block[0] != 0)
    strides.threadX = distance(addresses[leader], addresses[leader + 1]);
  if (last.lane < 0 && !strides.threadY && block[1] > 1) {
    History& history = histories_[event.index];
    if (std::exchange(history.anchorBlock, warp.block->ordinal) != warp.block->ordinal) {
      history.anchorThread = warp.firstThread + leader;
      history.anchorAddress = addresses[leader];
    }
    const std::int64_t below = history.anchorThread + block[0] - warp.firstThread;
    if (below >= 0 && below < kWarpSize && hasLane(event.mask, static_cast<int>(below)))
      strides.threadY = distance(history.anchorAddress, addresses[below]);
  }
  if (last.lane == leader && !strides.step && !warp.sampling) strides.step = distance(last.address, addresses[leader]);
}

void AccessCounter::onAccess(const machine::WarpState& warp, const machine::Access& event) {
  if (event.index == std::ssize(accesses_)) add(event.at, event.space);
  AccessProfile& access = accesses_[event.index];
  if (event.isScattered()) {
    lowerBasis(access, Basis::Unknown, "the addresses depend on data");
    const Guess guess = guesser_.guess(warp, event);
    access.guess = std::max(access.guess, guess);
    if (guess != Guess::None && !event.instruction.access.mergedAway) access.counts.guessable += warp.weight;
  } else {
    const std::string_view reason = whyEstimated(warp, event);
    lowerBasis(access, reason.empty() ? Basis::Counted : Basis::Estimated, reason);
  }
  access.addressEvidence |= event.address.evidence;
  if (!event.instruction.access.mergedAway) count(warp, event);
  if (!access.firstOffset) access.object = event.place.object;
  if (event.isScattered()) return;

  if (!access.firstOffset) access.firstOffset = event.place.offset;
  if (event.place.object == access.object) {
    access.lowestOffset = std::min(access.lowestOffset, event.lowest);
    access.highestOffset = std::max(access.highestOffset, event.highest + event.instruction.access.bytes);
  }
  if (lastStores_.visit(warp, event) && access.kind == AccessKind::Load) access.counts.reloads += warp.weight;
  noteStrides(warp, event);
}

void AccessCounter::onBulkCopy(const machine::WarpState& warp, const machine::BulkCopy& copy) {
  if (copy.index == std::ssize(accesses_)) add(copy.at, copy.instruction.space);
  AccessProfile& access = accesses_[copy.index];
  Counts& counts = access.counts;
  counts.requests += warp.weight;
  counts.lanes += warp.weight;
  if (!copy.bytes || (copy.map && !copy.map->hasLayout()))
    return lowerBasis(access, Basis::Unknown,
                      copy.instruction.access.isTensor ? "its tensor map is not known" : "data decides its size");
  lowerBasis(access, Basis::Estimated, "a bulk copy, whose sectors a profiler does not count by line");
  // What of a box lies outside a narrow tensor is not moved.
  auto bytes = static_cast<double>(*copy.bytes);
  counts.sharedBytes += warp.weight * bytes * static_cast<double>(std::max<std::size_t>(1, copy.targets.size()));
  for (const TensorMap::Dimension& side :
       copy.map ? std::span(copy.map->dimensions) : std::span<const TensorMap::Dimension>())
    bytes *= std::min(1.0, static_cast<double>(side.size) / static_cast<double>(side.box));
  const double transactions = bytes / (access.space == Space::Global ? kSectorBytes : kLineBytes);
  counts.transactions += warp.weight * transactions;
  counts.ideal += warp.weight * transactions;
  access.addressEvidence |= copy.evidence | groundIf(!copy.globalIsKnown, Ground::Data);
  if (access.firstOffset) return;
  access.object = copy.global.object;
  access.firstOffset = copy.global.offset;
  access.map = copy.map;
}

std::vector<AccessProfile> AccessCounter::finish() {
  std::vector<bool> ran(program_.instructions.size());
  for (const AccessProfile& access : accesses_) ran[access.instruction] = true;
  for (int at = 0; at < std::ssize(program_.instructions); ++at) {
    const ir::Instruction& instruction = program_.instructions[at];
    if (!instruction.isAccess() || instruction.space == StateSpace::Parameter || ran[at]) continue;
    add(at, instruction.space);
    accesses_.back().inLibrary = program_.blocks[program_.blockOf[at]].rare;
  }
  const ir::Module& module = *program_.module;
  std::map<std::int64_t, std::string> names;
  for (AccessProfile& access : accesses_) {
    const ir::Instruction& instruction = program_.instructions[access.instruction];
    access.location = module.userLocation(instruction.position);
    if (!module.isInUserCode(instruction.position)) access.innermost = module.innermostLocation(instruction.position);
    if (!names.contains(access.object)) names[access.object] = context_.addresses.nameOf(access.object);
    access.base = pointerBehind(program_, context_.input, instruction.address, access.object);
    if (access.base.empty()) access.base = names[access.object];
    access.inLibrary |= access.base.starts_with("__cudart_");
  }
  return std::move(accesses_);
}

}  // namespace gpuadvise::cost
