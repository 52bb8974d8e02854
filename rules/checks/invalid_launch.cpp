#include "analyzer/launch/stand_ins.h"
#include "rules/evidence.h"
#include "rules/launch_shape.h"

namespace gpuadvise::rules {
namespace {

constexpr std::string_view kAxes = "xyz";

struct Violation {
  std::vector<Value> values;
  std::string message;
  std::string help;
};

std::vector<Violation> findViolations(const Subject& subject) {
  const LaunchSite& site = *subject.launch->site;
  const Run& run = subject.launch->run;
  const Architecture& architecture = *subject.target.architecture;
  const std::int64_t depth = architecture.capability < 20 ? 1 : kMaxGridYZ;
  const Dim3 gridLimit{architecture.maxGridX, kMaxGridYZ, depth};
  std::vector<Violation> found;
  for (int side = 0; side < 3; ++side) {
    if (run.grid[side] == 0 || run.block[side] == 0) {
      const bool inGrid = run.grid[side] == 0;
      found.push_back({{inGrid ? site.grid[side] : site.block[side]},
                       fmt::format("{}.{} is 0", inGrid ? "grid" : "block", kAxes[side]),
                       "give every side at least 1: round a division up, and write an unused side as 1"});
    }
    if (run.grid[side] > gridLimit[side]) {
      found.push_back(
          {{site.grid[side]},
           fmt::format("grid.{} is {}, over the limit of {}", kAxes[side], grouped(static_cast<double>(run.grid[side])),
                       grouped(static_cast<double>(gridLimit[side]))),
           side > 0 ? "put the long side in grid.x, or loop over it in the kernel"
                    : "launch fewer blocks, and loop over the rest in the kernel"});
    }
  }
  const std::vector<Value> block(site.block.begin(), site.block.end());
  const std::string threads = counted(volume(run.block), "thread");
  if (volume(run.block) > architecture.threadsPerBlock) {
    found.push_back(
        {block, fmt::format("the block has {}, over the limit of {}", threads, grouped(architecture.threadsPerBlock)),
         "use a smaller block and more of them"});
  }
  if (run.block[2] > 64)
    found.push_back({{site.block[2]},
                     fmt::format("block.z is {}, over the limit of 64", run.block[2]),
                     "put the long side in block.x"});
  const std::optional<std::int64_t>& bound = subject.kernel->code.maxThreads;
  if (bound && volume(run.block) > static_cast<double>(*bound))
    found.push_back({block, fmt::format("the block has {}, but __launch_bounds__ allows {}", threads, *bound),
                     "launch a smaller block, or raise the bound"});
  return found;
}

void check(const Subject& subject, Findings& findings) {
  const LaunchAnalysis& launch = *subject.launch;
  const std::vector<Violation> violations = findViolations(subject);
  const bool isSwapped = looksSwapped(launch);
  if (isSwapped && volume(launch.run.block) > subject.target.architecture->threadsPerBlock) {
    leaveUnchecked(subject, "the grid and the block look exchanged");
    return;
  }
  for (const Violation& violation : violations) {
    // A size that is still at its first value of zero was most likely set by something that was not followed.
    const bool isUnset = volume(launch.run.grid) * volume(launch.run.block) == 0 && !violation.values[0]->known;
    const std::optional<Severity> severity =
        judgeFailedLaunch(subject, evidenceOf(violation.values) | groundIf(isUnset, Ground::StandIn));
    if (!severity) continue;
    Finding& finding = report(findings, *severity, launchRange(subject),
                              fmt::format("'{}' cannot start: {}", subject.kernel->name, violation.message));
    finding.label = fmt::format("<<<{}, {}>>>", launchText(launch.run.grid), launchText(launch.run.block));
    for (const Value& value : violation.values) noteParts(finding, launch.run, value);
    finding.help = violation.help;
    return;
  }
  if (!violations.empty()) return;
  for (const BreakingSize& size : launch.breakingSizes) {
    if (isSwapped || size.limit == BreakingSize::Limit::Shared) continue;
    const bool inGrid = size.limit == BreakingSize::Limit::Grid;
    Finding& finding = report(
        findings, Severity::Note, launchRange(subject),
        fmt::format("'{}' cannot start once '{}' reaches {}: {}", subject.kernel->name, size.name,
                    grouped(static_cast<double>(size.value)),
                    inGrid ? fmt::format("grid.{} passes 65,535", kAxes[size.dimension]) : "the block gets too large"));
    finding.help = inGrid ? "put that side in grid.x, or cap it and loop over the rest in the kernel"
                          : "cap the block, and loop over the rest in the kernel";
    return;
  }
}

}  // namespace

extern const Rule invalid_launch;
const Rule invalid_launch{
    .info = {.name = "invalid-launch",
             .category = Category::Launch,
             .severity = Severity::Error,
             .summary = "A block or a grid is past a limit, so the launch fails",
             .explanation = R"(A block holds at most 1024 threads, 64 of them in z, and no more than the kernel's
`__launch_bounds__`. A grid holds at most 65,535 blocks in y and in z. No side may be zero. A launch past a limit does
nothing, and says so only through `cudaGetLastError`.

Where a size is known only at run time and can plausibly reach a limit, the finding is a note that gives the size from
which the launch fails.)",
             .bad = R"(__global__ void clear(float* rows) { rows[blockIdx.y * 256 + threadIdx.x] = 0; }

void run(float* rows) { clear<<<dim3(1, 100000), 256>>>(rows); }
)",
             .good = R"(__global__ void clear(float* rows) { rows[blockIdx.x * 256 + threadIdx.x] = 0; }

void run(float* rows) { clear<<<100000, 256>>>(rows); }
)"},
    .onLaunch = check};

}  // namespace gpuadvise::rules
