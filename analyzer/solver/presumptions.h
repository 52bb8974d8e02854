#pragma once

#include "analyzer/solver/proposal.h"

namespace gpuadvise::solver {

/// A presumption, with the value that it is about.
struct Restriction : Presumption {
  Term term;
  std::optional<Term> other;  // the condition, for Kind::Other

  Term condition() const;
};

/// Conditions on the sizes under which the solver proves that the fault cannot happen. They are as weak as their forms
/// allow. Empty where none of the usual forms does. `reachable` asks whether a condition leaves any launch at all.
std::vector<Restriction> findPresumptions(const Proposal& proposal, Query& reachable);

}  // namespace gpuadvise::solver
