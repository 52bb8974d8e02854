// --gpu h100-sxm
#include <cstdio>
#define XY int x = threadIdx.x, y = threadIdx.y, b = blockIdx.x * 1024

__global__ void plain(const float* in, float* out) { XY;
  __shared__ float t[32][64 >> 1];  // becomes: __shared__ float t[32][(64 >> 1) + 1];
  t[y][x] = in[b + y * 32 + x];
  __syncthreads();
  out[b + y * 32 + x] = t[x][y];
}
__global__ void padded(const float* in, float* out) { XY;
  __shared__ float t[32][32 + 2];  // becomes: __shared__ float t[32][32 + 3];
  t[y][x] = in[b + y * 32 + x];
  __syncthreads();
  out[b + y * 32 + x] = t[x][y];
}
__global__ void measured(const float* in, float* out) { XY;
  __shared__ float t[32][32];
  t[y][x] = in[b + y * 32 + x];
  __syncthreads();
  out[b + y * 32 + x] = t[x][y] / sizeof(t);
}
__global__ void firstRow(const float* in, float* out) { XY;
  __shared__ float t[32][32];
  t[0][y * 32 + x] = in[b + y * 32 + x];
  __syncthreads();
  out[b + y * 32 + x] = t[x][y];
}
__global__ void otherBuild(const float* in, float* out) { XY;
  __shared__ float t[32][32];
#ifdef FLAT
  (&t[0][0])[y * 32 + x] = in[b + y * 32 + x];
#else
  t[y][x] = in[b + y * 32 + x];
#endif
  __syncthreads();
  out[b + y * 32 + x] = t[x][y];
}
__device__ void put(float& first, int at, float value) { (&first)[at] = value; }
__global__ void referred(const float* in, float* out) { XY;
  __shared__ float t[32][32];
  put(t[0][0], y * 32 + x, in[b + y * 32 + x]);
  __syncthreads();
  out[b + y * 32 + x] = t[x][y];
}
// With its dynamic shared memory it is at the limit, which only the trial shows.
__global__ void full(const float* in, float* out) { XY;
  __shared__ float t[32][32];
  extern __shared__ float more[];
  more[y * 32 + x] = t[y][x] = in[b + y * 32 + x];
  __syncthreads();
  out[b + y * 32 + x] = t[x][y] + more[1023 - x];
}
void run(float* a, float* o) {
  dim3 k(32, 32);
  plain<<<4096, k>>>(a, o);
  padded<<<4096, k>>>(a, o);
  measured<<<4096, k>>>(a, o);
  firstRow<<<4096, k>>>(a, o);
  otherBuild<<<4096, k>>>(a, o);
  referred<<<4096, k>>>(a, o);
  full<<<4096, k, 44 * 1024>>>(a, o);
}
int main() { puts("no part runs on the host"); }
