#include "runtime-validator/stopwatch.h"

#include "analyzer/toolchain/program.h"
#include "support/process.h"
#include "tests/validator/scene.h"

using namespace gpuadvise;

TEST_CASE("a candidate's time is the median of each of its kernels' shapes, added up") {
  Scene scene;
  CHECK(timeOfKernels(scene.report, scene.recording).microseconds == 100);
  scene.recording.launches.push_back({.shape = {"_Z5scalePf", {50, 1, 1}, {128, 1, 1}}, .microseconds = {20}});
  scene.recording.launches.push_back({.shape = {"_Z5otherPf"}, .microseconds = {7}});
  CHECK(timeOfKernels(scene.report, scene.recording).microseconds == 120);
}

TEST_CASE("a candidate has no time where its program fails or passes its kernels over") {
  Scene scene;
  scene.measured().shape.mangledName = "_Z5otherPf";
  CHECK(timeOfKernels(scene.report, scene.recording).failure == "the program launched none of the kernels");
  Scene failing;
  failing.recording.failure = "exited with status 1";
  const KernelTime time = timeOfKernels(failing.report, failing.recording);
  CHECK(!time.microseconds);
  CHECK(time.failure == "the program exited with status 1");
}

TEST_CASE("a file with no main is not built, and the error says so") {
  const TempDir project;
  writeFile(project.file("a.cu"), "__global__ void empty() {}\n");
  const Job job{.path = project.file("a.cu"), .targets = {{"sm_90", ""}}};
  const TempDir scratch;
  CHECK_THROWS_WITH(buildProgram(findToolkit(""), job, {}, scratch), Catch::Contains("undefined reference to `main'"));
}

TEST_CASE("a candidate is built from its overlay") {
  const TempDir project;
  std::filesystem::create_directory(project.file("src"));
  const std::string header = realPath(project.path()) + "/size.h";
  writeFile(header, "constexpr int kSize = 1;\n");
  writeFile(project.file("src/a.cu"), "#include \"../size.h\"\nint main() { return kSize; }\n");
  const Job job{.path = project.file("src/a.cu"),
                .targets = {{"sm_90", ""}},
                .overlay = {{header, "constexpr int kSize = 0;\n"}}};
  const TempDir scratch;
  CHECK(runProcess({.arguments = {buildProgram(findToolkit(""), job, {header}, scratch)}}).succeeded());
  CHECK(readFile(header) == "constexpr int kSize = 1;\n");
}
