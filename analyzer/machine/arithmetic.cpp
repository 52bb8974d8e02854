#include "analyzer/machine/arithmetic.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace gpuadvise::machine {
namespace {

using ir::Op;
using ir::Word;

bool areUniform(const Sources& in, Mask mask) {
  return llvm::all_of(in, [&](const Register* source) { return source->isUniform(mask); });
}

/// Whether an unknown that is the same in every lane still is so in the result.
bool keepsDifferences(const ir::Instruction& instruction, const Sources& in, Mask mask) {
  switch (instruction.type.bits > 1 || instruction.op == Op::Copy ? instruction.op : Op::Unknown) {
    case Op::Copy:
    case Op::Add:
    case Op::Sub:
    case Op::Or:
    case Op::Resize:
    case Op::Select:
    case Op::ToGeneric:
    case Op::FromGeneric: return true;
    case Op::Mul:
    case Op::Shl:
      return (in[0]->isKnown(mask) || in[1]->isUniform(mask)) && (in[1]->isKnown(mask) || in[0]->isUniform(mask));
    case Op::Xor: return instruction.sources[1] == ir::Operand::immediate(-1) || areUniform(in, mask);
    default: return areUniform(in, mask);
  }
}

/// A known `false && x`, `true || x` or choice does not need its other operand.
void dropUnneeded(const ir::Instruction& instruction, const Sources& in, Mask mask, Register& out) {
  if (instruction.op == Op::Select) {
    const Mask first = in[2]->nonZero();
    out.unknown &= in[2]->unknown | (first & in[0]->unknown) | (~first & in[1]->unknown);
    out.scattered &= in[2]->unknown | (first & in[0]->scattered) | (~first & in[1]->scattered);
    // Lanes that chose between a known value and a stand-in no longer differ by a known amount.
    if ((mask & ~out.unknown) != 0) out.scattered = kAllLanes;
  } else if (instruction.type.bits == 1 && (instruction.op == Op::And || instruction.op == Op::Or)) {
    const Mask invert = instruction.op == Op::And ? kAllLanes : 0;
    for (const Register* source : {in[0], in[1]}) out.unknown &= ~(source->nonZero() ^ invert) | source->unknown;
  }
}

void fillWithStandIns(const ir::Instruction& instruction, const Sources& in, Mask mask, Lanes& out) {
  const bool uniform = areUniform(in, mask);
  const Word kept = instruction.op == Op::FCompare || instruction.type.bits == 1 ? 1 : ~Word{0};
  for (int lane = 0; lane < kWarpSize; ++lane)
    out[lane] = standIn(in[0]->lanes[lane] + 3 * in[1]->lanes[lane] + 5 * in[2]->lanes[lane], uniform) & kept;
}

/// Returns the lanes that have no defined result.
Mask computeLanes(const ir::Instruction& instruction, const AddressSpace& addresses, const Sources& in, Mask mask,
                  Register& out) {
  const auto fromAddress = [&](auto function) {
    std::ranges::transform(in[0]->lanes, out.lanes.begin(), function);
    return Mask{0};
  };
  switch (instruction.op) {
    case Op::ToGeneric: return fromAddress([&](Word at) { return AddressSpace::toGeneric(instruction.space, at); });
    case Op::FromGeneric: return fromAddress([&](Word at) { return AddressSpace::fromGeneric(instruction.space, at); });
    case Op::InSpace: return fromAddress([&](Word at) { return addresses.spaceOf(at) == instruction.space; });
    default: break;
  }
  // Floating-point arithmetic is slow to copy exactly, so it is not spent on stand-ins or repeated for equal lanes.
  if (instruction.op == Op::Unknown || (instruction.isRealMath() && (mask & ~out.unknown) == 0)) {
    fillWithStandIns(instruction, in, mask, out.lanes);
    return kAllLanes;
  }
  const int first = instruction.isRealMath() && areUniform(in, mask) ? firstLane(mask) : -1;
  if (first < 0)
    return ir::evaluate(instruction, {in[0]->lanes.data(), in[1]->lanes.data(), in[2]->lanes.data()}, out.lanes);
  Word result = 0;
  const bool defined =
      ir::evaluate(instruction, {&in[0]->lanes[first], &in[1]->lanes[first], &in[2]->lanes[first]}, {&result, 1}) == 0;
  out.lanes.fill(result);
  return defined ? 0 : kAllLanes;
}

}  // namespace

Word scramble(Word seed) {
  const Word mixed = (seed ^ (seed >> 31) ^ 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;
  return (mixed ^ (mixed >> 29)) * 0x94d049bb133111eb >> 20;
}

Word standIn(Word seed, bool uniform) { return uniform ? scramble(seed) % 1024 * kWarpSize : scramble(seed) % 32768; }

Sources readSources(const ir::Instruction& instruction, RegisterFile& registers) {
  Sources in{};
  in.fill(&registers.read(instruction.sources.empty() ? ir::Operand::unknown() : instruction.sources[0], 0));
  for (int at = 1; at < std::min(std::ssize(instruction.sources), std::ssize(in)); ++at)
    in[at] = &registers.read(instruction.sources[at], at);
  // Only what is not listed has more sources than are looked at.
  if (instruction.sources.size() > in.size()) in[2] = &registers.read(ir::Operand::unknown(), 2);
  return in;
}

void compute(const ir::Instruction& instruction, const AddressSpace& addresses, const Sources& in, Mask mask,
             Register& out) {
  out.unknown = in[0]->unknown | in[1]->unknown | in[2]->unknown;
  out.scattered = in[0]->scattered | in[1]->scattered | in[2]->scattered;
  out.evidence = in[0]->evidence | in[1]->evidence | in[2]->evidence;
  if (instruction.precision != ir::Precision::Exact) out.evidence |= Ground::Estimate;
  out.unknown |= computeLanes(instruction, addresses, in, mask, out);
  if (out.isKnown(mask)) return;
  if ((~out.scattered & mask) != 0 && !keepsDifferences(instruction, in, mask)) out.scattered = kAllLanes;
  dropUnneeded(instruction, in, mask, out);
  out.scattered &= out.unknown;
}

}  // namespace gpuadvise::machine
