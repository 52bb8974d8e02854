#include "analyzer/toolchain/nvcc.h"

#include <catch2/catch.hpp>

#include "analyzer/toolchain/includes.h"
#include "analyzer/toolchain/ptxas.h"
#include "support/error.h"
#include "tests/toolchain/workspace.h"

namespace gpuadvise::testing {
namespace {

using Catch::Contains;

constexpr const char* kTile = R"(
extern "C" __global__ void tile(char* p) {
  __shared__ char s[SIZE];
  s[threadIdx.x] = p[0];
  __syncthreads();
  p[threadIdx.x] = s[p[1]];
})";

NvccOutput compile(const Job& job, const std::string& epilogue = "") {
  return compileWithNvcc(findToolkit(""), job, "sm_80", epilogue);
}

TEST_CASE("names and macros reach the compiler as text") {
  const Workspace work;
  const std::string marker = work.file("ran");
  const std::string text = "$HOME `touch " + marker + "`, a'b";
  work.write("in $c, dir/size #1.h", "#define SIZE sizeof(TEXT)\n");
  const Job job{.path = work.write("caf\xC3\xA9 $(x)/price$USD;.cu", std::string("#include <size #1.h>\n") + kTile),
                .flags = {.includeDirs = {work.file("in $c, dir")}, .macros = {{"TEXT", '"' + text + '"'}}}};
  const NvccOutput output = compile(job);
  REQUIRE(output.error.empty());
  CHECK(output.assembly.kernels.at("tile").staticSharedBytes == static_cast<int>(text.size()) + 1);
  CHECK(output.dependencies.read.contains(job.path));
  CHECK(output.dependencies.read.contains(work.file("in $c, dir/size #1.h")));
  CHECK_FALSE(isFile(marker));
}

TEST_CASE("nvcc's result is cached until a new header shadows an old one") {
  const Workspace work;
  work.write("second/size.h", "#define SIZE 100\n");
  const Job job{.path = work.write("src/a.cu", std::string("#include \"size.h\"\n") + kTile),
                .flags = {.includeDirs = {work.file("first"), work.file("second")}},
                .cacheDir = work.file("cache")};
  Toolkit toolkit = findToolkit("");
  toolkit.nvcc = work.script("nvcc", "printf x >> " + work.file("runs") + "; exec '" + toolkit.nvcc + "' \"$@\"");
  const auto size = [&] {
    return compileWithNvcc(toolkit, job, "sm_80", "").assembly.kernels.at("tile").staticSharedBytes;
  };
  CHECK(size() == 100);
  CHECK(size() == 100);
  CHECK(readFile(work.file("runs")) == "x");
  work.write("first/size.h", "#define SIZE 200\n");
  CHECK(size() == 200);
  work.write("src/size.h", "#define SIZE 300\n");
  CHECK(size() == 300);
}

TEST_CASE("the places of probed and computed includes are watched") {
  const Workspace work;
  const std::string source = work.write("src/a.cu",
                                        "#if __has_include(<maybe.h>) && __has_include(\"here.h\")\n"
                                        "#  include CHOSEN\n#include \"../up.h\"\n#endif\n");
  const std::string here = work.write("src/here.h", "");
  Dependencies dependencies{{source, work.write("b/chosen.h", "")}};
  addShadowingPaths(dependencies, {work.file("a"), work.file("b")});
  for (const char* name : {"a/maybe.h", "b/maybe.h", "a/chosen.h", "src/chosen.h", "up.h"}) {
    CAPTURE(name);
    CHECK(dependencies.absent.contains(work.file(name)));
  }
  CHECK(dependencies.read.contains(here));
}

TEST_CASE("a probe for a header that a macro names leaves the dependencies open") {
  const auto [text, complete] = GENERATE(table<std::string, bool>({
      {"#if __has_include(CONFIG)\n#endif\n", false},
      {"#define FOUND __has_include(CONFIG)\n", false},
      {"#define HAS(x) __has_include(x)\n#define ALSO(x) HAS(x)\n#if ALSO(CONFIG)\n#endif\n", false},
      {"#define HAS __has_include\n#if HAS(CONFIG)\n#endif\n", false},
      {"#define HAS(x) __has_include(x)\n#if HAS(<maybe.h>)\n#endif\n", true},
      {"#define __has_include(x) 0\n#if defined(__has_include) && __has_include(\"maybe.h\")\n#endif\n", true},
      {"// #if __has_include(CONFIG)\n#/* here */include \\\n<maybe.h>\n", true},
  }));
  CAPTURE(text);
  const Workspace work;
  Dependencies dependencies{{work.write("a.cu", text)}};
  addShadowingPaths(dependencies, {work.path()});
  CHECK(dependencies.complete == complete);
  CHECK(dependencies.absent.contains(work.file("maybe.h")) == complete);
}

TEST_CASE("errors name the user's file and line") {
  const Workspace work;
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"\n__global__ void k() { oops; }", "a.cu:2: error: identifier \"oops\" is undefined"},
      {"#include \"gone.h\"", "a.cu:1:10: fatal error: gone.h: No such file"},
  }));
  const NvccOutput output = compile({.path = work.write("a.cu", text)});
  CHECK(output.ptx.empty());
  CHECK_THAT(output.error, Catch::StartsWith(work.file(expected)));
}

