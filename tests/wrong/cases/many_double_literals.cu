// No one of 30 statements in FP64 is 5% of the time, and together they are nearly all of it: a warning.
__global__ void iterate(float* x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float s = x[i];
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  s = s * 0.9 + 0.1;
  x[i] = s;
}

void run(float* x) { iterate<<<4096, 256>>>(x); }
