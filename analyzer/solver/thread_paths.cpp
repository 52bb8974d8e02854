#include <llvm/ADT/STLExtras.h>

#include "analyzer/solver/thread_terms.h"

// The conditions under which a thread gets somewhere, and the values that depend on the way it came. A loop is one
// iteration with a free number, which is taken to run if the one before it went on.
namespace gpuadvise::solver {
namespace {

// A value that a loop halves or toggles is written out for this many iterations. It is a multiple of the usual periods.
constexpr int kIterationsWrittenOut = 12;
constexpr int kLongestUpdate = 6;

}  // namespace

Term ThreadTerms::leadsTo(int from, int to) {
  const ir::Instruction& last = program_.terminatorOf(from);
  const std::vector<int>& ways = program_.blocks[from].successors;
  Term taken = truth(last.op != ir::Op::Switch);
  if (last.op == ir::Op::Branch && ways[0] != ways[1]) {
    taken = convert(valueOf(last.sources[0]).value(), kBoolType);
    if (ways[0] != to) taken = !taken;
    if (taken.isData() && program_.blocks[from].rareSuccessor >= 0)
      taken = truth(program_.blocks[from].rareSuccessor != to);
  }
  for (int entry = 0; last.op == ir::Op::Switch && entry < std::ssize(ways); ++entry) {
    if (ways[entry] == to) taken = taken || equal(valueOf(last.sources[0]), entry);
  }
  Term condition = withinIteration(from) && taken;
  for (int loop = program_.blocks[from].loop; loop >= 0 && !program_.loops[loop].contains(to);
       loop = program_.loops[loop].parent)
    condition = enters(loop) && iterates(loop) && condition;
  return condition;
}

Term ThreadTerms::withinIteration(int index) {
  Value& path = paths_[index];
  if (path) return path;
  const ir::Block& block = program_.blocks[index];
  path = truth(true).value();
  if (index == 0 || (block.loop >= 0 && program_.loops[block.loop].header == index)) return path;

  // Every thread that passes the dominator comes here, unless an assertion stops it.
  int above = block.dominator;
  const bool isInevitable = program_.blocks[above].join == index && program_.blocks[above].rareSuccessor < 0;
  Term condition = truth(false);
  if (isInevitable && program_.blocks[above].loop == block.loop) {
    condition = withinIteration(above);
  } else if (isInevitable && (block.loop < 0 || program_.loops[block.loop].contains(above))) {
    int loop = program_.blocks[above].loop;
    while (program_.loops[loop].parent != block.loop) loop = program_.loops[loop].parent;
    const auto leavesElsewhere = [&](const ir::Block& inner) {
      return llvm::any_of(inner.successors, [&](int to) {
        return to != index && !program_.loops[loop].contains(to) && !program_.blocks[to].deadEnd;
      });
    };
    const auto body =
        std::span(program_.blocks)
            .subspan(program_.loops[loop].header, program_.loops[loop].last + 1 - program_.loops[loop].header);
    if (llvm::none_of(body, leavesElsewhere)) condition = enters(loop);
  }
  if (condition.is(0)) {
    for (const int from : block.predecessors) condition = from < index ? condition || leadsTo(from, index) : condition;
  }
  return path = condition.value();
}

Term ThreadTerms::enters(int loop) {
  const int header = program_.loops[loop].header;
  const int above = program_.blocks[header].dominator;
  if (program_.blocks[above].join == header && program_.blocks[above].loop == program_.loops[loop].parent)
    return withinIteration(above);
  Term condition = truth(false);
  for (const int from : program_.blocks[header].predecessors)
    condition = from < header ? condition || leadsTo(from, header) : condition;
  return condition;
}

Term ThreadTerms::iterates(int loop) {
  if (iterates_[loop]) return iterates_[loop];
  const int header = program_.loops[loop].header;
  const Term& iteration = indices().iterations[loop];
  // Until the end of the loop has been read, and where data decides it, only the first iteration is known to run.
  iterates_[loop] = equal(iteration, 0).value();
  Term goesOn = truth(false);
  for (const int from : program_.blocks[header].predecessors)
    goesOn = from >= header ? goesOn || leadsTo(from, header) : goesOn;
  Replacements earlier{{iteration.value().get(), (iteration - 1).value()}};
  if (!goesOn.isData()) iterates_[loop] = (equal(iteration, 0) || replaced(goesOn.value(), earlier)).value();
  return iterates_[loop];
}

/// Whether the loop's iteration is its last, where the thread enters it at all.
Term ThreadTerms::leaves(int index) {
  const ir::Loop& loop = program_.loops[index];
  Term left = truth(false);
  for (int from = loop.header; from <= loop.last; ++from) {
    for (const int to : program_.blocks[from].successors) {
      if (!loop.contains(to) && (loop.parent < 0 || program_.loops[loop.parent].contains(to)))
        left = left || leadsTo(from, to);
    }
  }
  return !enters(index) || left;
}

Term ThreadTerms::reaches(int block) {
  Term condition = withinIteration(block);
  for (int index = 0; index < std::ssize(program_.loops); ++index) {
    const ir::Loop& loop = program_.loops[index];
    const auto steers = [&](int reg) { return program_.registers[reg].steers; };
    if (loop.contains(block)) {
      condition = enters(index) && iterates(index) && condition;
    } else if (loop.last < block && (loop.parent < 0 || program_.loops[loop.parent].contains(block)) &&
               llvm::any_of(loop.liveOut, steers)) {
      if (const Term isLast = leaves(index); !isLast.isData()) condition = condition && isLast;
    }
  }
  return condition;
}

std::optional<Term> ThreadTerms::afterIteration(const ir::Operand& operand, int phi, const Term& before, int loop,
                                                int depth) {
  if (operand == ir::Operand::ofRegister(phi)) return before;
  if (!operand.isRegister() ||
      !program_.loops[loop].contains(program_.blockOf[program_.registers[operand.index].definition]))
    return valueOf(operand);
  const ir::Instruction& source = *program_.definitionOf(operand);
  if (!source.isPure() || depth == 0) return std::nullopt;
  std::vector<Term> in;
  for (const ir::Operand& part : source.sources) {
    const std::optional<Term> value = afterIteration(part, phi, before, loop, depth - 1);
    if (!value) return std::nullopt;
    in.push_back(*value);
  }
  return compute(source, in);
}

Term ThreadTerms::carried(const ir::Instruction& phi, int index) {
  const ir::Loop& loop = program_.loops[index];
  const std::vector<int>& ways = program_.blocks[loop.header].predecessors;
  const auto entries = static_cast<std::size_t>(llvm::lower_bound(ways, loop.header) - ways.begin());
  Term value = valueOf(phi.sources[0]);
  for (std::size_t way = 1; way < entries; ++way)
    value = select(leadsTo(ways[way], loop.header), valueOf(phi.sources[way]), value);

  const Term& iteration = indices().iterations[index];
  if (const auto induction = llvm::find(loop.inductions, phi.results[0]); induction != loop.inductions.end()) {
    Term step = 0;
    for (const auto& [operand, subtracts] : loop.steps[induction - loop.inductions.begin()])
      step = subtracts ? step - valueOf(operand) : step + valueOf(operand);
    return value + iteration * step;
  }
  if (!llvm::all_equal(llvm::ArrayRef(phi.sources).drop_front(entries))) return unknown(ir::kB64);
  const Term place = iteration % kIterationsWrittenOut;
  Term chosen = value;
  for (int done = 1; done < kIterationsWrittenOut; ++done) {
    const std::optional<Term> next = afterIteration(phi.sources.back(), phi.results[0], value, index, kLongestUpdate);
    if (!next) return unknown(ir::kB64);
    value = *next;
    chosen = select(equal(place, done), value, chosen);
  }
  return chosen;
}

Term ThreadTerms::merged(const ir::Instruction& phi, int index) {
  const ir::Block& block = program_.blocks[index];
  if (block.loop >= 0 && program_.loops[block.loop].header == index) return carried(phi, block.loop);
  std::optional<Term> value;
  for (const auto [from, source] : llvm::zip_equal(block.predecessors, phi.sources)) {
    if (from >= index) return unknown(ir::kB64);
    if (source.exists()) value = value ? select(leadsTo(from, index), valueOf(source), *value) : valueOf(source);
  }
  return value.value_or(unknown(ir::kB64));
}

}  // namespace gpuadvise::solver
