#include "tests/analysis/analyze.h"

using namespace gpuadvise;
using namespace gpuadvise::testing;

namespace {

using Names = std::vector<std::string>;

const std::string kKernel = R"(
  template <int Id> __global__ void k(float* x, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) x[i] = 0; }
)";

void expectKnown(const Report& report, int id, std::int64_t grid, std::int64_t block) {
  const LaunchReport& launch = launchOf(report, "k<" + std::to_string(id) + ">");
  INFO("k<" << id << ">");
  CHECK(launch.grid == Dim3{grid, 1, 1});
  CHECK(launch.block == Dim3{block, 1, 1});
  CHECK(launch.assumed.empty());
}

}  // namespace

TEST_CASE("sizes are followed through the host's abstractions") {
  const Report report = analyzeText(
      "#include <algorithm>\n#include <array>\n#include <cmath>\n#include <functional>\n#include <memory>\n#include "
      "<vector>\n" +
      kKernel +
      R"(
    #define LAUNCH(kernel, n) kernel<<<((n) + 127) / 128, 128>>>(x, n)
    static int divideUp(int a, int b) { return (a + b - 1) / b; }
    static void plan(int n, int& blocks, int* threads) { *threads = 1; while (*threads < n && *threads < 512) *threads *= 2; blocks = divideUp(n, *threads); }
    struct Shape { int rows, cols = 10; int count() const { return rows * cols; } };
    struct Base { virtual int threads() const { return 32; } };
    struct Solver : Base {
      explicit Solver(int n) : n_(n) {}
      int threads() const override { return 64; }
      void step(float* x, const Base& base) { k<3><<<n_ / base.threads(), threads()>>>(x, n_); }
      int n_;
    };
    template <class F> void timed(F&& f) { f(); }
    template <int Id> void dispatch(float* x, int n) { switch (n) { case 64: k<Id><<<1, 64>>>(x, n); break; case 128: k<Id><<<1, 128>>>(x, n); break; } }
    int global_count = 6400;
    int main() {
      float* x;
      cudaMalloc(&x, 1 << 20);
      LAUNCH(k<0>, 1000);
      int blocks, threads;
      plan(100, blocks, &threads);
      k<1><<<blocks, threads>>>(x, 100);
      Shape shape{64};
      k<2><<<std::max(1, (int)std::ceil(shape.count() / 256.0)), 256>>>(x, shape.count());
      Solver solver(640);
      solver.step(x, solver);
      int n = 512;
      timed([&, half = n / 2] { k<4><<<n / half, half>>>(x, n); });
      dispatch<5>(x, 128);
      std::vector<float> host(global_count);
      k<6><<<host.size() / 64, 64>>>(x, host.size());
      auto [grid, block] = std::pair(dim3(3), dim3(96));
      void* arguments[] = {&x, &n};
      cudaLaunchKernel((void*)k<7>, grid, block, arguments, 0, 0);
      cudaLaunchCooperativeKernel((void*)k<8>, 4, 32, arguments, 0, 0);
      cudaLaunchConfig_t config = {};
      config.gridDim = 5;
      config.blockDim = dim3(160);
      cudaLaunchKernelEx(&config, k<9>, x, 800);
      std::array<int, 2> sizes{7, 224};
      std::function<void()> later = [=] { k<10><<<sizes[0], sizes[1]>>>(x, 1); };
      later();
      cudaDeviceProp card;
      cudaGetDeviceProperties(&card, 0);
      k<11><<<card.multiProcessorCount, card.warpSize>>>(x, n);
      auto owned = std::make_unique<Solver>(96);
      k<12><<<owned->n_ / 32, 32>>>(x, n);
    })");
  expectKnown(report, 0, 8, 128);
  expectKnown(report, 1, 1, 128);
  expectKnown(report, 2, 3, 256);
  expectKnown(report, 3, 10, 64);
  expectKnown(report, 4, 2, 256);
  expectKnown(report, 5, 1, 128);
  expectKnown(report, 6, 100, 64);
  expectKnown(report, 7, 3, 96);
  expectKnown(report, 8, 4, 32);
  expectKnown(report, 9, 5, 160);
  expectKnown(report, 10, 7, 224);
  expectKnown(report, 11, 108, 32);
  expectKnown(report, 12, 3, 32);
  CHECK(accessOf(launchOf(report, "k<9>"), "x[i]").transactions == 100);
}

