#include "report/adoption/changes.h"

#include <catch2/catch.hpp>

#include "support/process.h"
#include "tests/formats/scene.h"

using namespace gpuadvise;
using Catch::Contains;

namespace {

constexpr std::string_view kSource = R"(#include "outer.h"
__global__ void a(float* x) {
  x[0] = 1;
  x[kStride] = helper();
}
/* Two
   lines. */
__global__ void b(float* x) {
  x[1] = 2;
}
)";

/// A repository whose one source file has the kernels a and b, each with a finding. Only a calls the header's helper.
struct Repository : test::Scene {
  Repository() : Scene("sr c/\"é\t.cu") {
    writeFile(file, kSource);
    git({"init", "--initial-branch=main"});
    git({"config", "diff.mnemonicPrefix", "true"});
    commit();
  }

  void git(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"});
    const ProcessResult result =
        runProcess({.arguments = arguments, .directory = root, .environment = {{"GIT_CONFIG_GLOBAL", "/dev/null"}}});
    CAPTURE(result.errors);
    REQUIRE(result.succeeded());
  }

  void commit() const {
    git({"add", "--all"});
    git({"commit", "--message=step"});
  }

  static void edit(const std::string& path, std::string_view from, std::string_view to) {
    std::string text = readFile(path);
    writeFile(path, text.replace(text.find(from), from.size(), to));
  }

  /// The names of the kernels that are left, which must be those of the findings that are left.
  std::string touched(int linesAddedToA = 0) const {
    const int end = 5 + linesAddedToA;
    Report left{{{.path = file, .headers = {outer, inner}}},
                {{.name = "a", .sourceFile = file, .extent = {{{file, 2, 1}, end, 2}, {{inner, 2, 1}, 2, 40}}},
                 {.name = "b", .sourceFile = file, .extent = {{{file, end + 3, 1}, end + 5, 2}}}},
                {{.range = {{file, 3, 3}}, .kernel = "a"}, {.range = {{file, end + 4, 3}}, .kernel = "b"}}};
    keepTouched(left, changesSince("main", parentOf(file)), root);
    std::string kernels;
    std::string findings;
    for (const KernelReport& kept : left.kernels) kernels += kept.name;
    for (const Finding& kept : left.findings) findings += *kept.kernel;
    CHECK(findings == kernels);
    return kernels;
  }

  bool compiled() const {
    return mayBeTouched({.path = file, .flags = {.includeDirs = {root + "/include"}}}, changesSince("main", root));
  }

  std::string outer = write("sr c/outer.h", "#  include <inner h.h>\n");
  std::string inner = write("include/inner h.h", "constexpr int kStride = 1;\n__device__ int helper() { return 1; }\n");
};

}  // namespace

TEST_CASE_METHOD(Repository, "a change touches the kernels that it can bear on") {
  SECTION("an unrelated file") {
    write("other.h", "int x;\n");
    CHECK(touched().empty());
    CHECK_FALSE(compiled());
  }
  SECTION("a line of one kernel") {
    edit(file, "x[1]", "x[2]");
    CHECK(touched() == "b");
    CHECK(compiled());
  }
  SECTION("a line deleted") {
    edit(file, "  x[0] = 1;\n", "");
    CHECK(touched(-1) == "a");
  }
  SECTION("a line added that looks like the head of a patch") {
    edit(file, "  x[0]", "++ x;\n  x[0]");
    CHECK(touched(1) == "a");
  }
  SECTION("a function in a header") {
    edit(inner, "return 1", "return 2");
    CHECK(touched() == "a");
    CHECK(compiled());
  }
  SECTION("a constant in a header") {
    edit(inner, "= 1", "= 32");
    CHECK(touched() == "ab");
  }
  SECTION("a comment between kernels") {
    edit(file, "lines.", "more lines.");
    CHECK(touched().empty());
  }
  SECTION("line ends") {
    edit(file, "= 2;\n", "= 2;\r\n");
    CHECK(touched().empty());
  }
  SECTION("a header deleted") {
    std::filesystem::remove(inner);
    CHECK(compiled());
  }
  SECTION("a file renamed, or new") {
    git({"mv", file, root + "/sr c/moved.cu"});
    file = root + "/sr c/moved.cu";
    CHECK(touched().empty());
    file = write("sr c/new.cu", kSource);
    CHECK(touched() == "ab");
  }
}

TEST_CASE_METHOD(Repository, "what the other branch did since the fork does not count") {
  git({"branch", "topic"});
  edit(file, "x[0]", "x[5]");
  commit();
  git({"switch", "topic"});
  edit(file, "x[1]", "x[2]");
  commit();
  CHECK(touched() == "b");
}

TEST_CASE_METHOD(Repository, "a bad reference is named") {
  CHECK_THROWS_WITH(changesSince("--output=x", root), Contains("no commit '--output=x'"));
  CHECK_THROWS_WITH(changesSince("main", TempDir().path()), Contains("git failed"));
}
