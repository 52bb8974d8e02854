#include <algorithm>

#include "rules/reporting.h"

namespace gpuadvise::rules {
namespace {

constexpr double kFewestAddresses = 4;

void check(const Subject& subject, Findings& findings) {
  std::map<std::int64_t, std::vector<const AccessSite*>> byTable;
  for (const AccessSite& site : subject.launch->run.sites) {
    if (site.space == Space::Constant && !site.inLibrary && site.counts.requests > 0 &&
        site.waste() >= kFewestAddresses)
      byTable[site.object].push_back(&site);
  }
  for (const auto& [object, all] : byTable) {
    reportByLine(findings, all, excessOf, [&](const AccessSite& site, const Sites& sites) {
      Finding& finding =
          report(findings, Severity::Warning, site,
                 fmt::format("the lanes of a warp read different addresses of constant memory in {}", describe(site)));
      finding.label = site.basis == Basis::Unknown ? "data picks the address, so up to 32 turns a request"
                                                   : fmt::format("{:.0f} turns a request", site.waste());
      finding.help = fmt::format("keep {} in global memory, or copy it to shared memory", arrayName(site));
      finding.worth = worthOf(subject, {.idealAccesses = sites});
    });
  }
}

}  // namespace

extern const Rule divergent_constant_access;
const Rule divergent_constant_access{
    .info = {.name = "divergent-constant-access",
             .category = Category::Memory,
             .severity = Severity::Warning,
             .summary = "Lanes read different addresses of constant memory",
             .explanation = R"(The constant cache serves one address at a time, and broadcasts it. A warp whose lanes
want 32 different addresses takes 32 turns. Tables that each thread indexes in its own way belong in shared memory, or
in global memory behind the L1 cache.)",
             .bad = R"(__constant__ float gamma_table[256];

__global__ void correct(const unsigned char* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = gamma_table[in[i]];
}

void run(const unsigned char* in, float* out) { correct<<<65536, 256>>>(in, out); }
)",
             .good = R"(__device__ float gamma_table[256];

__global__ void correct(const unsigned char* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = gamma_table[in[i]];
}

void run(const unsigned char* in, float* out) { correct<<<65536, 256>>>(in, out); }
)"},
    .onLaunch = check};

}  // namespace gpuadvise::rules
