#include <fmt/format.h>

#include <utility>

#include "analyzer/model/names.h"
#include "analyzer/model/text.h"
#include "report/formats/escape.h"
#include "report/formats/formats.h"
#include "report/formats/launch_facts.h"
#include "report/formats/phrases.h"
#include "report/formats/table.h"
#include "report/formats/text_finding.h"

namespace gpuadvise::output {
namespace {

constexpr std::size_t kMostFindingsInFull = 20;

/// A piece of the page that is shown whole or not at all.
struct Block {
  std::string text;
  std::string closing;  // what must follow if the page ends here
  bool finding = false;
};

void addRemarks(std::vector<Block>& blocks, const View& view, bool failures) {
  for (const Remark& remark : remarksOf(view)) {
    if ((remark.severity != Severity::Note) != failures) continue;
    blocks.push_back(
        {fmt::format("\n- **{}** {}: {}\n", nameOf(remark.severity), markdownCode(view.placeOf(remark.location)),
                     escapeMarkdown(remark.text.substr(0, remark.text.find('\n'))))});
  }
}

void addFindings(std::vector<Block>& blocks, const View& view) {
  std::size_t rank = 0;
  for (const Finding& finding : view.report.findings) {
    const std::string place = view.placeOf(finding.range.begin);
    std::string text;
    if (rank < kMostFindingsInFull || view.options.verbose) {
      text = fmt::format("\n**{}** {}: {} ({})\n", nameOf(finding.severity), markdownCode(place),
                         escapeMarkdown(finding.message), markdownCode(finding.rule));
      if (const std::string details = findingDetails(finding, view, {}); !details.empty()) {
        text += '\n' + markdownBlock("text", details);
      }
    } else {
      if (rank == kMostFindingsInFull) {
        text = "\n### More findings\n\n" + markdownHeads({"where", "severity", "rule", "finding", "help"});
      }
      text +=
          markdownRow({place, std::string(nameOf(finding.severity)), finding.rule, finding.message, helpText(finding)});
    }
    blocks.push_back({text, "", true});
    ++rank;
  }
}

void addKernels(std::vector<Block>& blocks, const View& view) {
  const std::string closing = "\n</details>\n";
  std::string opening = "\n<details><summary>Kernels</summary>\n\n" + markdownHeads(variantColumns());
  for (const KernelGroup& group : groupKernels(view.report, view.options.verbose)) {
    for (const Variant& variant : group) {
      blocks.push_back({std::exchange(opening, "") + markdownRow(variantRow(variant, view)), closing});
    }
  }
  if (opening.empty()) blocks.push_back({closing});
}

void addUnchecked(std::vector<Block>& blocks, const View& view) {
  const std::vector<Row> rows = uncheckedRows(groupKernels(view.report, view.options.verbose), view);
  if (rows.empty()) return;
  const std::string closing = "\n</details>\n";
  blocks.push_back({"\n<details><summary>Not checked</summary>\n\n" + markdownHeads(rows.front()), closing});
  for (std::size_t i = 1; i < rows.size(); ++i) blocks.push_back({markdownRow(rows[i]), closing});
  blocks.push_back({closing});
}

}  // namespace

std::string renderMarkdown(const View& view, std::size_t byteLimit) {
  std::vector<Block> blocks = {{fmt::format("## gpuadvise: {}\n", summaryText(view))}};
  addRemarks(blocks, view, true);
  addFindings(blocks, view);
  addRemarks(blocks, view, false);
  addUnchecked(blocks, view);
  if (!view.options.quiet) addKernels(blocks, view);

  constexpr std::size_t kRoomToEnd = 160;
  std::string out;
  std::string closing;
  std::size_t findingsLeft = view.report.findings.size();
  for (const Block& block : blocks) {
    if (out.size() + block.text.size() + kRoomToEnd > byteLimit) {
      if (out.empty()) return out;
      const std::string lost = findingsLeft > 0 ? fmt::format(": {} not shown", counted(findingsLeft, "finding")) : "";
      return fmt::format("{}{}\nThe report is cut here to fit{}. `--format html` has all of it.\n", out, closing, lost);
    }
    out += block.text;
    closing = block.closing;
    findingsLeft -= block.finding ? 1 : 0;
  }
  return out;
}

}  // namespace gpuadvise::output
