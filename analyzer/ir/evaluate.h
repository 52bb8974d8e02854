#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "analyzer/ir/instruction.h"

// The values of the pure primitives.
//
// A value narrower than 64 bits is in the low bits of its word, and each primitive reads only those. The upper bits
// repeat the sign, except that Add, Sub, Mul, Shl and a Resize to 32 bits leave what did not fit there. That shows an
// overflow when the value is widened. A predicate is 0 or 1.
namespace gpuadvise::ir {

using Word = std::uint64_t;

inline std::int64_t signExtend(Word value, int bits) {
  const int unused = bits > 0 && bits < 64 ? 64 - bits : 0;
  return static_cast<std::int64_t>(value << unused) >> unused;
}

inline Word zeroExtend(Word value, int bits) {
  const int unused = bits > 0 && bits < 64 ? 64 - bits : 0;
  return value << unused >> unused;
}

inline Word extend(Word value, Type type) {
  return type.isSigned() ? signExtend(value, type.bits) : zeroExtend(value, type.bits);
}

/// The values of each source, as many as there are results to compute. An absent source repeats another.
using Columns = std::array<const Word*, 3>;

/// Computes up to 32 results. Returns a bit for each that has no defined value: a division by zero, a NaN whose bits
/// are the card's choice, the sine of a large angle, or any result of a primitive that needs more than its operands.
std::uint32_t evaluate(const Instruction& instruction, const Columns& in, std::span<Word> out);

/// The part of `evaluate` for the primitives from FAdd to Tanh.
std::uint32_t evaluateReal(const Instruction& instruction, const Columns& in, std::span<Word> out);

/// The number that a float of any width holds.
double toReal(Word bits, Type type);

}  // namespace gpuadvise::ir