TEST_CASE("too much static shared memory gives ptxas's error, and the figures") {
  const Workspace work;
  const NvccOutput output = compile({.path = work.write("a.cu", kTile), .flags = {.macros = {{"SIZE", "50000"}}}});
  CHECK_FALSE(output.ptx.empty());
  CHECK_THAT(output.assembly.error, Contains("uses too much shared data"));
  CHECK(output.assembly.kernels.at("tile").staticSharedBytes == 50000);
}

TEST_CASE("relocatable code, an epilogue and an anonymous namespace give the same PTX each time") {
  const Workspace work;
  const Job job{.path = work.write("a.cu",
                                   "extern __device__ int far(int);\n"
                                   "namespace { template <class T> __global__ void k(T* p) { *p = far(1); } }"),
                .flags = {.relocatable = true}};
  const std::string epilogue = "void* keep = (void*)k<float>;";
  const NvccOutput output = compile(job, epilogue);
  CHECK(output.assembly.error.empty());
  CHECK(output.assembly.kernels.size() == 1);
  CHECK(output.ptx == compile(job, epilogue).ptx);
}

TEST_CASE("ptxas's log is read by kernel") {
  const Assembly assembly = readPtxasLog({.errors = R"(ptxas info    : Compiling entry function 'k' for 'sm_90'
ptxas info    : Function properties for k
    16 bytes stack frame, 12 bytes spill stores, 20 bytes spill loads
ptxas info    : Used 32 registers, used 2 barriers, 48 bytes cumulative stack size, 400 bytes smem, 360 bytes cmem[0]
ptxas info    : Function properties for helper
    99 bytes stack frame, 99 bytes spill stores, 99 bytes spill loads
)"});
  REQUIRE(assembly.kernels.size() == 1);
  const Resources& k = assembly.kernels.at("k");
  CHECK(std::vector<std::int64_t>{k.registers, k.barriers, k.staticSharedBytes, k.stackBytes, k.spillStoreBytes,
                                  k.spillLoadBytes} == std::vector<std::int64_t>{32, 2, 400, 48, 12, 20});
}

TEST_CASE("toolkits are recognised in each layout") {
  const Workspace work;
  const auto [runtime, compiler, ptxas] = GENERATE(table<std::string, std::string, std::string>({
      {"include", "include", "bin/ptxas"},
      {"targets/x86_64-linux/include", "targets/x86_64-linux/include", "bin/ptxas"},
      {"cuda_runtime/include", "cuda_nvcc/include", "cuda_nvcc/bin/ptxas"},
  }));
  const std::string root = realPath(work.file("cuda [12]"));
  const auto add = [&](const std::string& name, const char* text = "") { work.write("cuda [12]/" + name, text); };
  add(runtime + "/cuda_runtime.h");
  add(runtime + "/cuda_runtime_api.h", "#define CUDART_VERSION  11080\n");
  CHECK_THROWS_WITH(findToolkit(root), Contains("no CUDA Toolkit at"));
  add(compiler + "/crt/host_config.h");
  CHECK_THROWS_WITH(findToolkit(root), Contains("is version 11.8"));
  add(runtime + "/cuda_runtime_api.h", "#define CUDART_VERSION  12040\n");
  work.script("cuda [12]/" + ptxas, "echo \"'sm_52','sm_70','sm_90','sm_90a'\"");

  const ScopedVariable variable("CUDA_PATH", root);
  const Toolkit toolkit = findToolkit("");
  CHECK(toolkit.version == 12040);
  CHECK(toolkit.includeDirs.front() == root + '/' + runtime);
  CHECK(toolkit.includeDirs.back() == root + '/' + compiler);
  CHECK(toolkit.nvcc.empty());
  CHECK(nearestToolkitTarget(toolkit, "sm_90a") == "sm_90a");
  CHECK(nearestToolkitTarget(toolkit, "sm_12") == "sm_52");
  CHECK(nearestToolkitTarget(toolkit, "sm_100f") == "sm_90");
}

}  // namespace
}  // namespace gpuadvise::testing
