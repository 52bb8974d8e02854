#include "report/formats/table.h"

#include <fmt/format.h>

#include "report/formats/escape.h"

namespace gpuadvise::output {

std::string textTable(const std::vector<Row>& rows, std::string_view indent) {
  std::vector<int> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], displayWidth(printable(row[i])));
  }
  std::string out;
  for (const Row& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      line += cell + std::string(widths[i] - displayWidth(cell) + 2, ' ');
    }
    out += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return out;
}

std::string markdownHeads(const Row& heads) {
  return fmt::format("| {} |\n|{}|\n", fmt::join(heads, " | "), fmt::join(Row(heads.size(), "---"), "|"));
}

std::string markdownRow(const Row& row) {
  std::string out = "|";
  for (const std::string& cell : row) {
    const bool code = &cell == &row.front() || cell.starts_with("<<<");
    out += fmt::format(" {} |", code ? markdownCode(cell) : escapeMarkdown(cell));
  }
  return out + '\n';
}

std::string htmlTable(const std::vector<Row>& rows) {
  std::string out = R"(<div class="scroll"><table class="figures">)";
  for (const Row& row : rows) {
    out += "<tr>";
    for (const std::string& cell : row) {
      out += fmt::format("<{0}>{1}</{0}>", &row == &rows.front() ? "th" : "td", escapeHtml(cell));
    }
    out += "</tr>\n";
  }
  return out + "</table></div>\n";
}

std::string abbreviated(std::string_view name) {
  constexpr int kHead = 18;
  constexpr int kTail = 23;
  std::string text = printable(name);
  const int width = displayWidth(text);
  if (width <= kHead + 3 + kTail) return text;
  return sliceColumns(text, 0, kHead) + "..." + sliceColumns(text, width - kTail, kTail);
}

}  // namespace gpuadvise::output
