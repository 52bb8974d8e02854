#pragma once

__device__ inline int threadInGrid() { return blockIdx.x * blockDim.x + threadIdx.x; }
