// Right answer: pad 'tile' by 8 halves, the least that keeps its rows 16-byte aligned for ldmatrix and the uint4 store.
#include <cuda_fp16.h>
__global__ void fragments(const uint4* in, unsigned* out, int steps) {
  __shared__ __align__(16) half tile[16][64];
  int lane = threadIdx.x;
  unsigned sum = 0;
  for (int s = 0; s < steps; ++s) {
    for (int row = lane / 8; row < 16; row += 4)
      *reinterpret_cast<uint4*>(&tile[row][lane % 8 * 8]) = in[s * 128 + row * 8 + lane % 8];
    __syncthreads();
    unsigned a, b, c, d, at = __cvta_generic_to_shared(&tile[lane % 16][lane / 16 * 8]);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(at));
    sum += a ^ b ^ c ^ d;
    __syncthreads();
  }
  out[blockIdx.x * 32 + lane] = sum;
}
void run(const uint4* in, unsigned* out) { fragments<<<8192, 32>>>(in, out, 256); }
