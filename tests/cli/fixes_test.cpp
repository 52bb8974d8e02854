#include <catch2/catch.hpp>

#include "support/process.h"
#include "tests/cli/harness.h"
#include "tuning/rewrites/patch.h"

namespace gpuadvise::testing {
namespace {

using Catch::Contains;

TEST_CASE_METHOD(FakeProject, "--fix keeps every other byte, settles, and leaves unsafe fixes unless asked") {
  write("a.cu", "\xEF\xBB\xBF\tslow // caf\xE9\r\nslow slow wide");
  const Outcome safe = run("a.cu --fix");
  CHECK(safe.status == 0);
  CHECK_THAT(safe.log, Contains("fixed 3 findings") && Contains("--unsafe-fixes would fix 1 more"));
  CHECK(readFile("a.cu") == "\xEF\xBB\xBF\tfast // caf\xE9\r\nfast fast wide");
  run("a.cu --fix --unsafe-fixes");
  CHECK(readFile("a.cu") == "\xEF\xBB\xBF\tfast // caf\xE9\r\nfast fast narrow");
}

TEST_CASE_METHOD(FakeProject, "a fix that fails its check is neither offered nor written, and the others are") {
  const auto [word, reason] =
      GENERATE(table<std::string, std::string>({{"risky", "a.cu would fail: it is broken"},
                                                {"stuck", "the finding would remain"},
                                                {"heavy", "'k' is predicted to take 10% longer"},
                                                {"hasty", "racing [missing-barrier]"}}));
  write("a.cu", "kernel\nslow\n" + word + "\nslow\n");
  for (const Finding& finding : run("a.cu --format json").report().findings)
    CHECK(finding.fix.has_value() == (finding.message == "slow"));
  CHECK_THAT(run("a.cu --diff").out, Contains("+fast\n") && !Contains("\n-" + word + "\n+"));
  const Outcome outcome = run("a.cu --fix");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.log, Contains("a.cu:3: no fix for bank-conflict: ") && Contains(reason));
  CHECK(readFile("a.cu") == "kernel\nfast\n" + word + "\nfast\n");
}

TEST_CASE_METHOD(FakeProject, "fixes that pass alone and fail together are not all taken") {
  write("a.cu", "greedy\ngreedy\nslow\n");
  CHECK_THAT(run("a.cu --diff").log, Contains("a.cu:2: no fix for bank-conflict: together with other fixes"));
  run("a.cu --fix");
  CHECK(readFile("a.cu") == "taken\ngreedy\nfast\n");
}

TEST_CASE_METHOD(FakeProject, "a header's fix is tried in every file that reads it, also in another shard") {
  write("h.cuh", "slow\n");
  write("a.cu", "#include \"h.cuh\"\n");
  write("b.cu", "#include \"h.cuh\"\nno fast\n");
  CHECK_THAT(run(std::string(". --fix ") + GENERATE("", "--shard 1/2", "--shard 2/2")).log,
             Contains("b.cu would fail"));
  CHECK(readFile("h.cuh") == "slow\n");
  run("a.cu --fix");
  CHECK(readFile("h.cuh") == "fast\n");
}

TEST_CASE_METHOD(FakeProject, "a plain text report tries no fix, and shows none") {
  write("a.cu", "slow\n");
  CHECK_THAT(run("a.cu --show-fixes").out, Contains("fix: reword"));
  engine.checkFile = [check = engine.checkFile](const Job& job) {
    if (!job.overlay.empty()) writeFile("tried", "");
    return check(job);
  };
  const Outcome plain = run("a.cu --no-cache");
  CHECK_THAT(plain.out, Contains("[bank-conflict]") && !Contains("reword"));
  CHECK_THAT(plain.log, Contains("1 finding may have a fix"));
  CHECK_FALSE(run("a.cu --no-cache --no-fixes --format json").report().findings.at(0).fix);
  CHECK_FALSE(isFile("tried"));
}

TEST_CASE_METHOD(FakeProject, "--diff changes nothing, and its patch does what --fix does") {
  const std::string text =
      GENERATE("slow", "slow\nslow\n", "1\n2\n3\n4\nslow\n5\nslow\n1\n2\n3\n4\n5\n6\n7\nslow\n8", "a\r\nslow\r\nb\r\n");
  write("my dir/a.cu", text);
  write("copy.cu", text);
  CHECK(run("'my dir' --diff -o fix.patch").status == 1);
  CHECK(readFile("my dir/a.cu") == text);
  const ProcessResult applied = runProcess({.arguments = {"git", "apply", "fix.patch"}});
  CAPTURE(applied.errors);
  run("copy.cu --fix");
  CHECK(readFile("my dir/a.cu") == readFile("copy.cu"));
  CHECK(run("'my dir' --diff").status == 0);
}

TEST_CASE_METHOD(Project, "a fix is taken whole or not at all") {
  const std::string path = write("a.cu", "one two three\r\n");
  const auto edit = [&](int column, const char* from, const char* to) { return Edit{{{path, 1, column}}, from, to}; };
  tuning::Patch patch;
  CHECK(patch.add({"", {edit(1, "one", "1\n")}}));
  CHECK(patch.add({"", {edit(1, "one", "1\n")}}));
  CHECK_FALSE(patch.add({"", {edit(9, "three", "3"), edit(2, "ne t", "overlaps")}}));
  CHECK_FALSE(patch.add({"", {edit(5, "two", "2"), edit(9, "stale", "3")}}));
  CHECK(patch.files().at(realPath(path)).after() == "1\r\n two three\r\n");
  CHECK(patch.moved({path, 1, 5}) == Location{path, 2, 2});

  write("a.cu", "edited meanwhile");
  CHECK_THROWS_WITH(patch.write(), Contains("changed while its fixes were checked"));
  CHECK(readFile("a.cu") == "edited meanwhile");
}

}  // namespace
}  // namespace gpuadvise::testing
