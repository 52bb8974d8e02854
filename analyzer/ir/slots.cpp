#include <llvm/ADT/STLExtras.h>

#include <queue>

#include "analyzer/ir/passes.h"

namespace gpuadvise::ir {
namespace {

/// Instructions, both ends included. Blocks run in their order, so a value is safe outside its span.
struct Span {
  int first = 0;
  int last = 0;

  void cover(int at) { *this = {std::min(first, at), std::max(last, at)}; }
};

Span spanOf(const Program& program, const Loop& loop) {
  return {program.blocks[loop.header].begin, program.blocks[loop.last].end - 1};
}

/// A phi is carried out at the ends of the blocks before it.
void coverInstruction(const Program& program, int at, Span& span) {
  span.cover(at);
  if (program.instructions[at].op != Op::Phi) return;
  for (const int way : program.blocks[program.blockOf[at]].predecessors) span.cover(program.blocks[way].end - 1);
}

std::vector<Span> findSpans(const Program& program) {
  std::vector<Span> spans;
  for (const RegisterFacts& facts : program.registers) {
    Span& span = spans.emplace_back(Span{facts.definition, facts.definition});
    if (!facts.isFollowed) continue;
    coverInstruction(program, facts.definition, span);
    for (const int user : facts.users) coverInstruction(program, user, span);
  }
  for (const Loop& loop : program.loops) {
    const Span whole = spanOf(program, loop);
    const auto keepThroughout = [&](int reg) {
      spans[reg].cover(whole.first);
      spans[reg].cover(whole.last);
    };
    llvm::for_each(loop.liveOut, keepThroughout);
    for (const AffineTest& test : loop.tests)
      program.instructions[test.instruction].forEachRegisterRead(keepThroughout);
  }
  // A value that enters or leaves a loop must last through all of its iterations.
  for (Span& span : spans) {
    const Span own = span;
    for (const int end : {own.first, own.last}) {
      for (int loop = program.loopOf(end); loop >= 0; loop = program.loops[loop].parent) {
        const Span whole = spanOf(program, program.loops[loop]);
        if (whole.first <= own.first && own.last <= whole.last) break;
        span.cover(whole.first);
        span.cover(whole.last);
      }
    }
  }
  return spans;
}

}  // namespace

void assignSlots(Program& program) {
  const std::vector<Span> spans = findSpans(program);
  std::vector<std::pair<int, int>> starts;
  for (int reg = 0; reg < std::ssize(spans); ++reg) {
    if (program.registers[reg].isFollowed) starts.emplace_back(spans[reg].first, reg);
  }
  llvm::sort(starts);
  std::priority_queue<std::pair<int, int>, std::vector<std::pair<int, int>>, std::greater<>> taken;  // by their ends
  const auto take = [&](const Span& span) {
    const bool reuses = !taken.empty() && taken.top().first < span.first;
    const int slot = reuses ? taken.top().second : program.slotCount++;
    if (reuses) taken.pop();
    taken.emplace(span.last, slot);
    return slot;
  };
  for (const int reg : llvm::make_second_range(starts)) {
    const int at = program.registers[reg].definition;
    const int block = program.blockOf[at];
    program.registers[reg].slot = take(spans[reg]);
    const bool isCarried = program.instructions[at].op == Op::Phi && program.blocks[block].predecessors.back() >= block;
    program.registers[reg].incomingSlot = isCarried ? take(spans[reg]) : program.registers[reg].slot;
  }
  for (const Loop& loop : program.loops) {
    for (const int reg : loop.liveOut) program.registers[reg].outlivesLoop = true;
  }
}

}  // namespace gpuadvise::ir
