// A macro from nvcc's flags decides the launch: it fails with 2,048 threads, and is sound with 256.
__global__ void clear(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] = 0; }

void run(float* x) { clear<<<1024, THREADS>>>(x); }
