#include "rules/host/steps.h"

namespace gpuadvise::rules {
namespace {

bool goesThrough(const AccessSite& site, const BufferUse& pointer) {
  return site.space == Space::Global && site.basis != Basis::NotReached && site.expression != nullptr &&
         llvm::is_contained(site.expression->bases, pointer.name);
}

/// A store through `written` and an access through `other` whose bytes overlap, in a run where they are one buffer.
std::optional<std::pair<const AccessSite*, const AccessSite*>> findOverlap(const Run& run, const BufferUse& written,
                                                                           const BufferUse& other) {
  for (const AccessSite& store : run.sites) {
    if (store.kind == AccessKind::Load || !goesThrough(store, written) || goesThrough(store, other)) continue;
    for (const AccessSite& access : run.sites) {
      // In a run with other buffers, equal offsets in each stand for the same byte.
      const bool isComparable = access.object == store.object || written.offset == other.offset;
      if (goesThrough(access, other) && !goesThrough(access, written) && isComparable &&
          access.lowestOffset < store.highestOffset && store.lowestOffset < access.highestOffset)
        return std::pair(&store, &access);
    }
  }
  return std::nullopt;
}

void checkLaunch(const Subject& subject, const HostStep& step, Findings& findings) {
  for (const BufferUse& written : step.uses) {
    for (const BufferUse& other : step.uses) {
      if (&written == &other || written.object == 0 || written.object != other.object || !written.writes ||
          !written.offset || !other.offset || !(written.isRestrict || other.isRestrict))
        continue;
      const auto [kernel, launch] = launchOf(subject.target, step);
      const auto overlap = launch != nullptr ? findOverlap(launch->run, written, other) : std::nullopt;
      if (!overlap) continue;
      const auto [store, access] = *overlap;
      Finding& finding =
          report(findings, Severity::Warning, written.handedOver,
                 fmt::format("'{}' gets one buffer as '{}' and as '{}', though '{}' is __restrict__", kernel->name,
                             other.name, written.name, written.isRestrict ? written.name : other.name));
      finding.label = "the compiler may reorder their accesses";
      finding.notes.push_back({"it is written in " + describe(*store), rangeOf(*store).begin});
      finding.notes.push_back({"it is also reached in " + describe(*access), rangeOf(*access).begin});
      finding.help = "remove __restrict__ from both parameters, or pass a second buffer";
      return;
    }
  }
}

void check(const Subject& subject, Findings& findings) {
  for (const HostTrace& trace : subject.target.source->traces) {
    for (const HostStep& step : trace.steps) {
      if (step.kind == StepKind::Launch) checkLaunch(subject, step, findings);
    }
  }
}

}  // namespace

extern const Rule restrict_alias;
const Rule restrict_alias{
    .info = {.name = "restrict-alias",
             .category = Category::Correctness,
             .severity = Severity::Warning,
             .summary = "One buffer is written through one __restrict__ pointer and reached through another",
             .explanation = R"(`__restrict__` promises that what is written is reached through that pointer alone. The
compiler then moves loads past stores, and reads through a cache that stores do not update. A call in place breaks the
promise, and may work until the compiler or the kernel changes.

Two arguments that are only read may be one buffer, and so may two that stay in separate parts of it.)",
             .bad = R"(__global__ void negate(const float* __restrict__ in, float* __restrict__ out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = -in[i];
}

void run(float* x, int n) { negate<<<n / 256 + 1, 256>>>(x, x, n); }
)",
             .good = R"(__global__ void negate(const float* in, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = -in[i];
}

void run(float* x, int n) { negate<<<n / 256 + 1, 256>>>(x, x, n); }
)"},
    .onFile = check};

}  // namespace gpuadvise::rules
