#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <cmath>
#include <optional>

#include "analyzer/ir/passes.h"

// ptxas unrolls a counted loop of one basic block further. The limits are those of ptxas 13.0, as its machine code
// shows them for loops of 10 to 130 instructions and 2 to 1,024 iterations.
namespace gpuadvise::ir {
namespace {

struct Counter {
  std::optional<int> trips;  // where the code fixes them
};

std::optional<Counter> counterOf(const Program& program, const Loop& loop, const Operand& side, const Operand& bound) {
  constexpr double kMostTrips = 1 << 30;
  const Instruction* step = program.definitionOf(side);
  const bool testsBeforeStep = step != nullptr && step->op == Op::Phi;
  if (testsBeforeStep) step = program.definitionOf(step->sources.back());
  if (step == nullptr || step->op != Op::Add || !step->sources[1].isImmediate() ||
      program.blockOf[step - program.instructions.data()] != loop.header)
    return std::nullopt;
  const Instruction* phi = program.definitionOf(step->sources[0]);
  if (phi == nullptr || phi->op != Op::Phi || !phi->sources[0].isImmediate() || !bound.isImmediate()) return Counter{};
  const auto valueOf = [&](const Operand& number) {
    return static_cast<double>(llvm::SignExtend64(number.value, step->type.bits));
  };
  const double trips =
      std::ceil((valueOf(bound) - valueOf(phi->sources[0])) / valueOf(step->sources[1])) + (testsBeforeStep ? 1 : 0);
  return trips >= 1 && trips <= kMostTrips ? Counter{static_cast<int>(trips)} : Counter{};
}

std::optional<Counter> counterOf(const Program& program, const Loop& loop) {
  for (const AffineTest& test : loop.tests) {
    const auto& sides = program.instructions[test.instruction].sources;
    for (int side = 0; test.exits && side < 2; ++side) {
      if (const std::optional<Counter> counter = counterOf(program, loop, sides[side], sides[1 - side])) return counter;
    }
  }
  return std::nullopt;
}

/// `weight` is the body's instructions, with each load counted twice.
int copiesOfFixedLoop(double weight, int trips) {
  constexpr double kOverhead = 9;
  if (trips * (weight - kOverhead) <= 420 && trips <= 128) return trips;
  const int most = weight <= 46 ? 8 : weight <= 62 && trips * weight <= 1728 ? 6 : weight <= 78 ? 4 : 1;
  // Sixteen iterations become three rounds of five, and one more.
  const int copies = trips / llvm::divideCeilSigned(trips, most);
  return trips > 32 ? most : copies;
}

}  // namespace

void findUnrolling(Program& program) {
  for (Loop& loop : program.loops) {
    if (loop.header != loop.last || loop.carriesOthers || program.terminatorOf(loop.last).forbidsUnrolling) continue;
    const std::optional<Counter> counter = counterOf(program, loop);
    if (!counter) continue;
    double body = 0;
    double loads = 0;
    for (int at = program.blocks[loop.header].begin; at < program.blocks[loop.header].end; ++at) {
      const Instruction& each = program.instructions[at];
      body += each.cost.pipes.total();
      loads += each.op == Op::Load ? each.cost.pipes.total() : 0;
    }
    loop.copies = counter->trips ? copiesOfFixedLoop(body + loads, *counter->trips) : body <= 64 ? 4 : 1;
    loop.vanishes = loop.copies == counter->trips;
  }
}

}  // namespace gpuadvise::ir
