#include <llvm/ADT/STLExtras.h>

#include <utility>

#include "analyzer/ir/passes.h"

namespace gpuadvise::ir {
namespace {

Dependence branchDependence(const Program& program, int index) {
  const Block& block = program.blocks[index];
  if (block.successors.size() < 2 || (block.rareSuccessor >= 0 && program.blocks[block.rareSuccessor].deadEnd))
    return 0;
  return program.dependenceOf(program.terminatorOf(index).sources[0]);
}

/// Of the branches from `first` to `last` whose ways have not met again before `place`.
Dependence openBranches(const Program& program, int first, int last, int place) {
  Dependence found = 0;
  for (int index = first; index <= last; ++index) {
    if (program.blocks[index].join >= place) found |= branchDependence(program, index);
  }
  return found;
}

Dependence resultDependence(const Program& program, const Instruction& instruction) {
  constexpr Dependence kOnGlobal = kOnData | kOnGlobalData;
  Dependence found = 0;
  instruction.forEachOperand([&](const Operand& operand) { found |= program.dependenceOf(operand); });
  if (instruction.isPure() || instruction.op == Op::Phi) return found;
  if (instruction.op == Op::Barrier) return kOnBlock | kOnData;
  if (instruction.op == Op::Atomic) found |= kOnAtomic;
  if (instruction.op != Op::Load) return found | onThread(0) | (instruction.crossesLanes() ? kOnData : kOnGlobal);
  if (instruction.access.isVolatile) found |= kOnVolatile | kOnBlock;
  switch (instruction.space) {
    case StateSpace::Parameter:
    case StateSpace::Constant: return found | kOnParameter;
    case StateSpace::Shared: return found | kOnBlock | kOnData;
    case StateSpace::Global: return found | kOnGlobal;
    default: return found | kOnGlobal | (instruction.access.readOnly ? 0 : onThread(0));
  }
}

}  // namespace

void findDependence(Program& program) {
  bool changed = true;
  const auto add = [&](int reg, Dependence more) {
    Dependence& dependence = program.registers[reg].dependence;
    changed |= (more & ~dependence) != 0;
    dependence |= more;
  };
  while (std::exchange(changed, false)) {
    for (int index = 0; index < std::ssize(program.blocks); ++index) {
      const Block& block = program.blocks[index];
      const std::size_t forward = llvm::lower_bound(block.predecessors, index) - block.predecessors.begin();
      const bool hasPhis = block.body > block.begin;
      const Dependence onWayIn = hasPhis && forward > 1 ? openBranches(program, block.dominator, index - 1, index) : 0;
      const int latch = hasPhis ? block.predecessors.back() : 0;
      const Dependence onWayBack =
          hasPhis && block.predecessors.size() > forward + 1 ? openBranches(program, index, latch, latch + 1) : 0;
      for (const Instruction& phi : program.phisOf(index)) {
        const llvm::ArrayRef<Operand> sources(phi.sources);
        add(phi.results[0], (llvm::all_equal(sources.take_front(forward)) ? 0 : onWayIn) |
                                (llvm::all_equal(sources.drop_front(forward)) ? 0 : onWayBack));
      }
      for (int at = block.begin; at < block.end; ++at) {
        for (const int result : program.instructions[at].results)
          add(result, resultDependence(program, program.instructions[at]));
      }
    }
    for (const Loop& loop : program.loops) {
      const Dependence leaving = openBranches(program, loop.header, loop.last, loop.last + 1);
      for (const int reg : loop.liveOut) add(reg, leaving);
    }
  }
}

}  // namespace gpuadvise::ir
