#include "rules/reporting.h"

namespace gpuadvise::rules {
namespace {

void check(const Subject& subject, Findings& findings) {
  const KernelAnalysis& kernel = *subject.kernel;
  const Architecture& architecture = *subject.target.architecture;
  if (!kernel.code.maxThreads) return;
  const std::int64_t threads = *kernel.code.maxThreads;
  const std::int64_t blocks = kernel.code.minBlocks.value_or(1);
  const int possible = computeOccupancy(architecture, {threads}).blocksPerSm;
  if (blocks <= possible) return;
  const Range& range = kernel.facts->launchBounds ? kernel.facts->launchBounds->range : kernel.nameRange;
  if (possible == 0) {
    report(findings, Severity::Warning, range,
           fmt::format("__launch_bounds__ names {} threads, but a block holds at most {}", threads,
                       architecture.threadsPerBlock))
        .help = "give the size of the largest block that the kernel is launched with";
    return;
  }
  Finding& finding = report(findings, Severity::Warning, range,
                            fmt::format("__launch_bounds__ asks for {} blocks of {} threads, but an SM of {} holds {}",
                                        blocks, threads, subject.target.arch, possible));
  finding.label =
      fmt::format("at most {} threads and {} blocks", grouped(architecture.threadsPerSm), architecture.blocksPerSm);
  finding.help = fmt::format("ask for at most {}, choosing by __CUDA_ARCH__ if the targets differ", possible);
}

}  // namespace

extern const Rule impossible_launch_bounds;
const Rule impossible_launch_bounds{
    .info =
        {.name = "impossible-launch-bounds",
         .category = Category::Launch,
         .severity = Severity::Warning,
         .summary = "__launch_bounds__ asks for more than an SM of the target holds",
         .explanation = R"(The second argument of `__launch_bounds__` asks for that many resident blocks. Where the
SM cannot hold so many blocks or threads, ptxas ignores the request, and the kernel may get far more registers than its
author meant. Bounds written for 2048 threads an SM do not fit the 1536 of sm_86 and sm_89, or the 1024 of sm_75.)",
         .bad =
             R"(__global__ void __launch_bounds__(1024, 4) clear(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] = 0; }
)",
         .good =
             R"(__global__ void __launch_bounds__(1024, 2) clear(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] = 0; }
)"},
    .onKernel = check};

}  // namespace gpuadvise::rules
