// The helper's thirteenth call asks for 2,048 threads, and fails.
__global__ void twice(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }

static void launch(float* x, int blocks, int threads) { twice<<<blocks, threads>>>(x); }

void run(float* x) {
  launch(x, 1000, 256);
  launch(x, 1001, 256);
  launch(x, 1002, 256);
  launch(x, 1003, 256);
  launch(x, 1004, 256);
  launch(x, 1005, 256);
  launch(x, 1006, 256);
  launch(x, 1007, 256);
  launch(x, 1008, 256);
  launch(x, 1009, 256);
  launch(x, 1010, 256);
  launch(x, 1011, 256);
  launch(x, 1000, 2048);
}
