#include "rules/reporting.h"

namespace gpuadvise::rules {
namespace {

void check(const Subject& subject, Findings& findings) {
  const LaunchAnalysis& launch = *subject.launch;
  const Architecture& architecture = *subject.target.architecture;
  const Resources& resources = subject.kernel->resources;
  const Violation* violation = findViolation(launch, LaunchPart::Kind::Threads, Violation::Limit::Registers);
  if (violation == nullptr) return;
  const double threads = violation->asked;
  const std::optional<Severity> severity =
      judgeFailedLaunch(subject, launch.evidence.block | subject.kernel->resourceEvidence());
  if (!severity) return;
  const bool estimated = resources.source == ResourceSource::Estimate;
  Finding& finding =
      report(findings, *severity, launchRange(subject),
             fmt::format("'{}' cannot start on {}: {} with {}{} registers each do not fit in {}", subject.kernel->name,
                         subject.target.arch, counted(threads, "thread"), estimated ? "an estimated " : "",
                         resources.registers, grouped(architecture.registersPerBlock)));
  noteParts(finding, launch.run, launch.site->block[0]);
  finding.help =
      fmt::format("launch at most {} threads, or add __launch_bounds__({:.0f}) to make the compiler fit them",
                  violation->allowed, threads);
}

}  // namespace

extern const Rule too_many_registers;
const Rule too_many_registers{
    .info = {.name = "too-many-registers",
             .category = Category::Launch,
             .severity = Severity::Error,
             .summary = "The block needs more registers than an SM has",
             .explanation = R"(A block's registers must all fit in one SM: 65,536 on most cards, which is 64 for each
of 1024 threads. Otherwise the launch fails with "too many resources requested for launch". The count changes with the
architecture and the compiler, so a launch that works on one card can fail on another.

With `--fast` the count is an estimate, and the finding is a warning.)",
             .bad = R"(__global__ void correlate(const float* trace, const float* pilot, float* out, int samples) {
  int s = blockIdx.x * blockDim.x + threadIdx.x;
  float sum[80] = {};
  for (int t = 0; t < samples; ++t) {
#pragma unroll
    for (int lag = 0; lag < 80; ++lag) sum[lag] += trace[t * 65536 + s] * pilot[t + lag];
  }
#pragma unroll
  for (int lag = 0; lag < 80; ++lag) out[lag * 65536 + s] = sum[lag];
}

void run(const float* trace, const float* pilot, float* out) { correlate<<<64, 1024>>>(trace, pilot, out, 2000); }
)",
             .good = R"(__global__ void correlate(const float* trace, const float* pilot, float* out, int samples) {
  int s = blockIdx.x * blockDim.x + threadIdx.x;
  float sum[80] = {};
  for (int t = 0; t < samples; ++t) {
#pragma unroll
    for (int lag = 0; lag < 80; ++lag) sum[lag] += trace[t * 65536 + s] * pilot[t + lag];
  }
#pragma unroll
  for (int lag = 0; lag < 80; ++lag) out[lag * 65536 + s] = sum[lag];
}

void run(const float* trace, const float* pilot, float* out) { correlate<<<512, 128>>>(trace, pilot, out, 2000); }
)"},
    .onLaunch = check};

}  // namespace gpuadvise::rules
