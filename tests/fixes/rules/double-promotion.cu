// --gpu rtx4090
#include <cstdio>

__host__ __device__ float relax(float v) {
  v = v * 0.9 + 0.1;  // becomes: v = v * 0.9f + 0.1f;
  return v;
}
template <class T> __host__ __device__ T damp(T v) {
  return v * 0.7;  // becomes: return v * T(0.7);
}
__host__ __device__ float below(float v) { return v * 0.9999999999; }
__host__ __device__ float tiny(float v) { return 1e-50 / v; }
__host__ __device__ int bin(float v) { return v * 10.1; }
__host__ __device__ float step(float v) { return floor(v * 10.3); }
__host__ __device__ float narrowStep(float v) { return floorf(v * 10.7); }
__host__ __device__ unsigned char level(float v) {
  float scaled = v * 0.92;
  float bounded;
  bounded = fmaxf(scaled, 20.f);
  return bounded;
}
__host__ __device__ float blend(float v) { return v * 0.24; }
__host__ __device__ int whole(float v) { return v; }
__host__ __device__ int shade(float v) {
  const float mixed = blend(v);
  return whole(mixed);
}
template <class T> __host__ __device__ T share(T v) { return v * 0.3; }

__global__ void a(float* x) { x[blockIdx.x * 256 + threadIdx.x] = relax(x[blockIdx.x * 256 + threadIdx.x]); }
__global__ void b(float* x) { x[blockIdx.x * 256 + threadIdx.x] = damp(x[blockIdx.x * 256 + threadIdx.x]); }
__global__ void c(float* x) {
  float v = x[blockIdx.x * 256 + threadIdx.x];
  x[blockIdx.x * 256 + threadIdx.x] = below(v) + tiny(v) + bin(v) + step(v) + narrowStep(v) + level(v) + shade(v) + share(v);
}
void run(float* x) {
  a<<<4096, 256>>>(x);
  b<<<4096, 256>>>(x);
  c<<<4096, 256>>>(x);
}
int main() { printf("%g %g %.15g %g %d %d\n", relax(3), damp(3.f), damp(3.0), tiny(1e-30f), bin(0.7f), share(1000)); }
