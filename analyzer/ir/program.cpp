#include "analyzer/ir/program.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

#include "analyzer/ir/passes.h"

namespace gpuadvise::ir {
namespace {

Operand displaced(Operand operand, std::int64_t offset) {
  operand.value = static_cast<std::int64_t>(static_cast<std::uint64_t>(operand.value) + offset);
  return operand;
}

void listOperands(Program& program) {
  std::set<int> variables;
  for (int at = 0; at < std::ssize(program.instructions); ++at) {
    program.instructions[at].forEachOperand([&](const Operand& operand) {
      if (operand.isRegister()) program.registers[operand.index].users.push_back(at);
      if (operand.isVariable()) variables.insert(operand.index);
      if (operand.isSpecial() && operand.index < static_cast<int>(Special::Lane))
        program.specialsRead |= program.dependenceOf(operand);
    });
  }
  program.variables.assign(variables.begin(), variables.end());
}

/// Only a sum of a product can be contracted, so the others are exact.
void settleFusing(Program& program) {
  const auto isLooseProduct = [&](const Operand& operand) {
    const Instruction* source = program.definitionOf(operand);
    if (source != nullptr && source->op == Op::FNeg) source = program.definitionOf(source->sources[0]);
    return source != nullptr && source->op == Op::FMul && source->precision == Precision::MayFuse;
  };
  for (Instruction& instruction : llvm::reverse(program.instructions)) {
    if (instruction.precision == Precision::MayFuse &&
        (instruction.op == Op::FMul || llvm::none_of(instruction.sources, isLooseProduct)))
      instruction.precision = Precision::Exact;
  }
}

}  // namespace

Dependence Program::dependenceOf(const Operand& operand) const {
  if (operand.isRegister()) return registers[operand.index].dependence;
  if (operand.kind == Operand::Kind::Unknown) return onThread(0) | kOnData | kOnGlobalData;
  if (!operand.isSpecial()) return 0;
  const auto special = static_cast<Special>(operand.index);
  if (special <= Special::BlockZ) return 1U << operand.index;
  if (special <= Special::BlockSizeZ || special == Special::DynamicSharedSize) return kOnBlockSize;
  if (special <= Special::GridSizeZ) return kOnGridSize;
  if (special >= Special::ClusterSizeX && special <= Special::ClusterSizeZ) return kOnParameter;
  return special == Special::Other ? kOnBlock | kOnData : onThread(0);
}

bool Program::dominates(int block, int other) const {
  while (other > block) other = blocks[other].dominator;
  return other == block;
}

bool Program::has(Op op) const { return std::ranges::find(instructions, op, &Instruction::op) != instructions.end(); }

bool Program::isRead(int reg) const {
  return llvm::any_of(registers[reg].users, [&](int user) { return instructions[user].op != Op::Copy; });
}

bool Program::isResultRead(const Instruction& instruction) const {
  return llvm::any_of(instruction.results, [&](int result) { return isRead(result); });
}

Operand reduceAddress(const Program& program, Operand address) {
  constexpr int kLongestChain = 32;
  for (int step = 0; step < kLongestChain && address.isRegister(); ++step) {
    const Instruction& source = *program.definitionOf(address);
    const bool adds = source.op == Op::Add && source.sources[1].isImmediate();
    if (!adds && !source.changesSpace()) break;
    address = displaced(displaced(source.sources[0], address.value), adds ? source.sources[1].value : 0);
  }
  return address;
}

Operand reduceAddress(const Program& program, const Instruction& access) {
  return reduceAddress(program, displaced(access.address, access.offset));
}

Program buildProgram(const Module& module, const Function& kernel) {
  Program program{.module = &module, .kernel = &kernel};
  Code code = inlineCalls(module, kernel);
  FlowGraph graph(std::move(code.instructions));
  graph.describe(program);
  buildSsa(graph, code.registerBits, program);
  listOperands(program);
  settleFusing(program);
  classifyBranches(program);
  findLiveOut(program);
  findDependence(program);
  findSteering(program);
  findInductions(program);
  findPipelines(program);
  assignSlots(program);
  findInputs(program);
  findUnrolling(program);
  mergeSharedAccesses(program);
  dropRepeatedWork(program);
  findCountingAtomics(program);
  return program;
}

}  // namespace gpuadvise::ir
