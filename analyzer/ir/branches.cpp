#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analyzer/ir/evaluate.h"
#include "analyzer/ir/passes.h"

namespace gpuadvise::ir {
namespace {

/// The first block that every way out of `from` passes, or the number of blocks where some thread can exit first.
int findJoin(const Program& program, int from) {
  const int count = static_cast<int>(program.blocks.size());
  std::set<int> ahead;
  for (int block = from;; ahead.erase(block)) {
    const Instruction& last = program.instructions[program.blocks[block].end - 1];
    if (last.op == Op::Exit) return count;
    for (int successor : program.blocks[block].successors) {
      if (successor <= block) {
        // Going round a loop that lies wholly after the branch leads to no new place.
        const int loop = program.blocks[successor].loop;
        if (successor > from || loop < 0) continue;
        successor = std::max(block, program.loops[loop].last) + 1;
      }
      if (successor < count && !program.blocks[successor].deadEnd) ahead.insert(successor);
    }
    if (ahead.empty()) return count;
    block = *ahead.begin();
    if (ahead.size() == 1) return block;
  }
}

/// The outcome of a float test for an ordinary number, where it tests for a special or an extreme one.
std::optional<bool> usualOutcome(const Program& program, const Operand& predicate) {
  const Instruction* test = program.definitionOf(predicate);
  if (test == nullptr || test->op != Op::FCompare) return std::nullopt;
  const bool asksLess = (test->relation & kLess) != 0;
  if (isEquality(test->relation)) return asksLess;
  const double bound = test->sources[1].isImmediate() ? toReal(test->sources[1].value, test->type) : 0;
  if (bound == 0 || (std::abs(bound) > 1e-20 && std::abs(bound) < 1e4)) return std::nullopt;
  return asksLess == (bound > 1);
}

/// Whether the way that starts at `first` does nothing that a report would show before `join`.
bool staysInLibrary(const Program& program, int first, int join) {
  std::set<int> ahead{first};
  bool touchesLocal = false;
  bool readsTable = false;
  bool readsGlobal = false;
  while (!ahead.empty() && *ahead.begin() < join) {
    const int index = ahead.extract(ahead.begin()).value();
    const Block& block = program.blocks[index];
    for (int at = block.begin; at < block.end; ++at) {
      const Instruction& instruction = program.instructions[at];
      instruction.forEachOperand([&](const Operand& operand) {
        readsTable |= operand.isVariable() && program.module->variables[operand.index].name.starts_with("__cudart_");
      });
      if (instruction.synchronises()) return false;
      if (!instruction.isAccess() || instruction.space == StateSpace::Parameter) continue;
      touchesLocal |= instruction.space == StateSpace::Local || instruction.space == StateSpace::Generic;
      readsGlobal |= instruction.access.readOnly;
      if (instruction.space != StateSpace::Local && instruction.space != StateSpace::Generic &&
          !instruction.access.readOnly)
        return false;
    }
    for (const int successor : block.successors) {
      if (successor > index) ahead.insert(successor);
    }
  }
  // The table's address may have been taken before the branch; a scratch array in local memory gives it away.
  return readsTable || touchesLocal == readsGlobal;
}

void findMeetings(Program& program) {
  const auto meets = [](const Instruction& instruction) {
    return instruction.mayUse(StateSpace::Shared) || instruction.op == Op::Barrier || instruction.countsArrivals() ||
           instruction.mayDoAnything();
  };
  llvm::SmallVector<int> waiting;
  for (int at = 0; at < std::ssize(program.instructions); ++at) {
    if (meets(program.instructions[at])) waiting.push_back(program.blockOf[at]);
  }
  while (!waiting.empty()) {
    Block& block = program.blocks[waiting.pop_back_val()];
    if (!std::exchange(block.meetsOthers, true)) llvm::append_range(waiting, block.predecessors);
  }
}

}  // namespace

void classifyBranches(Program& program) {
  findMeetings(program);
  for (int index = static_cast<int>(program.blocks.size()) - 1; index >= 0; --index) {
    Block& block = program.blocks[index];
    const Instruction& last = program.instructions[block.end - 1];
    block.deadEnd =
        last.op == Op::Trap || (!block.successors.empty() && std::ranges::all_of(block.successors, [&](int successor) {
          return successor > index && program.blocks[successor].deadEnd;
        }));
  }
  for (int index = 0; index < std::ssize(program.blocks); ++index) {
    Block& block = program.blocks[index];
    const Instruction& last = program.instructions[block.end - 1];
    block.rare =
        index > 0 && (program.blocks[block.dominator].rare || program.blocks[block.dominator].rareSuccessor == index);
    if (block.successors.size() < 2) continue;
    block.join = findJoin(program, index);
    if (last.op != Op::Branch) continue;
    for (const int successor : block.successors) {
      if (program.blocks[successor].deadEnd) block.rareSuccessor = successor;
    }
    const std::optional<bool> taken = usualOutcome(program, last.sources[0]);
    if (block.rareSuccessor >= 0 || !taken) continue;
    const int rare = block.successors[*taken ? 1 : 0];
    const int usual = block.successors[*taken ? 0 : 1];
    const auto staysInLoop = [&](int to) {
      return to > index && (block.loop < 0 || program.loops[block.loop].contains(to));
    };
    if (rare != block.join && staysInLoop(rare) && staysInLoop(usual) && staysInLibrary(program, rare, block.join)) {
      block.rareSuccessor = rare;
    }
  }
}

}  // namespace gpuadvise::ir
