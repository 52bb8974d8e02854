#pragma once

#include <functional>

#include "analyzer/model/analysis.h"
#include "analyzer/solver/presumptions.h"
#include "analyzer/solver/thread_terms.h"

namespace gpuadvise::solver {

/// Some blocks of a launch at other values.
struct Trial {
  Bindings values;
  std::vector<Dim3> blocks;
  std::map<std::int64_t, std::int64_t> lengths;  // in bytes, of buffers that have none in the source
  std::optional<machine::Place> focus;
};

/// What the sizes have to do with a confirmed fault.
struct Explanation {
  Witness witness;
  std::vector<Restriction> presumptions;  // under which it cannot happen
  bool isEverywhere = false;              // at every value that reaches it
  bool isAdmitted = false;                // within a bound that the host checks, or a range that the user gave
};

/// Asks about one launch at every size. The solver proposes; a rule confirms by running the machine.
class SizeSearch {
 public:
  using Runner = std::function<Run(const Trial&)>;

  SizeSearch(Solver& solver, const ir::Program& program, const machine::AddressSpace& addresses,
             const LaunchAnalysis& launch, const LaunchLimits& limits, Runner runner);

  const ir::Program& program() const { return program_; }
  const machine::AddressSpace& addresses() const { return addresses_; }
  const LaunchTerms& launch() const { return launch_; }

  /// Null where the kernel is too long, or its block was made up.
  ThreadTerms* thread();

  /// Gives the next check its budget. Returns whether the last one left a question undecided.
  bool startCheck();
  bool isUndecided() const { return isUndecided_; }

  /// Small values that the host lets through, at which a condition on them holds.
  std::optional<Proposal> findOnHost(const Term& fault, Overflow overflow = Overflow::RuledOut);

  /// Likewise for a launch that starts, and one or two of its threads. `first` are made small before other sizes.
  std::optional<Proposal> findInKernel(const Term& fault, Overflow overflow = Overflow::RuledOut,
                                       std::span<const Value> first = {});

  /// Whether intervals leave room for a condition on a thread.
  bool canHold(const Term& condition);

  /// Runs the blocks of the proposal's threads, unless the trial names some.
  Run confirm(const Proposal& proposal, Trial trial = {}) const;

  /// A few sizes at which a test of a size parts the threads of one block, with the run of that block.
  const std::vector<std::pair<Proposal, Run>>& partialBlocks();

  Explanation explain(const Proposal& proposal);

  /// Whether a size is one that a side of the grid is rounded up from.
  bool roundsUp(const Term& size) const;

 private:
  std::optional<Proposal> find(Proposal proposal, std::span<const Value> first, std::span<const Term> indices);
  Answer guessSizes(const Proposal& proposal, const Term& formula, Ranges& ranges);
  bool hasSecondThread(const Term& fault) const;
  bool isAdmitted(const Proposal& proposal, const std::vector<Restriction>& presumptions) const;

  Solver& solver_;
  const ir::Program& program_;
  const machine::AddressSpace& addresses_;
  const LaunchAnalysis& analysis_;
  Runner runner_;
  LaunchTerms launch_;
  std::optional<ThreadTerms> thread_;
  Domain kernelDomain_;
  std::optional<Ranges> kernelRanges_;
  std::optional<std::vector<std::pair<Proposal, Run>>> partialBlocks_;
  std::int64_t budget_ = 0;
  bool isUndecided_ = false;
};

}  // namespace gpuadvise::solver
