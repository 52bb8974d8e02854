#include "analyzer/cost/kernel_code.h"

#include <algorithm>

namespace gpuadvise {
namespace {

using ir::StateSpace;

// ptxas keeps a stack pointer, and hoists loads above their uses.
constexpr int kSpareRegisters = 6;

bool hasEffect(const ir::Instruction& instruction) {
  if (instruction.op == ir::Op::Store)
    return instruction.space != StateSpace::Local && instruction.space != StateSpace::Parameter &&
           instruction.space != StateSpace::Shared;
  if (instruction.op == ir::Op::Load) return instruction.access.isVolatile;
  const auto readsClock = [](const ir::Operand& source) {
    return source.kind == ir::Operand::Kind::Special && source.index == static_cast<int>(ir::Special::Other);
  };
  return instruction.op == ir::Op::Trap || (instruction.op >= ir::Op::Atomic && instruction.op <= ir::Op::Texture) ||
         (instruction.ordersMemory() && instruction.op != ir::Op::Barrier && instruction.op != ir::Op::WarpBarrier) ||
         std::ranges::any_of(instruction.sources, readsClock);
}

}  // namespace

CodeFacts describeCode(const ir::Program& program) {
  const ir::Module& module = *program.module;
  CodeFacts code{.minBlocks = program.kernel->minBlocks,
                 .readsGridSize = (program.specialsRead & ir::kOnGridSize) != 0};
  if (program.kernel->maxThreads) code.maxThreads = static_cast<std::int64_t>(volume(*program.kernel->maxThreads));
  for (int dimension = 0; dimension < 3; ++dimension) {
    code.readsThreadIndex[dimension] = (program.specialsRead & ir::onThread(dimension)) != 0;
    code.readsBlockIndex[dimension] = (program.specialsRead & ir::onBlock(dimension)) != 0;
  }
  code.usesDynamicShared = std::ranges::any_of(program.variables, [&](int index) {
    return module.variables[index].isExtern && module.variables[index].space == StateSpace::Shared;
  });
  std::set<int> positions;
  for (const ir::Instruction& instruction : program.instructions) {
    code.hasEffect |= hasEffect(instruction);
    code.usesWarpExchange |= instruction.crossesLanes();
    int frame = instruction.position;
    while (frame >= 0 && positions.insert(frame).second) frame = module.positions[frame].inlinedAt;
  }
  for (const int position : positions) {
    const Location place = module.innermostLocation(position);
    if (module.isInUserCode(position)) code.lines.emplace(place.file, place.line);
  }
  return code;
}

Resources estimateResources(const ir::Program& program, const Architecture& architecture) {
  Resources resources{
      .registers = std::min(peakLiveRegisters(program) + kSpareRegisters, architecture.registersPerThread),
      .source = ResourceSource::Estimate};
  for (const int index : program.variables) {
    const ir::Variable& variable = program.module->variables[index];
    if (variable.space != StateSpace::Shared && variable.space != StateSpace::Local) continue;
    std::int64_t& total = variable.space == StateSpace::Shared ? resources.staticSharedBytes : resources.stackBytes;
    if (!variable.isExtern)
      total = (total + variable.alignment - 1) / variable.alignment * variable.alignment + variable.bytes;
  }
  resources.barriers = std::ranges::count(program.instructions, ir::Op::Barrier, &ir::Instruction::op) > 0 ? 1 : 0;
  return resources;
}

}  // namespace gpuadvise
