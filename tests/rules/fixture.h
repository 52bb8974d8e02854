#pragma once

#include <sstream>

#include "occupancy/card.h"
#include "rules/catalogue.h"
#include "tests/analysis/analyze.h"

namespace gpuadvise::testing {

inline const std::string kRulesFolder = GPUADVISE_SOURCE_DIR "/tests/rules/";

inline std::vector<std::string> linesOf(const std::string& path) {
  std::istringstream stream(readFile(path));
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

/// A rule's fixture, with a job for the card that its first line names.
struct Fixture {
  explicit Fixture(const RuleInfo& rule) : path(kRulesFolder + "fixtures/" + std::string(rule.name) + ".cu") {
    constexpr std::string_view kCardLine = "// gpu: ";
    if (!lines.at(0).starts_with(kCardLine)) return;
    const Card* card = findCard(lines[0].substr(kCardLine.size()));
    REQUIRE(card != nullptr);
    job = jobOn(std::string(card->arch), std::string(card->name));
  }

  std::string path;
  std::vector<std::string> lines = linesOf(path);
  Job job = jobOn();
};

}  // namespace gpuadvise::testing
