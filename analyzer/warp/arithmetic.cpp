#include "analyzer/warp/arithmetic.h"

#include <algorithm>

#include "analyzer/warp/lane_math.h"

namespace gpuadvise::warp {
namespace {

using ptx::Instruction;
using ptx::Mode;
using ptx::Opcode;

/// Whether an unknown that is the same in every lane still is so in the result.
bool keepsDifferences(const Instruction& instruction, const Sources& in, Mask mask) {
  const auto isKnown = [&](int at) { return (in[at]->unknown & mask) == 0; };
  const bool integer = !instruction.type.isFloat() && !instruction.sourceType.isFloat() && instruction.type.bits > 1;
  switch (integer || instruction.opcode == Opcode::Mov ? instruction.opcode : Opcode::Other) {
    case Opcode::Mov:
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Neg:
    case Opcode::Not:
    case Opcode::Or:
    case Opcode::Cvt:
    case Opcode::Selp:
    case Opcode::ToGeneric:
    case Opcode::FromGeneric: return true;
    case Opcode::Mul:
    case Opcode::Mad:
    case Opcode::Shl:
      if (instruction.mode != Mode::High)
        return (isKnown(0) || in[1]->isUniform(mask)) && (isKnown(1) || in[0]->isUniform(mask));
      [[fallthrough]];
    default: return std::ranges::all_of(in, [&](const Register* source) { return source->isUniform(mask); });
  }
}

/// A known `false && x`, `true || x` or choice does not need its other operand.
Mask decidedLanes(const Instruction& instruction, const Sources& in) {
  if (instruction.opcode == Opcode::Selp) {
    const Mask first = in[2]->nonZero();
    return ~in[2]->unknown & ((first & ~in[0]->unknown) | (~first & ~in[1]->unknown));
  }
  if (instruction.type.bits != 1 || (instruction.opcode != Opcode::And && instruction.opcode != Opcode::Or)) return 0;
  const Mask invert = instruction.opcode == Opcode::And ? kAllLanes : 0;
  return ((in[0]->nonZero() ^ invert) & ~in[0]->unknown) | ((in[1]->nonZero() ^ invert) & ~in[1]->unknown);
}

Mask lanesThatOverflowed(const Register& value, ptx::Type type) {
  const std::int64_t top = std::int64_t{1} << (type.isSigned() ? 31 : 32);
  Mask mask = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const auto exact = static_cast<std::int64_t>(value.lanes[lane]);
    mask |= Mask{exact >= top || exact < INT32_MIN} << lane;
  }
  return mask & ~value.unknown;
}

void traceOverflow(const Instruction& instruction, int index, const Sources& in, Register& out) {
  const bool multiplies = instruction.mode == Mode::Wide && instruction.type.bits == 32;
  const bool converts = instruction.opcode == Opcode::Cvt && instruction.type.bits == 64 &&
                        !instruction.type.isFloat() && instruction.sourceType.bits == 32 &&
                        !instruction.sourceType.isFloat();
  if (multiplies || converts) {
    out.overflowed = lanesThatOverflowed(*in[0], converts ? instruction.sourceType : instruction.type);
    out.widenedAt = index;
  }
  const bool isLinear = instruction.opcode <= Opcode::Mad || instruction.opcode == Opcode::Shl ||
                        instruction.opcode == Opcode::ToGeneric || instruction.opcode == Opcode::FromGeneric;
  for (const Register* source : in) {
    if (source->overflowed == 0 || !isLinear || instruction.mode == Mode::High) continue;
    out.overflowed |= source->overflowed;
    out.widenedAt = source->widenedAt;
  }
}

bool computeFirstResult(const Instruction& instruction, const AddressSpace& addresses, const Sources& in, Lanes& out) {
  const int parts = static_cast<int>(instruction.sources.size());
  const auto fromFirst = [&](auto operation) {
    std::ranges::transform(in[0]->lanes, out.begin(), operation);
    return true;
  };
  switch (instruction.opcode) {
    case Opcode::Pack:
      if (parts > 4 || instruction.type.bits > 64) return false;
      for (int part = 0; part < parts; ++part) {
        const int bits = instruction.type.bits / parts;
        for (int lane = 0; lane < kWarpSize; ++lane)
          out[lane] |= zeroExtend(in[part]->lanes[lane], bits) << (part * bits);
      }
      return true;
    case Opcode::Unpack: return instruction.type.bits <= 64 && fromFirst(std::identity{});
    case Opcode::ToGeneric:
      return fromFirst([&](std::uint64_t at) { return AddressSpace::toGeneric(instruction.space, at); });
    case Opcode::FromGeneric:
      return fromFirst([&](std::uint64_t at) { return AddressSpace::fromGeneric(instruction.space, at); });
    case Opcode::IsSpace:
      return fromFirst([&](std::uint64_t at) { return addresses.spaceOf(at) == instruction.space; });
    default: return computeLanes(instruction, in, out);
  }
}

int shuffleSource(Mode mode, int lane, std::uint64_t offset, std::uint64_t control, bool& inRange) {
  const int segment = static_cast<int>(control >> 8 & 31);
  const int step = static_cast<int>(offset & 31);
  const int limit = (lane & segment) | (static_cast<int>(control & 31) & ~segment);
  const int source = mode == Mode::Up          ? lane - step
                     : mode == Mode::Down      ? lane + step
                     : mode == Mode::Butterfly ? lane ^ step
                                               : (lane & segment) | (step & ~segment);
  inRange = mode == Mode::Up ? source >= limit : source <= limit;
  return inRange ? source : lane;
}

void shuffle(const Instruction& instruction, RegisterFile& registers, Mask mask) {
  const Register& value = registers.read(instruction.sources[0], 0);
  const Register& offset = registers.read(instruction.sources[1], 1);
  const Register& control = registers.read(instruction.sources[2], 2);
  Register result{.unknown = offset.unknown | control.unknown, .scattered = 0, .evidence = value.evidence};
  Register valid{.unknown = result.unknown, .scattered = result.unknown};
  Mask sources = 0;
  forEachLane(mask, [&](int lane) {
    bool inRange = false;
    const int source = shuffleSource(instruction.mode, lane, offset.lanes[lane], control.lanes[lane], inRange);
    sources |= Mask{1} << source;
    result.lanes[lane] = value.lanes[source];
    result.unknown |= Mask{hasLane(value.unknown | ~mask, source)} << lane;
    valid.lanes[lane] = inRange ? 1 : 0;
  });
  // What one lane broadcasts is the same in all, whatever it is.
  const bool broadcast = std::has_single_bit(sources) && (offset.scattered & mask) == 0;
  if (!broadcast && ((value.scattered | ~mask) & sources) + (offset.unknown & mask) != 0)
    result.scattered = result.unknown;
  if (broadcast && (value.scattered & sources) != 0) {
    for (std::uint64_t& standIn : result.lanes)
      standIn &= ~std::uint64_t{kWarpSize - 1};  // aligned, like any shared one
  }
  registers.write(instruction.results[0], result, mask);
  if (instruction.results.size() > 1) registers.write(instruction.results[1], valid, mask);
}

}  // namespace

