#include "analyzer/model/given_values.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <cmath>

#include "support/error.h"

namespace gpuadvise {

std::int64_t parseInteger(std::string_view text, std::string_view what) {
  const llvm::StringRef word = llvm::StringRef(text).trim();
  std::int64_t integer = 0;
  if (!word.getAsInteger(word.contains_insensitive("0x") || word.starts_with("0b") ? 0 : 10, integer)) return integer;
  constexpr double kLargest = 9e18;
  if (double real = 0; word.contains_insensitive('e') && llvm::to_float(word, real) && std::abs(real) < kLargest &&
                       real == std::floor(real)) {
    return static_cast<std::int64_t>(real);
  }
  throw Error(fmt::format("{} takes a whole number, not '{}'", what, text));
}

Dim3 parseSize(std::string_view text, std::string_view what) {
  constexpr std::int64_t kLargest = 0xFFFFFFFF;  // of a dim3's field
  Dim3 size{1, 1, 1};
  std::size_t axis = 0;
  for (const llvm::StringRef part : llvm::split(text, ',')) {
    const std::int64_t length = parseInteger(part, what);
    if (axis == size.size() || length < 1 || length > kLargest) {
      throw Error(fmt::format("{} takes X[,Y[,Z]], each from 1 to {}, not '{}'", what, kLargest, text));
    }
    size.at(axis++) = length;
  }
  return size;
}

void assume(const std::string& name, std::string_view text, std::string_view what, Overrides& overrides) {
  overrides.values.erase(name);
  overrides.ranges.erase(name);
  if (!llvm::StringRef(text).contains("..")) {
    overrides.values[name] = parseInteger(text, what);
    return;
  }
  const auto [least, most] = llvm::StringRef(text).split("..");
  const ValueRange range{parseInteger(least, what), parseInteger(most, what)};
  if (range.least > range.most) throw Error(fmt::format("{} takes a range from low to high, not '{}'", what, text));
  overrides.ranges[name] = range;
}

void parseAssumptions(std::string_view list, Overrides& overrides) {
  for (const llvm::StringRef item : llvm::split(list, ',')) {
    const auto [name, value] = item.split('=');
    if (name.trim().empty() || value.empty())
      throw Error(fmt::format("--assume takes NAME=VALUE, not '{}'", item.str()));
    assume(name.trim().str(), value, "--assume " + name.trim().str(), overrides);
  }
}

void Overrides::fillFrom(const Overrides& weaker) {
  for (const auto& entry : weaker.values) {
    if (!ranges.contains(entry.first)) values.insert(entry);
  }
  for (const auto& entry : weaker.ranges) {
    if (!values.contains(entry.first)) ranges.insert(entry);
  }
  if (!block) block = weaker.block;
  if (!grid) grid = weaker.grid;
}

}  // namespace gpuadvise
