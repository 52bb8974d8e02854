#include "rules/reporting.h"

namespace gpuadvise::rules {
namespace {

void check(const Subject& subject, Findings& findings) {
  const LaunchSite& site = *subject.launch->site;
  if (!site.ignoredStream) return;
  const StreamInScope& stream = *site.ignoredStream;
  Finding& finding =
      report(findings, Severity::Warning, site.code.range,
             fmt::format("'{}' is launched on the default stream, not on '{}'", subject.kernel->name, stream.name));
  finding.label =
      stream.synchronised ? "every other stream stalls around it" : "nothing orders it with that stream's work";
  finding.notes.push_back({stream.used ? fmt::format("the work beside it goes to '{}'", stream.name)
                                       : fmt::format("'{}' is declared here", stream.name),
                           stream.location});
  finding.help =
      fmt::format("pass '{}' as the launch's fourth argument, or 0 if the default stream is meant", stream.name);
}

}  // namespace

extern const Rule dropped_stream;
const Rule dropped_stream{
    .info = {.name = "dropped-stream",
             .category = Category::Launch,
             .severity = Severity::Warning,
             .summary = "A launch goes to the default stream while its neighbours use another",
             .explanation = R"(A launch with no fourth argument goes to the default stream. Work on a non-blocking
stream, such as PyTorch's, does not wait for it, so the two race. A blocking stream does wait, and loses its overlap.

The finding is given where the work next to the launch names a stream, or its function or class holds one that the
launch ignores. An explicit `0` as the fourth argument says that the default stream is meant.)",
             .bad = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

void run(float* x, const float* host, int n, cudaStream_t stream) {
  cudaMemcpyAsync(x, host, n * sizeof(float), cudaMemcpyHostToDevice, stream);
  twice<<<(n + 255) / 256, 256>>>(x, n);
}
)",
             .good = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

void run(float* x, const float* host, int n, cudaStream_t stream) {
  cudaMemcpyAsync(x, host, n * sizeof(float), cudaMemcpyHostToDevice, stream);
  twice<<<(n + 255) / 256, 256, 0, stream>>>(x, n);
}
)"},
    .onLaunch = check};

}  // namespace gpuadvise::rules
