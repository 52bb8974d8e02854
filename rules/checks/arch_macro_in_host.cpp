#include "analyzer/launch/site_values.h"
#include "rules/reporting.h"

namespace gpuadvise::rules {
namespace {

/// A launch whose shape takes a constant from that section.
const LaunchSite* launchShapedIn(const SourceFacts& source, const Range& section) {
  for (const LaunchSite& site : source.launches) {
    bool found = false;
    for (const Value& value : shapeValues(site)) {
      visit(value, [&](const Expr& node) {
        const Location& place = node.range.begin;
        found |= place.file == section.begin.file && place.line > section.begin.line && place.line < section.endLine;
        return !found;
      });
    }
    if (found) return &site;
  }
  return nullptr;
}

void check(const Subject& subject, Findings& findings) {
  for (const ArchitectureTest& test : subject.target.source->architectureTests) {
    const LaunchSite* launch = launchShapedIn(*subject.target.source, test.section);
    const auto isInside = [&](const LaunchSite* site) {
      return site->code.range.begin > test.section.begin &&
             site->code.range.begin < Location{test.section.begin.file, test.section.endLine};
    };
    if (test.hostFunction.empty() && (launch == nullptr || isInside(launch))) continue;
    Finding& finding =
        report(findings, Severity::Warning, test.condition,
               test.hostFunction.empty()
                   ? "the shape of a launch depends on __CUDA_ARCH__, which the host does not have"
                   : fmt::format("'{}' runs on the host, where __CUDA_ARCH__ is not defined", test.hostFunction));
    finding.label = "the host takes the way for old cards, whatever the card";
    if (launch != nullptr) finding.notes.push_back({"the launch is here", launch->code.range.begin});
    finding.help = "ask for the compute capability with cudaDeviceGetAttribute, and choose at run time";
  }
}

}  // namespace

extern const Rule arch_macro_in_host;
const Rule arch_macro_in_host{
    .info = {.name = "arch-macro-in-host",
             .category = Category::Correctness,
             .severity = Severity::Warning,
             .summary = "Host code or a launch depends on __CUDA_ARCH__",
             .explanation =
                 R"(`__CUDA_ARCH__` is defined only while device code is compiled. In the host's pass an `#if`
reads it as 0, so the host never picks the code for a new card, and may launch with another size than the kernel has.

A comparison of its value is reported in a function for the host alone, and where it picks a constant that a grid, a
block or a launch's shared memory is made from. `#ifdef __CUDA_ARCH__` is left alone, and so is a test that counts the
host among the new cards, such as `!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700`.)",
             .bad = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

void run(float* x, int n) {
#if __CUDA_ARCH__ >= 800
  const int threads = 512;
#else
  const int threads = 256;
#endif
  twice<<<n / threads + 1, threads>>>(x, n);
}
)",
             .good = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

void run(float* x, int n) {
  int major = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  const int threads = major >= 8 ? 512 : 256;
  twice<<<n / threads + 1, threads>>>(x, n);
}
)"},
    .onFile = check};

}  // namespace gpuadvise::rules
