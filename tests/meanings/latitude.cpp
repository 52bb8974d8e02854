#include "tests/meanings/latitude.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "analyzer/ir/evaluate.h"
#include "analyzer/model/geometry.h"

namespace gpuadvise::chip {
namespace {

using ir::Word;

bool isBFloat(const Column& column) { return column.type.kind == ir::Type::Kind::BFloat; }

int fractionBits(const Column& column) {
  const int bits = column.element().bits;
  return bits == 64 ? 52 : bits == 32 ? 23 : isBFloat(column) ? 7 : 10;
}

double leastNormal(const Column& column) { return ir::toReal(Word{1} << fractionBits(column), column.element()); }

/// One number, or the two halves of a pair.
std::vector<double> numbersIn(Word bits, const Column& column) {
  std::vector<double> numbers{ir::toReal(bits, column.element())};
  if (column.isPair) numbers.push_back(ir::toReal(bits >> 16, column.element()));
  return numbers;
}

double argument(const Case& sample, std::size_t source) {
  return numbersIn(sample.input(source), sample.trial.sources[source])[0];
}

bool readsAbsentLane(const Case& sample) {
  const ir::Form& form = sample.trial.form;
  const int lane = sample.index % kWarpSize;
  const int distance = sample.input(1) & 31;
  const int segment = sample.input(2) >> 8 & 31;
  const int first = lane & segment;
  const int bound = first | (sample.input(2) & 31 & ~segment);
  const int other = form.has("up")     ? lane - distance
                    : form.has("down") ? lane + distance
                    : form.has("bfly") ? lane ^ distance
                                       : first | (distance & ~segment);
  if (form.has("up") ? other < bound : other > bound) return false;
  return (sample.input(3) >> other & 1) == 0 ||
         !Case{sample.trial, sample.inputs, sample.index - lane + other}.takesPart();
}

/// Arithmetic in single and half precision has one NaN, and so do `.relu` and `.NaN`.
bool mayGiveAnyNan(const Trial& trial) {
  const std::string& opcode = trial.form.opcode();
  if (opcode == "copysign" || opcode == "mov" || opcode == "selp" || opcode == "slct" || trial.form.has("relu"))
    return false;
  return trial.results[0].type.isDouble() || opcode == "neg" || opcode == "abs" || opcode == "cvt";
}

/// The largest distance from the true value.
double statedError(const Case& sample, double value, double unitInLastPlace) {
  const ir::Form& form = sample.trial.form;
  const std::string& opcode = form.opcode();
  const Column& column = sample.trial.results[0];
  const auto relative = [&](double exponent) { return std::abs(value) * std::exp2(exponent); };
  // The manual gives no figure for these two. With `.ftz` it keeps 20 bits of the operand and of the result.
  if (column.type.isDouble()) return form.has("ftz") ? relative(-19) : unitInLastPlace;
  if (column.element().bits == 16) {
    if (opcode == "tanh") return std::exp2(isBFloat(column) ? -8 : -10.987);
    // No relative bound can hold among subnormal numbers, where the card is up to a unit off.
    return std::abs(value) < leastNormal(column) ? unitInLastPlace : relative(isBFloat(column) ? -7 : -9.9);
  }
  const double x = argument(sample, 0);
  if (opcode == "div" || opcode == "ex2") return 2 * unitInLastPlace;
  if (opcode == "rcp") return unitInLastPlace;
  if (opcode == "sqrt") return relative(-23);
  if (opcode == "rsqrt") return relative(-22.9);
  if (opcode == "tanh") return relative(-11);
  if (opcode == "lg2") return x > 0.5 && x < 2 ? std::exp2(-22) : relative(-22);
  if (opcode == "sin" || opcode == "cos") return std::exp2(std::abs(x) <= 2 * std::numbers::pi ? -20.5 : -14.7);
  return 0;
}

}  // namespace

std::uint64_t Case::input(std::size_t source) const {
  return ir::zeroExtend(inputs[source][index], trial.sources[source].type.bits);
}

bool Case::takesPart() const {
  return !trial.crossesLanes || static_cast<Role>(input(inputs.size() - 1)) == Role::TakesPart;
}

std::string_view whyUndefined(const Case& sample) {
  const ir::Form& form = sample.trial.form;
  const std::string& opcode = form.opcode();
  const Column& column = sample.trial.results[sample.result];
  if (opcode == "shfl")
    return sample.result == 0 && readsAbsentLane(sample) ? "a shuffle from a lane that takes no part" : "";
  if (!column.type.isFloat())
    return (opcode == "div" || opcode == "rem") && sample.input(1) == 0 ? "a division by zero" : "";

  const std::vector<double> results = numbersIn(sample.onCard, column);
  if (mayGiveAnyNan(sample.trial) && std::ranges::any_of(results, [](double x) { return std::isnan(x); }))
    return "the bits of a NaN";
  if (opcode == "sin" || opcode == "cos") {
    const double angle = std::abs(argument(sample, 0));
    if (std::isfinite(angle) && angle > 100 * std::numbers::pi) return "the sine or cosine of a large angle";
  }

  return "";
}

bool isApproximate(const Trial& trial) { return trial.form.has("approx") || trial.form.has("full"); }

bool isWithinStatedError(const Case& sample, std::uint64_t rounded) {
  const Column& column = sample.trial.results[0];
  return std::ranges::equal(
      numbersIn(sample.onCard, column), numbersIn(rounded, column), [&](double onCard, double value) {
        if (!std::isfinite(onCard) || !std::isfinite(value))
          return onCard == value || (std::isnan(onCard) && std::isnan(value));
        const double unitInLastPlace =
            std::ldexp(1.0, std::ilogb(std::max(std::abs(value), leastNormal(column))) - fractionBits(column));
        // Rounding moved `value` from the true one by up to half a unit.
        return std::abs(onCard - value) <= statedError(sample, value, unitInLastPlace) + unitInLastPlace / 2;
      });
}

}  // namespace gpuadvise::chip
