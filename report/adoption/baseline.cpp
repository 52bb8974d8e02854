#include "report/adoption/baseline.h"

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/model/similar_findings.h"
#include "report/adoption/baseline_file.h"
#include "report/adoption/extent.h"
#include "report/formats/escape.h"
#include "report/formats/kernel_groups.h"
#include "report/formats/source_files.h"

namespace gpuadvise {
namespace {

std::string kernelKey(std::string_view name) { return output::printable(output::withoutTemplateArguments(name)); }
std::string codeKey(std::string_view line) { return output::printable(output::bareCode(line)); }

/// Relates baseline entries to the code of one report.
class Matcher {
 public:
  Matcher(const Report& report, const std::string& workingDirectory)
      : real_(workingDirectory), sources_(workingDirectory) {
    for (const KernelReport& kernel : report.kernels) kernels_.emplace(kernelKey(kernel.name), &kernel);
    for (const FileReport& file : report.files) {
      if (file.status != FileStatus::Analyzed) continue;
      analysedSources_.insert(real_(file.path));
      for (const std::string& header : file.headers) analysedHeaders_.insert(real_(header));
    }
  }

  BaselineEntry entryOf(const Finding& finding) const {
    const Location& location = finding.range.begin;
    return {real_(location.file), finding.rule, kernelKey(finding.kernel.value_or("")),
            codeKey(sources_.line(location.file, location.line).value_or("")), finding.severity == Severity::Error};
  }

  /// Whether a finding under another kernel's name is still on the entry's line: the kernel was renamed, or the line
  /// is in a function that both kernels call. A copy of the line in a new kernel is not.
  bool sameLine(const BaselineEntry& entry, const Location& location) const {
    const auto [first, last] = kernels_.equal_range(entry.kernel);
    if (std::any_of(first, last, [&](const auto& named) { return extentHolds(*named.second, location, real_); })) {
      return true;
    }
    const bool stillThere =
        std::any_of(first, last, [&](const auto& named) { return real_(named.second->location.file) == entry.file; });
    return !stillThere && (codesOf(entry.file).count(entry.code) == 1 || !declares(entry));
  }

  /// Whether the report would hold the entry's finding if it still arose.
  bool settles(const BaselineEntry& entry) const {
    if (!codesOf(entry.file).contains(entry.code)) return true;
    const bool kernelSeen = entry.kernel.empty() || kernels_.contains(entry.kernel);
    if (analysedSources_.contains(entry.file)) return kernelSeen || !declares(entry);
    return analysedHeaders_.contains(entry.file) && kernelSeen;
  }

 private:
  const std::multiset<std::string>& codesOf(const std::string& file) const {
    auto [codes, added] = codes_.try_emplace(file);
    if (added) {
      for (const std::string& line : sources_.lines(file)) codes->second.insert(codeKey(line));
    }
    return codes->second;
  }

  /// Whether the entry's file still names its kernel, which this run may have left out.
  bool declares(const BaselineEntry& entry) const {
    const std::string head = entry.kernel.substr(entry.kernel.rfind(':') + 1) + '(';
    return std::ranges::any_of(codesOf(entry.file),
                               [&](const std::string& code) { return code.find(head) != std::string::npos; });
  }

  RealPaths real_;
  output::SourceFiles sources_;
  std::multimap<std::string, const KernelReport*> kernels_;
  std::set<std::string> analysedSources_;
  std::set<std::string> analysedHeaders_;
  mutable std::map<std::string, std::multiset<std::string>> codes_;
};

/// The lines that have the same cause as `line`, but for errors where it is none.
std::set<const Finding*> othersOf(const Finding& line, const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    std::set<const Finding*> lines{&finding};
    for (const Finding& other : finding.similar) lines.insert(&other);
    if (!lines.contains(&line)) continue;
    std::erase_if(lines, [&](const Finding* other) {
      return other->severity == Severity::Error && line.severity != Severity::Error;
    });
    return lines;
  }
  return {};
}

/// Takes from `entries` one entry for each line that has one, and says which findings those are.
std::set<const Finding*> takeMatches(Baseline& entries, const std::vector<Finding>& findings, const Matcher& matcher) {
  std::set<const Finding*> matched;
  for (const bool exact : {true, false}) {
    for (const Finding* finding : everyLineOf(findings)) {
      if (matched.contains(finding)) continue;
      const BaselineEntry found = matcher.entryOf(*finding);
      const auto entry = std::ranges::find_if(entries, [&](const BaselineEntry& old) {
        if (old.code != found.code || old.rule != found.rule || old.file != found.file) return false;
        if (exact) return old.kernel == found.kernel && old.error == found.error;
        return (old.error || !found.error) &&
               (old.kernel == found.kernel || matcher.sameLine(old, finding->range.begin));
      });
      if (entry == entries.end()) continue;
      matched.insert(finding);
      if (entry->withSimilar) matched.merge(othersOf(*finding, findings));
      entries.erase(entry);
    }
  }
  return matched;
}

}  // namespace

std::size_t applyBaseline(Report& report, const Baseline& baseline, const std::string& workingDirectory) {
  Baseline entries = baseline;
  const std::set<const Finding*> accepted = takeMatches(entries, report.findings, Matcher(report, workingDirectory));
  eraseLines(report.findings, [&](const Finding& finding) { return accepted.contains(&finding); });
  return baseline.size() - entries.size();
}

std::size_t writeBaseline(const std::string& path, const Report& report, const std::string& workingDirectory) {
  const std::string file = absolutePath(path, workingDirectory);
  const Matcher matcher(report, workingDirectory);
  Baseline entries = readFileIfPresent(file).value_or("").empty() ? Baseline() : readBaseline(file);
  takeMatches(entries, report.findings, matcher);
  std::erase_if(entries, [&](const BaselineEntry& entry) { return matcher.settles(entry); });
  for (const Finding* finding : everyLineOf(report.findings)) entries.push_back(matcher.entryOf(*finding));
  writeFileAtomically(file, baselineText(entries, file));
  return entries.size();
}

}  // namespace gpuadvise
