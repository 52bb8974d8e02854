#include "report/adoption/baseline.h"

#include <catch2/catch.hpp>

#include "tests/formats/scene.h"

using namespace gpuadvise;
using Catch::Contains;
using test::Scene;

namespace {

struct Adopted : Scene {
  Adopted() { writeBaseline(path, report, root); }

  std::vector<Finding> fresh() const {
    Report filtered = report;
    applyBaseline(filtered, readBaseline(path), root);
    return filtered.findings;
  }

  std::string path = root + "/baseline.json";
};

}  // namespace

TEST_CASE_METHOD(Adopted, "version 1 is what is written, and opens in another checkout") {
  const std::string stored = readFile(GPUADVISE_SOURCE_DIR "/tests/adoption/fixtures/baseline-v1.json");
  CHECK_THAT(readFile(path), Catch::StartsWith(stored.substr(0, stored.find(','))) &&
                                 Catch::EndsWith(stored.substr(stored.find("\"findings\""))));
  Scene other;
  CHECK(applyBaseline(other.report, readBaseline(other.write("b.json", "\xEF\xBB\xBF" + stored)), "/") == 1);
  CHECK(other.report.findings.empty());
}

TEST_CASE_METHOD(Adopted, "an old finding stays quiet when its line moves or is laid out anew") {
  write("paths.cu", "\r\n\tprice[paths+p] =  tile[0][0];  // slow\r\n");
  finding().range.begin.line = 2;
  finding().message = "other figures";
  finding().kernel = GENERATE("simulate", "simulate<float>", "renamed");
  kernel().name = *finding().kernel;
  CHECK(fresh().empty());
}

TEST_CASE_METHOD(Adopted, "new findings get through") {
  Finding added = finding();
  SECTION("a second one like it") {}
  SECTION("another rule") { added.rule = "bank-conflict"; }
  SECTION("another line") { added.range.begin.line = 4; }
  SECTION("the same one, now an error") {
    added.severity = Severity::Error;
    report.findings.clear();
  }
  SECTION("a copy in another kernel, ranked first or left alone") {
    write("paths.cu", std::string(test::kPathsSource) + "price[paths + p] = tile[0][0];\n");
    added.range.begin.line = 11;
    added.kernel = "copy";
    if (GENERATE(false, true)) report.findings.clear();
  }
  report.findings.insert(report.findings.begin(), added);
  REQUIRE(fresh().size() == 1);
  CHECK(fresh()[0].range == added.range);
}

TEST_CASE_METHOD(Adopted, "an entry accepts one line of a cause, and that of an early release all of them") {
  Finding other = finding();
  other.range.begin.line = 4;
  finding().similar = {other};
  REQUIRE(fresh().size() == 1);
  CHECK(fresh()[0].range == other.range);

  write("baseline.json", readFile(GPUADVISE_SOURCE_DIR "/tests/adoption/fixtures/baseline-v1.json"));
  CHECK(fresh().empty());
  CHECK(writeBaseline(path, {.files = {{"b.cu"}}}, root) == 1);
  CHECK(fresh().empty());
  CHECK(writeBaseline(path, report, root) == 2);
  CHECK(fresh().empty());
  CHECK_THAT(readFile(path), !Contains("with_similar"));
}

TEST_CASE_METHOD(Adopted, "writing again drops only what this run shows to be fixed") {
  report.findings.clear();
  SECTION("fixed") { CHECK(writeBaseline(path, report, root) == 0); }
  SECTION("another file was analysed") { CHECK(writeBaseline(path, {.files = {{"b.cu"}}}, root) == 1); }
  SECTION("the kernel was left out") { CHECK(writeBaseline(path, {.files = report.files}, root) == 1); }
  SECTION("the file failed") {
    report.files[0].status = FileStatus::Failed;
    CHECK(writeBaseline(path, report, root) == 1);
  }
  SECTION("the file is gone") {
    std::filesystem::remove(file);
    CHECK(writeBaseline(path, {}, root) == 0);
  }
}

TEST_CASE("a file name that is not UTF-8 survives") {
  Scene scene("caf\xE9.cu");
  writeBaseline("b.json", scene.report, scene.root);
  CHECK(applyBaseline(scene.report, readBaseline(scene.root + "/b.json"), scene.root) == 1);
}

TEST_CASE_METHOD(Scene, "what is no baseline is refused, and never overwritten") {
  CHECK_THROWS_WITH(readBaseline(root + "/none.json"), Contains("--write-baseline"));
  CHECK_THROWS_WITH(readBaseline(write("b.json", R"({"baseline_version": 2})")), Contains("upgrade"));
  CHECK_THROWS_WITH(readBaseline(write("b.json", R"({"baseline_version": 1, "findings": [3]})")), Contains("entry 1"));
  CHECK(readBaseline(write("b.json", R"({"baseline_version": 1, "later": 0})")).empty());
  CHECK_THROWS_WITH(writeBaseline(file, report, root), Contains("not a gpuadvise baseline"));
  CHECK(readFile(file) == test::kPathsSource);
}