TEST_CASE("what run-time input may change is assumed, and stand-ins keep the guards") {
  const Report report = analyzeText("#include <cstdio>\n#include <vector>\n" + kKernel + R"(
    int main(int argc, char** argv) {
      float* x = nullptr;
      int n = 5120, scanned = 768, size = atoi(argv[2]), changed = 32;
      if (argc > 1) n = atoi(argv[1]);
      k<0><<<n / 256, 256>>>(x, n);
      scanf("%d", &scanned);
      k<1><<<scanned / 256, 256>>>(x, scanned);
      if (size <= 100) k<2><<<1, size>>>(x, size);
      for (int i = 0; i < size; ++i) changed += i;
      k<3><<<changed, 32>>>(x, 1);
      for (int threads : std::vector<int>{64, 128, 256}) k<4><<<1024 / threads, threads>>>(x, 1024);
      for (int repeat = 0; repeat < 1000; ++repeat) k<5><<<4, 256>>>(x, 1024);
    })");
  CHECK(launchOf(report, "k<0>").grid[0] == 20);
  CHECK(launchOf(report, "k<0>").assumed == Names{"grid", "n"});
  CHECK(launchOf(report, "k<1>").grid[0] == 3);
  CHECK(launchOf(report, "k<1>").assumed == Names{"grid", "scanned"});
  CHECK(launchOf(report, "k<2>").block[0] <= 100);
  CHECK(launchOf(report, "k<3>").assumed == Names{"grid", "changed"});
  CHECK(kernelNamed(report, "k<4>").launches.size() == 3);
  expectKnown(report, 5, 4, 256);
}

TEST_CASE("what only one path sets or forgets is not known after the paths meet") {
  const Report report = analyzeText("#include <vector>\n" + kKernel + R"(
    struct Options { int blocks; bool small; };
    static void load(std::vector<float>& data, const float* first, const float* last) {
      if (first == nullptr) return;
      data.assign(first, last);
    }
    void run(float* x, const float* first, const float* last, Options* options) {
      std::vector<float> data;
      load(data, first, last);
      k<0><<<data.size(), 32>>>(x, 1);
      if (options->small) options->blocks = 2;
      k<1><<<options->blocks, 32>>>(x, 1);
    })");
  CHECK(!launchOf(report, "k<0>").assumed.empty());
  CHECK(!launchOf(report, "k<1>").assumed.empty());
}

TEST_CASE("device variables take what the host copies, and are assumed where it copies nothing") {
  const Report report = analyzeText(R"(
    struct Layout { float gain; int stride; };
    __constant__ Layout layout;
    __constant__ int unset;
    __constant__ int initialised = 2;
    __global__ void set(float* x) { x[threadIdx.x * layout.stride] = 0; }
    __global__ void never_set(float* x) { x[threadIdx.x * unset] = 0; }
    __global__ void by_initialiser(float* x) { x[threadIdx.x * initialised] = 0; }
    void prepare() { Layout host{1, 4}; cudaMemcpyToSymbol(layout, &host, sizeof host); }
    void run(float* x) { set<<<1, 32>>>(x); never_set<<<1, 32>>>(x); by_initialiser<<<1, 32>>>(x + 1); })");
  CHECK(accessOf(launchOf(report, "set"), "x[threadIdx.x * layout.stride]").transactions == 16);
  CHECK(launchOf(report, "set").assumed.empty());
  CHECK(launchOf(report, "never_set").assumed == Names{"unset"});
  CHECK(accessOf(launchOf(report, "by_initialiser"), "x[threadIdx.x * initialised]").transactions == 8);
}

TEST_CASE("device variables of one name are told apart") {
  Job job = jobOn();
  job.fast = GENERATE(false, true);
  INFO("fast: " << job.fast);
  const Report report = analyzeText(R"(
    __device__ int step;
    namespace a { __constant__ int step; }
    namespace b { static __device__ int step; }
    namespace c { namespace { __device__ int step; } }
    namespace d { template <int Id> __device__ int step; }
    static __constant__ int hidden;
    __global__ void plain(float* x) { x[threadIdx.x * step] = 0; }
    __global__ void scoped(float* x) { x[threadIdx.x * a::step] = 0; }
    __global__ void internal(float* x) { x[threadIdx.x * b::step * hidden] = 0; }
    __global__ void unnamed(float* x) { x[threadIdx.x * c::step] = 0; }
    template <int Id> __global__ void instance(float* x) { x[threadIdx.x * d::step<Id>] = 0; }
    __global__ void local(float* x) { static __device__ int step = 7; x[threadIdx.x * step] = 0; }
    __global__ void changing(float* x) { static __device__ int step = 7; x[threadIdx.x * step] = 0; if (x[99] > 0) step = 1; }
    void run(float* x) {
      const int values[] = {1, 2, 3, 4, 5, 6};
      cudaMemcpyToSymbol(step, &values[0], 4);
      cudaMemcpyToSymbol(hidden, &values[0], 4);
      cudaMemcpyToSymbol(a::step, &values[1], 4);
      cudaMemcpyToSymbol(b::step, &values[2], 4);
      cudaMemcpyToSymbol(c::step, &values[3], 4);
      cudaMemcpyToSymbol(d::step<0>, &values[4], 4);
      cudaMemcpyToSymbol(d::step<1>, &values[5], 4);
      plain<<<1, 32>>>(x); scoped<<<1, 32>>>(x); internal<<<1, 32>>>(x); unnamed<<<1, 32>>>(x);
      instance<0><<<1, 32>>>(x); instance<1><<<1, 32>>>(x); local<<<1, 32>>>(x); changing<<<1, 32>>>(x);
    })",
                                    job);
  int step = 0;
  for (const char* name : {"plain", "scoped", "internal", "unnamed", "instance<0>", "instance<1>", "local"}) {
    INFO(name);
    const LaunchReport& launch = launchOf(report, name);
    const auto store = std::ranges::find(launch.accesses, AccessKind::Store, &Access::kind);
    REQUIRE(store != launch.accesses.end());
    CHECK(store->transactions == 4 * ++step);
    CHECK(launch.assumed.empty());
  }
  CHECK(accessOf(launchOf(report, "changing"), "x[threadIdx.x * step]").basis == Basis::Unknown);
}

