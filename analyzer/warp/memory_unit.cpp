#include "analyzer/warp/memory_unit.h"

#include <llvm/Support/xxhash.h>

#include <algorithm>

namespace gpuadvise::warp {
namespace {

using ptx::Opcode;
using ptx::StateSpace;

constexpr std::size_t kMaxLocalSlots = 4096;

/// The same for every load of one address. One that the whole warp shares is taken to be aligned.
std::uint64_t standIn(std::uint64_t address, bool uniform) {
  const std::uint64_t hash = llvm::xxh3_64bits({reinterpret_cast<const std::uint8_t*>(&address), sizeof address});
  return uniform ? hash % 1024 * kWarpSize : hash % 32768;
}

}  // namespace

MemoryUnit::MemoryUnit(const ptx::Program& program, const AddressSpace& addresses, const WarpState& state,
                       RegisterFile& registers, AccessRecorder& recorder)
    : program_(program), addresses_(addresses), state_(state), registers_(registers), recorder_(recorder) {}

void MemoryUnit::beginWarp(Inspector* inspector) {
  inspector_ = inspector;
  local_.clear();
}

void MemoryUnit::issue(int index, StateSpace space, const Register& address, Mask mask, int bytes, bool maskIsCertain) {
  const ptx::Instruction& instruction = program_.instructions[index];
  Lanes inSpace = address.lanes;
  if (space == StateSpace::Shared || space == StateSpace::Local) {
    for (std::uint64_t& lane : inSpace) lane = static_cast<std::uint32_t>(lane);
  }
  Request request{inSpace, mask, bytes, instruction};
  if (instruction.asynchronous) {
    // The halves of a cp.async are neighbours, the load first.
    const int otherHalf = instruction.opcode == Opcode::Load ? index + 1 : index - 1;
    const Register& other = registers_.read(program_.instructions[otherHalf].address, 2);
    if (((other.scattered | address.scattered) & mask) == 0) request.otherSide = &other.lanes;
  }
  const int access = recorder_.record(index, reportedSpace(space), request, address, maskIsCertain);
  if (space == StateSpace::Shared && inspector_ != nullptr) {
    inspector_->sharedAccess(access, {inSpace, mask, instruction.bytes, instruction},
                             maskIsCertain && (address.unknown & mask) == 0);
  }
}

// Operands in shared memory go eight rows of 16 bytes at a time, as with ldmatrix. Anything else goes eight rows of
// four lanes at a time, and an operand in words.
void MemoryUnit::issueTile(int index, StateSpace space, const Register& address, bool maskIsCertain) {
  const ptx::Instruction& instruction = program_.instructions[index];
  const Register& stride = registers_.read(instruction.sources.back(), 1);
  const std::uint64_t rowStride = zeroExtend(stride.lanes[0], 32) * instruction.tile.elementBits / 8;
  const bool isOperand = instruction.bytes == 16 && instruction.tile.elementBits < 64;
  const int bytes = isOperand && space != StateSpace::Shared ? 4 : instruction.bytes;
  const int piecesInRow = std::max(1, instruction.tile.rowBytes / bytes);
  const int abreast = bytes == 16 ? 1 : std::min(4, piecesInRow);
  const int pieces = instruction.tile.rows * piecesInRow;
  Register spread = address;
  spread.unknown |= stride.unknown;
  spread.scattered |= stride.unknown;
  spread.evidence |= stride.evidence;
  for (int first = 0; first < pieces; first += kWarpSize) {
    const int lanes = std::min(kWarpSize, pieces - first);
    for (int lane = 0; lane < lanes; ++lane) {
      const int group = (first + lane) / abreast;
      const std::uint64_t column = group / instruction.tile.rows * abreast + lane % abreast;
      spread.lanes[lane] = address.lanes[0] + group % instruction.tile.rows * rowStride + column * bytes;
    }
    issue(index, space, spread, kAllLanes >> (kWarpSize - lanes), bytes, maskIsCertain);
  }
}

void MemoryUnit::loadLanes(const ptx::Instruction& instruction, StateSpace space, std::uint64_t address, Mask lanes,
                           Register& out) const {
  const int bytes = instruction.type.bits / 8;
  if (space == StateSpace::Local) {
    const auto slot = local_.find(static_cast<std::uint32_t>(address));
    if (slot == local_.end() || slot->second.bytes < bytes) return;
    out.assign(slot->second.value, lanes);
    if (bytes < slot->second.bytes || bytes < 4)
      forEachLane(lanes, [&](int lane) { out.lanes[lane] = extend(out.lanes[lane], instruction.type); });
    return;
  }
  const std::optional<Datum> datum =
      space == StateSpace::Shared ? std::nullopt : addresses_.read(addresses_.locate(space, address), bytes);
  if (!datum) return;
  // A 32-bit value is kept as a signed one, unless the load itself widens it.
  const bool widens = bytes < 4 || program_.registerBits[std::max(0, instruction.results[0])] > instruction.type.bits;
  const std::uint64_t value =
      widens ? extend(datum->bits, instruction.type) : signExtend(datum->bits, instruction.type.bits);
  forEachLane(lanes, [&](int lane) { out.lanes[lane] = value; });
  out.unknown &= ~lanes;
  out.scattered &= ~lanes;
  out.evidence |= datum->evidence;
}

void MemoryUnit::load(const ptx::Instruction& instruction, StateSpace space, const Register& address, Mask mask) {
  for (int part = 0; part < std::ssize(instruction.results); ++part) {
    if (!registers_.tracks(instruction.results[part])) continue;
    const bool plain = instruction.opcode == Opcode::Load && instruction.matrixLanes == 0 && instruction.tile.rows == 0;
    const bool oneAddress = address.isUniform(mask);
    const bool uniform = oneAddress && space != StateSpace::Local && (plain || std::has_single_bit(mask));
    const std::uint64_t offset = static_cast<std::uint64_t>(part) * instruction.type.bits / 8;
    Register value{.scattered = uniform ? 0 : kAllLanes};
    for (Mask left = mask; left != 0;) {
      const int lane = firstLane(left);
      const Mask lanes = oneAddress ? left : Mask{1} << lane;
      const std::uint64_t guess = standIn(address.lanes[lane] + offset, uniform);
      forEachLane(lanes,
                  [&](int each) { value.lanes[each] = uniform || !oneAddress ? guess : standIn(guess + each, false); });
      if (plain && (address.unknown & lanes) == 0)
        loadLanes(instruction, space, address.lanes[lane] + offset, lanes, value);
      left &= ~lanes;
    }
    registers_.write(instruction.results[part], value, mask);
  }
}

void MemoryUnit::storeLocal(const ptx::Instruction& instruction, const Register& address, Mask mask,
                            bool maskIsCertain) {
  if ((address.unknown & mask) != 0 || !address.isUniform(mask) || local_.size() > kMaxLocalSlots) {
    local_.clear();
    return;
  }
  const int bytes = std::max(1, instruction.type.bits / 8);
  auto at = static_cast<std::uint32_t>(address.lanes[firstLane(mask)]);
  for (const ptx::Operand& source : instruction.sources) {
    for (auto slot = local_.lower_bound(at - std::min(at, 7U)); slot != local_.end() && slot->first < at + bytes;) {
      const bool overlaps = slot->first + slot->second.bytes > at && (slot->first != at || slot->second.bytes != bytes);
      slot = overlaps ? local_.erase(slot) : std::next(slot);
    }
    if (!maskIsCertain || (source.isRegister() && !registers_.tracks(source.index))) {
      local_.erase(at);
    } else {
      local_[at].bytes = bytes;
      local_[at].value.assign(registers_.read(source, 1), mask);
    }
    at += bytes;
  }
}

void MemoryUnit::run(int index, Mask mask, bool maskIsCertain) {
  const ptx::Instruction& instruction = program_.instructions[index];
  if (instruction.opcode == Opcode::BulkCopy) {
    recorder_.recordBulkCopy(index);
    return;
  }
  // A copy, because a load may overwrite the register that holds its address.
  const Register address = registers_.read(instruction.address, 0);
  const StateSpace space =
      instruction.space == StateSpace::Generic ? addresses_.spaceOf(address.lanes[firstLane(mask)]) : instruction.space;
  Mask issuing = mask;
  if (instruction.matrixLanes > 0) issuing &= kAllLanes >> (kWarpSize - instruction.matrixLanes);
  if (instruction.asynchronous && !instruction.sources.empty()) {
    const ptx::Operand& size = instruction.sources.back();
    const Register& value = registers_.read(size, 1);
    const bool meansIgnore = size.isRegister() && program_.registerBits[size.index] == 1;
    issuing &= (meansIgnore ? ~value.nonZero() : value.nonZero()) | value.unknown;
  }
  if (instruction.tile.rows > 0) {
    issueTile(index, space, address, maskIsCertain);
  } else if (space != StateSpace::Parameter && issuing != 0) {
    issue(index, space, address, issuing, std::max(instruction.bytes, instruction.mergedBytes), maskIsCertain);
  }
  if (space == StateSpace::Local && instruction.opcode == Opcode::Store)
    storeLocal(instruction, address, mask, maskIsCertain && !state_.forked);
  load(instruction, space, address, mask);
}

}  // namespace gpuadvise::warp
