#include "rules/host/steps.h"

namespace gpuadvise::rules {
namespace {

void checkLaunch(const Subject& subject, const HostTrace& trace, const HostStep& step, Findings& findings) {
  for (const BufferUse& use : step.uses) {
    const HostBuffer& buffer = bufferOf(trace, use);
    if (buffer.residence != Residence::Pageable) continue;
    const auto mayRegister = [&](const HostStep* earlier) {
      return (earlier->kind == StepKind::Unfollowed && names(*earlier, use.object)) ||
             (earlier->function == "cudaHostRegister" && names(*earlier, 0));
    };
    const Sites sites = accessesThrough(subject.target, step, use);
    if (sites.empty() || mayRegister(trace.steps.data()) ||
        llvm::any_of(stepsBetween(trace, trace.steps[0], step), mayRegister))
      continue;
    // Some systems let a kernel reach all of the host's memory, so it is no error.
    Finding& finding = report(
        findings, Severity::Warning, use.handedOver,
        fmt::format("'{}' gets the host's memory as '{}'", launchOf(subject.target, step).kernel->name, use.name));
    finding.label = "an illegal address, unless the system has HMM or ATS";
    noteAllocation(finding, buffer);
    finding.notes.push_back({"the kernel uses it in " + describe(*sites[0]), rangeOf(*sites[0]).begin});
    finding.help = "pass a copy of it that is allocated with cudaMalloc, or allocate it with cudaMallocManaged";
    return;
  }
}

void check(const Subject& subject, Findings& findings) {
  for (const HostTrace& trace : subject.target.source->traces) {
    std::set<std::int64_t> touched;
    for (const HostStep& step : trace.steps) {
      if (step.kind == StepKind::Launch) checkLaunch(subject, trace, step, findings);
      if (step.kind != StepKind::Touch) continue;
      const BufferUse& use = step.uses.back();
      const HostBuffer& buffer = bufferOf(trace, use);
      if (buffer.residence != Residence::Device || !touched.insert(use.object).second) continue;
      // Without an offset it lies in a loop that was not run.
      const Evidence evidence = pathEvidence(step) | groundIf(!use.offset, Ground::Condition);
      Finding& finding = report(
          findings, severityOf(Claim::Fault, evidence).value(), step.range,
          fmt::format("the host {} '{}', which is in the device's memory", use.writes ? "writes" : "reads", use.name));
      finding.label = "a segmentation fault";
      noteAllocation(finding, buffer);
      finding.help = "copy it with cudaMemcpy, or allocate it with cudaMallocManaged";
    }
  }
}

}  // namespace

extern const Rule host_pointer;
const Rule host_pointer{
    .info = {.name = "host-pointer",
             .category = Category::Correctness,
             .severity = Severity::Error,
             .summary = "Host memory reaches a kernel, or the host touches device memory",
             .explanation = R"(The host cannot read or write what `cudaMalloc` returns. On most systems a kernel cannot
use the host's stack, its globals, or memory from `malloc`, `new` or a `std::vector`.

A kernel's pointer is reported where the kernel's run goes through it. That is a warning, since systems with HMM or ATS
allow it. Pinned, registered and managed memory is left alone, and so is a pointer whose origin is out of sight.)",
             .bad = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

void run() {
  const int n = 1 << 20;
  float* x = new float[n]();
  twice<<<n / 256, 256>>>(x, n);
}
)",
             .good = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

void run() {
  const int n = 1 << 20;
  float* x;
  cudaMallocManaged(&x, n * sizeof(float));
  twice<<<n / 256, 256>>>(x, n);
  cudaFree(x);
}
)"},
    .onFile = check};

}  // namespace gpuadvise::rules
