#include <catch2/catch.hpp>
#include <iostream>

#include "runtime-validator/recording/driver.h"
#include "support/error.h"
#include "support/files.h"
#include "tests/validator/harness.h"

using namespace gpuadvise;
using Catch::Contains;

namespace {

bool hasGpu() {
  try {
    requireGpu();
    return true;
  } catch (const Error&) {
    return false;
  }
}

struct Recorded {
  int exitCode = 0;
  Recording recording;
};

Recorded record(const std::string& mode, const std::string& option) {
  const TempDir folder;
  const ProcessResult result = runGpuadvise(
      {"validate", "tests/validator/programs/misbehave.cu", "-o", folder.file("run.json"), option, "--", mode});
  INFO(result.errors);
  REQUIRE(isFile(folder.file("run.json")));
  return {result.exitCode, recordingFromJson(readFile(folder.file("run.json")))};
}

}  // namespace

TEST_CASE("without a GPU, validate says so before it builds") {
  const ProcessResult result = runProcess({.arguments = {GPUADVISE_BINARY, "validate", "samples/top_k.cu"},
                                           .directory = GPUADVISE_SOURCE_DIR,
                                           .environment = {{"CUDA_VISIBLE_DEVICES", "-1"}}});
  CHECK(result.exitCode == 2);
  CHECK_THAT(result.errors, Contains("--recording") && !Contains("building"));
}

TEST_CASE("programs that are hard to record", "[.gpu]") {
  if (!hasGpu()) {
    std::cout << "skipped: no GPU\n";  // CTest looks for these words
    return;
  }
  SECTION("threads") {
    const auto [exitCode, recording] = record("threads", "--verbose");
    CHECK(exitCode == 0);
    REQUIRE(recording.launches.size() == 3);
    for (const RecordedLaunch& launch : recording.launches) {
      std::int64_t sectors = 0;
      for (const LineCounters& line : launch.lines) sectors += line.global.transactions;
      if (recording.missing.empty()) CHECK(sectors == 32 * launch.shape.grid[0]);
    }
  }
  SECTION("graph") {
    const Recording recording = record("graph", "--verbose").recording;
    CHECK(recording.launches.at(1).microseconds.size() == 5);
    CHECK(recording.launches.at(1).lines.empty());
    CHECK_FALSE(recording.missing.empty());
  }
  SECTION("crash or hang") {
    const auto [exitCode, recording] = record(GENERATE("crash", "hang"), "--timeout=3");
    CHECK(exitCode == 2);
    CHECK(recording.launches.at(0).microseconds.size() == 3);
  }
  SECTION("a million launches") {
    const Recording recording = record("million", "--no-counters").recording;
    std::int64_t launches = recording.unrecordedLaunches;
    for (const RecordedLaunch& launch : recording.launches) launches += launch.count;
    CHECK(launches == 1'000'003);
    CHECK(recording.launches.size() == kMaxShapesOfKernel);
  }
}
