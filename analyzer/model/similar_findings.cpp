#include "analyzer/model/similar_findings.h"

#include <algorithm>
#include <set>
#include <utility>

#include "support/ordering.h"

namespace gpuadvise {
namespace {

Finding folded(std::vector<Finding> lines) {
  Finding first = std::move(lines.front());
  lines.erase(lines.begin());
  for (Finding& line : lines) line.fix.reset();
  first.similar = std::move(lines);
  return first;
}

}  // namespace

std::vector<const Finding*> everyLineOf(const std::vector<Finding>& findings) {
  std::vector<const Finding*> lines;
  for (const Finding& finding : findings) {
    lines.push_back(&finding);
    for (const Finding& other : finding.similar) lines.push_back(&other);
  }
  return lines;
}

void eraseLines(std::vector<Finding>& findings, const std::function<bool(const Finding&)>& goes) {
  std::vector<Finding> kept;
  for (Finding& finding : findings) {
    std::vector<Finding> lines;
    const bool stays = !goes(finding);
    for (Finding& other : finding.similar) {
      if (!goes(other)) lines.push_back(std::move(other));
    }
    if (stays) lines.insert(lines.begin(), std::move(finding));
    if (!lines.empty()) kept.push_back(folded(std::move(lines)));
  }
  findings = std::move(kept);
}

void putWorstFirst(Finding& finding) {
  std::vector<Finding> lines = std::exchange(finding.similar, {});
  lines.insert(lines.begin(), std::move(finding));
  sortLargestFirst(lines, &Finding::severity);
  std::set<std::pair<std::string, int>> seen;
  std::erase_if(
      lines, [&](const Finding& line) { return !seen.emplace(line.range.begin.file, line.range.begin.line).second; });
  finding = folded(std::move(lines));
}

}  // namespace gpuadvise
