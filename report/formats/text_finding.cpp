#include "report/formats/text_finding.h"

#include <fmt/format.h>

#include <array>

#include "report/formats/escape.h"
#include "report/formats/excerpt.h"
#include "report/formats/phrases.h"

namespace gpuadvise::output {
namespace {

std::string sourceWithCaret(const Finding& finding, const View& view, Painter paint) {
  const std::string label = printable(finding.label);
  const auto excerpt = excerptOf(finding.range, view.sources);
  if (!excerpt) return label.empty() ? "" : fmt::format("  {} {}\n", paint(Style::Note, "note:"), label);
  const std::string gutter = fmt::format("{:5} |", finding.range.begin.line);
  const std::string mark = '^' + std::string(excerpt->markWidth - 1, '~') + (label.empty() ? "" : ' ' + label);
  return fmt::format("{} {}\n{} {}{}\n", paint(Style::Faint, gutter), excerpt->text,
                     paint(Style::Faint, fmt::format("{:>{}}", '|', gutter.size())),
                     std::string(excerpt->markColumn, ' '), paint(styleOf(finding.severity), mark));
}

std::string fixWithPreview(const Finding& finding, const View& view, Painter paint) {
  constexpr int kMostLines = 6;
  std::string out = fmt::format("  {} {}\n", paint(Style::Good, "fix:"), printable(fixText(*finding.fix)));
  std::string file = finding.range.begin.file;
  const std::vector<FixedLine> preview = previewOf(*finding.fix, view.sources);
  for (int i = 0; i < std::ssize(preview); ++i) {
    if (i == kMostLines && !view.options.verbose) return out + "      ... --diff prints all of it\n";
    const Location& location = preview[i].location;
    if (location.file != file) out += fmt::format("    in {}\n", printable(view.names(file = location.file)));
    out += paint(Style::Good, fmt::format("{:5} + {}", location.line, preview[i].text)) + '\n';
  }
  return out;
}

}  // namespace

Style styleOf(Severity severity) {
  return severity == Severity::Error ? Style::Error : severity == Severity::Warning ? Style::Warning : Style::Note;
}

std::string Painter::operator()(Style style, std::string_view text) const {
  constexpr std::array kCodes = {"1", "2", "1;31", "1;35", "1;36", "32"};
  return enabled ? fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<int>(style)), text) : std::string(text);
}

std::string findingDetails(const Finding& finding, const View& view, Painter paint) {
  std::string out = sourceWithCaret(finding, view, paint);
  for (const std::string& note : noteTexts(finding, view)) {
    out += fmt::format("  {} {}\n", paint(Style::Note, "note:"), printable(note));
  }
  if (const std::string help = helpText(finding); !help.empty()) {
    out += fmt::format("  {} {}\n", paint(Style::Good, "help:"), printable(help));
  }
  if (finding.fix) out += fixWithPreview(finding, view, paint);
  return out;
}

}  // namespace gpuadvise::output
