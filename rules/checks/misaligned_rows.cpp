#include <algorithm>
#include <numeric>

#include "rules/reporting.h"
#include "rules/watch/watching.h"

namespace gpuadvise::rules {
namespace {

constexpr std::int64_t kShortestRow = 256;
constexpr double kLeastWaste = 1.02;

/// The distance between the rows that contiguous warps touch, as the common divisor of where those rows start.
struct RowStarts {
  std::optional<std::int64_t> first;
  std::int64_t divisor = 0;

  void add(std::int64_t start) {
    if (!first) first = start;
    if (divisor == 0 || (start - *first) % divisor != 0) divisor = std::gcd(divisor, start - *first);
  }

  void add(const RowStarts& more) {
    divisor = std::gcd(divisor, more.divisor);
    if (more.first) add(*more.first);
  }
};

struct Rows {
  RowStarts inGrid;   // with the global x index as the column
  RowStarts inBlock;  // with threadIdx.x as the column
};

class RowWatcher : public Watcher {
 public:
  using Watcher::Watcher;

  void onAccess(const WarpState& warp, const machine::Access& access) override {
    if (access.space != ir::StateSpace::Global || access.isScattered()) return;
    const std::int64_t width = watched_.context.input.block[0];
    const std::int64_t thread = (warp.firstThread + access.leader()) % width;
    const std::int64_t column = warp.block->index[0] * width + thread;
    Rows& rows = rows_[access.index];
    rows.inGrid.add(access.place.offset - column * access.bytes);
    if (std::exchange(visited_(warp, access.index).before, true)) return;
    const bool blockPicksRow = (program_.dependenceOf(access.instruction.address) & ir::onBlock(1)) == 0;
    rows.inBlock.add(access.place.offset - (blockPicksRow ? thread : column) * access.bytes);
  }

  std::any finish(const Run& /*run*/) override { return std::move(rows_); }

 private:
  struct Visited {
    bool before = false;
  };

  machine::PerAccess<Rows> rows_;
  machine::PerWarp<Visited> visited_;
};

/// Zero where the site does not walk misaligned rows.
std::int64_t misalignedRowBytes(const AccessSite& site, const Run& run) {
  if (!isMeasured(site, Space::Global) || site.strides.threadX != site.bytesPerLane || site.waste() < kLeastWaste)
    return 0;
  Rows rows;
  for (const int member : site.members) {
    if (run.profile.accesses[member].strides.threadX != site.bytesPerLane) continue;
    const Rows& more = run.seen<machine::PerAccess<Rows>>().at(member);
    rows.inGrid.add(more.inGrid);
    rows.inBlock.add(more.inBlock);
  }
  if (rows.inGrid.divisor == 0 || site.streamsPastL1) return 0;
  const std::int64_t warpBytes = run.block[0] * site.bytesPerLane;
  const std::int64_t row = rows.inGrid.divisor >= kShortestRow ? rows.inGrid.divisor
                           : rows.inBlock.divisor > warpBytes  ? rows.inBlock.divisor
                                                               : 0;
  return row >= kShortestRow && row % kSectorBytes != 0 ? row : 0;
}

std::map<std::int64_t, std::vector<const AccessSite*>> sitesByRow(const Run& run) {
  std::map<std::int64_t, std::vector<const AccessSite*>> sites;
  for (const AccessSite& site : run.sites) {
    if (const std::int64_t row = misalignedRowBytes(site, run)) sites[row].push_back(&site);
  }
  // An unrolled loop may show only every second row.
  for (auto longer = sites.begin(); longer != sites.end();) {
    const auto row =
        std::find_if(sites.begin(), longer, [&](const auto& shorter) { return longer->first % shorter.first == 0; });
    if (row != longer) row->second.insert(row->second.end(), longer->second.begin(), longer->second.end());
    longer = row != longer ? sites.erase(longer) : std::next(longer);
  }
  return sites;
}

const AccessSite& worstOf(const std::vector<const AccessSite*>& sites) {
  return **std::ranges::max_element(sites, {}, [](const AccessSite* site) { return excessOf(*site); });
}

void check(const Subject& subject, Findings& findings) {
  constexpr const char* kHelp =
      "allocate with cudaMallocPitch and index by the pitch, or round the row length up to 32 bytes";
  const LaunchAnalysis& launch = *subject.launch;
  for (const auto& [row, all] : sitesByRow(launch.run)) {
    reportByLine(findings, all, excessOf, [&](const AccessSite& site, const Sites& sites) {
      const std::int64_t period = kSectorBytes / std::gcd<std::int64_t>(row, kSectorBytes);
      Finding& finding =
          report(findings, concernSeverity(site.addressEvidence), site,
                 fmt::format("rows of {} are {} bytes long, so {} in {} start{} inside a sector", arrayName(site),
                             grouped(static_cast<double>(row)), period - 1, period, period == 2 ? "s" : ""));
      finding.label = wasteLabel(site);
      if (noteValue(finding, launch.run, row / site.bytesPerLane) == nullptr) noteValue(finding, launch.run, row);
      finding.help = kHelp;
      finding.worth = worthOf(subject, {.idealAccesses = sites});
    });
  }
  if (!findings.empty() || !launch.awkward) return;
  for (const auto& [row, sites] : sitesByRow(*launch.awkward)) {
    const AccessSite& site = worstOf(sites);
    const auto length = std::ranges::find(launch.awkward->values, row / site.bytesPerLane, &NamedValue::value);
    if (length == launch.awkward->values.end() || length->certainty != Certainty::Assumed) continue;
    const bool isUnique = std::ranges::count(launch.awkward->values, length->value, &NamedValue::value) == 1;
    report(findings, Severity::Note, rangeOf(site),
           fmt::format("rows of {} start inside a sector unless {} is a multiple of {}", arrayName(site),
                       isUnique ? "'" + length->name + "'" : "their length", kSectorBytes / site.bytesPerLane))
        .help = kHelp;
    return;
  }
}

}  // namespace

extern const Rule misaligned_rows;
const Rule misaligned_rows{
    .info = {.name = "misaligned-rows",
             .category = Category::Memory,
             .severity = Severity::Warning,
             .summary = "Rows start inside a sector, so contiguous warps touch an extra one",
             .explanation = R"(A warp that reads 128 contiguous bytes touches four sectors if they start on a
32-byte boundary, and five if not. When a row's length is not a multiple of 32 bytes, most rows start off that boundary.

The row length is found from the addresses themselves, so a stencil's neighbour one element away is not a finding.
Where the length is assumed, the finding is a note that names the condition.)",
             .bad = R"(__global__ void scale(float* image, int width) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x < 4001) image[blockIdx.y * width + x] *= 2.0f;
}

void run(float* image) { scale<<<dim3(16, 4000), 256>>>(image, 4001); }
)",
             .good = R"(__global__ void scale(float* image, int width) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x < 4001) image[blockIdx.y * width + x] *= 2.0f;
}

void run(float* image) { scale<<<dim3(16, 4000), 256>>>(image, 4096); }
)"},
    .onLaunch = check,
    .watchers = {watchWith<RowWatcher>}};

}  // namespace gpuadvise::rules
