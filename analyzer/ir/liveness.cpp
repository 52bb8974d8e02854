#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SparseBitVector.h>

#include "analyzer/ir/passes.h"

namespace gpuadvise::ir {
namespace {

using RegisterSet = llvm::SparseBitVector<>;

RegisterSet liveAfter(const Program& program, int block, const std::vector<RegisterSet>& liveIn) {
  RegisterSet live;
  for (const int successor : program.blocks[block].successors) {
    live |= liveIn[successor];
    const std::vector<int>& ways = program.blocks[successor].predecessors;
    for (const Instruction& phi : program.phisOf(successor)) {
      if (const Operand& source = phi.sources[llvm::lower_bound(ways, block) - ways.begin()]; source.isRegister())
        live.set(source.index);
    }
  }
  return live;
}

/// Constants and parameters are operands of machine instructions, and predicates have registers of their own.
int wordsOf(const Program& program, unsigned reg) {
  const RegisterFacts& facts = program.registers[reg];
  return program.instructions[facts.definition].space == StateSpace::Parameter || facts.bits == 1
             ? 0
             : (facts.bits + 31) / 32;
}

/// Whether the phi, which lies after the loop, takes different values on the ways out of it.
bool tellsExitsApart(const Loop& loop, const Instruction& phi, const std::vector<int>& ways) {
  llvm::SmallVector<Operand> values;
  for (const auto& [way, source] : llvm::zip(ways, phi.sources)) {
    if (loop.contains(way)) values.push_back(source);
  }
  return !llvm::all_equal(values);
}

}  // namespace

void findLiveOut(Program& program) {
  for (Loop& loop : program.loops) {
    const auto isOutside = [&](int user) { return !loop.contains(program.blockOf[user]); };
    for (int at = program.blocks[loop.header].begin; at < program.blocks[loop.last].end; ++at) {
      for (const int reg : program.instructions[at].results) {
        for (const int user : llvm::make_filter_range(program.registers[reg].users, isOutside)) {
          loop.liveOut.push_back(reg);
          if (program.instructions[user].op == Op::Phi) loop.liveOut.push_back(program.instructions[user].results[0]);
        }
      }
      if (!program.instructions[at].endsBlock()) continue;
      for (const int to : program.blocks[program.blockOf[at]].successors) {
        for (const Instruction& phi : program.phisOf(to)) {
          if (!loop.contains(to) && tellsExitsApart(loop, phi, program.blocks[to].predecessors))
            loop.liveOut.push_back(phi.results[0]);
        }
      }
    }
    llvm::sort(loop.liveOut);
    loop.liveOut.erase(llvm::unique(loop.liveOut), loop.liveOut.end());
  }
}

int peakLiveRegisters(const Program& program) {
  std::vector<RegisterSet> liveIn(program.blocks.size());
  int peak = 0;
  for (bool changed = true; std::exchange(changed, false);) {
    for (int index = static_cast<int>(program.blocks.size()) - 1; index >= 0; --index) {
      const Block& block = program.blocks[index];
      RegisterSet live = liveAfter(program, index, liveIn);
      int words = 0;
      for (const unsigned reg : live) words += wordsOf(program, reg);
      for (int at = block.end - 1; at >= block.begin; --at) {
        const Instruction& instruction = program.instructions[at];
        peak = std::max(peak, words);
        for (const int result : instruction.results) {
          words -= live.test(result) ? wordsOf(program, result) : 0;
          live.reset(result);
        }
        if (at >= block.body)
          instruction.forEachRegisterRead(
              [&](int reg) { words += live.test_and_set(reg) ? wordsOf(program, reg) : 0; });
      }
      changed |= liveIn[index] |= live;
    }
  }
  return peak;
}

}  // namespace gpuadvise::ir
