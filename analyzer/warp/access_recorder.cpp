#include "analyzer/warp/access_recorder.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analyzer/warp/pointer_origin.h"

namespace gpuadvise::warp {
namespace {

using ptx::Opcode;
using ptx::StateSpace;

constexpr std::size_t kStoresWatched = 32;

StateSpace stateSpaceOf(Space space) {
  return space == Space::Shared ? StateSpace::Shared : space == Space::Local ? StateSpace::Local : StateSpace::Global;
}

/// The atomics that ptxas reduces across the warp first, where the address is uniform.
bool combinesInWarp(const ptx::Instruction& atomic) {
  const bool isAssociative =
      (atomic.mode >= ptx::Mode::And && atomic.mode <= ptx::Mode::Xor) || atomic.mode == ptx::Mode::Extreme;
  return atomic.opcode == Opcode::Atomic && !atomic.type.isFloat() &&
         (atomic.mode == ptx::Mode::Add || (isAssociative && atomic.type.bits == 32));
}

void lowerBasis(AccessProfile& access, Basis basis, std::string_view reason) {
  if (access.basis != Basis::NotReached && access.basis >= basis) return;
  access.basis = basis;
  access.reason = reason;
}

std::int64_t distance(std::uint64_t from, std::uint64_t to) { return signExtend(to - from, 48); }

Lanes laidOut(const Request& request, const Relayout& layout, const AddressSpace& addresses) {
  constexpr std::int64_t kRowsInterleaved = 1024;
  Lanes moved = request.addresses;
  forEachLane(request.mask, [&](int lane) {
    const Place place = addresses.locate(StateSpace::Shared, moved[lane]);
    if (place.object != layout.object) return;
    const std::int64_t row = place.offset / layout.rowBytes;
    const std::int64_t column = place.offset % layout.rowBytes;
    const std::int64_t unit = layout.interleaveBytes;
    moved[lane] = unit == 0 ? moved[lane] + row * layout.paddingBytes
                            : (column / unit * kRowsInterleaved + row) * unit + column % unit;
  });
  return moved;
}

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

Space reportedSpace(StateSpace space) {
  switch (space) {
    case StateSpace::Shared: return Space::Shared;
    case StateSpace::Local: return Space::Local;
    case StateSpace::Constant: return Space::Constant;
    default: return Space::Global;
  }
}

AccessRecorder::AccessRecorder(const ptx::Program& program, const LaunchInput& input, const RunOptions& options,
                               const AddressSpace& addresses, const WarpState& state, RegisterFile& registers)
    : program_(program),
      input_(input),
      options_(options),
      addresses_(addresses),
      state_(state),
      registers_(registers),
      storesOfLoop_(program.loops.size()) {}

int AccessRecorder::indexOf(int instruction, Space space) {
  const auto [entry, isNew] =
      indices_.try_emplace({instruction, static_cast<int>(space)}, static_cast<int>(accesses_.size()));
  if (!isNew) return entry->second;
  const ptx::Instruction& source = program_.instructions[instruction];
  const ptx::Dependence dependence = program_.dependenceOf(source.address);
  const int loop = program_.blocks[program_.blockOf[instruction]].loop;
  const bool stores =
      source.opcode == Opcode::Store || (source.opcode == Opcode::BulkCopy && source.mode == ptx::Mode::Up);
  accesses_.push_back({
      .instruction = instruction,
      .space = space,
      .kind = source.opcode == Opcode::Atomic ? AccessKind::Atomic
              : stores                        ? AccessKind::Store
                                              : AccessKind::Load,
      .bytesPerLane = std::max(source.bytes, source.mergedBytes),
      .inLoop = loop >= 0,
      .isVolatile = source.isVolatile,
      .isTile = source.tile.rows > 0 || source.matrixLanes > 0 || source.opcode == Opcode::BulkCopy,
      .streamsPastL1 = source.asynchronous && source.bypassesL1,
      .warpAggregated = combinesInWarp(source) && (dependence & ptx::kOnThread) == 0,
      .gridUniform = (dependence & (ptx::kOnThread | ptx::kOnBlock)) == 0,
      .dynamicIndex =
          space == Space::Local && ptx::reduceAddress(program_, source.address).kind != ptx::Operand::Kind::Variable,
      .reason = "no sampled thread runs it with these arguments",
  });
  histories_.emplace_back();
  if (loop >= 0 && stores && space == Space::Global && storesOfLoop_[loop].size() < kStoresWatched) {
    storesOfLoop_[loop].push_back(entry->second);
  }
  return entry->second;
}

void AccessRecorder::enterLoop(int loop) {
  for (const int store : storesOfLoop_[loop]) histories_[store].lane = -1;
}

Cost AccessRecorder::count(AccessProfile& access, const Request& request, bool scattered) {
  if (access.space == Space::Local) return localCost(request);
  if (access.space == Space::Constant) return constantCost(request);
  if (access.space == Space::Shared) {
    if (!options_.relayout) return sharedCost(request);
    // Padding undoes the alignment that let ptxas merge, so the narrow accesses are what is counted.
    const int bytes = request.instruction.bytes;
    return sharedCost({laidOut(request, *options_.relayout, addresses_), request.mask, bytes, request.instruction,
                       request.otherSide});
  }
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
    counts.newSectors += state_.weight * std::popcount(fresh);
    counts.newLines += fresh != 0 ? state_.weight : 0;
    misses |= fresh != 0;
  }
  counts.lines += state_.weight * static_cast<double>(lines.size());
  counts.missingRequests += misses ? state_.weight : 0;
  return cost;
}

Dim3 AccessRecorder::threadOf(int lane) const {
  const int thread = state_.firstThread + lane;
  const int width = static_cast<int>(input_.block[0]);
  const int height = static_cast<int>(input_.block[1]);
  return {thread % width, thread / width % height, thread / width / height};
}

void AccessRecorder::noteExtent(int index, const Request& request, bool certain) {
  AccessProfile& access = accesses_[index];
  const int leader = firstLane(request.mask);
  const Place place = addresses_.locate(stateSpaceOf(access.space), request.addresses[leader]);
  if (!access.firstOffset) {
    access.object = place.object;
    access.firstOffset = place.offset;
    histories_[index].size = addresses_.sizeOf(place.object);
  }
  if (place.object != access.object) return;
  const std::optional<std::int64_t>& size = histories_[index].size;
  const int bytes = request.instruction.bytes;
  forEachLane(request.mask, [&](int lane) {
    const std::int64_t offset = place.offset + distance(request.addresses[leader], request.addresses[lane]);
    // Lanes may have chosen between buffers.
    if (std::abs(offset) >= (access.space == Space::Shared ? 1 << 19 : std::int64_t{1} << 39)) return;
    access.lowestOffset = std::min(access.lowestOffset, offset);
    access.highestOffset = std::max(access.highestOffset, offset + bytes);
    if (!certain) return;
    if (size && (offset < 0 || offset + bytes > *size) && !access.outOfBounds) {
      access.outOfBounds = {offset, *size, state_.blockIndex, threadOf(lane)};
    }
    if ((offset & (bytes - 1)) != 0 && access.object != 0 && !access.misalignedOffset) access.misalignedOffset = offset;
  });
}

void AccessRecorder::notePattern(int index, const Request& request) {
  AccessProfile& access = accesses_[index];
  History& history = histories_[index];
  const int leader = firstLane(request.mask);
  const std::uint64_t address = request.addresses[leader];
  const Dim3 thread = threadOf(leader);
  const bool isFirst = history.warpSerial != state_.warpSerial;
  if (!access.strides.threadX && leader < kWarpSize - 1 && hasLane(request.mask, leader + 1) &&
      thread[0] + 1 < input_.block[0]) {
    access.strides.threadX = distance(address, request.addresses[leader + 1]);
  }
  if (isFirst && !access.strides.threadY && input_.block[1] > 1) {
    if (std::exchange(history.anchorBlock, state_.blockSerial) != state_.blockSerial) {
      history.anchorThread = state_.firstThread + leader;
      history.anchorAddress = address;
    }
    const std::int64_t below = history.anchorThread + input_.block[0] - state_.firstThread;
    if (below >= 0 && below < kWarpSize && hasLane(request.mask, static_cast<int>(below))) {
      access.strides.threadY = distance(history.anchorAddress, request.addresses[below]);
    }
  }
  if (!isFirst && history.lane == leader) {
    if (!access.strides.step && !state_.sampling) access.strides.step = distance(history.address, address);
    if (access.kind == AccessKind::Store && history.address == address) access.counts.rewrites += state_.weight;
  }
  if (access.space == Space::Global && access.strides.threadX == request.bytes) {
    const std::int64_t offset = addresses_.locate(StateSpace::Global, address).offset;
    const std::int64_t column = state_.blockIndex[0] * input_.block[0] + thread[0];
    const bool blockPicksRow = (program_.dependenceOf(request.instruction.address) & ptx::onBlock(1)) == 0;
    access.gridRows.add(offset - column * request.bytes);
    if (isFirst) access.blockRows.add(offset - (blockPicksRow ? thread[0] : column) * request.bytes);
  }
  history.warpSerial = state_.warpSerial;
  history.lane = leader;
  history.address = address;
}

void AccessRecorder::noteReload(int index, const Request& request) {
  AccessProfile& load = accesses_[index];
  const int loop = program_.blocks[program_.blockOf[load.instruction]].loop;
  for (const int store : storesOfLoop_[loop]) {
    const History& last = histories_[store];
    if (last.lane < 0 || !hasLane(request.mask, last.lane) || request.addresses[last.lane] != last.address) continue;
    load.counts.reloads += state_.weight;
    if (!load.reloadedStore) {
      load.reloadedStore = program_.module->userLocation(program_.instructions[accesses_[store].instruction].position);
    }
    return;
  }
}

// The operands of the widening still hold their values, so the first result that was too large can be found.
void AccessRecorder::noteOverflow(AccessProfile& access, const Register& address, Mask mask) {
  constexpr int kLongestChain = 16;
  const int lane = firstLane(address.overflowed & mask);
  const ptx::Instruction* culprit = &program_.instructions[address.widenedAt];
  const auto exact = [&](const ptx::Operand& operand) {
    return operand.isRegister() ? static_cast<std::int64_t>(registers_[operand.index].lanes[lane]) : 0;
  };
  const std::int64_t value = exact(culprit->sources[0]);
  for (int step = 0; step < kLongestChain; ++step) {
    const auto cause = std::ranges::find_if(culprit->sources, [&](const ptx::Operand& operand) {
      return exact(operand) != signExtend(exact(operand), 32) && program_.registerBits[operand.index] == 32;
    });
    if (cause == culprit->sources.end() || program_.definitions[cause->index].empty()) break;
    const ptx::Instruction* earlier = &program_.instructions[program_.definitions[cause->index].back()];
    if (!earlier->isPure()) return;
    if (earlier == culprit) break;
    culprit = earlier;
  }
  access.overflow = {program_.module->userLocation(culprit->position), value};
}

int AccessRecorder::record(int instruction, Space space, const Request& request, const Register& address,
                           bool maskIsCertain) {
  const int index = indexOf(instruction, space);
  AccessProfile& access = accesses_[index];
  const bool scattered = (address.scattered & request.mask) != 0;
  const bool known = (address.unknown & request.mask) == 0;
  const bool doubtful = state_.doubtful || !maskIsCertain;
  if (scattered) {
    lowerBasis(access, Basis::Unknown, "the addresses depend on data");
  } else if (doubtful) {
    lowerBasis(access, Basis::Estimated, "data decides how often it runs");
  } else if (state_.cutShort) {
    lowerBasis(access, Basis::Estimated, "a loop was too long to follow");
  } else if (!known && space == Space::Global) {
    lowerBasis(access, Basis::Estimated, "data decides where it starts; it is taken to be aligned");
  } else if (request.instruction.tile.rows > 0) {
    lowerBasis(access, Basis::Estimated, "the compiler chooses which lane moves which element");
  } else if (space == Space::Shared && retriesInShared(request.instruction)) {
    lowerBasis(access, Basis::Estimated, "a float atomic on shared memory retries until it wins");
  } else if (request.instruction.asynchronous && request.instruction.bypassesL1 && request.mask != kAllLanes) {
    lowerBasis(access, Basis::Estimated, "a profiler may count the idle lanes of a cp.async.cg too");
  } else {
    lowerBasis(access, Basis::Counted, "");
  }
  access.addressEvidence |= address.evidence;

  if (!request.instruction.mergedAway || options_.relayout) {
    Request issued = request;
    if (request.instruction.countsLanes) issued.mask = laneForEachAddress(request);
    if (access.warpAggregated) issued.mask = Mask{1} << firstLane(request.mask);
    const Cost cost = count(access, issued, scattered);
    if (space == Space::Shared && request.instruction.asynchronous && cost.transactions > cost.ideal) {
      lowerBasis(access, Basis::Estimated, "the wavefronts of an irregular cp.async are approximate");
    }
    Counts& counts = access.counts;
    counts.requests += state_.weight;
    counts.lanes += state_.weight * std::popcount(request.mask);
    counts.transactions += state_.weight * cost.transactions;
    counts.ideal += state_.weight * cost.ideal;
    if (access.kind == AccessKind::Atomic) counts.busiestLanes += state_.weight * busiestAddress(issued);
    if (const double waste = 1.0 * cost.transactions / cost.ideal;
        !scattered && waste > histories_[index].sampleWaste) {
      histories_[index].sampleWaste = waste;
      access.sample = sampleOf(request);
    }
  }
  if (scattered) {
    if (!access.firstOffset)
      access.object = addresses_.locate(stateSpaceOf(space), request.addresses[firstLane(request.mask)]).object;
    return index;
  }
  const bool certain = known && !doubtful && !state_.drifted && !state_.cutShort;
  noteExtent(index, request, certain && request.instruction.tile.rows == 0);
  if (known && space == Space::Global && access.kind == AccessKind::Load && access.inLoop) noteReload(index, request);
  notePattern(index, request);
  if (known && !state_.drifted && (address.overflowed & request.mask) != 0 && !access.overflow && !doubtful) {
    noteOverflow(access, address, request.mask);
  }
  return index;
}

void AccessRecorder::recordBulkCopy(int instruction) {
  AccessProfile& access = accesses_[indexOf(instruction, Space::Global)];
  access.counts.requests += state_.weight;
  lowerBasis(access, Basis::Unknown, "a bulk copy, which the tensor memory accelerator carries out");
}

std::vector<AccessProfile> AccessRecorder::finish() {
  std::vector<bool> ran(program_.instructions.size());
  for (const AccessProfile& access : accesses_) ran[access.instruction] = true;
  for (int at = 0; at < std::ssize(program_.instructions); ++at) {
    const ptx::Instruction& instruction = program_.instructions[at];
    if (!instruction.isAccess() || instruction.space == StateSpace::Parameter || ran[at]) continue;
    accesses_[indexOf(at, reportedSpace(instruction.space))].inLibrary = program_.blocks[program_.blockOf[at]].rare;
  }
  const ptx::Module& module = *program_.module;
  std::map<std::int64_t, std::string> names;
  for (AccessProfile& access : accesses_) {
    const int position = program_.instructions[access.instruction].position;
    access.location = module.userLocation(position);
    if (!module.isInUserCode(position)) access.innermost = module.innermostLocation(position);
    if (!names.contains(access.object)) names[access.object] = addresses_.nameOf(access.object);
    access.base = pointerBehind(program_, input_, program_.instructions[access.instruction].address, access.object);
    if (access.base.empty()) access.base = names[access.object];
    access.inLibrary |= access.base.starts_with("__cudart_");
    const int loop = program_.blocks[program_.blockOf[access.instruction]].loop;
    if (loop >= 0 && program_.loops[loop].synchronises) access.counts.reloads = access.counts.rewrites = 0;
  }
  return std::move(accesses_);
}

}  // namespace gpuadvise::warp
