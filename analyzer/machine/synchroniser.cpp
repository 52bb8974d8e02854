#include "analyzer/machine/synchroniser.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <limits>

namespace gpuadvise::machine {
namespace {

using ir::Op;

void join(Clock& clock, const Clock& other) {
  for (int seat = 0; seat < kMostWarpsInBlock; ++seat) clock[seat] = std::max(clock[seat], other[seat]);
}

/// What the warp has done so far happens before whatever joins `into`.
void publish(WarpState& warp, Clock& into) {
  join(into, warp.clock);
  ++warp.clock[warp.seat];
}

}  // namespace

void Synchroniser::beginBlock(BlockRun& block) {
  block_ = &block;
  seats_.assign(block.warps, {});
  barriers_.clear();
  mbarriers_.clear();
}

void Synchroniser::seat(WarpState& warp) {
  seats_[warp.seat].warp = &warp;
  warp.clock[warp.seat] = 1;
}

void Synchroniser::exit(const WarpState& warp) { seats_[warp.seat] = {.published = warp.clock}; }

void Synchroniser::loseOrder(int at, std::string_view reason) {
  values_.reset(false);
  if (!block_->isOrdered()) return;
  block_->orderLostAt = at;
  block_->orderLostBecause = reason;
}

void Synchroniser::arriveAtBarrier(WarpState& warp, int at, const ir::Instruction& instruction, RegisterFile& registers,
                                   Mask mask) {
  Seat& seat = seats_[warp.seat];
  if (!instruction.countsArrivals()) {
    // Warps may skip different parts of a loop, so they meet by the number of barriers that each has passed.
    seat.arrivals += warp.repetitions;
    seat.waitsFor = Wait::Everyone;
    publish(warp, seat.published);
    if (warp.forked) values_.reset(false);
    return;
  }
  const Register& number = registers.read(instruction.sources[0], 0);
  const Register& threads = registers.read(instruction.sources[1], 1);
  if (!number.isKnown(mask) || !threads.isKnown(mask)) {
    loseOrder(at, "data decides who takes part in a barrier");
    return;
  }
  seat.key = static_cast<std::uint32_t>(number.lanes[firstLane(mask)]);
  if (instruction.op == Op::Barrier) seat.waitsFor = Wait::Count;
  Counter& barrier = barriers_[seat.key];
  publish(warp, barrier.gathered);
  barrier.pending += kWarpSize;
  if (barrier.pending < ir::signExtend(threads.lanes[firstLane(mask)], 32)) return;
  for (Seat& other : seats_) {
    if (other.waitsFor != Wait::Count || other.key != seat.key) continue;
    join(other.warp->clock, barrier.gathered);
    other.waitsFor = Wait::Nothing;
  }
  barrier = {};
}

bool Synchroniser::endsPhaseWait(Seat& seat) {
  const Counter& mbarrier = mbarriers_[seat.key];
  if (mbarrier.parity == seat.parity) return false;
  join(seat.warp->clock, mbarrier.released);
  seat.waitsFor = Wait::Nothing;
  return true;
}

void Synchroniser::useMbarrier(WarpState& warp, int at, const ir::Instruction& instruction, RegisterFile& registers,
                               Mask mask, Register& result) {
  const Register& address = registers.read(instruction.address, 0);
  const Register& first = registers.read(instruction.sources.front(), 1);
  const Register& last = registers.read(instruction.sources.back(), 2);
  const auto keyOf = [&](int lane) { return static_cast<std::uint32_t>(address.lanes[lane] + instruction.offset); };
  bool followed =
      address.isKnown(mask) && first.isKnown(mask) && (instruction.op != Op::MbarrierWait || address.isUniform(mask));
  if (instruction.op != Op::MbarrierInit)
    forEachLane(mask, [&](int lane) { followed &= mbarriers_.contains(keyOf(lane)); });
  if (!followed) {
    loseOrder(at, "the state of an mbarrier is not known");
  } else if (instruction.op == Op::MbarrierWait) {
    Seat& seat = seats_[warp.seat];
    seat.waitsFor = Wait::Phase;
    seat.key = keyOf(firstLane(mask));
    seat.parity = first.lanes[firstLane(mask)] & 1;
    endsPhaseWait(seat);
  } else if (instruction.op == Op::MbarrierInit) {
    forEachLane(mask, [&](int lane) {
      const std::int64_t count = ir::signExtend(first.lanes[lane], 32);
      mbarriers_[keyOf(lane)] = {count, count};
    });
  } else {
    result.fill(0);
    forEachLane(mask, [&](int lane) {
      Counter& mbarrier = mbarriers_[keyOf(lane)];
      result.lanes[lane] = mbarrier.parity;
      publish(warp, mbarrier.gathered);
      mbarrier.expected -= ir::signExtend(last.lanes[lane], 32);
      mbarrier.pending -= ir::signExtend(first.lanes[lane], 32);
      if (mbarrier.pending <= 0)
        mbarrier = {mbarrier.expected, mbarrier.expected, mbarrier.parity ^ 1, mbarrier.gathered, mbarrier.gathered};
    });
  }
}

void Synchroniser::run(WarpState& warp, int at, const ir::Instruction& instruction, RegisterFile& registers,
                       Mask mask) {
  if (instruction.countsArrivals()) {
    if (!block_->whole) loseOrder(at, "only some warps of the block were run");
    if (warp.forked) loseOrder(at, "data decides who takes part in a barrier");
    if (warp.sampling || warp.drifted || warp.cutShort) loseOrder(at, "the later steps of a pipeline were skipped");
  } else {
    warp.adrift = false;
  }
  seats_[warp.seat].at = at;
  Register result{.scattered = 0};
  // A wait that has not ended is asked again, so all that matters is that it ends.
  if (instruction.op == Op::MbarrierWait) result.fill(1);
  if (block_->isOrdered() && instruction.usesMbarrier()) {
    useMbarrier(warp, at, instruction, registers, mask, result);
  } else if (block_->isOrdered()) {
    arriveAtBarrier(warp, at, instruction, registers, mask);
  }
  for (const int reg : instruction.results) registers.write(reg, result, mask);
}

void Synchroniser::release() {
  if (!block_->isOrdered()) return;
  Clock everyone{};
  double fewest = std::numeric_limits<double>::infinity();
  for (const Seat& seat : seats_) {
    join(everyone, seat.published);
    if (seat.warp != nullptr) fewest = std::min(fewest, seat.arrivals);
  }
  const Seat* stuck = nullptr;
  bool moves = false;
  for (Seat& seat : seats_) {
    if (seat.warp == nullptr) continue;
    if (seat.waitsFor == Wait::Phase) endsPhaseWait(seat);
    if (seat.waitsFor == Wait::Everyone && seat.arrivals < fewest + 0.5) {
      join(seat.warp->clock, everyone);
      seat.waitsFor = Wait::Nothing;
    }
    moves |= seat.waitsFor == Wait::Nothing;
    if (stuck == nullptr || stuck->waitsFor == Wait::Everyone) stuck = &seat;
  }
  if (!moves && stuck != nullptr) loseOrder(stuck->at, "nothing that was followed ends a wait");
}

}  // namespace gpuadvise::machine
