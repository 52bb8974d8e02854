// --gpu rtx4090
#include <cstdio>
#define POWER 3
#define CUBE(v) powf(v, 3)

__host__ __device__ float square(float v) {
  return powf(v, 2.0f);  // becomes: return (v * v);
}
__host__ __device__ double wide(float v) {
  return pow(v, 2.0);  // becomes: return (double(v) * v);
}
__device__ float inverse(float v) {
  return 1.0f / sqrtf(v);  // becomes: return rsqrtf(v);
}
__host__ __device__ float configured(float v) { return powf(v, POWER); }
__host__ __device__ float expanded(float v) { return CUBE(v); }
__host__ __device__ int cut(float v) { return powf(2.0f, v); }
__host__ __device__ float floored(float v) { return floorf(1 + powf(v, 3.0f)); }
__host__ __device__ int added(int n, float v) { return n += powf(v, 4.0f); }
namespace own {
__device__ float rsqrtf(float v) { return 1.0f / sqrtf(v); }
}

#define AT x[blockIdx.x * 256 + threadIdx.x]
__global__ void a(float* x) { AT = square(AT); }
__global__ void b(float* x, double* y) { y[blockIdx.x * 256 + threadIdx.x] = wide(AT); }
__global__ void c(float* x) { AT = inverse(AT); }
__global__ void d(float* x) { AT = configured(AT) + expanded(AT + 1) + own::rsqrtf(AT); }
__global__ void e(float* x) { AT = cut(AT) + floored(AT) + added(3, AT); }
void run(float* x, double* y) {
  a<<<4096, 256>>>(x);
  b<<<4096, 256>>>(x, y);
  c<<<4096, 256>>>(x);
  d<<<4096, 256>>>(x);
  e<<<4096, 256>>>(x);
}
int main() { printf("%g %g %g %g\n", square(3), wide(1e30f), configured(2), expanded(2)); }
