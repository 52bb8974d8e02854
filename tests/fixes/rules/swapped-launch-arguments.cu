// --gpu h100-sxm
#include <cstdio>

__global__ void fill(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
}
void run(float* x, int n) {
  fill<<<256, (n + 255) / 256>>>(x, n);  // becomes: fill<<<(n + 255) / 256, 256>>>(x, n);
}
int main() { puts("no part runs on the host"); }
