#include "analyzer/model/witness.h"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringRef.h>

#include <numeric>

#include "analyzer/model/text.h"

namespace gpuadvise {
namespace {

using Kind = Presumption::Kind;

std::string listed(const std::vector<std::string>& parts) {
  if (parts.size() < 2) return parts.empty() ? "" : parts[0];
  return fmt::format("{} and {}", fmt::join(parts.begin(), parts.end() - 1, ", "), parts.back());
}

struct Strictest {
  std::optional<std::int64_t> least;
  std::optional<std::int64_t> most;
  std::int64_t factor = 1;
  bool isWhole = false;
};

}  // namespace

std::string witnessText(const Witness& witness) {
  std::vector<std::string> parts;
  parts.reserve(witness.values.size());
  for (const auto& [name, value] : witness.values)
    parts.push_back(fmt::format("{} = {}", name, grouped(static_cast<double>(value))));
  return listed(parts);
}

std::string inWords(std::span<const Presumption> presumptions) {
  constexpr std::array kRelations{"at least", "at most", "a multiple of"};
  std::vector<std::string> parts;
  for (const auto& [subject, kind, number] : presumptions) {
    parts.push_back(kind == Kind::Other ? subject
                                        : fmt::format("'{}' is {} {}", subject, kRelations.at(static_cast<int>(kind)),
                                                      grouped(static_cast<double>(number))));
  }
  return listed(parts);
}

std::vector<std::string> asConditions(std::span<const Presumption> presumptions) {
  llvm::MapVector<llvm::StringRef, Strictest> subjects;
  for (const auto& [subject, kind, number] : presumptions) {
    Strictest& kept = subjects[subject];
    if (kind == Kind::AtLeast) kept.least = std::max(kept.least.value_or(number), number);
    if (kind == Kind::AtMost) kept.most = std::min(kept.most.value_or(number), number);
    if (kind == Kind::MultipleOf) kept.factor = std::lcm(kept.factor, number);
    kept.isWhole |= kind == Kind::Other;
  }
  std::vector<std::string> conditions;
  for (const auto& [name, kept] : subjects) {
    const std::string_view subject = name;
    if (kept.most) {
      conditions.push_back(
          fmt::format("{}{} <= {}", kept.least ? fmt::format("{} <= ", *kept.least) : "", subject, *kept.most));
    } else if (kept.least) {
      conditions.push_back(fmt::format("{} >= {}", subject, *kept.least));
    }
    if (kept.factor > 1) conditions.push_back(fmt::format("{} % {} == 0", subject, kept.factor));
    if (kept.isWhole) conditions.emplace_back(subject);
  }
  return conditions;
}

}  // namespace gpuadvise
