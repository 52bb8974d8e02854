#pragma once

#include <optional>

#include "analyzer/model/evidence.h"
#include "rules/rule.h"

namespace gpuadvise::rules {

/// What a finding says of the code.
enum class Claim {
  FailedLaunch,  // it passes a limit
  Fault,         // the kernel goes wrong when it runs
  Concern,       // it is slow, or may go wrong
};

/// The one way from evidence to a severity. Empty where the evidence is too weak for a finding.
std::optional<Severity> severityOf(Claim claim, Evidence evidence);

/// A concern always has one.
Severity concernSeverity(Evidence evidence);

/// What anything that the launch's run shows rests on. Assumed values count as conditions here: a rule joins the
/// evidence of those that decide its fault.
Evidence runEvidence(const Subject& subject);

}  // namespace gpuadvise::rules
