#include <algorithm>
#include <utility>

#include "analyzer/ptx/passes.h"

namespace gpuadvise::ptx {
namespace {

Dependence branchDependence(const Program& program, const Block& block) {
  const Instruction& last = program.instructions[block.end - 1];
  if (block.successors.size() < 2 || (block.rareSuccessor >= 0 && program.blocks[block.rareSuccessor].deadEnd))
    return 0;
  return program.dependenceOf(last.opcode == Opcode::IndirectBranch ? last.sources[0] : last.guard);
}

Dependence resultDependence(const Program& program, const Instruction& instruction) {
  Dependence found = program.dependenceOf(instruction.guard) | program.dependenceOf(instruction.address);
  for (const Operand& source : instruction.sources) found |= program.dependenceOf(source);
  if (instruction.isPure()) return found;
  if (instruction.opcode == Opcode::Barrier) return kOnBlock | kOnData;
  if (instruction.opcode != Opcode::Load) return found | onThread(0) | kOnData;
  switch (instruction.space) {
    case StateSpace::Parameter:
    case StateSpace::Constant: return found | kOnParameter;
    case StateSpace::Shared: return found | kOnBlock | kOnData;
    case StateSpace::Global: return found | kOnData | (instruction.isVolatile ? kOnBlock : 0);
    default: return found | kOnData | (instruction.readOnly ? 0 : onThread(0));
  }
}

void findDependence(Program& program) {
  program.dependence.assign(program.registerBits.size(), 0);
  bool changed = true;
  const auto add = [&](int reg, Dependence more) {
    changed |= (program.dependence[reg] | more) != program.dependence[reg];
    program.dependence[reg] |= more;
  };
  for (int reg = 0; reg < std::ssize(program.definitions); ++reg) {
    if (program.definitions[reg].empty()) add(reg, onThread(0) | kOnData);
  }
  while (std::exchange(changed, false)) {
    for (int index = 0; index < std::ssize(program.blocks); ++index) {
      const Block& block = program.blocks[index];
      Dependence chooser = 0;
      for (int before = block.dominator; before < index && !block.merged.empty(); ++before) {
        // A branch whose ways have met again, such as one inside `exp`, does not choose the way into this block.
        if (program.blocks[before].join >= index) chooser |= branchDependence(program, program.blocks[before]);
      }
      for (const int reg : block.merged) add(reg, chooser);
      for (int at = block.begin; at < block.end; ++at) {
        const Dependence found = resultDependence(program, program.instructions[at]);
        program.instructions[at].forEachResult([&](int result) { add(result, found); });
      }
    }
    for (const Loop& loop : program.loops) {
      Dependence leaving = 0;
      for (int index = loop.header; index <= loop.last; ++index) {
        const Block& block = program.blocks[index];
        if (block.join > loop.last) leaving |= branchDependence(program, block);
      }
      for (const int reg : loop.liveOut) add(reg, leaving);
    }
  }
}

bool mayBeLocal(const Instruction& instruction) {
  return instruction.space == StateSpace::Local || instruction.space == StateSpace::Generic;
}

void findSteering(Program& program) {
  program.steering.assign(program.registerBits.size(), false);
  std::vector<int> waiting;
  const auto mark = [&](int reg) {
    if (!program.steering[reg]) waiting.push_back(reg);
    program.steering[reg] = true;
  };
  const auto markOperand = [&](const Operand& operand) {
    if (operand.isRegister()) mark(operand.index);
  };
  bool hasLocal = false;
  for (const Instruction& instruction : program.instructions) {
    hasLocal |= instruction.space == StateSpace::Local;
    if (instruction.isPure() || instruction.space == StateSpace::Parameter) continue;
    markOperand(instruction.guard);
    if (instruction.isAccess()) markOperand(instruction.address);
    const bool lastSourceSteers = instruction.tile.rows > 0 || instruction.asynchronous || instruction.endsBlock();
    if (lastSourceSteers && !instruction.sources.empty()) markOperand(instruction.sources.back());
  }
  bool followsLocal = false;
  while (!waiting.empty()) {
    const int reg = waiting.back();
    waiting.pop_back();
    for (const int at : program.definitions[reg]) {
      const Instruction& source = program.instructions[at];
      if (source.opcode < Opcode::Matrix || source.opcode == Opcode::Load) source.forEachRegisterRead(mark);
      if (source.opcode != Opcode::Load || !hasLocal || !mayBeLocal(source) || std::exchange(followsLocal, true))
        continue;
      for (const Instruction& store : program.instructions) {
        if (store.opcode == Opcode::Store && mayBeLocal(store) && !store.type.isFloat())
          store.forEachRegisterRead(mark);
      }
    }
  }
}

}  // namespace

void analyseDataFlow(Program& program) {
  findDependence(program);
  findSteering(program);
  for (Block& block : program.blocks) {
    std::erase_if(block.merged, [&](int reg) { return !program.steering[reg]; });
    for (int at = block.begin; at < block.end; ++at) {
      const Instruction& instruction = program.instructions[at];
      for (const Operand& source : instruction.sources) {
        if (source.kind == Operand::Kind::Special && source.index < static_cast<int>(Special::Lane)) {
          program.specialsRead |= program.dependenceOf(source);
        }
      }
      bool needed = (instruction.isAccess() && instruction.space != StateSpace::Parameter) ||
                    (instruction.opcode >= Opcode::Shuffle && instruction.opcode <= Opcode::Matrix) ||
                    instruction.opcode == Opcode::Barrier || instruction.opcode == Opcode::WarpBarrier;
      instruction.forEachResult([&](int result) { needed |= program.steering[result]; });
      if (needed) block.evaluated.push_back(at);
    }
  }
}

}  // namespace gpuadvise::ptx
