#include "report/formats/excerpt.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <span>

#include "report/formats/escape.h"

namespace gpuadvise::output {
namespace {

constexpr int kWidest = 160;
constexpr int kLeadIn = 40;

/// The terminal column, from 0, of a column in bytes.
int shownColumn(std::string_view line, int byteColumn) {
  return displayWidth(printableSource(line.substr(0, std::max(byteColumn, 1) - 1)));
}

Excerpt cutToFit(Excerpt excerpt) {
  const int width = displayWidth(excerpt.text);
  if (width <= kWidest) return excerpt;
  const int first = std::clamp(excerpt.markColumn - kLeadIn, 0, width - kWidest);
  const std::string lead = first > 0 ? "..." : "";
  const int column = excerpt.markColumn - first;
  return {lead + sliceColumns(excerpt.text, first, kWidest) + (first + kWidest < width ? "..." : ""),
          column + static_cast<int>(lead.size()), std::max(1, std::min(excerpt.markWidth, kWidest - column))};
}

int lastLineOf(const Range& range) { return std::max(range.begin.line, range.endLine); }

/// The text of the lines that sorted, neighbouring edits cover, once they are made.
std::optional<std::string> edited(std::span<const Edit> edits, const SourceFiles& sources) {
  const Location& start = edits.front().range.begin;
  std::string text;
  std::map<int, std::size_t> offsets;
  for (int number = start.line; number <= lastLineOf(edits.back().range); ++number) {
    const auto line = sources.line(start.file, number);
    if (!line) return std::nullopt;
    offsets[number] = text.size();
    text.append(*line).push_back('\n');
  }
  for (const Edit& edit : llvm::reverse(edits)) {
    std::string original = edit.original;
    std::erase(original, '\r');
    const std::size_t at = offsets[edit.range.begin.line] + std::max(edit.range.begin.column, 1) - 1;
    if (at > text.size() || text.compare(at, original.size(), original) != 0) return std::nullopt;
    text.replace(at, original.size(), edit.replacement);
  }
  return text;
}

}  // namespace

std::optional<Excerpt> excerptOf(const Range& range, const SourceFiles& sources) {
  const auto line = sources.line(range.begin.file, range.begin.line);
  if (!line) return std::nullopt;
  Excerpt excerpt{printableSource(*line)};
  excerpt.text.erase(excerpt.text.find_last_not_of(' ') + 1);
  excerpt.markColumn = range.begin.column > 0 ? shownColumn(*line, range.begin.column)
                                              : std::max(0, static_cast<int>(excerpt.text.find_first_not_of(' ')));
  if (range.endLine >= range.begin.line) {
    const int end = range.endLine > range.begin.line ? displayWidth(excerpt.text) : shownColumn(*line, range.endColumn);
    excerpt.markWidth = std::max(1, end - excerpt.markColumn);
  }
  return cutToFit(excerpt);
}

std::vector<FixedLine> previewOf(const Fix& fix, const SourceFiles& sources) {
  std::vector<Edit> edits = fix.edits;
  std::sort(edits.begin(), edits.end());
  std::vector<FixedLine> preview;
  for (auto first = edits.begin(); first != edits.end();) {
    auto last = first + 1;
    while (last != edits.end() && last->range.begin.file == first->range.begin.file &&
           last->range.begin.line <= lastLineOf((last - 1)->range)) {
      ++last;
    }
    const auto text = edited({first, last}, sources);
    if (!text) return {};
    Location location = first->range.begin;
    for (const std::string& line : splitLines(*text)) {
      preview.push_back({location, cutToFit({printableSource(line), shownColumn(line, location.column)}).text});
      location = {location.file, location.line + 1};
    }
    first = last;
  }
  return preview;
}

std::string fixText(const Fix& fix) {
  return fmt::format("{} ({})", fix.description.empty() ? "make this edit" : fix.description,
                     fix.safe ? "--fix" : "--fix --unsafe-fixes");
}

}  // namespace gpuadvise::output
