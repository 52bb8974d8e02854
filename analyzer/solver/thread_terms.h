#pragma once

#include "analyzer/machine/address_space.h"
#include "analyzer/solver/launch_terms.h"

namespace gpuadvise::solver {

/// One memory instruction, in any thread and any iteration.
struct AccessTerm {
  int at = 0;
  const ir::Instruction* instruction = nullptr;
  ir::StateSpace space = ir::StateSpace::Global;  // never generic
  std::int64_t object = 0;
  Term offset;  // in bytes
  Term happens;
  int bytes = 0;
};

/// A free integer that is no size.
Term newIndex();

/// A value that only the running kernel knows.
Term unknown(const ir::Type& type);

/// The indices that pick a thread and a moment in it. A side of one has the constant 0.
struct Indices {
  std::vector<Term> block;
  std::vector<Term> thread;
  std::vector<Term> iterations;  // for each loop
};

/// A kernel's addresses and branches as terms, from the primitives of its IR. As in the machine, sums and products keep
/// what does not fit their width, and only what reads them narrows it.
class ThreadTerms {
 public:
  ThreadTerms(const ir::Program& program, const machine::AddressSpace& addresses, const LaunchTerms& launch,
              const Bindings& standIns);

  Term valueOf(const ir::Operand& operand);

  /// Whether the thread gets to the basic block, in the iterations that the indices name.
  Term reaches(int block);

  /// Those that data does not decide, outside local memory.
  const std::vector<AccessTerm>& accesses() const { return accesses_; }

  const Indices& indices() const { return indices_[0]; }
  const Indices& otherIndices() const { return indices_[1]; }

  /// The same term in a second thread, for a question about two.
  Term inOther(const Term& term) { return replaced(translated_.emplace_back(term.value()), toOther_); }

  Term inSameBlock() const { return agree(&Indices::block); }
  Term inSameIteration() const { return agree(&Indices::iterations); }
  Term isSameThread() const { return inSameBlock() && agree(&Indices::thread); }

  /// The thread's number in its block.
  Term rank() const;

  /// Whether the indices are those of a thread of the launch.
  const Term& exists() const { return exists_; }

  /// Adds the bounds of the indices.
  void describe(Domain& domain) const;

 private:
  // thread_terms.cpp
  Term agree(std::vector<Term> Indices::* list) const;
  Term specialValue(ir::Special which) const;
  Term translate(const ir::Instruction& instruction, int result);
  Term compute(const ir::Instruction& instruction, const std::vector<Term>& in) const;
  Term loaded(const ir::Instruction& load, int part) const;
  void addAccess(int at, Evaluator& atStart);

  // thread_paths.cpp
  Term merged(const ir::Instruction& phi, int block);
  Term carried(const ir::Instruction& phi, int loop);
  std::optional<Term> afterIteration(const ir::Operand& operand, int phi, const Term& before, int loop, int depth);
  Term withinIteration(int block);
  Term leadsTo(int from, int to);
  Term enters(int loop);
  Term iterates(int loop);
  Term leaves(int loop);

  const ir::Program& program_;
  const machine::AddressSpace& addresses_;
  const LaunchTerms& launch_;
  std::array<Indices, 2> indices_;
  Replacements toOther_;
  std::vector<Value> translated_;  // owns what `toOther_` has learnt
  Term exists_ = truth(true);
  std::vector<Value> registers_;
  std::vector<Value> paths_;  // for each block, from the start of its loop's iteration
  std::vector<Value> iterates_;
  std::vector<AccessTerm> accesses_;
};

}  // namespace gpuadvise::solver
