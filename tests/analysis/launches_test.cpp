#include "analyzer/model/launch_config.h"
#include "tests/analysis/analyze.h"

using namespace gpuadvise;
using namespace gpuadvise::testing;
using Limit = Violation::Limit;
using Part = LaunchPart::Kind;

namespace {

void expectOnly(const std::vector<Violation>& violations, LaunchPart part, Limit limit, std::int64_t allowed) {
  REQUIRE(violations.size() == 1);
  CHECK(violations[0].part == part);
  CHECK(violations[0].limit == limit);
  CHECK(violations[0].allowed == allowed);
}

}  // namespace

TEST_CASE("a launch starts at each limit, and not one past it") {
  const Architecture& ampere = *findArchitecture("sm_80");
  const LaunchLimits limits(ampere, {.registers = 32, .staticSharedBytes = 1024}, std::nullopt);
  const auto why = [&](const LaunchConfig& launch) { return whyItCannotStart(launch, limits); };
  CHECK(why({.grid = {INT32_MAX, 65535, 65535}, .block = {16, 1, 64}, .dynamicSharedBytes = 48128}).empty());
  expectOnly(why({.grid = {1, 0, 1}}), {Part::Grid, 1}, Limit::Empty, 0);
  expectOnly(why({.block = {1, 1, 0}}), {Part::Block, 2}, Limit::Empty, 0);
  expectOnly(why({.grid = {INT32_MAX + 1L, 1, 1}}), {Part::Grid, 0}, Limit::Architecture, INT32_MAX);
  expectOnly(why({.grid = {1, 1, 65536}}), {Part::Grid, 2}, Limit::Architecture, 65535);
  expectOnly(why({.block = {25, 41, 1}}), {Part::Threads}, Limit::Architecture, 1024);
  expectOnly(why({.block = {1, 1, 65}}), {Part::Block, 2}, Limit::Architecture, 64);

  CHECK(why({.grid = {8, 6, 1}, .cluster = {4, 2, 1}}).empty());
  expectOnly(why({.grid = {8, 7, 1}, .cluster = {4, 2, 1}}), {Part::Grid, 1}, Limit::Cluster, 2);

  expectOnly(why({.dynamicSharedBytes = 48129}), {Part::SharedBytes}, Limit::OptIn, 48128);
  expectOnly(why({.dynamicSharedBytes = -4}), {Part::SharedBytes}, Limit::OptIn, 48128);
  CHECK(why({.dynamicSharedBytes = 162 << 10, .optedInBytes = 162 << 10}).empty());
  expectOnly(why({.dynamicSharedBytes = 2048, .optedInBytes = 1024}), {Part::SharedBytes}, Limit::OptIn, 1024);
  expectOnly(why({.dynamicSharedBytes = 163 << 10, .optedInBytes = 163 << 10}), {Part::SharedBytes},
             Limit::Architecture, 162 << 10);

  const LaunchLimits heavy(ampere, {.registers = 128}, 768);
  CHECK(heavy.mostThreads() == 512);
  CHECK(whyItCannotStart({.block = {512, 1, 1}}, heavy).empty());
  expectOnly(whyItCannotStart({.block = {513, 1, 1}}, heavy), {Part::Threads}, Limit::Registers, 512);
  expectOnly(whyItCannotStart({.block = {769, 1, 1}}, heavy), {Part::Threads}, Limit::LaunchBounds, 768);
}

TEST_CASE("a launch has a time exactly where it has no error") {
  const Report report = analyzeText(R"(
    template <int Id> __global__ void k(float* x) { x[threadIdx.x] = 0; }
    void run(float* x) {
      k<0><<<1, dim3(1, 1, 128)>>>(x);
      cudaFuncSetAttribute(k<1>, cudaFuncAttributeMaxDynamicSharedMemorySize, 1024);
      k<1><<<1, 32, 2048>>>(x);
      k<2><<<dim3(1, 65536), 32>>>(x);
      k<3><<<dim3(1, 65535), dim3(16, 1, 64), 48 << 10>>>(x);
    })");
  for (const std::string name : {"k<0>", "k<1>", "k<2>", "k<3>"}) {
    INFO(name);
    const bool fails = std::ranges::any_of(report.findings, [&](const Finding& finding) {
      return finding.kernel == name && finding.severity == Severity::Error;
    });
    CHECK(fails == (name != "k<3>"));
    CHECK(launchOf(report, name).prediction.has_value() == !fails);
  }
}

TEST_CASE("stand-ins and the sweep keep within the kernel's limits") {
  const Report report = analyzeText(R"(
    __global__ void __launch_bounds__(128) bounded(float* x, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) x[i] = 0; }
    template <int Size> __global__ void __cluster_dims__(Size, 1, 1) clustered(float* x, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) x[i] = 0;
    }
    void run(float* x, int n, int threads, int rows) {
      bounded<<<(n + threads - 1) / threads, threads, rows * 1024>>>(x, n);
      const int block = 64, size = 1 << 20;
      clustered<8><<<(size + block - 1) / block, block>>>(x, size);
    })",
                                    jobOn("sm_90"));
  const LaunchReport& bounded = launchOf(report, "bounded");
  CHECK(bounded.block[0] <= 128);
  CHECK(bounded.dynamicSharedBytes <= 48 << 10);
  CHECK(bounded.prediction);
  const std::vector<Candidate>& sweep = launchOf(report, "clustered<8>").sweep;
  REQUIRE(sweep.size() == 32);
  for (const Candidate& row : sweep) CHECK(row.rejected.empty() == (row.grid[0] % 8 == 0));
}
