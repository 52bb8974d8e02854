#include "analyzer/warp/registers.h"

namespace gpuadvise::warp {

bool Register::isUniform(Mask mask) const {
  if (mask == 0) return true;
  const std::uint64_t first = lanes[firstLane(mask)];
  Mask differs = scattered;
  for (int lane = 0; lane < kWarpSize; ++lane) differs |= Mask{lanes[lane] != first} << lane;
  return (differs & mask) == 0;
}

Mask Register::nonZero() const {
  Mask mask = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) mask |= Mask{lanes[lane] != 0} << lane;
  return mask;
}

void Register::assign(const Register& from, Mask mask) {
  if (mask == kAllLanes) {
    *this = from;
    return;
  }
  forEachLane(mask, [&](int lane) { lanes[lane] = from.lanes[lane]; });
  unknown = (unknown & ~mask) | (from.unknown & mask);
  scattered = (scattered & ~mask) | (from.scattered & mask);
  overflowed = (overflowed & ~mask) | (from.overflowed & mask);
  if ((from.overflowed & mask) != 0) widenedAt = from.widenedAt;
  evidence = from.evidence;
}

RegisterFile::RegisterFile(const ptx::Program& program, const std::vector<std::uint64_t>& addresses)
    : addresses_(addresses), slots_(program.steering.size()) {
  int count = 1;  // slot 0 stays unknown
  for (std::size_t reg = 0; reg < slots_.size(); ++reg) slots_[reg] = program.steering[reg] ? count++ : 0;
  storage_.resize(count);
  special(ptx::Special::Other).scattered = 0;
}

const Register& RegisterFile::read(const ptx::Operand& operand, int place) {
  using Kind = ptx::Operand::Kind;
  Register& scratch = scratch_[place];
  switch (operand.kind) {
    case Kind::Register:
      if (!operand.negated && operand.value == 0) return (*this)[operand.index];
      scratch = (*this)[operand.index];
      for (std::uint64_t& lane : scratch.lanes)
        lane = operand.negated ? std::uint64_t{lane == 0} : lane + operand.value;
      return scratch;
    case Kind::Special: return specials_[operand.index];
    case Kind::Immediate: scratch.fill(operand.value); return scratch;
    case Kind::Variable: scratch.fill(addresses_[operand.index] + operand.value); return scratch;
    default: return special(ptx::Special::Other);
  }
}

void RegisterFile::forget(int reg, Mask mask, bool scattered) {
  if (!tracks(reg)) return;
  (*this)[reg].unknown |= mask;
  if (scattered) (*this)[reg].scattered |= mask;
}

}  // namespace gpuadvise::warp
