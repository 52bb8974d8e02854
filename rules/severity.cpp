#include "rules/severity.h"

namespace gpuadvise::rules {

std::optional<Severity> severityOf(Claim claim, Evidence evidence) {
  const bool isUncertain = evidence.restsOn(Ground::Estimate | Ground::Data);
  if (claim == Claim::Concern)
    return isUncertain || evidence.isAssumed() || evidence.restsOn(Ground::Witness) ? Severity::Note
                                                                                    : Severity::Warning;
  // A fault rests on sizes and buffers together, and defaults that are each plausible need not go together.
  if (claim == Claim::Fault ? evidence.isAssumed() : evidence.restsOn(Ground::StandIn)) return std::nullopt;
  if (evidence.restsOn(Ground::Witness)) return Severity::Note;
  return isUncertain || evidence.restsOn(Ground::Default | Ground::Condition) ? Severity::Warning : Severity::Error;
}

Severity concernSeverity(Evidence evidence) { return severityOf(Claim::Concern, evidence).value_or(Severity::Note); }

Evidence runEvidence(const Subject& subject) {
  const LaunchAnalysis& launch = *subject.launch;
  return subject.kernel->codeEvidence | launch.evidence.all().assumedAs(Ground::Condition) |
         groundIf(!launch.inSource, Ground::Condition);
}

}  // namespace gpuadvise::rules
