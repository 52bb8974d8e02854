#pragma once

#include "analyzer/solver/size_search.h"
#include "rules/reporting.h"

// What the rules share in reporting a fault that happens at some sizes.
namespace gpuadvise::rules {

using solver::AccessTerm;
using solver::Explanation;
using solver::Proposal;
using solver::Term;
using solver::truth;

/// A fault that the machine has confirmed, with what the sizes have to do with it.
struct FaultAtSizes : Explanation {
  FaultAtSizes(const Subject& subject, const Proposal& proposal) : Explanation(subject.sizes->explain(proposal)) {}

  /// The code itself shows that such sizes are meant to work. Otherwise it only presumes that there are none.
  bool contradicts = false;

  /// " unless 'n' is a multiple of 4", " with n = 1", or nothing where it happens at every size.
  std::string when() const;

  /// "with n = 5, thread 1 of block 0", as far as there are such parts.
  std::string where() const;

  /// Whether it needs a multiple of a size that the grid is rounded up from.
  bool needsWholeBlocks(const Subject& subject) const;

  /// The sizes at which it cannot happen.
  Term excluded() const;
};

/// Reports it with its witness, and adds to what the launch presumes.
Finding& report(const Subject& subject, Findings& findings, Claim claim, const FaultAtSizes& fault, const Range& range,
                std::string message);

/// Says that the machine did not bear a proposal out.
void leaveUnconfirmed(const Subject& subject, std::optional<Location> location = std::nullopt);

/// The witness of a fault at the launch's own values.
Witness witnessOf(const Run& run, std::optional<Dim3> block = std::nullopt, std::optional<Dim3> thread = std::nullopt);

/// The site that an instruction belongs to, or null.
const AccessSite* siteOf(const Run& run, int instruction);

/// The symbols of a term that the host leaves open.
std::vector<Value> openValuesOf(const Term& term);

/// "5", or "(1, 2, 0)".
std::string indexText(const Dim3& index);

}  // namespace gpuadvise::rules
