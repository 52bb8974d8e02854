#include "rules/watch/data_guards.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace gpuadvise::rules {

/// Whether it is computed from what is loaded, and from no index of the thread.
bool DataGuards::isData(const ir::Operand& operand) const {
  constexpr std::size_t kLongestSlice = 64;
  llvm::SmallSetVector<const ir::Instruction*, 16> slice;
  bool readsIndex = false;
  const auto add = [&](const ir::Operand& source) {
    readsIndex |= source.isSpecial();
    if (source.isRegister()) slice.insert(program_.definitionOf(source));
  };
  add(operand);
  bool loads = false;
  for (std::size_t next = 0; next < slice.size() && next < kLongestSlice; ++next) {
    const ir::Instruction& source = *slice[next];
    loads |= source.op == ir::Op::Load && source.space != ir::StateSpace::Parameter &&
             source.space != ir::StateSpace::Constant;
    if (source.op <= ir::Op::Phi) source.forEachOperand(add);
  }
  return loads && !readsIndex && slice.size() <= kLongestSlice;
}

DataGuards::Test DataGuards::testOf(int block) const {
  const ir::Block& from = program_.blocks[block];
  const ir::Instruction* test = program_.definitionOf(program_.terminatorOf(block).sources[0]);
  const auto leavesLoop = [&](int to) { return from.loop >= 0 && !program_.loops[from.loop].contains(to); };
  if (test == nullptr || (test->op != ir::Op::Compare && test->op != ir::Op::FCompare) ||
      llvm::any_of(from.successors, leavesLoop))
    return Test::Other;
  if (ir::isEquality(test->relation))
    return llvm::is_contained(test->sources, ir::Operand::immediate(0)) ? Test::Flag : Test::Other;
  const auto sides = llvm::count_if(test->sources, [&](const ir::Operand& side) { return isData(side); });
  return sides == 2 || (sides == 1 && test->op == ir::Op::FCompare && test->sources[1].isImmediate())
             ? Test::OrdersValues
             : Test::Other;
}

std::optional<Guards> DataGuards::of(const machine::WarpState& warp, int at) {
  Guards guards;
  for (const machine::OpenBranch& branch : warp.open) {
    if (!branch.forks) continue;
    const auto [test, isNew] = tests_.try_emplace(branch.block);
    if (isNew) test->second = testOf(branch.block);
    const bool perLane = branch.scattered ||
                         (program_.dependenceOf(program_.terminatorOf(branch.block).sources[0]) & ir::kOnThread) != 0;
    if (test->second == Test::Other || (test->second == Test::Flag && perLane)) return std::nullopt;
    int arm = program_.blockOf[at];
    while (program_.blocks[arm].dominator > branch.block) arm = program_.blocks[arm].dominator;
    if (program_.blocks[arm].dominator != branch.block) return std::nullopt;
    guards.perLane |= perLane;
    if (!perLane) guards.arm = std::max(guards.arm, arm);
  }
  return guards;
}

}  // namespace gpuadvise::rules