void evaluatePure(const ptx::Program& program, int index, const AddressSpace& addresses, RegisterFile& registers,
                  Mask mask) {
  const Instruction& instruction = program.instructions[index];
  Sources in{};
  Register out{.unknown = 0, .scattered = 0};
  for (int at = 0; at < 4; ++at) {
    in[at] = at < std::ssize(instruction.sources) ? &registers.read(instruction.sources[at], at)
             : at > 0                             ? in[0]
                                                  : &registers.read({}, 0);
    out.unknown |= in[at]->unknown;
    out.scattered |= in[at]->scattered;
    out.evidence |= in[at]->evidence;
  }
  if (!computeFirstResult(instruction, addresses, in, out.lanes)) out.unknown = kAllLanes;
  if ((out.unknown & mask) != 0) {
    if ((~out.scattered & mask) != 0 && !keepsDifferences(instruction, in, mask)) out.scattered = kAllLanes;
    out.unknown &= ~decidedLanes(instruction, in);
    // Lanes that chose between a known value and a stand-in no longer differ by a known amount.
    if (instruction.opcode == Opcode::Selp && (mask & ~out.unknown) != 0) out.scattered = kAllLanes;
    out.scattered &= out.unknown;
  }
  traceOverflow(instruction, index, in, out);

  if (instruction.opcode != Opcode::Unpack) registers.write(instruction.results[0], out, mask);
  const int parts = static_cast<int>(instruction.results.size());
  for (int part = instruction.opcode == Opcode::Unpack ? 0 : 1; part < parts; ++part) {
    Register piece = out;
    const int bits = instruction.type.bits / parts;
    for (std::uint64_t& lane : piece.lanes) {
      lane = instruction.opcode == Opcode::Unpack ? signExtend(lane >> (part * bits & 63), bits) : lane ^ 1;
    }
    registers.write(instruction.results[part], piece, mask);
  }
}

void evaluateAcrossLanes(const Instruction& instruction, RegisterFile& registers, Mask mask, bool maskIsCertain) {
  if (std::ranges::none_of(instruction.results, [&](int result) { return registers.tracks(result); })) return;
  if (instruction.opcode == Opcode::Shuffle) {
    shuffle(instruction, registers, mask);
    return;
  }
  Register result;
  if (instruction.opcode == Opcode::Vote) {
    const Register& predicate = registers.read(instruction.sources[0], 0);
    const Mask votes = predicate.nonZero() & mask;
    const bool agreed =
        instruction.mode == Mode::Any ? votes != 0 : votes == mask || (instruction.mode == Mode::Uniform && votes == 0);
    result.fill(instruction.mode == Mode::Ballot ? signExtend(votes, 32) : agreed);
    if ((predicate.unknown & mask) != 0 || !maskIsCertain) result.unknown = kAllLanes;
  } else if (instruction.opcode == Opcode::ActiveMask) {
    result.fill(signExtend(mask, 32));
    if (!maskIsCertain) result.unknown = kAllLanes;
  } else if (instruction.opcode == Opcode::Elect) {
    result.fill(firstLane(mask));
    registers.write(instruction.results[0], result, mask);
    result.fill(0);
    result.lanes[firstLane(mask)] = 1;
    registers.write(instruction.results.back(), result, mask);
    return;
  } else if (instruction.opcode == Opcode::OtherSync && instruction.mode == Mode::All) {
    result.fill(1);
  } else if (instruction.opcode == Opcode::Barrier || instruction.opcode == Opcode::OtherSync ||
             (instruction.opcode == Opcode::WarpReduce && instruction.mode != Mode::Any)) {
    result.scattered = 0;
  }
  for (const int reg : instruction.results) registers.write(reg, result, mask);
}

}  // namespace gpuadvise::warp
