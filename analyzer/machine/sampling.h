#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/model/geometry.h"

namespace gpuadvise::machine {

struct Sample {
  std::int64_t index = 0;
  std::int64_t weight = 1;
};

/// One index from each of up to `count` equal parts of [0, size), with the size of its part. The indices leave
/// different remainders by 8, because alignment repeats with that period.
std::vector<Sample> spreadSamples(std::int64_t size, std::int64_t count);

/// The first and the last of `size`, and `count` - 2 between them.
std::vector<Sample> samplesWithEnds(std::int64_t size, std::int64_t count);

struct BlockSample {
  Dim3 index{};
  double weight = 1;
};

/// About `count` blocks, but always one from each corner, edge and face of the grid. An interior one comes first,
/// then the last block, then the first.
std::vector<BlockSample> sampleBlocks(const Dim3& grid, std::int64_t count);

}  // namespace gpuadvise::machine
