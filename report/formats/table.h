#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuadvise::output {

using Row = std::vector<std::string>;

/// Aligned columns for a terminal. Makes the cells printable.
std::string textTable(const std::vector<Row>& rows, std::string_view indent);

/// The heads and the rule below them.
std::string markdownHeads(const Row& heads);

/// Escapes the cells. The first is a name, in code style.
std::string markdownRow(const Row& row);

/// The first row holds the heads. Escapes the cells.
std::string htmlTable(const std::vector<Row>& rows);

/// Cuts the middle out of a name that would push a table off the screen. The result is printable.
std::string abbreviated(std::string_view name);

}  // namespace gpuadvise::output
