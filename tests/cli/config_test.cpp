#include <catch2/catch.hpp>

#include "driver/nolint.h"
#include "tests/cli/harness.h"

namespace gpuadvise::testing {
namespace {

using Catch::Contains;
using Lines = std::vector<std::string>;

std::string savedAs(const std::string& form, const std::string& text) {
  if (form == "byte-order mark") return "\xEF\xBB\xBF" + text;
  if (form == "Latin-1") return "# caf\xE9\n" + text;
  std::string saved = form == "UTF-16" ? "\xFF\xFE" : "";
  for (const char c : text) {
    if (form == "CRLF" && c == '\n') saved += '\r';
    saved += c;
    if (form == "UTF-16") saved += '\0';
  }
  return saved;
}

TEST_CASE_METHOD(FakeProject, "a version 1 config, however it was saved") {
  const std::string form = GENERATE("plain", "CRLF", "byte-order mark", "Latin-1", "UTF-16");
  CAPTURE(form);
  write(".gpuadvise.yaml", savedAs(form, readFile(GPUADVISE_SOURCE_DIR "/tests/cli/fixtures/config-v1.yaml")));
  write("src/deep/a.cu", "slow wide");
  CHECK(job("src") == "sm_80/a100 sm_90/h200 -Iinclude -DTILE=32 n=4096 scale<float, 2> ratio=4");
  CHECK_THAT(job("src --assume n=7 --arch sm_90"), Catch::StartsWith("sm_90/h200 -Iinclude -DTILE=32 n=7"));
  CHECK(findings("src") == Lines{"src/deep/a.cu:1 bank-conflict"});
  CHECK(findings("src --checks '-bank*,unco*'") == Lines{"src/deep/a.cu:1 uncoalesced-access"});
}

TEST_CASE_METHOD(FakeProject, "a bad config names its line and the nearest word") {
  write("a.cu", "");
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"version: 1\nchekcs: x", ":2: unknown key 'chekcs'; did you mean 'checks'?"},
      {"arch: sm_80", "did you mean 'architectures'?"},
      {"thresholds:\n  minimum-gain: 1", ":2: unknown key 'minimum-gain'; did you mean 'minimum_gain'?"},
      {"thresholds: {uncoalesced_ratio: lots}", "takes a number of at least 1, not 'lots'"},
      {"checks: [-bank-conflicts]", "unknown rule 'bank-conflicts'; did you mean 'bank-conflict'?"},
      {"future: 1\nversion: 2", "it has version 2, and this gpuadvise reads up to 1"},
      {"architectures: [sm_1]", "unknown architecture 'sm_1'"},
      {"flags: -DA\nflags: -DB", "'flags' is given twice"},
      {"flags: {a: b}", "takes a value or a list"},
      {"excludes: [*.cu]", "needs quotes"},
      {"checks: [a", ".gpuadvise.yaml:1:"},
      {"just words", "expected 'key: value' lines"},
  }));
  write(".gpuadvise.yaml", text);
  const Outcome outcome = run("a.cu");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.log, Contains(expected));
}

TEST_CASE_METHOD(FakeProject, "an empty config changes nothing") {
  write("a.cu", "");
  write(".gpuadvise.yaml", GENERATE("", "# nothing yet\n", "---\nchecks:\nassume:\n"));
  CHECK(job("a.cu") == "sm_80/a100");
}

TEST_CASE_METHOD(FakeProject, "excludes apply to folders and headers, and to named files only when forced") {
  write(".gpuadvise.yaml", "excludes: [third_party/, 'gen/*_table.cu', '**/old']");
  for (const char* name : {"lib/third_party/x.cu", "lib/third_party/x.cuh", "gen/a_table.cu", "old/y.cu"}) {
    write(name, "slow");
  }
  write("gen/a.cu", "#include \"../lib/third_party/x.cuh\"\nslow");
  CHECK(findings(".") == Lines{"gen/a.cu:2 bank-conflict"});
  CHECK(findings("gen/a_table.cu") == Lines{"gen/a_table.cu:1 bank-conflict"});
  CHECK(run("gen/a_table.cu --force-exclude").status == 0);
}

TEST_CASE_METHOD(FakeProject, "NOLINT comments") {
  // The second field marks the lines on which bank-conflict is silenced.
  const auto [source, silenced, problem] = GENERATE(table<std::string, std::string, std::string>({
      {"a; // NOLINT\nb;", "x.", ""},
      {"a; // NOLINT: tuned by hand", "x", ""},
      {"a; /* NOLINT(other, bank-conflict) */", "x", ""},
      {"a; // tuned, NOLINT(bank-*)", "x", ""},
      {"a; // NOLINT (uncoalesced-access)", ".", ""},
      {"a; // NOLINT[uncoalesced-access]", ".", ""},
      {"a; // NOLINT [bank-conflict]", "x", ""},
      {"a; // NOLINT: uncoalesced-access", ".", ""},
      {"a; // NOLINT uncoalesced-access, bank-conflict: measured", "x", ""},
      {"a; // NOLINT[bank-conflict", ".", "has no ']'"},
      {"\xEF\xBB\xBF// NOLINTNEXTLINE\ra;\rb;", ".x.", ""},
      {"a; // goes on \\\nNOLINT\nb;", ".x.", ""},
      {"a; // NOLINT(readability-magic-numbers)", ".", ""},
      {"a; // we do not use NOLINT here", ".", ""},
      {"a; // NOLINTED", ".", ""},
      {"puts(\"\\\" // NOLINT\");", ".", ""},
      {"s = R\"x(\n)\" // NOLINT\n)x\"; // NOLINT", "..x", ""},
      {"n = 1'000; c = '\"'; // NOLINT", "x", ""},
      {"// NOLINTNEXTLINE(bank-conflict)\r\na;\r\nb;", ".x.", ""},
      {"/* why\n NOLINTNEXTLINE */\na;", "..x", ""},
      {"a;\n// NOLINTBEGIN(bank-conflict)\nb;\n// NOLINTEND(bank-conflict)\nc;", ".xxx.", ""},
      {"// NOLINTBEGIN\na;", "..", "has no NOLINTEND"},
      {"// NOLINTEND", ".", "has no NOLINTBEGIN"},
      {"a; // NOLINT(bank-conflict", ".", "has no ')'"},
      {"a; // NOLINT(bank-conflicts)", ".", "did you mean 'bank-conflict'?"},
  }));
  CAPTURE(source);
  const cli::Suppressions suppressions(source, engine.rules);
  std::string marks;
  for (int line = 1; marks.size() < silenced.size(); ++line)
    marks += suppressions.covers(line, "bank-conflict") ? 'x' : '.';
  CHECK(marks == silenced);
  REQUIRE(suppressions.problems().size() == (problem.empty() ? 0 : 1));
  if (!problem.empty()) CHECK_THAT(suppressions.problems()[0].message, Contains(problem));
}

TEST_CASE_METHOD(FakeProject, "NOLINT works in a header") {
  write("h.cuh", "slow wide // NOLINT(bank-conflict)");
  write("a.cu", "#include \"h.cuh\"");
  CHECK(findings("a.cu") == Lines{"h.cuh:1 uncoalesced-access"});
}

}  // namespace
}  // namespace gpuadvise::testing
