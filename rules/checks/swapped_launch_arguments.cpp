#include "rules/launch_shape.h"
#include "rules/reporting.h"

namespace gpuadvise::rules {
namespace {

void check(const Subject& subject, Findings& findings) {
  const LaunchAnalysis& launch = *subject.launch;
  if (!looksSwapped(launch)) return;
  const Snippet& grid = launch.site->configuration[0];
  const Snippet& block = launch.site->configuration[1];
  const int limit = subject.target.architecture->threadsPerBlock;
  const bool fails = !launch.evidence.block.isAssumed() &&
                     findViolation(launch, LaunchPart::Kind::Threads, Violation::Limit::Architecture) != nullptr;
  const std::optional<Severity> severity =
      judgeFailedLaunch(subject, fails ? launch.evidence.block : Evidence(Ground::Condition));
  if (!severity) return;
  Finding& finding = report(findings, *severity, launchRange(subject),
                            fmt::format("the grid and the block of '{}' look exchanged", subject.kernel->name));
  finding.label = fails ? fmt::format("a block of {} cannot start", counted(volume(launch.run.block), "thread"))
                        : fmt::format("it fails once '{}' passes {}", block.text, grouped(limit));
  finding.help = "write the number of blocks first, and the threads of a block second";
  if (grid.editable && block.editable)
    finding.fix = {"exchange them", {{grid.range, grid.text, block.text}, {block.range, block.text, grid.text}}, false};
}

}  // namespace

extern const Rule swapped_launch_arguments;
const Rule swapped_launch_arguments{
    .info = {.name = "swapped-launch-arguments",
             .category = Category::Launch,
             .severity = Severity::Error,
             .summary = "The grid and the block have changed places",
             .explanation = R"(The grid comes first between the chevrons, and the block second. With the two
exchanged, a launch often works on a small test and fails once the number of blocks passes 1024.

The signs are a block that is a size divided by the grid, or names such as `threads` and `blocks` in the wrong order.
It is an error where the sizes are known and the launch fails.)",
             .bad = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

void run(float* x, int n) {
  int threads = 256, blocks = (n + threads - 1) / threads;
  twice<<<threads, blocks>>>(x, n);
}
)",
             .good = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

void run(float* x, int n) {
  int threads = 256, blocks = (n + threads - 1) / threads;
  twice<<<blocks, threads>>>(x, n);
}
)",
             .fixable = true},
    .onLaunch = check};

}  // namespace gpuadvise::rules
