// Brownian paths: why doesn't shared memory help?
//
// One thread walks each path of a geometric Brownian motion, and the prices are stored [step][path]. In `simulate`
// every thread takes the same square root, each step loads what the last one stored, and the rows start inside a sector
// unless PATHS is a multiple of 4. Shared memory cures only the reload, which a register does better. The pageable
// copies take far longer than any of the kernels.
#include <cmath>
#include <vector>

#include "sample_support.h"

#ifndef PATHS
#define PATHS 2000001
#endif

constexpr int kSteps = 7;
constexpr int kBlock = 64;
constexpr double kStart = 100.0;
constexpr double kRate = 0.05;
constexpr double kVolatility = 0.2;
constexpr double kDrift = kRate - kVolatility * kVolatility / 2;

__constant__ int paths;
__constant__ int steps;
__constant__ double dt[kSteps];
__constant__ double rootDt[kSteps];

__global__ void simulate(double* price, const double* noise) {
  const int p = blockIdx.x * blockDim.x + threadIdx.x;
  if (p >= paths) return;
  price[p] = kStart;
  for (int t = 0; t < steps; ++t) {
    const double shock = kVolatility * sqrt(dt[t]) * noise[t * paths + p];
    const double last = price[t * paths + p];
    price[(t + 1) * paths + p] = last * exp(kDrift * dt[t] + shock);
  }
}

// No thread reads another's element, so registers would serve, with no barriers.
// validate: fixes simulate
__global__ void simulateShared(double* price, const double* noise) {
  __shared__ double tile[kSteps + 1][kBlock];
  const int p = blockIdx.x * blockDim.x + threadIdx.x;
  tile[0][threadIdx.x] = kStart;
  for (int t = 0; t < steps; ++t) {
    if (p < paths) tile[t + 1][threadIdx.x] = noise[t * paths + p];
  }
  __syncthreads();
  for (int t = 0; t < steps; ++t) {
    const double shock = kVolatility * sqrt(dt[t]) * tile[t + 1][threadIdx.x];
    tile[t + 1][threadIdx.x] = tile[t][threadIdx.x] * exp(kDrift * dt[t] + shock);
  }
  __syncthreads();
  for (int t = 0; t <= steps; ++t) {
    if (p < paths) price[t * paths + p] = tile[t][threadIdx.x];
  }
}

// validate: fixes simulate
__global__ void simulateHoisted(double* price, const double* noise) {
  const int p = blockIdx.x * blockDim.x + threadIdx.x;
  if (p >= paths) return;
  price[p] = kStart;
  for (int t = 0; t < steps; ++t) {
    const double shock = kVolatility * rootDt[t] * noise[t * paths + p];
    const double last = price[t * paths + p];
    price[(t + 1) * paths + p] = last * exp(kDrift * dt[t] + shock);
  }
}

// The roots come from the host, the price stays in a register, and every row starts on a sector.
// validate: fixes simulate
__global__ void simulatePitched(double* price, size_t priceRow, const double* noise, size_t noiseRow) {
  const int p = blockIdx.x * blockDim.x + threadIdx.x;
  if (p >= paths) return;
  double value = kStart;
  price[p] = value;
  for (int t = 0; t < steps; ++t) {
    const double shock = kVolatility * rootDt[t] * noise[t * noiseRow + p];
    value *= exp(kDrift * dt[t] + shock);
    price[(t + 1) * priceRow + p] = value;
  }
}

static void expectPrices(const std::vector<double>& prices, const std::vector<double>& noise, const double* lengths,
                         const char* kernel) {
  bool correct = true;
  for (size_t p = 0; p < PATHS; ++p) {
    double value = kStart;
    for (size_t t = 0; t < kSteps; ++t) {
      value *= std::exp(kDrift * lengths[t] + kVolatility * std::sqrt(lengths[t]) * noise[t * PATHS + p]);
      correct &= std::fabs(prices[(t + 1) * PATHS + p] - value) < 1e-9;
    }
  }
  expect(correct, kernel);
}

int main() {
  const int pathCount = PATHS;
  const int stepCount = kSteps;
  double lengths[kSteps];
  double roots[kSteps];
  for (int t = 0; t < kSteps; ++t) {
    lengths[t] = 0.02 * (t + 1);
    roots[t] = std::sqrt(lengths[t]);
  }
  check(cudaMemcpyToSymbol(paths, &pathCount, sizeof pathCount));
  check(cudaMemcpyToSymbol(steps, &stepCount, sizeof stepCount));
  check(cudaMemcpyToSymbol(dt, lengths, sizeof lengths));
  check(cudaMemcpyToSymbol(rootDt, roots, sizeof roots));

  const size_t rowBytes = PATHS * sizeof(double);
  const size_t noiseBytes = kSteps * rowBytes;
  const size_t priceBytes = (kSteps + 1) * rowBytes;
  std::vector<double> hostNoise(noiseBytes / sizeof(double));
  std::vector<double> hostPrice(priceBytes / sizeof(double));
  for (size_t i = 0; i < hostNoise.size(); ++i) hostNoise[i] = static_cast<double>(i * 7919 % 2001) / 1000.0 - 1.0;

  double* noise;
  double* price;
  check(cudaMalloc(&noise, noiseBytes));
  check(cudaMalloc(&price, priceBytes));
  check(cudaMemcpy(noise, hostNoise.data(), noiseBytes, cudaMemcpyHostToDevice));
  const int grid = (PATHS + kBlock - 1) / kBlock;

  for (int run = 0; run < kRuns; ++run) {
    simulate<<<grid, kBlock>>>(price, noise);
    check(cudaMemcpy(hostPrice.data(), price, priceBytes, cudaMemcpyDeviceToHost));
  }
  expectPrices(hostPrice, hostNoise, lengths, "simulate");

  check(cudaMemset(price, 0, priceBytes));
  for (int run = 0; run < kRuns; ++run) simulateShared<<<grid, kBlock>>>(price, noise);
  check(cudaMemcpy(hostPrice.data(), price, priceBytes, cudaMemcpyDeviceToHost));
  expectPrices(hostPrice, hostNoise, lengths, "simulateShared");

  check(cudaMemset(price, 0, priceBytes));
  for (int run = 0; run < kRuns; ++run) simulateHoisted<<<grid, kBlock>>>(price, noise);
  check(cudaMemcpy(hostPrice.data(), price, priceBytes, cudaMemcpyDeviceToHost));
  expectPrices(hostPrice, hostNoise, lengths, "simulateHoisted");

  double* pitchedNoise;
  double* pitchedPrice;
  size_t noisePitch;
  size_t pricePitch;
  check(cudaMallocPitch(&pitchedNoise, &noisePitch, rowBytes, kSteps));
  check(cudaMallocPitch(&pitchedPrice, &pricePitch, rowBytes, kSteps + 1));
  check(cudaMemcpy2D(pitchedNoise, noisePitch, noise, rowBytes, rowBytes, kSteps, cudaMemcpyDeviceToDevice));
  for (int run = 0; run < kRuns; ++run) {
    simulatePitched<<<grid, kBlock>>>(pitchedPrice, pricePitch / sizeof(double), pitchedNoise,
                                      noisePitch / sizeof(double));
  }
  check(
      cudaMemcpy2D(hostPrice.data(), rowBytes, pitchedPrice, pricePitch, rowBytes, kSteps + 1, cudaMemcpyDeviceToHost));
  expectPrices(hostPrice, hostNoise, lengths, "simulatePitched");

  check(cudaFree(noise));
  check(cudaFree(price));
  check(cudaFree(pitchedNoise));
  check(cudaFree(pitchedPrice));
}
