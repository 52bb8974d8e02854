#include <catch2/catch.hpp>

#include "analyzer/toolchain/toolkit.h"
#include "tests/cli/end_to_end/real_project.h"

namespace gpuadvise::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

TEST_CASE_METHOD(RealProject, "a file that does not compile fails, with its line") {
  write("a.cu", "\n__global__ void k(float* p) { p[0] = oops; }\n");
  const std::string mode = GENERATE("", "--fast");
  const Outcome outcome = run("a.cu --fail-on never " + mode);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.out + outcome.log, Contains("a.cu:2") && Contains("oops"));
}

TEST_CASE_METHOD(RealProject, "a file as people save it gives the same findings on the same lines") {
  const std::string mode = GENERATE("", "--fast");
  const std::string clean = std::string("// plain\n#define STRIDE 8\n") + kStrided;
  std::string saved = "\xEF\xBB\xBF// caf\xE9";
  for (const char c : clean.substr(clean.find('\n'))) saved += c == '\n' ? "\r\n" : c == ' ' ? "\t" : std::string{c};
  write("clean.cu", clean);
  write("real/saved.cu", saved);
  fs::create_directory_symlink("real", "r\xC3\xA9sum\xC3\xA9 $HOME");

  const auto summary = [&](const std::string& path) {
    const Outcome outcome = run(path + " --format json " + mode);
    CHECK(outcome.status == 1);
    std::vector<std::string> lines;
    for (const Finding& finding : outcome.report().findings) {
      const Location& at = finding.range.begin;
      CHECK(isFile(at.file));
      lines.push_back(std::to_string(at.line) + ':' + std::to_string(at.column) + ' ' + finding.rule + ' ' +
                      finding.message);
    }
    return lines;
  };
  const auto expected = summary("clean.cu");
  REQUIRE(expected.size() == 1);
  CHECK_THAT(expected[0], Catch::StartsWith("5:") && Contains("uncoalesced-access"));
  CHECK(summary("'r\xC3\xA9sum\xC3\xA9 $HOME/saved.cu'") == expected);
}

TEST_CASE_METHOD(RealProject, "names and a project's flags start no program and write no file") {
  script("tool", "touch " + file("ran"));
  write(
      ".gpuadvise.yaml",
      "flags: ['-DSTRIDE=sizeof(\"$(X)`a`\")', -ccbin, ./tool, '-Xcompiler=-wrapper,./tool', -o, " + file("ran") + "]");
  write("price$USD `a` ;.cu", kStrided);
  CHECK(stride(".") == 8);
  CHECK_THAT(run(".").out, Contains("dropped the flags '-ccbin ./tool', '-wrapper ./tool'"));
  CHECK_FALSE(isFile("ran"));
}

TEST_CASE_METHOD(RealProject, "a CMake project needs no flags") {
  const std::string generator = GENERATE("Ninja", "Unix Makefiles");
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 86)
project(demo CUDA)
add_library(demo src/a.cu)
target_include_directories(demo PRIVATE "my include")
target_compile_definitions(demo PRIVATE FACTOR=2 NAME="a b")
)");
  write("my include/stride.h", "#define STRIDE (FACTOR * sizeof(NAME) / 2)\n");
  write("src/a.cu", std::string("#include <stride.h>\n") + kStrided);
  const Toolkit toolkit = findToolkit("");
  const ProcessResult cmake =
      runProcess({.arguments = {"cmake", "-B", "out", "-G", generator, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
                                "-DCMAKE_CUDA_COMPILER=" + toolkit.nvcc},
                  .environment = {{"LIBRARY_PATH", toolkit.root + "/lib"}}});
  CAPTURE(cmake.errors);
  REQUIRE(cmake.succeeded());
  CHECK(stride("-p out") == 4);
  const Report report = run(". -p out --format json").report();
  CHECK(report.kernels.at(0).arch == "sm_86");
  CHECK(report.files.size() == 1);
  CHECK(report.files.at(0).notes.empty());
}

TEST_CASE_METHOD(RealProject, "a header is analysed with the macros of a file that includes it, or by itself") {
  write("include/gather.cuh", kStrided);
  write("src/main.cu", "#define STRIDE 4\n#include \"../include/gather.cuh\"\n");
  CHECK(stride("include/gather.cuh --fast") == 4);
  write("src/main.cu", "#if 0\n#include \"../include/gather.cuh\"\n#endif\n");
  CHECK(stride("include/gather.cuh --fast -DSTRIDE=2") == 2);
}

TEST_CASE_METHOD(RealProject, "a fixed file compiles, keeps its line ends, and needs no more fixing") {
  const std::string before =
      "__global__ void k(float* p) {\r\n  int i = blockIdx.x * blockDim.x + threadIdx.x;  // caf\xE9\r\n"
      "  p[i] = p[i] * 0.1 + 0.3;\r\n}\r\nvoid run(float* p) { k<<<8192, 256>>>(p); }\r\n";
  write("a.cu", before);
  const std::string command = "a.cu --gpu rtx4090 --unsafe-fixes ";
  CHECK_THAT(run(command + "--diff").out, Contains("+  p[i] = p[i] * 0.1f + 0.3f;\r\n"));
  CHECK(run(command + "--fix").status == 0);
  std::string after = before;
  CHECK(readFile("a.cu") == after.replace(after.find("0.1 + 0.3"), 9, "0.1f + 0.3f"));
  CHECK(run(command + "--diff").status == 0);
}

TEST_CASE_METHOD(RealProject, "doctor tries both compilers, and names what is missing") {
  const Outcome healthy = run("doctor");
  CHECK(healthy.status == 0);
  CHECK_THAT(healthy.out, Contains("trial, --fast"));
  const Outcome lacking = run("doctor --cuda-path .");
  CHECK(lacking.status == 2);
  CHECK_THAT(lacking.out, Contains("no CUDA Toolkit at '.'"));
}

TEST_CASE_METHOD(RealProject, "docs/rules is what 'gpuadvise rules --write-docs docs/rules' writes") {
  REQUIRE(run("rules --write-docs pages").status == 0);
  const auto pagesIn = [](const std::string& folder) {
    std::map<std::string, std::string> pages;
    for (const auto& entry : fs::directory_iterator(folder)) pages[entry.path().filename()] = readFile(entry.path());
    return pages;
  };
  auto committed = pagesIn(GPUADVISE_SOURCE_DIR "/docs/rules");
  const auto fresh = pagesIn("pages");
  CHECK(committed.size() == fresh.size());
  for (const auto& [name, text] : fresh) {
    CAPTURE(name);
    CHECK((committed[name] == text));
  }
}

}  // namespace
}  // namespace gpuadvise::testing
