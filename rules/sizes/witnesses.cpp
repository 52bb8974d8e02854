#include "rules/sizes/witnesses.h"

#include <llvm/ADT/STLExtras.h>

namespace gpuadvise::rules {

std::string indexText(const Dim3& index) {
  return index[1] == 0 && index[2] == 0 ? std::to_string(index[0]) : fmt::format("({})", fmt::join(index, ", "));
}

std::string FaultAtSizes::when() const {
  if (!presumptions.empty())
    return " unless " + inWords(std::vector<Presumption>(presumptions.begin(), presumptions.end()));
  return isEverywhere || witness.values.empty() ? "" : " with " + witnessText(witness);
}

std::string FaultAtSizes::where() const {
  std::vector<std::string> parts;
  if (!witness.values.empty()) parts.push_back("with " + witnessText(witness));
  if (witness.thread && witness.block)
    parts.push_back(fmt::format("thread {} of block {}", indexText(*witness.thread), indexText(*witness.block)));
  return fmt::to_string(fmt::join(parts, ", "));
}

bool FaultAtSizes::needsWholeBlocks(const Subject& subject) const {
  return llvm::any_of(presumptions, [&](const solver::Restriction& each) {
    return each.kind == Presumption::Kind::MultipleOf && subject.sizes->roundsUp(each.term);
  });
}

Term FaultAtSizes::excluded() const {
  Term all = truth(!presumptions.empty());
  for (const solver::Restriction& each : presumptions) all = all && each.condition();
  return all;
}

Finding& report(const Subject& subject, Findings& findings, Claim claim, const FaultAtSizes& fault, const Range& range,
                std::string message) {
  const bool isMeant = (fault.contradicts || fault.isAdmitted) && !subject.sizes->launch().isMadeUp;
  const bool isCertain = fault.isEverywhere && subject.launch->inSource;
  const Evidence evidence = subject.kernel->codeEvidence.assumedAs({}) | subject.launch->evidence.path |
                            groundIf(!isCertain, Ground::Condition);
  Finding& finding =
      report(findings, severityOf(claim, isMeant ? evidence : Ground::Witness).value(), range, std::move(message));
  finding.witness = fault.witness;
  std::vector<Presumption> presumed(fault.presumptions.begin(), fault.presumptions.end());
  if (presumed.empty() && !isMeant && !fault.isEverywhere && !fault.witness.values.empty()) {
    presumed.push_back({"not " + witnessText(fault.witness), Presumption::Kind::Other});
    leaveUnconfirmed(subject, range.begin);
  }
  finding.holdsFor = asConditions(presumed);
  llvm::append_range(*subject.presumed, presumed);
  if (fault.isAdmitted) {
    finding.notes.push_back({subject.sizes->launch().site.givenRanges.empty()
                                 ? "the host's own check lets that size through"
                                 : "that size is in the range that was given"});
  } else if (fault.contradicts && fault.needsWholeBlocks(subject)) {
    finding.notes.push_back(
        {"the grid rounds up, so other sizes are meant to work", subject.launch->site->code.range.begin});
  }
  return finding;
}

void leaveUnconfirmed(const Subject& subject, std::optional<Location> location) {
  leaveUnchecked(subject, "other sizes could not be decided", std::move(location));
}

Witness witnessOf(const Run& run, std::optional<Dim3> block, std::optional<Dim3> thread) {
  constexpr std::size_t kMostValues = 6;
  Witness witness{{}, block, thread};
  for (const NamedValue& value : run.values) {
    if (witness.values.size() < kMostValues) witness.values.emplace(value.name, value.value);
  }
  return witness;
}

const AccessSite* siteOf(const Run& run, int instruction) {
  const auto found = llvm::find_if(run.sites, [&](const AccessSite& site) {
    return llvm::any_of(site.members,
                        [&](int member) { return run.profile.accesses[member].instruction == instruction; });
  });
  return found == run.sites.end() ? nullptr : &*found;
}

std::vector<Value> openValuesOf(const Term& term) {
  std::vector<Value> symbols = solver::symbolsOf(term);
  std::erase_if(symbols, [](const Value& symbol) { return symbol->kind == SymbolKind::Index; });
  return symbols;
}

}  // namespace gpuadvise::rules
