// --gpu h100-sxm
#include <cstdio>

__host__ __device__ long long start(int row, int width) {
  return row * width;  // becomes: return static_cast<long long>(row) * width;
}
__host__ __device__ size_t ring(int i, int r, int k, int w) {
  return i + r % k * w;  // becomes: return i + static_cast<size_t>(r % k) * w;
}
__global__ void a(float* x, int w) { x[start(blockIdx.x, w) + threadIdx.x] = 0; }
__global__ void b(float* x, int k, int w) { x[ring(threadIdx.x, blockIdx.x, k, w)] = 0; }
__global__ void c(float* x, int w) {
  size_t at = blockIdx.x * w;  // becomes: size_t at = static_cast<size_t>(blockIdx.x) * w;
  x[at + threadIdx.x] = 0;
}
__global__ void d(float* x, unsigned w, int shift) {
  size_t left = blockIdx.x * w + (threadIdx.x - 1);
  size_t moved = blockIdx.y * w + (threadIdx.x + shift);
  if (blockIdx.x > 0) x[left] = x[moved];
}
void run(float* x, int rows, int k, int w) {
  a<<<rows, 256>>>(x, w);
  b<<<rows, 256>>>(x, k, w);
  c<<<rows, 256>>>(x, w);
  d<<<rows, 256>>>(x, w, k);
}
int main() { printf("%lld %zu\n", start(-3, 7), ring(500, -1, 7, 100)); }
