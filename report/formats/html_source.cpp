#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/model/names.h"
#include "report/formats/escape.h"
#include "report/formats/html_parts.h"
#include "report/formats/phrases.h"

namespace gpuadvise::output {
namespace {

constexpr double kClearWaste = 1.5;

using Lines = std::map<int, std::vector<Access>>;

/// Unrolled and inlined copies of one expression are shown as one.
void addAccess(std::vector<Access>& line, const Access& access) {
  const auto twin = std::ranges::find_if(line, [&](const Access& seen) {
    return seen.space == access.space && seen.kind == access.kind && seen.expression == access.expression &&
           seen.transactions.has_value() == access.transactions.has_value() && seen.basis == access.basis;
  });
  if (twin == line.end()) return line.push_back(access);
  if (!twin->sample) twin->sample = access.sample;
  twin->requests += access.requests;
  twin->idealTransactions += access.idealTransactions;
  if (twin->transactions) *twin->transactions += *access.transactions;
}

std::string costBadge(const Access& access) {
  const double waste = wasteOf(access);
  const bool known = access.transactions && access.requests > 0;
  const char* grade = !known ? "unknown" : waste >= kClearWaste ? "bad" : waste > 1.05 ? "fair" : "good";
  return fmt::format(R"(<div class="cost {}">{} {} <code>{}</code> {}</div>)", grade, nameOf(access.space),
                     nameOf(access.kind), escapeHtml(access.expression), escapeHtml(costText(access)));
}

/// A folded row for each wasteful access of a line. A finding shows only the worst of those that share a cause.
std::string laneRows(const std::vector<Access>& accesses) {
  std::string out;
  for (const Access& access : accesses) {
    const std::string picture = wasteOf(access) >= kClearWaste ? lanePicture(access) : "";
    if (picture.empty()) continue;
    out += fmt::format(R"(<tr class="picture"><th></th><td colspan="2"><details>)"
                       "<summary>Lanes of the {} <code>{}</code></summary>{}</details></td></tr>\n",
                       nameOf(access.kind), escapeHtml(access.expression), picture);
  }
  return out;
}

std::string fileListing(const std::string& file, const Lines& lines, const View& view) {
  std::map<int, std::string> links;
  for (std::size_t i = 0; i < view.report.findings.size(); ++i) {
    const Finding& finding = view.report.findings[i];
    if (finding.range.begin.file != file) continue;
    links[finding.range.begin.line] += fmt::format(R"(<a class="tag {}" href="#finding-{}">{}</a> )",
                                                   nameOf(finding.severity), i + 1, escapeHtml(finding.rule));
  }
  std::string out =
      fmt::format(R"(<div class="scroll"><table class="source"><caption>{}</caption>)", escapeHtml(view.names(file)));
  int previous = 0;
  for (const auto& [number, accesses] : lines) {
    std::string costs;
    for (const Access& access : accesses) costs += costBadge(access);
    out += fmt::format("<tr{}><th>{}</th><td><code>{}</code></td><td>{}{}</td></tr>\n",
                       previous > 0 && number > previous + 1 ? R"( class="jump")" : "", number,
                       escapeHtml(printableSource(view.sources.line(file, number).value_or(""))), costs, links[number]);
    out += laneRows(accesses);
    previous = number;
  }
  return out + "</table></div>\n";
}

}  // namespace

std::string sourceListing(const Variant& variant, const View& view) {
  const KernelReport& kernel = *variant.kernel;
  std::map<std::string, Lines> files;
  files[kernel.location.file].try_emplace(kernel.location.line);
  for (const Range& range : kernel.extent) {
    const int last =
        std::min<int>(std::max(range.begin.line, range.endLine), view.sources.lines(range.begin.file).size());
    for (int line = std::max(range.begin.line, 1); line <= last; ++line) files[range.begin.file].try_emplace(line);
  }
  for (const Access& access : variant.launch->accesses) {
    addAccess(files[access.location.file][access.location.line], access);
  }
  std::string out = fileListing(kernel.location.file, files[kernel.location.file], view);
  for (const auto& [file, lines] : files) {
    if (file != kernel.location.file) out += fileListing(file, lines, view);
  }
  return out;
}

}  // namespace gpuadvise::output
