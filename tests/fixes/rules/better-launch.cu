// --gpu h100-sxm
#include <cstdio>
#define OWN 32  // becomes: #define OWN 256
#define PRINTED 32
constexpr int kN = 1 << 24;
int exported = 32;

#define SCALE(name) __global__ void name(float* d, int n) { \
  int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) d[i] *= 2; }
SCALE(a)
SCALE(b)
SCALE(c)
SCALE(d)
SCALE(e)
SCALE(f)

void run(float* x) {
  const int threads = 32;  // becomes: const int threads = 256;
  const int blocks = (kN + threads - 1) / threads;
  a<<<blocks, threads>>>(x, kN);
  b<<<(kN + OWN - 1) / OWN, OWN>>>(x, kN);
  c<<<(kN + PRINTED - 1) / PRINTED, PRINTED>>>(x, kN);
  d<<<(kN + exported - 1) / exported, exported>>>(x, kN);
}
int returned(float* x) {
  const int threads = 32, blocks = kN / threads;
  e<<<blocks, threads>>>(x, kN);
  return blocks;
}
void otherBuild(float* x) {
  const int threads = 32;
  f<<<kN / threads, threads>>>(x, kN);
#ifdef VERBOSE
  printf("%d\n", threads);
#endif
}
int main() { printf("%d %d\n", PRINTED, exported); }
