#include <llvm/ADT/STLExtras.h>

#include <map>
#include <set>

#include "analyzer/ir/passes.h"

namespace gpuadvise::ir {
namespace {

bool isUsedAsAddress(const Program& program, int reg) {
  return llvm::any_of(program.registers[reg].users,
                      [&](int user) { return program.instructions[user].address == Operand::ofRegister(reg); });
}

/// Follows a loaded value through conversions and small adjustments, to see what the kernel does with it.
void describeUse(const Program& program, int loaded, InputUse& use) {
  std::set<int> seen{loaded};
  for (llvm::SmallVector<int> waiting{loaded}; !waiting.empty();) {
    const Operand value = Operand::ofRegister(waiting.pop_back_val());
    use.isPointer |= use.bytes == 8 && isUsedAsAddress(program, value.index);
    for (const int at : program.registers[value.index].users) {
      const Instruction& user = program.instructions[at];
      const bool withConstant = user.sources.size() == 2 && user.sources[1].isImmediate();
      const bool passesOn = llvm::is_contained({Op::Copy, Op::Phi, Op::Resize, Op::Convert}, user.op) ||
                            (withConstant && (user.op == Op::And || user.op == Op::Add));
      const bool isBase = user.op == Op::Add && user.type.bits == 64 && user.sources[0] == value &&
                          isUsedAsAddress(program, user.results[0]);
      use.isFloat |= user.isPure() && (user.op == Op::Convert ? user.sourceType : user.type).isFloat();
      use.isPointer |= use.bytes == 8 && (user.op == Op::FromGeneric || isBase);
      use.multiplied |= user.op == Op::Mul && !withConstant;
      use.onlyTested &=
          (user.op == Op::Compare && withConstant && isEquality(user.relation)) || (passesOn && user.op != Op::Add);
      if (passesOn && seen.insert(user.results[0]).second) waiting.push_back(user.results[0]);
    }
  }
  use.steers |= program.registers[loaded].steers;
}

}  // namespace

void findInputs(Program& program) {
  std::map<std::pair<int, int>, InputUse> uses;
  for (const Instruction& load : program.instructions) {
    if (load.op != Op::Load || load.space == StateSpace::Shared || load.space == StateSpace::Local) continue;
    const Operand address = reduceAddress(program, load);
    if (!address.isVariable() || address.value < 0 || address.value > (1 << 16)) continue;
    const StateSpace space = program.module->variables[address.index].space;
    const int bytes = load.type.bits / 8;
    if (space == StateSpace::Shared || space == StateSpace::Local || bytes < 1 || bytes > 8) continue;
    for (int part = 0; part < std::ssize(load.results); ++part) {
      const int offset = static_cast<int>(address.value) + part * bytes;
      const InputUse fresh{.variable = address.index,
                           .offset = offset,
                           .bytes = bytes,
                           .isFloat = load.type.isFloat(),
                           .onlyTested = true};
      describeUse(program, load.results[part], uses.try_emplace({address.index, offset}, fresh).first->second);
    }
  }
  for (const auto& [place, use] : uses) program.inputs.push_back(use);
}

}  // namespace gpuadvise::ir
