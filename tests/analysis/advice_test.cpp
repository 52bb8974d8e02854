#include "tests/analysis/analyze.h"

using namespace gpuadvise;
using namespace gpuadvise::testing;
using Catch::Matchers::Contains;

namespace {

const Report& report() {
  static const Report analysed = analyzeText(R"(
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
#define GUARDED(name) __global__ void name(float* a, int n) { if (int i = INDEX; i < n) a[i] *= 2; }
#define UNGUARDED(name) __global__ void name(float* a) { a[INDEX] *= 2; }
#define PLANE(name) __global__ void name(float* a, int w, int h) { \
  const int x = INDEX, y = blockIdx.y * blockDim.y + threadIdx.y; if (x < w && y < h) a[y * w + x] *= 2; }
#define TILE 32
#define SIDE 4
GUARDED(plain) GUARDED(literals) GUARDED(roundsDown) GUARDED(sharesConstant) GUARDED(oneBlock) GUARDED(repeatsInY)
UNGUARDED(anySize) UNGUARDED(twoSizes)
PLANE(plane) PLANE(square) PLANE(swappedSides)

__global__ void tiled(float* a) { a[blockIdx.x * TILE + threadIdx.x] *= 2; }
template <int Threads> __global__ void templated(float* a) { a[blockIdx.x * Threads + threadIdx.x] *= 2; }
__global__ void offsetByBlock(float* a, int n, int skip) { if (int i = INDEX; i < n) a[i + skip] *= 2; }
__global__ void widthFromGrid(float* a) { a[blockIdx.y * gridDim.x * blockDim.x + INDEX] *= 2; }
__global__ void firstThreadFlags(float* a, int* flag, int n) {
  const int i = INDEX;
  if (i == 0) *flag = 1;
  if (i < n) a[i] *= 2;
}
__global__ void oldStyle(float* a, int n) { if (int i = __mul24(blockIdx.x, blockDim.x) + threadIdx.x; i < n) a[i] *= 2; }
__global__ void wholeRounds(float* a, int n) {
  const int threads = gridDim.x * blockDim.x;
  for (int k = 0; k < n / threads; ++k) a[INDEX + k * threads] *= 2;
}
__global__ void boundInMemory(float* a, const int* n) { if (int i = INDEX; i < *n) a[i] *= 2; }

constexpr int kN = 1 << 24;
void launchTwice(float* a, int n) { const int b = 32; twoSizes<<<n / b, b>>>(a); }
void run(float* a, int* counts, int size) {
  { const int b = 32; plain<<<(kN + b - 1) / b, b>>>(a, kN); }
  literals<<<(kN + 31) / 32, 32>>>(a, kN);
  { const int b = 32; roundsDown<<<(kN + 32) / b, b>>>(a, kN + 32); }
  sharesConstant<<<kN / TILE, TILE>>>(a, kN);
  tiled<<<kN / TILE, TILE>>>(a);
  { const int n = 100; oneBlock<<<1, n>>>(a, n); }
  { const dim3 b(32, 8); repeatsInY<<<kN / b.x, b>>>(a, kN); }
  { const int b = 32; anySize<<<size / b, b>>>(a); }
  launchTwice(a, kN);
  launchTwice(a, kN + 32);
  { const dim3 b(4, 8); plane<<<dim3((5000 + b.x - 1) / b.x, (3000 + b.y - 1) / b.y), b>>>(a, 5000, 3000); }
  square<<<dim3(4096 / SIDE, 4096 / SIDE), dim3(SIDE, SIDE)>>>(a, 4096, 4096);
  { const dim3 b(8, 8); swappedSides<<<dim3(4096 / b.y, 4096 / b.x), b>>>(a, 4096, 4096); }
  templated<32><<<kN / 32, 32>>>(a);
  { const int b = 32; offsetByBlock<<<kN / b, b>>>(a, kN, 3 * b); }
  { const int b = 32; widthFromGrid<<<dim3((4096 + b - 1) / b, 4096), b>>>(a); }
  { const int b = 32; firstThreadFlags<<<(kN + b - 1) / b, b>>>(a, counts, kN); }
  { const int b = 32; oldStyle<<<(kN + b - 1) / b, b>>>(a, kN); }
  { const int b = 32; wholeRounds<<<128, b>>>(a, kN); }
  { const int b = 32; boundInMemory<<<(kN + b - 1) / b, b>>>(a, counts); }
})",
                                             jobOn("sm_90"));
  return analysed;
}

std::vector<Candidate> accepted(const LaunchReport& launch) {
  std::vector<Candidate> rows = launch.sweep;
  std::erase_if(rows, [](const Candidate& row) { return !row.rejected.empty(); });
  REQUIRE(!rows.empty());
  return rows;
}

