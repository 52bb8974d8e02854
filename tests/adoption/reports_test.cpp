#include <catch2/catch.hpp>

#include "report/adoption/diff.h"
#include "report/adoption/shard.h"
#include "tests/formats/scene.h"

using namespace gpuadvise;
using Catch::Contains;
using test::Scene;
using Paths = std::vector<std::string>;

TEST_CASE("shards split the files between them") {
  const Paths paths = {"e", "a", "d", "b", "c", "a"};
  CHECK(selectShard(paths, parseShard("1/2")) == Paths{"a", "c", "e"});
  CHECK(selectShard(paths, parseShard("2/2")) == Paths{"b", "d"});
  CHECK(selectShard(paths, parseShard("9/9")).empty());
  for (const char* bad : {"0/2", "3/2", "1", "1/0", "a/b", "1/2/3", "-1/2"}) {
    CHECK_THROWS_WITH(parseShard(bad), Contains("I/N"));
  }
}

TEST_CASE_METHOD(Scene, "merging keeps repeats once, and every failure") {
  Report other = report;
  other.files[0] = {file, FileStatus::Partial, "why"};
  other.kernels.emplace_back(kernel()).arch = "sm_80";
  const Report merged = mergeReports({report, other, report});
  REQUIRE(merged.files.size() == 1);
  CHECK(merged.files[0].reason == "why");
  CHECK(merged.kernels.size() == 2);
  CHECK(merged.findings.size() == 1);
}

TEST_CASE_METHOD(Scene, "a diff shows what matters and folds the rest") {
  const Report before = report;
  const auto text = [&](DiffOptions chosen = {}) { return renderDiff(compareReports(before, report), chosen); };
  SECTION("nothing but a move and new parameters") {
    kernel().location.line = 50;
    kernel().mangledName = "_Z8simulatePdl";
    CHECK(text() == "1 kernel unchanged\n");
  }
  SECTION("a few registers") {
    kernel().resources.registers = 30;
    CHECK(text() == "1 kernel changed a little (--all lists the small changes)\n");
    CHECK_THAT(text({.all = true}), Contains("28 -> 30"));
    CHECK_THAT(text({.markdown = true}), Contains("<summary>1 small change</summary>") && Contains("| 28 → 30 |"));
  }
  SECTION("a cliff") {
    kernel().resources.registers = 40;
    launch().occupancy = {.blocksPerSm = 24, .percent = 75};
    CHECK_THAT(text(), Contains("100% -> 75%") && Contains("worse: crosses a cliff: 32 to 24 blocks an SM"));
    CHECK(compareReports(report, before).kernels[0].verdict == Verdict::Better);
  }
  SECTION("a spill") {
    kernel().resources.spillStoreBytes = 16;
    CHECK_THAT(text({.markdown = true}), Contains("| 0 → 16 |") && Contains("now spills") && !Contains("<details>"));
  }
  SECTION("time, beside a launch that is new") {
    launch().prediction->microseconds *= 1.5;
    kernel().launches.insert(kernel().launches.begin(), LaunchReport());
    CHECK_THAT(text(), Contains("90 us -> 140 us") && Contains("takes 50% longer"));
  }
  SECTION("another kernel") {
    kernel().name = kernel().mangledName = "other";
    CHECK_THAT(text(), Contains("1 kernel new, 1 removed"));
  }
  SECTION("a file that failed") {
    report = {.files = {{file, FileStatus::Failed}}};
    CHECK_THAT(text(), Contains("1 file not fully compared") && !Contains("removed"));
  }
}
