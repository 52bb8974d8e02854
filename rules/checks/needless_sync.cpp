#include "rules/host/steps.h"

namespace gpuadvise::rules {
namespace {

bool isIdle(const HostStep& step) {
  return step.kind == StepKind::ReadError || step.kind == StepKind::Abandon || step.kind == StepKind::Escape;
}

/// The launch that comes next where nothing else does. The end of a loop leads to its start.
const HostStep* nextLaunch(const HostTrace& trace, std::size_t wait) {
  bool wentBack = false;
  for (std::size_t at = wait + 1; at < trace.steps.size(); ++at) {
    const HostStep& step = trace.steps[at];
    if (step.loopsBackTo && *step.loopsBackTo <= wait && !std::exchange(wentBack, true)) {
      at = *step.loopsBackTo - 1;
    } else if (!isIdle(step) && !excludeEachOther(step, trace.steps[wait])) {
      return step.kind == StepKind::Launch && step.guards.size() <= trace.steps[wait].guards.size() + 1 ? &step
                                                                                                        : nullptr;
    }
  }
  return nullptr;
}

/// Whether everything since the host last waited went to one stream, and the last of it was a launch.
bool followsLaunchOn(const HostTrace& trace, std::size_t wait, const HostStream& stream) {
  bool launched = false;
  for (const HostStep& step : llvm::reverse(std::span(trace.steps).first(wait))) {
    if (isIdle(step)) continue;
    if (!launched && step.kind != StepKind::Launch) return false;
    if (step.kind == StepKind::Wait && !step.stream) break;
    if (step.stream && !step.stream->isSame(stream)) return false;
    launched = true;
  }
  return launched;
}

void check(const Subject& subject, Findings& findings) {
  std::set<Range> seen;
  Causes<int> file;
  for (const HostTrace& trace : subject.target.source->traces) {
    for (const auto [at, step] : llvm::enumerate(trace.steps)) {
      if (step.kind != StepKind::Wait || !seen.insert(step.range).second) continue;
      const HostStep* next = nextLaunch(trace, at);
      if (next == nullptr || (step.stream && !step.stream->isSame(*next->stream)) ||
          !followsLaunchOn(trace, at, *next->stream))
        continue;
      Finding& finding = report(findings, Severity::Note, step.range,
                                "the host waits between two launches that their stream already orders");
      finding.label =
          step.repeats > 1 ? "the device idles in every iteration" : "the device idles until the next launch";
      finding.notes.push_back({"the next launch is here", next->range.begin});
      finding.help = "wait once, before the host needs the results. cudaGetLastError() checks a launch without waiting";
      file.foldLast(findings, 0);
    }
  }
}

}  // namespace

extern const Rule needless_sync;
const Rule needless_sync{
    .info = {.name = "needless-sync",
             .category = Category::Host,
             .severity = Severity::Note,
             .summary = "The host waits for the device between launches that a stream already orders",
             .explanation =
                 R"(The launches of one stream run one after the other. Waiting between them leaves the device
idle until the next launch arrives, which matters where the kernels are short.

A wait is reported where the host does nothing else between two launches on one stream: it reads no clock, touches no
buffer and calls no code that is out of sight.)",
             .bad = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

void run(float* x, int n, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    twice<<<n / 256 + 1, 256>>>(x, n);
    cudaDeviceSynchronize();
  }
}
)",
             .good = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

void run(float* x, int n, int rounds) {
  for (int round = 0; round < rounds; ++round) twice<<<n / 256 + 1, 256>>>(x, n);
  cudaDeviceSynchronize();
}
)"},
    .onFile = check};

}  // namespace gpuadvise::rules
