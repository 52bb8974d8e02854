#include "rules/host/steps.h"

namespace gpuadvise::rules {
namespace {

/// A function that returns with its launch under way may leave the error to its caller.
bool isNeverRead(const HostTrace& trace, std::size_t at) {
  bool isFinished = trace.isMain;
  for (const HostStep& later : llvm::drop_begin(trace.steps, at + 1)) {
    if (excludeEachOther(later, trace.steps[at])) continue;
    if (later.kind == StepKind::ReadError || (later.kind == StepKind::Unfollowed && !later.loopsBackTo)) return false;
    isFinished |= later.kind == StepKind::Wait || (later.kind == StepKind::Copy && !later.stream);
  }
  return isFinished && !trace.isCut;
}

void check(const Subject& subject, Findings& findings) {
  std::map<Range, bool> unread;
  for (const HostTrace& trace : subject.target.source->traces) {
    for (const auto [at, step] : llvm::enumerate(trace.steps)) {
      if (step.kind != StepKind::Launch) continue;
      bool& isUnread = unread.try_emplace(step.range, true).first->second;
      isUnread = isUnread && isNeverRead(trace, at);
    }
  }
  std::erase_if(unread, [](const auto& launch) { return !launch.second; });
  if (unread.empty()) return;
  Finding& finding = report(findings, Severity::Note, unread.begin()->first, "nothing reads the error of this launch");
  if (unread.size() > 1) finding.label = "nor of " + counted(static_cast<double>(unread.size() - 1), "other");
  finding.help = "check cudaGetLastError() after it. Waiting for the device does not report a launch that never began";
}

}  // namespace

extern const Rule unchecked_launch;
const Rule unchecked_launch{
    .info = {.name = "unchecked-launch",
             .category = Category::Host,
             .severity = Severity::Note,
             .summary = "Nothing ever reads a launch's error",
             .explanation = R"(A launch that passes a limit, or has no code for the card, does nothing. Only
`cudaGetLastError` and `cudaPeekAtLastError` say so: a wait or a copy after it succeeds.

A file gets one note. A function that returns without waiting for its launch is left alone, since its caller may check,
and so is a launch that is followed by a call of code out of sight.)",
             .bad = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

cudaError_t run(float* x, int n) {
  twice<<<n / 256 + 1, 256>>>(x, n);
  return cudaDeviceSynchronize();
}
)",
             .good = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

cudaError_t run(float* x, int n) {
  twice<<<n / 256 + 1, 256>>>(x, n);
  if (cudaError_t error = cudaGetLastError()) return error;
  return cudaDeviceSynchronize();
}
)"},
    .onFile = check};

}  // namespace gpuadvise::rules
