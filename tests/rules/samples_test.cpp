#include <set>

#include "tests/analysis/analyze.h"

using namespace gpuadvise;
using namespace gpuadvise::testing;

namespace {

using Rules = std::set<std::string>;

Report analyzeSample(const std::string& name, const Job& job = jobOn("sm_90")) {
  return analyzePath(GPUADVISE_SOURCE_DIR "/samples/" + name + ".cu", job);
}

Rules rulesOn(const Report& report, const std::string& kernel) {
  kernelNamed(report, kernel);
  Rules rules;
  for (const Finding& finding : report.findings) {
    if (finding.kernel == kernel) rules.insert(finding.rule);
  }
  return rules;
}

}  // namespace

TEST_CASE("the vector's tail is found, as the README shows") {
  const Report report = analyzeSample("vector_tail");
  CHECK(report.findings.at(0).rule == "out-of-bounds");
  CHECK(launchOf(report, "sumFours").holdsFor == std::vector<std::string>{"1 <= n <= 2147482624", "n % 4 == 0"});
}

TEST_CASE("Brownian paths get the experts' answers, where those are true") {
  const Report report = analyzeSample("brownian_paths");
  CHECK(rulesOn(report, "simulate").contains("redundant-math"));
  CHECK(rulesOn(report, "simulate").contains("redundant-reload"));
  CHECK(rulesOn(report, "simulate").contains("misaligned-rows"));
  CHECK(std::ranges::count(report.findings, "pageable-transfer", &Finding::rule) == 1);
  CHECK(rulesOn(report, "simulateShared").contains("unshared-shared-memory"));
  CHECK(!rulesOn(report, "simulateHoisted").contains("redundant-math"));
  CHECK(rulesOn(report, "simulatePitched").empty());

  Job aligned = jobOn("sm_90");
  aligned.flags.macros = {{"PATHS", "2000000"}};
  CHECK(std::ranges::count(analyzeSample("brownian_paths", aligned).findings, "misaligned-rows", &Finding::rule) == 0);
}

TEST_CASE("a finding that is worth little here is a warning only where it is worth much on another common card") {
  Job job = jobOn("sm_90");
  job.kernelGlob = "simulate";
  const auto findingOf = [&](const char* rule) {
    const Report report = analyzeSample("brownian_paths", job);
    const auto found = std::ranges::find(report.findings, rule, &Finding::rule);
    REQUIRE(found != report.findings.end());
    REQUIRE(found->worth);
    return *found;
  };
  const Finding root = findingOf("redundant-math");
  CHECK(root.severity == Severity::Warning);
  CHECK(root.worth->speedup < 1.05);
  REQUIRE(root.worth->elsewhere);
  CHECK(root.worth->elsewhere->card == "rtx3090");
  const Finding rows = findingOf("misaligned-rows");
  CHECK(rows.severity == Severity::Note);
  CHECK(!rows.worth->elsewhere);

  job.thresholds.minimumGain = 10;
  CHECK(findingOf("redundant-math").severity == Severity::Note);

  job.thresholds = {};
  job.targets = {{"sm_86", "rtx3090"}};
  const Finding there = findingOf("redundant-math");
  CHECK(there.worth->speedup == Approx(root.worth->elsewhere->speedup).epsilon(0.05));
  CHECK(!there.worth->elsewhere);
}

TEST_CASE("top-k has a bank conflict, and its unrolled form a race") {
  Job alone = jobOn("sm_90");
  alone.kernelGlob = "topKLoop";  // its conflict is in a function that topKUnrolled calls too
  CHECK(rulesOn(analyzeSample("top_k", alone), "topKLoop") == Rules{"bank-conflict"});
  const Report report = analyzeSample("top_k");
  CHECK(rulesOn(report, "topKUnrolled").contains("warp-synchronous"));
  for (const char* fixed : {"topKTransposed", "topKShuffled"}) {
    for (const char* rule : {"bank-conflict", "warp-synchronous", "missing-barrier"})
      CHECK(!rulesOn(report, fixed).contains(rule));
  }
}

TEST_CASE("one block too many, one thread a block and a lost result are each found") {
  const Report report = analyzeSample("tail_wave");
  CHECK(rulesOn(report, "discardResult").contains("no-effect"));
  CHECK(rulesOn(report, "oneThreadBlocks").contains("small-block"));
  CHECK(rulesOn(report, "oneBlockTooMany").contains("tail-wave"));
  CHECK(!rulesOn(report, "wholeWarps").contains("small-block"));
  CHECK(rulesOn(report, "evenlySpread").empty());
}

TEST_CASE("copies of little for each block or thread are found, and wide ones are not") {
  const Report copies = analyzeSample("copy_occupancy");
  CHECK(rulesOn(copies, "copyOne").contains("better-launch"));
  CHECK(rulesOn(copies, "copyFourPairs").empty());
  const Report widths = analyzeSample("element_width");
  CHECK(rulesOn(widths, "scaleFloat").contains("narrow-access"));
  CHECK(rulesOn(widths, "scaleFloat4").empty());
}
