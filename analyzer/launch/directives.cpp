#include "analyzer/launch/directives.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/model/error.h"
#include "analyzer/model/given_values.h"

namespace gpuadvise {
namespace {

using llvm::StringRef;

constexpr StringRef kMarker = "gpuadvise:";

struct Directives {
  Overrides overrides;
  std::vector<std::string> instantiations;
};

/// A value ends at a blank, but not inside angle brackets or after a comma.
StringRef takeValue(StringRef& rest) {
  std::size_t end = 0;
  for (int depth = 0;
       end < rest.size() && (depth > 0 || !llvm::isSpace(rest[end]) || rest.take_front(end).rtrim().ends_with(","));
       ++end) {
    depth += rest[end] == '<' ? 1 : rest[end] == '>' ? -1 : 0;
  }
  const StringRef value = rest.take_front(end).trim("'\"");
  rest = rest.substr(end).ltrim();
  return value;
}

bool isComment(StringRef line) {
  return line.starts_with("//") || line.starts_with("/*") || line.starts_with("*") || line.ends_with("*/");
}

void applyOption(StringRef option, StringRef value, Directives& out) {
  if (option == "block" || option == "grid") {
    (option == "block" ? out.overrides.block : out.overrides.grid) = parseSize(value, "--" + option.str());
  } else if (option == "assume") {
    parseAssumptions(value, out.overrides);
  } else if (option == "instantiate" && !value.empty()) {
    out.instantiations.push_back(value.str());
  } else {
    throw Error("expected --block, --grid, --assume or --instantiate, and its value");
  }
}

void parseLine(const std::string& path, std::size_t number, StringRef line, Directives& out) {
  StringRef rest = line.ltrim("/* \t!");
  if (!isComment(line) || !rest.consume_front(kMarker)) return;
  rest = rest.split("*/").first.trim();
  while (!rest.empty()) {
    const StringRef word = rest.take_until([](char c) { return c == '=' || llvm::isSpace(c); });
    const StringRef option = word.ltrim('-');
    rest = rest.substr(word.size()).ltrim("= \t");
    const StringRef value = takeValue(rest);
    try {
      applyOption(option, value, out);
    } catch (const Error& error) {
      throw Error(fmt::format("{}:{}: cannot read '{} {}' in the gpuadvise comment: {}", path, number, word.str(),
                              value.str(), error.what()));
    }
  }
}

llvm::SmallVector<StringRef> linesOf(StringRef text) {
  llvm::SmallVector<StringRef> lines;
  text.consume_front("\xEF\xBB\xBF");
  if (text.contains(kMarker)) text.split(lines, '\n');
  for (StringRef& line : lines) line = line.trim();
  return lines;
}

}  // namespace

Overrides overridesAbove(const std::string& path, std::string_view text, int line) {
  const llvm::SmallVector<StringRef> lines = linesOf(text);
  Directives found;
  for (int above = line - 1;
       above >= 1 && above <= std::ssize(lines) && (isComment(lines[above - 1]) || lines[above - 1].empty()); --above) {
    parseLine(path, above, lines[above - 1], found);
  }
  return found.overrides;
}

std::vector<std::string> instantiationsIn(const std::string& path, std::string_view text) {
  Directives found;
  for (const auto [index, line] : llvm::enumerate(linesOf(text))) parseLine(path, index + 1, line, found);
  return found.instantiations;
}

}  // namespace gpuadvise
