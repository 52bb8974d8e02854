// Unrolling a top-k reduction made it slower.
//
// Each thread keeps k values at lists[tid * k + i], which is a 4-way bank conflict for k = 4. The unrolled version has
// all 32 lanes merge at every step, through volatile pointers, and it races on every card since Volta. That a
// comparison of data guards the stores makes it no less a race.
#include <algorithm>
#include <cfloat>
#include <functional>
#include <vector>

#include "sample_support.h"

constexpr int kCount = 1 << 24;
constexpr int kBlock = 128;
constexpr int kMaxK = 4;

__device__ void sortDescending(float (&best)[kMaxK]) {
#pragma unroll
  for (int pass = 1; pass < kMaxK; ++pass) {
#pragma unroll
    for (int i = 0; i < kMaxK - pass; ++i) {
      const float larger = fmaxf(best[i], best[i + 1]);
      best[i + 1] = fminf(best[i], best[i + 1]);
      best[i] = larger;
    }
  }
}

__device__ void loadSorted(float (&best)[kMaxK], const float* values, int k) {
  const int first = blockIdx.x * blockDim.x * k + threadIdx.x;
#pragma unroll
  for (int i = 0; i < kMaxK; ++i) best[i] = i < k ? values[first + i * blockDim.x] : -FLT_MAX;
  sortDescending(best);
}

template <typename Float>
__device__ void storeList(Float* list, const float (&best)[kMaxK], int k, int stride) {
#pragma unroll
  for (int i = 0; i < kMaxK; ++i) {
    if (i < k) list[i * stride] = best[i];
  }
}

// The k largest of two sorted lists are the larger of each pair, with one list reversed.
template <typename Float>
__device__ void mergeLists(Float* mine, Float* other, int k, int stride) {
  if (other[0] <= mine[(k - 1) * stride]) return;  // the other list has nothing to add
  float best[kMaxK];
#pragma unroll
  for (int i = 0; i < kMaxK; ++i) best[i] = i < k ? fmaxf(mine[i * stride], other[(k - 1 - i) * stride]) : -FLT_MAX;
  sortDescending(best);
  storeList(mine, best, k, stride);
}

__global__ void topKLoop(float* top, const float* values, int k) {
  extern __shared__ float lists[];
  const int tid = threadIdx.x;
  float best[kMaxK];
  loadSorted(best, values, k);
  storeList(&lists[tid * k], best, k, 1);
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (tid < half) mergeLists(&lists[tid * k], &lists[(tid + half) * k], k, 1);
    __syncthreads();
  }
  if (tid < k) top[blockIdx.x * k + tid] = lists[tid];
}

// validate: fixes topKLoop
__global__ void topKUnrolled(float* top, const float* values, int k) {
  extern __shared__ float lists[];
  const int tid = threadIdx.x;
  float best[kMaxK];
  loadSorted(best, values, k);
  storeList(&lists[tid * k], best, k, 1);
  __syncthreads();
  for (int half = blockDim.x / 2; half > 32; half /= 2) {
    if (tid < half) mergeLists(&lists[tid * k], &lists[(tid + half) * k], k, 1);
    __syncthreads();
  }
  if (tid < 32) {
    volatile float* mine = &lists[tid * k];
#pragma unroll
    for (int half = 32; half > 0; half /= 2) mergeLists(mine, mine + half * k, k, 1);
  }
  __syncthreads();
  if (tid < k) top[blockIdx.x * k + tid] = lists[tid];
}

// Neighbouring threads use neighbouring banks.
// validate: fixes topKLoop
__global__ void topKTransposed(float* top, const float* values, int k) {
  extern __shared__ float lists[];
  const int tid = threadIdx.x;
  float best[kMaxK];
  loadSorted(best, values, k);
  storeList(&lists[tid], best, k, kBlock);
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (tid < half) mergeLists(&lists[tid], &lists[tid + half], k, kBlock);
    __syncthreads();
  }
  if (tid == 0) {
    for (int i = 0; i < k; ++i) top[blockIdx.x * k + i] = lists[i * kBlock];
  }
}

// The last warp exchanges registers. It keeps kMaxK values, of which the first k are wanted.
// validate: fixes topKUnrolled
__global__ void topKShuffled(float* top, const float* values, int k) {
  extern __shared__ float lists[];
  const int tid = threadIdx.x;
  float best[kMaxK];
  loadSorted(best, values, k);
  storeList(&lists[tid], best, k, kBlock);
  __syncthreads();
  for (int half = blockDim.x / 2; half >= 32; half /= 2) {
    if (tid < half) mergeLists(&lists[tid], &lists[tid + half], k, kBlock);
    __syncthreads();
  }
  if (tid >= 32) return;
#pragma unroll
  for (int i = 0; i < kMaxK; ++i) best[i] = i < k ? lists[i * kBlock + tid] : -FLT_MAX;
#pragma unroll
  for (int half = 16; half > 0; half /= 2) {
    float other[kMaxK];
#pragma unroll
    for (int i = 0; i < kMaxK; ++i) other[i] = __shfl_down_sync(0xffffffff, best[i], half);
#pragma unroll
    for (int i = 0; i < kMaxK; ++i) best[i] = fmaxf(best[i], other[kMaxK - 1 - i]);
    sortDescending(best);
  }
  if (tid == 0) storeList(&top[blockIdx.x * k], best, k, 1);
}

static bool takeResult(float* top, const std::vector<float>& expected) {
  std::vector<float> result(expected.size());
  check(cudaMemcpy(result.data(), top, result.size() * sizeof(float), cudaMemcpyDeviceToHost));
  check(cudaMemset(top, 0, result.size() * sizeof(float)));
  return result == expected;
}

int main() {
  const int k = 4;
  const int grid = kCount / (kBlock * k);
  const size_t sharedBytes = kBlock * k * sizeof(float);

  std::vector<float> host(kCount);
  for (unsigned i = 0; i < kCount; ++i) host[i] = static_cast<float>(i * 2654435761u >> 8);
  std::vector<float> expected(grid * k);
  for (int block = 0; block < grid; ++block) {
    const float* part = &host[block * kBlock * k];
    float* best = &expected[block * k];
    std::partial_sort_copy(part, part + kBlock * k, best, best + k, std::greater<float>());
  }

  float* values;
  float* top;
  check(cudaMalloc(&values, kCount * sizeof(float)));
  check(cudaMalloc(&top, grid * k * sizeof(float)));
  check(cudaMemcpy(values, host.data(), kCount * sizeof(float), cudaMemcpyHostToDevice));

  for (int run = 0; run < kRuns; ++run) topKLoop<<<grid, kBlock, sharedBytes>>>(top, values, k);
  expect(takeResult(top, expected), "topKLoop");

  // Nothing promises this kernel's result, so a wrong one is shown and does not fail the sample.
  for (int run = 0; run < kRuns; ++run) topKUnrolled<<<grid, kBlock, sharedBytes>>>(top, values, k);
  std::printf("topKUnrolled: %s\n", takeResult(top, expected) ? "correct this time" : "wrong: it lost its race");

  for (int run = 0; run < kRuns; ++run) topKTransposed<<<grid, kBlock, sharedBytes>>>(top, values, k);
  expect(takeResult(top, expected), "topKTransposed");

  for (int run = 0; run < kRuns; ++run) topKShuffled<<<grid, kBlock, sharedBytes>>>(top, values, k);
  expect(takeResult(top, expected), "topKShuffled");

  check(cudaFree(values));
  check(cudaFree(top));
}
