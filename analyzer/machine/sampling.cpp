#include "analyzer/machine/sampling.h"

#include <algorithm>
#include <bit>

namespace gpuadvise::machine {
namespace {

constexpr std::int64_t kPeriod = 8;
constexpr std::int64_t kMostInteriorBlocks = 32;

struct Span {
  std::int64_t first = 0;
  std::int64_t size = 1;
};

std::vector<Span> spansOf(std::int64_t size) {
  if (size == 1) return {{0, 1}};
  if (size == 2) return {{1, 1}, {0, 1}};
  return {{1, size - 2}, {size - 1, 1}, {0, 1}};
}

void sampleBox(const std::array<Span, 3>& box, std::int64_t count, std::vector<BlockSample>& out) {
  const Dim3 size{box[0].size, box[1].size, box[2].size};
  if (volume(size) <= static_cast<double>(count)) {
    for (std::int64_t at = 0; at < size[0] * size[1] * size[2]; ++at) {
      out.push_back({{box[0].first + at % size[0], box[1].first + at / size[0] % size[1],
                      box[2].first + at / size[0] / size[1]}});
    }
    return;
  }
  // A lattice: each dimension goes through its own samples with another odd step.
  const std::array<std::int64_t, 3> steps{1, count * 5 / 8 | 1, count * 3 / 8 | 1};
  std::array<std::vector<Sample>, 3> sides;
  for (int side = 0; side < 3; ++side) sides[side] = spreadSamples(size[side], count);
  for (std::int64_t at = 0; at < count; ++at) {
    BlockSample sample{.weight = volume(size) / static_cast<double>(count)};
    for (int side = 0; side < 3; ++side) {
      const std::int64_t place = (at * steps[side] + side * count / 4) % count;
      sample.index[side] = box[side].first + sides[side][place * std::ssize(sides[side]) / count].index;
    }
    out.push_back(sample);
  }
}

}  // namespace

std::vector<Sample> spreadSamples(std::int64_t size, std::int64_t count) {
  count = std::min(count, size);
  std::vector<Sample> samples;
  for (std::int64_t part = 0, begin = 0; part < count; ++part) {
    const std::int64_t length = size / count + (part < size % count ? 1 : 0);
    const auto period = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::min(length, kPeriod)));
    const std::int64_t window = begin + (length - period) / 2;
    samples.push_back({window + ((part - window) % period + period) % period, length});
    begin += length;
  }
  return samples;
}

std::vector<Sample> samplesWithEnds(std::int64_t size, std::int64_t count) {
  if (size <= std::max<std::int64_t>(count, 2)) return spreadSamples(size, size);
  std::vector<Sample> samples{{0, 1}};
  for (const Sample& inner : spreadSamples(size - 2, std::max<std::int64_t>(count - 2, 1)))
    samples.push_back({inner.index + 1, inner.weight});
  samples.push_back({size - 1, 1});
  return samples;
}

std::vector<BlockSample> sampleBlocks(const Dim3& grid, std::int64_t count) {
  std::vector<std::array<Span, 3>> boxes;
  for (const Span& z : spansOf(grid[2])) {
    for (const Span& y : spansOf(grid[1])) {
      for (const Span& x : spansOf(grid[0])) boxes.push_back({x, y, z});
    }
  }
  const bool all = volume(grid) <= static_cast<double>(count);
  const auto share = [&](std::int64_t parts, std::int64_t most) {
    return all ? count
               : static_cast<std::int64_t>(
                     std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(count / parts, 1, most)));
  };
  std::vector<BlockSample> samples;
  for (const auto& box : boxes) {
    sampleBox(box, &box == boxes.data() ? share(2, kMostInteriorBlocks) : share(2 * std::ssize(boxes), kPeriod),
              samples);
  }
  const Dim3 last{grid[0] - 1, grid[1] - 1, grid[2] - 1};
  std::partition(samples.begin() + 1, samples.end(),
                 [&](const BlockSample& sample) { return sample.index == last || sample.index == Dim3{}; });
  return samples;
}

}  // namespace gpuadvise::machine