std::vector<std::string> editsFor(const std::string& kernel) {
  kernelNamed(report(), kernel);
  std::vector<std::string> edits;
  for (const Finding& finding : report().findings) {
    if (finding.rule != "better-launch" || finding.kernel != kernel || !finding.fix) continue;
    for (const Edit& edit : finding.fix->edits) edits.push_back(edit.original + " to " + edit.replacement);
  }
  return edits;
}

}  // namespace

TEST_CASE("a guarded kernel may take any block, and its grid follows") {
  for (const char* kernel : {"plain", "firstThreadFlags", "oldStyle"}) {
    const LaunchReport& launch = launchOf(report(), kernel);
    CHECK(accepted(launch).size() == 32);
    REQUIRE(launch.advice);
    CHECK(launch.advice->grid[0] * launch.advice->block[0] == 1 << 24);
  }
  const LaunchReport& plane = launchOf(report(), "plane");
  CHECK(accepted(plane).size() == 51);
  REQUIRE(plane.advice);
  CHECK(plane.advice->block[0] >= 32);
}

TEST_CASE("the fix edits every literal that spells the block size, and no constant that others use") {
  CHECK(editsFor("plain") == std::vector<std::string>{"32 to 256"});
  CHECK(editsFor("literals") == std::vector<std::string>{"31 to 255", "32 to 256", "32 to 256"});
  CHECK(editsFor("sharesConstant").empty());
  CHECK_FALSE(launchOf(report(), "literals").advice);
  CHECK_THAT(launchOf(report(), "literals").adviceNote, Contains("the grid does not follow"));
}

TEST_CASE("without a bounds check that is known to hold, the number of threads stays") {
  for (const char* kernel : {"roundsDown", "widthFromGrid", "wholeRounds", "boundInMemory", "swappedSides"}) {
    const LaunchReport& launch = launchOf(report(), kernel);
    for (const Candidate& row : accepted(launch)) {
      INFO(kernel << " with " << row.block[0]);
      CHECK(row.grid[0] * row.block[0] >= launch.grid[0] * launch.block[0]);
      if (kernel != std::string("swappedSides")) CHECK(row.grid[0] * row.block[0] == launch.grid[0] * launch.block[0]);
      CHECK(row.grid[1] * row.block[1] >= launch.grid[1] * launch.block[1]);
    }
  }
}

TEST_CASE("a block must suit every size that the launch may have") {
  CHECK_FALSE(launchOf(report(), "anySize").advice);
  const std::vector<LaunchReport>& launches = kernelNamed(report(), "twoSizes").launches;
  REQUIRE(launches.size() == 2);
  for (const LaunchReport& launch : launches) CHECK_FALSE(launch.advice);
}

TEST_CASE("one constant for both sides keeps the block square") {
  const LaunchReport& launch = launchOf(report(), "square");
  REQUIRE(launch.advice);
  CHECK(launch.advice->block[0] == launch.advice->block[1]);
}

TEST_CASE("the note says what ties a block size") {
  const auto [kernel, words] = GENERATE(table<const char*, const char*>({
      {"tiled", "tied to 'TILE'"},
      {"templated<32>", "tied to the template argument 32"},
      {"offsetByBlock", "tied to the value of 'skip'"},
      {"repeatsInY", "ignores threadIdx.y"},
      {"oneBlock", "an argument repeats the launch's shape"},
  }));
  const LaunchReport& launch = launchOf(report(), kernel);
  CHECK_FALSE(launch.advice);
  CHECK_THAT(launch.adviceNote, Contains(words));
}

TEST_CASE("a stage with one thread for each butterfly ties the block, though the copies stride over it") {
  const Report report = analyzeText(R"(
    __global__ void stage(float* data, int n) {
      extern __shared__ float line[];
      for (int i = threadIdx.x; i < n; i += blockDim.x) line[i] = data[blockIdx.x * n + i];
      for (int gap = n / 2; gap > 0; gap /= 2) {
        int low = threadIdx.x & (gap - 1), first = (threadIdx.x - low) * 2 + low;
        __syncthreads();
        float a = line[first], b = line[first + gap];
        line[first] = a + b;
        line[first + gap] = a - b;
      }
      __syncthreads();
      for (int i = threadIdx.x; i < n; i += blockDim.x) data[blockIdx.x * n + i] = line[i];
    }
    void run(float* data) { stage<<<4096, 1024, 8192>>>(data, 2048); })",
                                    jobOn("sm_90"));
  CHECK(!launchOf(report, "stage").advice);
  CHECK(std::ranges::count(report.findings, "better-launch", &Finding::rule) == 0);
}
