#include <filesystem>

#include "tests/analysis/analyze.h"
#include "tests/toolchain/workspace.h"

using namespace gpuadvise;
using namespace gpuadvise::testing;

namespace {

constexpr const char* kGather = R"(#include "detail/all.cuh"
__global__ void gather(const float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = load(in, i);
}
void run(const float* in, float* out) { gather<<<kBlocks, 256>>>(in, out); }
)";

std::string headerWith(int stride) {
  return "#pragma once\nconstexpr int kBlocks = 1000 * " + std::to_string(stride) +
         ";\n__device__ inline float load(const float* in, int i) { return in[i * " + std::to_string(stride) + "]; }\n";
}

}  // namespace

TEST_CASE_METHOD(Workspace, "both compilers read an overlay in place of the disk, and the cache tells them apart") {
  const std::string header = write("my code/load.cuh", headerWith(1));
  write("my code/detail/all.cuh", "#include \"../load.cuh\"\n");
  const std::string source = write("my code/a.cu", kGather);
  Job job = jobOn();
  job.fast = GENERATE(false, true);
  for (const int stride : {1, 2, 4, 2, 1}) {
    job.overlay.clear();
    if (stride > 1) job.overlay[realPath(header)] = headerWith(stride);
    if (stride > 2) job.overlay[realPath(source)] = std::string("\n\n") + kGather;
    const Report report = analyzePath(source, job);
    const LaunchReport& launch = launchOf(report, "gather");
    const Access& load = accessOf(launch, "in[i * " + std::to_string(stride) + "]");
    CHECK(launch.grid[0] == std::int64_t{1000} * stride);
    CHECK(launch.location.value().line == (stride > 2 ? 8 : 6));
    CHECK(load.transactions.value() / load.idealTransactions == stride);
    CHECK(load.location.file == header);
  }
  CHECK(readFile(header) == headerWith(1));
}

TEST_CASE_METHOD(Workspace, "a buffer that was never saved is analysed, and its errors name its own path") {
  Job job = jobOn();
  job.path = realPath(file("new.cu"));
  job.overlay[job.path] = "__global__ void k(float* x) { x[threadIdx.x] = 0; }\n";
  CHECK(kernelNamed(analyzePath(job.path, job), "k").location.file == job.path);
  job.overlay[job.path] = "\n__global__ void k() { missing(); }\n";
  CHECK_THAT(checkFile(job).report.files.at(0).reason, Catch::StartsWith(job.path + ":2"));
}

TEST_CASE_METHOD(Workspace, "nvcc is never silently given the disk's text for an overlaid header") {
  const std::string header = write("h.cuh", "");
  Job job = jobOn();
  job.path = write("a.cu", "#include \"" + header + "\"\n__global__ void k() {}\n");
  job.overlay[realPath(header)] = "int changed;\n";
  CHECK_THAT(checkFile(job).report.files.at(0).reason, Catch::Contains("absolute path"));
}
