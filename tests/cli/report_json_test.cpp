#include "report/report_json.h"

#include <catch2/catch.hpp>

#include "support/files.h"

namespace gpuadvise::testing {
namespace {

using Catch::Contains;

TEST_CASE("a version 1 report opens, and survives both forms") {
  const Report report = reportFromJson(readFile(GPUADVISE_SOURCE_DIR "/tests/cli/fixtures/report-v1.json"));
  const KernelReport& kernel = report.kernels.at(0);
  const LaunchReport& launch = kernel.launches.at(0);
  CHECK(report.files.at(1).status == FileStatus::Partial);
  CHECK(kernel.mangledName == "_Z5scaleIfEvPT_i");
  CHECK(kernel.resources.source == ResourceSource::Estimate);
  CHECK_FALSE(launch.location);
  CHECK(launch.occupancy.limiters == std::vector{Limiter::Warps, Limiter::SharedMemory});
  CHECK(launch.accesses.at(0).transactions == 262144);
  CHECK_FALSE(launch.accesses.at(1).transactions);
  CHECK(launch.advice->block == Dim3{128, 1, 1});
  CHECK(report.findings.at(0).range.begin == Location{"a.cuh", 6, 14});

  const std::string text = reportToJson(report);
  CHECK_THAT(text, Contains("\"transactions\": 262144,") && Contains("\"transactions\": null,"));
  CHECK(reportToJson(reportFromJson(text)) == text);
  CHECK(reportToJson(unpackReport(packReport(report))) == text);
}

TEST_CASE("what was not checked survives both forms") {
  const std::vector<Unchecked> unchecked = {{"out-of-bounds", "a long loop", Location{"a.cu", 3, 5}},
                                            {kEveryCheck, "an old card"}};
  const Report report{.kernels = {{.launches = {{.unchecked = unchecked}}}}};
  CHECK(reportFromJson(reportToJson(report)).kernels.at(0).launches.at(0).unchecked == unchecked);
  CHECK(unpackReport(packReport(report)).kernels.at(0).launches.at(0).unchecked == unchecked);
}

TEST_CASE("bytes that are not UTF-8 are replaced in JSON, and kept for workers") {
  const Report report{.files = {{.path = "caf\xE9.cu"}}};
  CHECK(reportFromJson(reportToJson(report)).files.at(0).path == "caf\xEF\xBF\xBD.cu");
  CHECK(unpackReport(packReport(report)).files.at(0).path == "caf\xE9.cu");
}

TEST_CASE("what is not a report is rejected") {
  CHECK_THROWS_WITH(reportFromJson(R"({"schema_version": 2})"), Contains("upgrade gpuadvise"));
  CHECK_THROWS_WITH(reportFromJson("[]"), Contains("no schema_version"));
  CHECK_THROWS_WITH(reportFromJson("{"), Contains("not a gpuadvise report"));
  CHECK_THROWS_WITH(reportFromJson(R"({"schema_version": 1, "files": 3})"), Contains("expected a list"));
}

}  // namespace
}  // namespace gpuadvise::testing
