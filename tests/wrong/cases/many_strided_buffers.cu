// Each of 24 buffers is a small part of the waste, and together they are nearly all of the time: a warning.
struct Buffers { const float* in[24]; };

__global__ void sum(Buffers b, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float s = 0;
  s += b.in[0][i * 8];
  s += b.in[1][i * 8];
  s += b.in[2][i * 8];
  s += b.in[3][i * 8];
  s += b.in[4][i * 8];
  s += b.in[5][i * 8];
  s += b.in[6][i * 8];
  s += b.in[7][i * 8];
  s += b.in[8][i * 8];
  s += b.in[9][i * 8];
  s += b.in[10][i * 8];
  s += b.in[11][i * 8];
  s += b.in[12][i * 8];
  s += b.in[13][i * 8];
  s += b.in[14][i * 8];
  s += b.in[15][i * 8];
  s += b.in[16][i * 8];
  s += b.in[17][i * 8];
  s += b.in[18][i * 8];
  s += b.in[19][i * 8];
  s += b.in[20][i * 8];
  s += b.in[21][i * 8];
  s += b.in[22][i * 8];
  s += b.in[23][i * 8];
  out[i] = s;
}

void run(Buffers b, float* out) { sum<<<4096, 256>>>(b, out); }
