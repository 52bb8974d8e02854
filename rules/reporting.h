#pragma once

#include <fmt/format.h>

#include <functional>

#include "analyzer/model/text.h"
#include "rules/severity.h"
#include "rules/worth.h"

// What the rules share in finding their evidence and wording it.
namespace gpuadvise::rules {

Finding& report(Findings& findings, Severity severity, const Range& range, std::string message);

/// A finding on an access, with its figures attached.
Finding& report(Findings& findings, Severity severity, const AccessSite& site, std::string message);

/// Says that the rule could not judge all of the launch. The first place is kept for each reason.
void leaveUnchecked(const Subject& subject, std::string reason, std::optional<Location> location = std::nullopt);

/// The severity of a claim. Where it has none, the claim is left unchecked; `what` words it: "the launch fails".
std::optional<Severity> judge(const Subject& subject, Claim claim, Evidence evidence, std::string_view what,
                              std::optional<Location> location = std::nullopt);

/// The same for a launch that passes a limit by values with this evidence.
std::optional<Severity> judgeFailedLaunch(const Subject& subject, Evidence values);

/// Null where that part of the launch keeps within that limit.
const Violation* findViolation(const LaunchAnalysis& launch, LaunchPart::Kind part, Violation::Limit limit);

/// Leaves unchecked the accesses to `space` whose addresses depend on data.
void leaveDataAddresses(const Subject& subject, Space space);

using Sites = std::vector<const AccessSite*>;

/// Gives one finding for sites with one cause, which stands for each of their lines. `reportLine` gets the costliest
/// site of each line, and the sites that remain once the costlier lines are silenced.
void reportByLine(Findings& findings, Sites sites, const std::function<double(const AccessSite&)>& costOf,
                  const std::function<void(const AccessSite& site, const Sites& remaining)>& reportLine);

/// Folds the findings of one check as they come, by a key for their cause.
template <class Cause>
class Causes {
 public:
  /// Moves the last finding under the first that had the same cause.
  void foldLast(Findings& findings, const Cause& cause) {
    const auto [first, isNew] = firsts_.try_emplace(cause, findings.size() - 1);
    if (isNew) return;
    findings[first->second].similar.push_back(std::move(findings.back()));
    findings.pop_back();
  }

 private:
  std::map<Cause, std::size_t> firsts_;
};

Range rangeOf(const AccessSite& site);

/// The launch's place, or the kernel's where the launch is assumed.
Range launchRange(const Subject& subject);

/// "'a[i * 8]'", "a load from 'a'" or "this load".
std::string describe(const AccessSite& site);

/// "'a'", or "the array" where it has no name.
std::string arrayName(const AccessSite& site);

/// "8.9 sectors a request; 8 would do".
std::string wasteLabel(const AccessSite& site);

/// The site has figures, and is the user's own.
bool isMeasured(const AccessSite& site, Space space);

double excessOf(const AccessSite& site);

/// Adds "'paths' is 2,000,001" for a named value that equals `number`. Returns it, or null where there is none.
const NamedValue* noteValue(Finding& finding, const Run& run, std::int64_t number);

/// Adds a note for each named value that `value` is made of.
void noteParts(Finding& finding, const Run& run, const Value& value);

/// Lists the stand-ins that a finding rests on.
void noteAssumptions(Finding& finding, const Run& run);

/// The executed statements from the first line to the last, added up.
StatementProfile statementsIn(const Profile& profile, const std::string& file, int firstLine, int lastLine);

const ArrayVariable* findArray(const KernelFacts& facts, Space space, const std::string& name);

/// Empty where the text comes out of a macro.
std::optional<Fix> replaceText(const Snippet& old, std::string replacement, std::string description, bool safe);

}  // namespace gpuadvise::rules
