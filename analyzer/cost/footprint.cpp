#include "analyzer/cost/footprint.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace gpuadvise::cost {
namespace {

constexpr std::size_t kMostRows = 16;

/// Axes that leave no gap are folded into the run, and axes that continue one another into one.
struct Lattice {
  double run = 0;
  std::vector<Axis> axes;  // each steps over all of those before it
  std::int64_t alignment = 0;
  int granule = 0;
};

Lattice simplify(const Pattern& pattern, std::span<const Axis> axes, int granule) {
  std::vector<Axis> sorted;
  for (const Axis& axis : axes) {
    if (axis.stride != 0 && axis.count > 1) sorted.push_back({std::abs(axis.stride), axis.count});
  }
  std::ranges::sort(sorted);
  Lattice lattice{static_cast<double>(pattern.bytes), {}, std::gcd<std::int64_t>(pattern.alignment, granule), granule};
  for (const Axis& axis : sorted) {
    const auto stride = static_cast<double>(axis.stride);
    Axis* last = lattice.axes.empty() ? nullptr : &lattice.axes.back();
    if (last == nullptr && stride < lattice.run + granule) {
      lattice.run += (axis.count - 1) * stride;
    } else if (last != nullptr && axis.stride % last->stride == 0 && stride <= last->count * last->stride) {
      last->count += (axis.count - 1) * stride / last->stride;
    } else {
      lattice.axes.push_back(axis);
      lattice.alignment = std::gcd(lattice.alignment, axis.stride);
    }
  }
  return lattice;
}

double countInRow(const Lattice& lattice, std::vector<std::int64_t>& starts) {
  std::ranges::sort(starts);
  double total = 0;
  for (std::size_t first = 0, last = 0; first < starts.size(); first = ++last) {
    while (last + 1 < starts.size() && starts[last + 1] - starts[last] < lattice.run + lattice.granule) ++last;
    const double lastByte =
        static_cast<double>((starts[first] & (lattice.alignment - 1)) + starts[last] - starts[first]) + lattice.run - 1;
    total += 1 + std::floor(lastByte / lattice.alignment) * lattice.alignment / lattice.granule;
  }
  return total;
}

/// Along the widest axis, a start in row r covers rows r to r + count. Rows that the same starts cover are alike.
double count(const Lattice& lattice, std::vector<std::int64_t> starts, std::size_t axes) {
  if (axes == 0) return countInRow(lattice, starts);
  const Axis& widest = lattice.axes[axes - 1];
  std::map<std::int64_t, std::vector<std::int64_t>> rows;
  for (const std::int64_t start : starts) {
    const std::int64_t row = std::llround(static_cast<double>(start - starts[0]) / widest.stride);
    rows[row].push_back(start - row * widest.stride);
  }
  std::vector<double> edges;
  for (const auto& [row, inRow] : rows) edges.insert(edges.end(), {static_cast<double>(row), row + widest.count});
  std::ranges::sort(edges);

  // With very many rows, every few edges stand for those between them.
  const std::size_t skip = 1 + rows.size() / kMostRows;
  double total = 0;
  for (std::size_t at = 0; at + 1 < edges.size();) {
    const std::size_t next = std::min(edges.size() - 1, edges[at + 1] - edges[at] > 1 ? at + 1 : at + skip);
    std::vector<std::int64_t> covering;
    for (const auto& [row, inRow] : rows) {
      if (row <= edges[at] && edges[at] < row + widest.count)
        covering.insert(covering.end(), inRow.begin(), inRow.end());
    }
    std::ranges::sort(covering);
    covering.erase(std::unique(covering.begin(), covering.end()), covering.end());
    if (!covering.empty() && edges[next] > edges[at])
      total += (edges[next] - edges[at]) * count(lattice, covering, axes - 1);
    at = next;
  }
  return total;
}

}  // namespace

double countGranules(const Pattern& pattern, std::span<const Axis> axes, int granule) {
  if (pattern.starts.empty()) return 0;
  Lattice lattice = simplify(pattern, axes, granule);
  // Irregular strides give many axes that overlap nothing. They only multiply the count.
  constexpr std::size_t kMostAxes = 4;
  double copies = 1;
  for (; lattice.axes.size() > (pattern.starts.size() == 1 ? 0 : kMostAxes); lattice.axes.pop_back()) {
    copies *= lattice.axes.back().count;
  }
  return copies * count(lattice, pattern.starts, lattice.axes.size());
}

}  // namespace gpuadvise::cost
