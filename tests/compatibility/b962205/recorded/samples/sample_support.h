#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

// Each kernel runs several times, so that `gpuadvise validate` has warm launches to time.
constexpr int kRuns = 8;

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(EXIT_FAILURE);
}

inline void expect(bool correct, const char* kernel) {
  check(cudaGetLastError());
  std::printf("%s: %s\n", kernel, correct ? "correct" : "WRONG");
  if (!correct) std::exit(EXIT_FAILURE);
}
