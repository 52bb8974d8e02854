#include "analyzer/machine/loop_skipper.h"

#include <algorithm>

namespace gpuadvise::machine {
namespace {

// An operand may be read before or after its step, so a change can come this much earlier than the gap says.
constexpr std::int64_t kMargin = 2;
constexpr std::uint64_t kMostIterations = std::uint64_t{1} << 40;

std::uint64_t magnitude(std::int64_t value) { return value < 0 ? 0 - static_cast<std::uint64_t>(value) : value; }

}  // namespace

Lanes LoopSkipper::gapOf(const ir::Instruction& test, Mask& unknown) {
  const Register& left = registers_->read(test.sources[0], 0);
  const Register& right = registers_->read(test.sources[1], 1);
  unknown = left.unknown | right.unknown;
  // Equality has no sign, and counters that run up to zero are negative.
  const ir::Type type = ir::isEquality(test.relation) ? ir::Type{ir::Type::Kind::Signed, test.type.bits} : test.type;
  Lanes gap{};
  for (int lane = 0; lane < kWarpSize; ++lane)
    gap[lane] = ir::extend(left.lanes[lane], type) - ir::extend(right.lanes[lane], type);
  return gap;
}

void LoopSkipper::remember() {
  gaps_.clear();
  starts_.clear();
  Mask unknown = 0;
  for (const ir::AffineTest& test : loop_->tests)
    gaps_.push_back(gapOf(program_->instructions[test.instruction], unknown));
  for (const int reg : loop_->inductions) starts_.push_back((*registers_)[reg].lanes);
}

std::optional<std::int64_t> LoopSkipper::measure(Mask mask) {
  std::uint64_t nearest = kMostIterations;
  Mask ending = 0;
  for (std::size_t at = 0; at < loop_->tests.size(); ++at) {
    const ir::Instruction& test = program_->instructions[loop_->tests[at].instruction];
    Mask unknown = 0;
    const Lanes gaps = gapOf(test, unknown);
    forEachLane(mask & ~unknown, [&](int lane) {
      const auto gap = static_cast<std::int64_t>(gaps[lane]);
      const std::int64_t step = ir::signExtend(gaps[lane] - gaps_[at][lane], test.type.bits);
      if (step == 0 || (gap != 0 && (gap < 0) == (step < 0))) return;
      nearest = std::min(nearest, magnitude(gap) / magnitude(step));
      if (loop_->tests[at].exits) ending |= Mask{1} << lane;
    });
  }
  if (ending != mask) return std::nullopt;
  steps_.resize(starts_.size());
  for (std::size_t at = 0; at < starts_.size(); ++at) {
    const int reg = loop_->inductions[at];
    for (int lane = 0; lane < kWarpSize; ++lane) {
      steps_[at][lane] =
          ir::signExtend((*registers_)[reg].lanes[lane] - starts_[at][lane], program_->registers[reg].bits);
    }
    starts_[at] = (*registers_)[reg].lanes;
  }
  return std::max<std::int64_t>(0, static_cast<std::int64_t>(nearest) - kMargin);
}

void LoopSkipper::jump(std::int64_t iterations, Mask mask) {
  for (std::size_t at = 0; at < starts_.size(); ++at) {
    Lanes& lanes = (*registers_)[loop_->inductions[at]].lanes;
    forEachLane(mask, [&](int lane) { lanes[lane] = starts_[at][lane] + steps_[at][lane] * iterations; });
  }
}

}  // namespace gpuadvise::machine
