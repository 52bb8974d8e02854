#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include <nlohmann/json.hpp>

#include "report/formats/escape.h"
#include "report/formats/formats.h"
#include "report/formats/kernel_groups.h"
#include "report/formats/phrases.h"

namespace gpuadvise::output {
namespace {

using Json = nlohmann::ordered_json;

/// Writes Code Quality issues. GitLab tells new from old by the fingerprint, and drops repeats of one.
class IssueWriter {
 public:
  explicit IssueWriter(const View& view) : view_(view) {}

  std::string text() const { return issues_.dump(2) + '\n'; }

  /// `identity` tells the issue from others of its check in the file, and holds nothing that moves with its line.
  void write(const std::string& check, const char* severity, const Location& location, const std::string& description,
             const std::string& identity) {
    const std::string& path = view_.names(location.file);
    const std::string key = fmt::format("{}\n{}\n{}", check, path, identity);
    const llvm::XXH128_hash_t hash =
        llvm::xxh3_128bits(llvm::arrayRefFromStringRef(fmt::format("{}\n{}", key, occurrences_[key]++)));
    issues_.push_back(
        {{"description", printable(description)},
         {"check_name", printable(check)},
         {"fingerprint", fmt::format("{:016x}{:016x}", hash.high64, hash.low64)},
         {"severity", severity},
         {"location",
          {{"path", isUtf8(path) ? path : printable(path)}, {"lines", {{"begin", std::max(location.line, 1)}}}}}});
  }

 private:
  Json issues_ = Json::array();
  const View& view_;
  std::map<std::string, int> occurrences_;
};

const char* gradeOf(Severity severity) {
  return severity == Severity::Error ? "critical" : severity == Severity::Warning ? "major" : "info";
}

}  // namespace

std::string renderGitlab(const View& view) {
  IssueWriter issues(view);
  for (const Remark& remark : remarksOf(view)) {
    if (remark.severity == Severity::Note) continue;
    issues.write("not-analyzed", gradeOf(remark.severity), remark.location,
                 remark.text.substr(0, remark.text.find('\n')), "");
  }
  for (const Finding& finding : view.report.findings) {
    const Location& location = finding.range.begin;
    const std::string help = helpText(finding);
    issues.write(finding.rule, gradeOf(finding.severity), location,
                 help.empty() ? finding.message : fmt::format("{}; {}", finding.message, help),
                 withoutTemplateArguments(finding.kernel.value_or("")) + '\n' +
                     bareCode(view.sources.line(location.file, location.line).value_or("")));
  }
  return issues.text();
}

}  // namespace gpuadvise::output
