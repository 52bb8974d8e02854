// Each key of .gpuadvise.yaml changes this file's report, and the report fills every field of the format.
#include <index.cuh>

__global__ void gather(const float* in, float* out, const float* near, const int* pick) {
  int i = threadInGrid();
  float sum = in[i * 8];
  sum += near[i * 4];
  out[i] = sum + __ldg(out + pick[i]);
}

__global__ void transpose(float* a) {
  __shared__ float tile[TILE][TILE];
  __shared__ float line[2 * TILE * TILE];
  int thread = threadIdx.y * TILE + threadIdx.x;
  tile[threadIdx.y][threadIdx.x] = a[blockIdx.x * TILE * TILE + thread];
  line[2 * thread] = thread;
  __syncthreads();
  a[blockIdx.x * TILE * TILE + thread] = tile[threadIdx.x][threadIdx.y] + line[2 * (thread ^ 1)];
}

__global__ void twice(float* x, int n) {
  int i = threadInGrid();
  if (i < n) x[i] *= 2;
}

__global__ void __launch_bounds__(64) clear(float* x) { x[threadIdx.x] = 0; }

template <class T>
__global__ void scale(T* x) { x[threadIdx.x] *= 2; }

template <class T>
__global__ void unused(T* x) { x[threadIdx.x] = 0; }

void run(float* a, float* b, float* c, int* pick, int n) {
  gather<<<16384, 256>>>(a, b, c, pick);
  transpose<<<16384, dim3(TILE, TILE)>>>(a);
  const int block = 8;
  twice<<<(n + block - 1) / block, block>>>(a, n);
  clear<<<1, 128>>>(a);
  for (int step = 0; step < 100; ++step) {
    float* scratch;
    cudaMalloc(&scratch, 256);
    clear<<<1, 64>>>(scratch);
    cudaFree(scratch);
  }
}
