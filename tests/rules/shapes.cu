// Faults that show at some sizes only. Each is built as it stands, and mended where MENDED is defined.
// A comment marks each line that has a finding as it stands. Mended, the file has no finding of those rules.
#include <algorithm>
#include <cassert>
#include <climits>

#ifdef MENDED
#define PICK(faulty, mended) mended
constexpr bool kMended = true;
#else
#define PICK(faulty, mended) faulty
constexpr bool kMended = false;
#endif

#define REQUIRE(condition) \
  if (!(condition)) return

__global__ void offByOne(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (PICK(i <= n, i < n)) x[i] = 0;  // finds: warning out-of-bounds
}
void runOffByOne(float* x, int n) {
  REQUIRE(n > 0);
  offByOne<<<(n - 1) / 256 + 1, 256>>>(x, n);
}

__global__ void vectorTail(const float* x, float* y, int n) {
  int i = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
  if (PICK(i < n, i < n - 3)) {
    float4 v = *reinterpret_cast<const float4*>(x + i);  // finds: warning out-of-bounds
    y[i / 4] = v.x + v.y + v.z + v.w;
  }
}
void runVectorTail(const float* x, float* y, int n) {
  REQUIRE(n > 0);
  vectorTail<<<(n - 1) / 1024 + 1, 256>>>(x, y, n);
}

__global__ void rowsUnguarded(float* image, int width, int height) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  if (x < width && PICK(true, y < height)) image[y * width + x] = 0;  // finds: warning out-of-bounds
}
float* runRowsUnguarded(int width, int height) {
  if (width < 1 || height < 1 || width > 8192 || height > 8192) return nullptr;
  float* image;
  cudaMalloc(&image, sizeof(float) * width * height);
  rowsUnguarded<<<dim3((width + 31) / 32, (height + 7) / 8), dim3(32, 8)>>>(image, width, height);
  return image;
}

__global__ void rowTimesLength(char* x, int cols) {
  PICK(int, size_t) row = blockIdx.x;
  if (threadIdx.x < cols) x[row * cols + threadIdx.x] = 0;  // finds: note index-overflow
}
void runRowTimesLength(char* x, int rows, int cols) {
  REQUIRE(rows > 0 && cols > 0);
  rowTimesLength<<<rows, 256>>>(x, cols);
}

__global__ void narrowedIndex(char* x, size_t n) {
  PICK(int, size_t) i = size_t(blockIdx.x) * 256 + threadIdx.x;  // finds: warning index-overflow
  if (i < (long long)n) x[i] = 0;
}
void runNarrowedIndex(char* x, size_t n) {
  REQUIRE(n > 0);
  narrowedIndex<<<(n + 255) / 256, 256>>>(x, n);
}

__global__ void perChannel(float* x) { x[size_t(blockIdx.x) * blockDim.x + threadIdx.x] += 1; }
void runChannelsAsBlock(float* x, int channels) {
  REQUIRE(channels > 0 && channels <= PICK(2048, 1024));
  perChannel<<<1, channels>>>(x);  // finds: warning invalid-launch
}
void runAllButOne(float* x, int n) {
  REQUIRE(n > 0);
  perChannel<<<PICK(n - 1, std::max(n - 1, 1)), 32>>>(x);  // finds: note invalid-launch
}

__global__ void pairsOfRow(const float* x, float* sums, int cols) {
  float2 v = reinterpret_cast<const float2*>(x + size_t(blockIdx.x) * cols)[0];  // finds: note misaligned-vector-access
  if (threadIdx.x == 0) sums[blockIdx.x] = v.x + v.y;
}
void runPairsOfRow(const float* x, float* sums, int rows, int cols) {
  REQUIRE(rows > 0 && cols > 1);
  assert(!kMended || cols % 2 == 0);
  pairsOfRow<<<rows, 32>>>(x, sums, cols);
}

__global__ void doublesAfterFloats(double* out, int n) {
  extern __shared__ float both[];
  double* second = reinterpret_cast<double*>(both + PICK(n, (n + 1) / 2 * 2));
  second[threadIdx.x] = threadIdx.x;  // finds: note misaligned-vector-access
  __syncthreads();
  out[threadIdx.x] = second[31 - threadIdx.x];
}
void runDoublesAfterFloats(double* out, int n) {
  REQUIRE(n > 0 && n <= 1024);
  doublesAfterFloats<<<1, 32, (n + 1) * sizeof(float) + 32 * sizeof(double)>>>(out, n);
}

template <int Variant>
__global__ void staged(float* x) {
  extern __shared__ float line[];
  if (threadIdx.x == 0) line[0] = x[0];
  __syncthreads();
  x[threadIdx.x + 1] = line[0];
}
void runCheckedTooLoosely(float* x, int cols) {
  REQUIRE(cols > 0 && cols <= PICK(16384, 12288));
  staged<0><<<1, 256, cols * sizeof(float)>>>(x);  // finds: warning shared-memory-limit
}
void runSquareTile(float* x, int side) {
  REQUIRE(side > 0 && PICK(true, side <= 64));
  staged<1><<<1, 256, sizeof(float) * side * side>>>(x);  // finds: note shared-memory-limit
}

__global__ void guarded(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
}
void runDividesDown(float* x, int n) {
  REQUIRE(n >= 256);
  guarded<<<PICK(n / 256, (n - 1) / 256 + 1), 256>>>(x, n);  // finds: note truncated-grid
}
void runShiftsDown(float* x, int n) {
  REQUIRE(n >= 128 && n < INT_MAX - 128);
  guarded<<<PICK(n, n + 127) >> 7, 128>>>(x, n);  // finds: note truncated-grid
}

__global__ void barrierUnderGuard(float* x, int n) {
  __shared__ float line[256];
  int i = blockIdx.x * 256 + threadIdx.x;
  if (kMended || i < n) {
    line[threadIdx.x] = i;
    __syncthreads();  // finds: warning divergent-barrier
  }
  __syncthreads();
  if (i < n) x[i] = line[0];
}
void runBarrierUnderGuard(float* x, int n) {
  REQUIRE(n > 0);
  barrierUnderGuard<<<(n - 1) / 256 + 1, 256>>>(x, n);
}

__global__ void lookUpUnfilled(const float* table, const unsigned char* keys, float* out) {
  __shared__ float local[256];
  local[threadIdx.x] = table[threadIdx.x];  // finds: warning missing-barrier
  if (kMended) __syncthreads();
  out[blockIdx.x * 256 + threadIdx.x] = local[keys[blockIdx.x * 256 + threadIdx.x]];
}
void runLookUpUnfilled(const float* table, const unsigned char* keys, float* out) {
  lookUpUnfilled<<<4096, 256>>>(table, keys, out);
}

__global__ void oneWarpAtMost(float* x) {
  __shared__ float line[1024];
  line[threadIdx.x] = x[threadIdx.x];  // finds: note missing-barrier
  PICK(__syncwarp, __syncthreads)();
  x[threadIdx.x] = line[blockDim.x - 1 - threadIdx.x];
}
void runOneWarpAtMost(float* x, int n) {
  REQUIRE(n > 0 && n <= 1024);
  oneWarpAtMost<<<1, n>>>(x);
}