TEST_CASE("host code that tests __CUDA_ARCH__ is read as the host sees it") {
  expectKnown(analyzeText(kKernel + R"(
    #ifdef __CUDA_ARCH__
    constexpr int kThreads = 32;
    #else
    constexpr int kThreads = 128;
    #endif
    void run(float* x) { k<0><<<1, kThreads>>>(x, 128); })"),
              0, 1, 128);
}

TEST_CASE("a kernel with no launch gets one that suits it") {
  const Report report = analyzeText(R"(
    __global__ void __launch_bounds__(96) bounded(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] = 0; }
    __global__ void fixed_stride(float* x) { x[blockIdx.x * 128 + threadIdx.x] = 0; }
    __global__ void tiled(float* x) { __shared__ float t[16][17]; t[threadIdx.y][threadIdx.x] = x[0]; __syncthreads(); x[threadIdx.x] = t[threadIdx.x][0]; })");
  CHECK(launchOf(report, "bounded").block == Dim3{96, 1, 1});
  CHECK(launchOf(report, "fixed_stride").block == Dim3{128, 1, 1});
  CHECK(launchOf(report, "tiled").block == Dim3{16, 16, 1});
  CHECK(launchOf(report, "tiled").assumed == Names{"grid", "block"});
  CHECK(!launchOf(report, "tiled").location);
}

TEST_CASE("the user can give sizes, launches and instantiations") {
  const std::string text = kKernel + R"(
    // gpuadvise: --block 64 --grid 2 --assume count=100
    __global__ void commented(float* x, int count) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < count) x[i] = 0; }
    // gpuadvise: --instantiate scale<double, 4>
    template <class T, int N> static __global__ void scale(T* x) { x[threadIdx.x * N] *= 2; }
    template <class T> __global__ void unused(T* x) { x[0] = 0; }
    void run(float* x, int size) { const int threads = 256; k<0><<<(size + threads - 1) / threads, threads>>>(x, size); })";
  Job job = jobOn();
  job.overrides.values["n"] = 4096;
  const Report report = analyzeText(text, job);
  expectKnown(report, 0, 16, 256);
  CHECK(launchOf(report, "commented").assumed.empty());
  CHECK(accessOf(launchOf(report, "commented"), "x[i]").transactions == 13);
  CHECK(kernelNamed(report, "scale<double, 4>").resources.registers > 0);
  REQUIRE(report.files[0].skippedTemplates.size() == 1);
  CHECK(report.files[0].skippedTemplates[0].name == "unused");

  job.overrides.block = {128, 1, 1};
  expectKnown(analyzeText(text, job), 0, 32, 128);
  CHECK_THAT(tryText("// gpuadvise: --block wide\n__global__ void k() {}").files[0].reason,
             Catch::Contains(":1: cannot read '--block wide'"));
}

TEST_CASE("a recorded launch takes the place of assumptions") {
  Job job = jobOn();
  job.observed = {{"_Z1kILi0EEvPfi", {40, 1, 1}, {256, 1, 1}}};
  const LaunchReport launch = launchOf(
      analyzeText(kKernel + "void run(float* x, int n) { k<0><<<(n + 255) / 256, 256>>>(x, n); }", job), "k<0>");
  CHECK(launch.grid[0] == 40);
  CHECK(accessOf(launch, "x[i]").requests == 320);
}
