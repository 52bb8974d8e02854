#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APSInt.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <optional>

#include "analyzer/ir/evaluate.h"

namespace gpuadvise::ir {
namespace {

using llvm::APFloat;

constexpr double kLargestAngle = 100 * std::numbers::pi;  // for which PTX bounds the error of a sine

const llvm::fltSemantics& formatOf(Type type) {
  if (type.kind == Type::Kind::BFloat) return APFloat::BFloat();
  return type.bits == 16 ? APFloat::IEEEhalf() : type.bits == 32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

llvm::RoundingMode modeOf(Rounding rounding) {
  switch (rounding) {
    case Rounding::Zero: return APFloat::rmTowardZero;
    case Rounding::Down: return APFloat::rmTowardNegative;
    case Rounding::Up: return APFloat::rmTowardPositive;
    default: return APFloat::rmNearestTiesToEven;
  }
}

APFloat decode(Word bits, Type type) { return {formatOf(type), llvm::APInt(type.bits, zeroExtend(bits, type.bits))}; }

APFloat converted(APFloat value, const llvm::fltSemantics& format, llvm::RoundingMode mode) {
  bool inexact = false;
  value.convert(format, mode, &inexact);
  return value;
}

/// Computes one primitive, with its rounding, flushing and saturation.
class RealUnit {
 public:
  explicit RealUnit(const Instruction& instruction)
      : instruction_(instruction), type_(instruction.type), mode_(modeOf(instruction.rounding)) {}

  std::optional<Word> compute(Word first, Word second, Word third) const {
    if (instruction_.op == Op::Convert) return convert(first);
    const APFloat a = operand(first, type_);
    const APFloat b = operand(second, type_);
    if (instruction_.op == Op::FCompare) return (instruction_.relation & relationOf(a, b)) != 0 ? 1 : 0;
    const APFloat c = operand(third, type_);
    const bool isAngle = instruction_.op == Op::Sin || instruction_.op == Op::Cos;
    if (isAngle && a.isFinite() && std::abs(toReal(first, type_)) > kLargestAngle) return std::nullopt;
    return finish([&](const llvm::fltSemantics& format, llvm::RoundingMode mode) {
      return arithmetic(converted(a, format, mode), converted(b, format, mode), converted(c, format, mode), mode);
    });
  }

 private:
  // A conversion flushes only its single-precision side.
  bool flushes(Type type) const { return instruction_.flushes && (instruction_.op != Op::Convert || type == kF32); }

  APFloat operand(Word bits, Type type) const {
    const APFloat value = decode(bits, type);
    return flushes(type) && value.isDenormal() ? APFloat::getZero(formatOf(type), value.isNegative()) : value;
  }

  static Relation relationOf(const APFloat& a, const APFloat& b) {
    switch (a.compare(b)) {
      case APFloat::cmpLessThan: return kLess;
      case APFloat::cmpEqual: return kEqual;
      case APFloat::cmpGreaterThan: return kGreater;
      default: return kUnordered;
    }
  }

  /// The root in double precision is rounded to nearest. Its square shows on which side the true root lies.
  static APFloat squareRoot(const APFloat& value, llvm::RoundingMode mode) {
    const double square = converted(value, APFloat::IEEEdouble(), mode).convertToDouble();
    APFloat root = converted(APFloat(std::sqrt(square)), value.getSemantics(), APFloat::rmNearestTiesToEven);
    if (mode == APFloat::rmNearestTiesToEven || !root.isFiniteNonZero()) return root;
    const APFloat wide = converted(root, APFloat::IEEEquad(), mode);
    const Relation side = relationOf(wide * wide, converted(value, APFloat::IEEEquad(), mode));
    if (side == (mode == APFloat::rmTowardPositive ? kLess : kGreater)) root.next(side == kGreater);
    return root;
  }

  APFloat arithmetic(APFloat a, const APFloat& b, const APFloat& c, llvm::RoundingMode mode) const {
    const auto approximately = [&](double (*function)(double)) {
      const double argument = converted(a, APFloat::IEEEdouble(), mode).convertToDouble();
      return converted(APFloat(function(argument)), a.getSemantics(), mode);
    };
    switch (instruction_.op) {
      case Op::FAdd: a.add(b, mode); return a;
      case Op::FSub: a.subtract(b, mode); return a;
      case Op::FMul: a.multiply(b, mode); return a;
      case Op::Fma: a.fusedMultiplyAdd(b, c, mode); return a;
      case Op::FDiv: a.divide(b, mode); return a;
      case Op::Round: a.roundToIntegral(mode); return a;
      case Op::FNeg: return -a;
      case Op::FAbs: return abs(a);
      case Op::FMin: return minimumnum(a, b);
      case Op::FMax: return maximumnum(a, b);
      case Op::Sqrt: return squareRoot(a, mode);
      case Op::Rsqrt: return approximately([](double x) { return 1 / std::sqrt(x); });
      case Op::Exp2: return approximately([](double x) { return std::exp2(x); });
      case Op::Log2: return approximately([](double x) { return std::log2(x); });
      case Op::Sin: return approximately([](double x) { return std::sin(x); });
      case Op::Cos: return approximately([](double x) { return std::cos(x); });
      default: return approximately([](double x) { return std::tanh(x); });
    }
  }

  std::optional<Word> convert(Word bits) const {
    const Type from = instruction_.sourceType;
    if (!from.isFloat()) {
      return finish([&](const llvm::fltSemantics& format, llvm::RoundingMode mode) {
        APFloat value(format);
        value.convertFromAPInt(llvm::APInt(64, extend(bits, from)), from.isSigned(), mode);
        return value;
      });
    }
    const APFloat value = operand(bits, from);
    if (type_.isFloat()) return finish([&](const auto& format, auto mode) { return converted(value, format, mode); });
    if (value.isNaN()) return from.isDouble() || type_.bits == 64 ? ~Word{0} << (type_.bits - 1) : 0;
    llvm::APSInt integer(type_.bits, !type_.isSigned());
    bool exact = false;
    value.convertToInteger(integer, mode_, &exact);  // saturates
    return integer.getSExtValue();
  }

  /// `result` computes the value in a given format, with a given rounding.
  template <typename Result>
  std::optional<Word> finish(Result result) const {
    const llvm::fltSemantics& format = formatOf(type_);
    APFloat value = result(format, mode_);
    // The card rounds to all of the format's digits first, and flushes what is then below the least normal number.
    const auto onlyRoundsToNormal = [&] {
      const APFloat twice = converted(scalbn(result(APFloat::IEEEquad(), mode_), 1, mode_), format, mode_);
      return ilogb(twice) == ilogb(value);
    };
    if (flushes(type_) && (value.isDenormal() || (value.isSmallestNormalized() && onlyRoundsToNormal()))) {
      value = APFloat::getZero(format, value.isNegative());
    }
    if (instruction_.saturates) {
      value = value.isNaN() || value.isNegative() ? APFloat::getZero(format) : minimum(value, APFloat::getOne(format));
    }
    if (!value.isNaN()) return value.bitcastToAPInt().getSExtValue();
    const Op op = instruction_.op;
    const bool keepsPayload = type_.isDouble() || op == Op::FNeg || op == Op::FAbs || op == Op::Convert;
    return keepsPayload ? std::nullopt : std::optional(zeroExtend(~Word{0}, type_.bits - 1));
  }

  const Instruction& instruction_;
  Type type_;
  llvm::RoundingMode mode_;
};

/// The processor's own arithmetic is many times faster, and agrees where operands and result are ordinary numbers.
template <typename Real, typename Bits>
std::optional<Word> computeNatively(const Instruction& instruction, Word first, Word second, Word third) {
  const auto real = [](Word bits) { return std::bit_cast<Real>(static_cast<Bits>(bits)); };
  const auto isOrdinary = [](Real value) { return value == 0 || std::isnormal(value); };
  const Real a = real(first);
  const Real b = real(second);
  const Real c = real(third);
  if (!isOrdinary(a) || !isOrdinary(b) || !isOrdinary(c)) return std::nullopt;
  Real result = 0;
  switch (instruction.op) {
    case Op::FCompare: return (instruction.relation & (a < b ? kLess : a == b ? kEqual : kGreater)) != 0 ? 1 : 0;
    case Op::FAdd: result = a + b; break;
    case Op::FSub: result = a - b; break;
    case Op::FMul: result = a * b; break;
    case Op::Fma: result = std::fma(a, b, c); break;
    case Op::FNeg: result = -a; break;
    case Op::FAbs: result = std::abs(a); break;
    default: return std::nullopt;
  }
  if (!isOrdinary(result) || std::abs(result) == std::numeric_limits<Real>::min()) return std::nullopt;
  return std::bit_cast<Bits>(result);
}

std::optional<Word> computeOne(const RealUnit& unit, const Instruction& instruction, Word a, Word b, Word c) {
  std::optional<Word> result;
  if (instruction.rounding == Rounding::Nearest && !instruction.saturates) {
    if (instruction.type == kF32) result = computeNatively<float, std::int32_t>(instruction, a, b, c);
    if (instruction.type == kF64) result = computeNatively<double, std::int64_t>(instruction, a, b, c);
  }
  return result ? result : unit.compute(a, b, c);
}

}  // namespace

double toReal(Word bits, Type type) {
  return converted(decode(bits, type), APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven).convertToDouble();
}

std::uint32_t evaluateReal(const Instruction& instruction, const Columns& in, std::span<Word> out) {
  const RealUnit unit(instruction);
  std::uint32_t undefined = 0;
  std::optional<Word> result;
  for (std::size_t at = 0; at < out.size(); ++at) {
    const auto repeats = [&](const Word* column) { return column[at] == column[at - 1]; };
    if (at == 0 || !std::ranges::all_of(in, repeats))
      result = computeOne(unit, instruction, in[0][at], in[1][at], in[2][at]);
    out[at] = result.value_or(0);
    undefined |= std::uint32_t{!result} << at;
  }
  return undefined;
}

}  // namespace gpuadvise::ir
