#include "analyzer/cost/footprint.h"

#include <catch2/catch.hpp>
#include <set>

using namespace gpuadvise::cost;

namespace {

double enumerate(const Pattern& pattern, const std::vector<Axis>& axes, int granule) {
  std::vector<std::int64_t> starts = pattern.starts;
  for (const Axis& axis : axes) {
    std::vector<std::int64_t> moved;
    for (const std::int64_t start : starts) {
      for (int index = 0; index < axis.count; ++index) moved.push_back(start + index * axis.stride);
    }
    starts = std::move(moved);
  }
  std::set<std::int64_t> granules;
  for (const std::int64_t start : starts) granules.insert({start / granule, (start + pattern.bytes - 1) / granule});
  return static_cast<double>(granules.size());
}

}  // namespace

TEST_CASE("a footprint equals the count of every address") {
  constexpr std::int64_t kAt = 1 << 24;
  constexpr std::int64_t kRow = 4096;
  const auto [name, pattern, axes] = GENERATE_COPY(table<const char*, Pattern, std::vector<Axis>>({
      {"contiguous", {{kAt}, 4}, {{4, 256}}},
      {"one axis for each bit", {{kAt}, 4}, {{4, 2}, {8, 2}, {16, 2}, {32, 2}, {64, 2}}},
      {"off by one", {{kAt + 4}, 4}, {{4, 256}}},
      {"a field of a large struct", {{kAt}, 4}, {{512, 100}}},
      {"a column walk", {{kAt}, 4}, {{kRow, 32}, {4, 100}}},
      {"a stencil", {{kAt - 4, kAt + 4, kAt - kRow, kAt + kRow}, 4}, {{4, 32}, {kRow, 8}}},
      {"a stencil in three dimensions",
       {{kAt - 64 * kRow, kAt - kRow, kAt, kAt + 64 * kRow}, 8},
       {{8, 16}, {kRow, 4}, {64 * kRow, 4}}},
      {"a sliding window", {{kAt}, 4}, {{4, 128}, {4, 33}}},
      {"an unrolled loop", {{kAt, kAt + kRow, kAt + 2 * kRow, kAt + 3 * kRow}, 4}, {{4, 32}, {4 * kRow, 10}}},
      {"a broadcast", {{kAt}, 16}, {{0, 1024}}},
  }));
  const int granule = GENERATE(32, 128);
  INFO(name << ", by " << granule);
  CHECK(countGranules(pattern, axes, granule) == Approx(enumerate(pattern, axes, granule)));
}

TEST_CASE("rows that start anywhere in a sector count by their mean") {
  const Pattern pattern{{1 << 20}, 4};
  const std::vector<Axis> axes{{4, 32}, {4004, 64}};
  CHECK(countGranules(pattern, axes, 32) == Approx(enumerate(pattern, axes, 32)));
}
