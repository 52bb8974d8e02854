#include "rules/reporting.h"
#include "rules/watch/watching.h"

namespace gpuadvise::rules {
namespace {

struct Misalignment {
  std::int64_t offset = 0;
};

class AlignmentWatcher : public Watcher {
 public:
  using Watcher::Watcher;

  void onAccess(const WarpState& warp, const machine::Access& access) override {
    if (access.place.object == 0 || !isCertain(warp, access)) return;
    const ir::Word lowBits = std::max(1, access.bytes) - 1;
    forEachLane(access.mask, [&](int lane) {
      if ((access.address.lanes[lane] & lowBits) != 0 && access.isInPlace(lane))
        found_.try_emplace(access.index, access.offsetOf(lane));
    });
  }

  std::any finish(const Run& /*run*/) override { return std::move(found_); }

 private:
  ByAccess<Misalignment> found_;
};

void check(const Subject& subject, Findings& findings) {
  const LaunchAnalysis& launch = *subject.launch;
  for (const AccessSite& site : launch.run.sites) {
    const auto* fault = seenAt<Misalignment>(launch.run, site);
    if (fault == nullptr || site.space == Space::Local || site.space == Space::Constant) continue;
    const bool baseIsKnown = site.space == Space::Shared || launch.site->bufferBytes.contains(site.object);
    const Evidence evidence = runEvidence(subject) | site.addressEvidence | groundIf(!baseIsKnown, Ground::Data);
    const std::optional<Severity> severity =
        judge(subject, Claim::Fault, evidence, "an access is misaligned", rangeOf(site).begin);
    if (!severity) continue;
    Finding& finding = report(findings, *severity, site,
                              fmt::format("{} moves {} bytes at an address that is not a multiple of {}",
                                          describe(site), site.bytesPerLane, site.bytesPerLane));
    finding.label = fmt::format("at byte {} of {}", grouped(static_cast<double>(fault->offset)), arrayName(site));
    if (!baseIsKnown)
      finding.notes.push_back(
          {fmt::format("{} itself is taken to be aligned, as cudaMalloc leaves it", arrayName(site))});
    finding.help =
        fmt::format("keep rows and offsets to multiples of {} bytes, or use narrower accesses", site.bytesPerLane);
  }
}

}  // namespace

extern const Rule misaligned_vector_access;
const Rule misaligned_vector_access{
    .info = {.name = "misaligned-vector-access",
             .category = Category::Memory,
             .severity = Severity::Error,
             .summary = "An access is not aligned to its own size, so the kernel faults",
             .explanation = R"(A `float4` must start on a 16-byte boundary, and a `float2` or a `double` on an 8-byte
one. Otherwise the kernel stops with "misaligned address". Casts from `float*` fail this way when a row length or an
offset is not a multiple of four.

It is an error where the buffer's own alignment is known from its allocation, and a warning where the pointer comes from
a caller and is taken to be aligned.)",
             .bad = R"(__global__ void copy_rows(const float* in, float4* out, int width) {
  const float4* row = reinterpret_cast<const float4*>(in + blockIdx.x * width);
  out[blockIdx.x * 250 + threadIdx.x] = row[threadIdx.x];
}

void run(const float* in, float4* out) { copy_rows<<<1000, 250>>>(in, out, 1001); }
)",
             .good = R"(__global__ void copy_rows(const float* in, float4* out, int width) {
  const float4* row = reinterpret_cast<const float4*>(in + blockIdx.x * width);
  out[blockIdx.x * 250 + threadIdx.x] = row[threadIdx.x];
}

void run(const float* in, float4* out) { copy_rows<<<1000, 250>>>(in, out, 1004); }
)"},
    .onLaunch = check,
    .watcher = watchWith<AlignmentWatcher>};

}  // namespace gpuadvise::rules
