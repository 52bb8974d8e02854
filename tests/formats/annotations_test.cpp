#include <array>
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/formats/scene.h"

using namespace gpuadvise;
using Catch::Contains;
using Catch::StartsWith;
using nlohmann::json;
using test::occurrences;
using test::Scene;

TEST_CASE("workflow commands escape what the runner would read") {
  Scene scene("a,b:c%\n::error::.cu");
  scene.finding() = {.rule = "r", .message = "50%\n::stop-commands::x", .range = {{scene.file, 5, 3}, 5, 19}};
  CHECK(scene.show(Format::Github) ==
        "::warning file=a%2Cb%3Ac%25%0A%3A%3Aerror%3A%3A.cu,line=5,col=3,endColumn=19,title=gpuadvise (r)::"
        "50%25%0A::stop-commands::x\n1 warning in 1 kernel\n");
  scene.finding().range.endLine = 6;
  CHECK_THAT(scene.show(Format::Github), Contains(",line=5,endLine=6,title"));
}

TEST_CASE("annotations name files from the repository's root") {
  Scene scene("src/k/paths.cu");
  scene.options.workingDirectory = scene.root + "/src";
  CHECK_THAT(scene.show(Format::Github), StartsWith("::warning file=k/paths.cu,"));
  scene.write(".git/HEAD", "");
  CHECK_THAT(scene.show(Format::Github), StartsWith("::warning file=src/k/paths.cu,"));
  CHECK(json::parse(scene.show(Format::Json))["findings"][0]["location"]["file"] == "k/paths.cu");

  const TempDir elsewhere;
  std::filesystem::create_directory_symlink(scene.root + "/src", elsewhere.file("link"));
  scene.options.workingDirectory = elsewhere.file("link");
  scene.finding().range.begin.file = "k/paths.cu";
  CHECK(json::parse(scene.show(Format::Gitlab))[0]["location"]["path"] == "src/k/paths.cu");
}

TEST_CASE("SARIF carries rule help, UTF-16 columns and fixes") {
  Scene scene("a b#é.cu");
  scene.write("a b#é.cu", "/*é😀*/ x * 0.1;\n");
  const RuleInfo other{.name = "other"};
  const RuleInfo rule{.name = "misaligned-rows", .summary = "Rows", .explanation = "Why.", .bad = "b", .good = "g"};
  const std::array rules = {&other, &rule};
  scene.options.rules = rules;
  scene.finding().message = "f[i](1) {0}";
  scene.finding().range = {{scene.file, 1, 16}, 1, 19};
  scene.finding().fix = Fix{"add f", {{{{scene.file, 1, 19}, 1, 19}, "", "f"}}, true};

  const json run = json::parse(scene.show(Format::Sarif))["runs"][0];
  const json& result = run["results"][0];
  CHECK(result["ruleIndex"] == 1);
  CHECK_THAT(run["tool"]["driver"]["rules"][1]["help"]["markdown"], StartsWith("Why.") && Contains("```cuda\ng\n```"));
  CHECK_THAT(result["message"]["text"], StartsWith("f\\[i\\](1) {{0}}\n"));
  CHECK(result["locations"][0]["physicalLocation"] == json::parse(R"({"artifactLocation": {"uri": "a%20b%23%C3%A9.cu"},
      "region": {"startLine": 1, "startColumn": 13, "endLine": 1, "endColumn": 16}})"));
  CHECK(result["fixes"][0]["artifactChanges"][0]["replacements"][0] == json::parse(R"({"insertedContent": {"text": "f"},
      "deletedRegion": {"startLine": 1, "startColumn": 16, "endLine": 1, "endColumn": 16}})"));
  CHECK(run["invocations"][0]["executionSuccessful"] == true);
}

TEST_CASE("Code Quality fingerprints are distinct, and outlive a move") {
  Scene scene;
  scene.report.findings.push_back(scene.finding());
  const json before = json::parse(scene.show(Format::Gitlab));
  CHECK(before[0]["fingerprint"] != before[1]["fingerprint"]);
  CHECK(before[0]["severity"] == "major");
  scene.write("paths.cu", "\n" + std::string(test::kPathsSource));
  scene.finding().range.begin.line = 6;
  scene.finding().message = "other figures";
  const json after = json::parse(scene.show(Format::Gitlab));
  CHECK(after[0]["fingerprint"] == before[0]["fingerprint"]);
  CHECK(after[0]["location"]["lines"]["begin"] == 6);
}

TEST_CASE("bytes that are not UTF-8 leave every JSON format valid") {
  Scene scene("caf\xE9.cu");
  scene.finding().message = "\xFF";
  for (const Format format : {Format::Json, Format::Sarif, Format::Gitlab}) CHECK(json::accept(scene.show(format)));
}

TEST_CASE("the user's text stays text in Markdown") {
  Scene scene;
  scene.finding().message = "<img> [a](b) *c* @d http://e sm_90";
  scene.write("paths.cu", "\n\n\n\n```\n");
  scene.kernel().name = "k<a|b>";
  CHECK_THAT(scene.show(Format::Markdown), Contains(R"(&lt;img&gt; \[a\](b) \*c\* @&#8288;d http\://e sm_90)") &&
                                               Contains("\n``````text\n") && Contains(R"(| k&lt;a\|b&gt; |)"));
}

TEST_CASE("the step summary keeps what is there and stays within 1 MiB") {
  Scene scene;
  scene.report.findings.resize(3000, Finding(scene.finding()));
  const std::string earlier(900'000, 'x');
  const std::string path = scene.write("summary.md", earlier);
  appendStepSummary(path, scene.report, scene.options);
  const std::string text = readFile(path);
  CHECK(text.starts_with(earlier + "\n\n## gpuadvise: 3,000 warnings"));
  CHECK(text.size() <= 1048576);
  CHECK(text.size() > 1047576);
  const int left = 3000 - occurrences(text, "misaligned-rows");
  CHECK_THAT(text.substr(text.size() - 200), Contains(std::to_string(left % 1000) + " findings not shown"));
  CHECK_THROWS_WITH(appendStepSummary(scene.root, scene.report, scene.options), Contains("cannot write"));
}
