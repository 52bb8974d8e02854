#include <fmt/format.h>

#include <algorithm>

#include "report/formats/escape.h"
#include "report/formats/formats.h"
#include "report/formats/phrases.h"

// The runner obeys "##[" anywhere in a line that is no command, so the user's text appears only inside commands.
namespace gpuadvise::output {
namespace {

std::string encoded(std::string_view text, std::string_view reserved) {
  std::string out;
  for (const char c : text) {
    out += reserved.find(c) == std::string_view::npos ? std::string(1, c) : fmt::format("%{:02X}", static_cast<int>(c));
  }
  return out;
}

std::string property(std::string_view text) { return encoded(printableLines(text), "%\n:,"); }

std::string annotation(Severity severity, const Range& range, std::string_view title, std::string_view message,
                       const View& view) {
  const char* command = severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "notice";
  const Location& begin = range.begin;
  std::string properties = "file=" + property(view.names(begin.file));
  if (begin.line > 0) properties += fmt::format(",line={}", begin.line);
  if (range.endLine > begin.line) {
    properties += fmt::format(",endLine={}", range.endLine);  // columns are allowed only within one line
  } else if (begin.line > 0 && begin.column > 0) {
    const std::string_view line = view.sources.line(begin.file, begin.line).value_or("");
    properties += fmt::format(",col={}", utf16Column(line, begin.column));
    if (range.endColumn > begin.column) properties += fmt::format(",endColumn={}", utf16Column(line, range.endColumn));
  }
  return fmt::format("::{} {},title={}::{}\n", command, properties, property(title),
                     encoded(printableLines(message), "%\n"));
}

}  // namespace

std::string renderGithub(const View& view) {
  std::string out;
  std::string notes;
  for (const Remark& remark : remarksOf(view)) {
    (remark.severity == Severity::Note ? notes : out) +=
        annotation(remark.severity, {remark.location}, "gpuadvise", remark.text, view);
  }
  // A step shows the first 10 annotations of each severity, so the ranking is kept within each.
  for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
    for (const Finding& finding : view.report.findings) {
      if (finding.severity != severity) continue;
      out += annotation(severity, finding.range, fmt::format("gpuadvise ({})", finding.rule), fullText(finding, view),
                        view);
    }
  }
  return out + notes + summaryText(view) + '\n';
}

}  // namespace gpuadvise::output
