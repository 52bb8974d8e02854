#include "rules/reporting.h"

namespace gpuadvise::rules {
namespace {

void check(const Subject& subject, Findings& findings) {
  const KernelAnalysis& kernel = *subject.kernel;
  const Resources& resources = kernel.resources;
  if (resources.spillStoreBytes == 0) return;
  const bool estimated = resources.source == ResourceSource::Estimate;
  const bool atLimit = resources.registers >= subject.target.architecture->registersPerThread;
  const bool bounded = kernel.facts->launchBounds && !atLimit;
  // Without a cap, ptxas spills a few words only where it judges that more warps repay it.
  const bool isSmall = resources.spillStoreBytes <= 16;
  Finding& finding = report(findings, isSmall ? Severity::Note : concernSeverity(kernel.resourceEvidence()),
                            bounded ? kernel.facts->launchBounds->range : kernel.nameRange,
                            fmt::format("'{}' is held to {} registers on {}, and spills {}{}", kernel.name,
                                        resources.registers, subject.target.arch, estimated ? "an estimated " : "",
                                        counted(static_cast<double>(resources.spillStoreBytes), "byte")));
  finding.label = fmt::format("{} bytes stored, {} loaded", resources.spillStoreBytes, resources.spillLoadBytes);
  finding.help = !bounded ? (atLimit ? "keep less in each thread: a smaller tile, or less unrolling"
                                     : "raise the register limit, or keep less in each thread")
                 : kernel.code.minBlocks.value_or(1) > 1
                     ? fmt::format("ask for fewer than {} resident blocks", *kernel.code.minBlocks)
                     : "bound and launch a smaller block, or keep less in each thread";
  finding.worth = worthOf(subject, {.spills = true});
}

}  // namespace

extern const Rule register_spill;
const Rule register_spill{
    .info =
        {.name = "register-spill",
         .category = Category::Memory,
         .severity = Severity::Warning,
         .summary = "The kernel needs more registers than it is allowed, and spills to memory",
         .explanation = R"(When `__launch_bounds__`, `-maxrregcount` or the limit of 255 leaves too few registers,
ptxas keeps some values in local memory. Spills arise after the PTX, so they have no line: the finding is at the bounds,
or at the kernel. With `--fast` the figures are estimates, and the finding is a note.)",
         .bad =
             R"(__global__ void __launch_bounds__(256, 8) correlate(const float* trace, const float* pilot, float* out, int n) {
  int s = blockIdx.x * blockDim.x + threadIdx.x;
  float sum[80] = {};
  for (int t = 0; t < n; ++t) {
#pragma unroll
    for (int lag = 0; lag < 80; ++lag) sum[lag] += trace[t * 65536 + s] * pilot[t + lag];
  }
#pragma unroll
  for (int lag = 0; lag < 80; ++lag) out[lag * 65536 + s] = sum[lag];
}

void run(const float* trace, const float* pilot, float* out) { correlate<<<256, 256>>>(trace, pilot, out, 2000); }
)",
         .good =
             R"(__global__ void __launch_bounds__(256, 1) correlate(const float* trace, const float* pilot, float* out, int n) {
  int s = blockIdx.x * blockDim.x + threadIdx.x;
  float sum[80] = {};
  for (int t = 0; t < n; ++t) {
#pragma unroll
    for (int lag = 0; lag < 80; ++lag) sum[lag] += trace[t * 65536 + s] * pilot[t + lag];
  }
#pragma unroll
  for (int lag = 0; lag < 80; ++lag) out[lag * 65536 + s] = sum[lag];
}

void run(const float* trace, const float* pilot, float* out) { correlate<<<256, 256>>>(trace, pilot, out, 2000); }
)"},
    .onLaunch = check};

}  // namespace gpuadvise::rules
