#include <algorithm>

#include "rules/reporting.h"
#include "rules/watch/watching.h"
#include "support/ordering.h"

namespace gpuadvise::rules {
namespace {

/// The access's address is not a constant.
struct VariableIndex {};

class IndexFinder : public Watcher {
 public:
  using Watcher::Watcher;

  std::any finish(const Run& run) override {
    ByAccess<VariableIndex> found;
    for (int index = 0; index < std::ssize(run.profile.accesses); ++index) {
      const AccessProfile& access = run.profile.accesses[index];
      if (access.space == Space::Local &&
          !reduceAddress(program_, program_.instructions[access.instruction]).isVariable())
        found[index] = {};
    }
    return found;
  }
};

const ArrayVariable* arrayOf(const AccessSite& site, const KernelFacts& facts) {
  if (site.space != Space::Local || site.inLibrary || site.expression == nullptr) return nullptr;
  for (const std::string& base : site.expression->bases) {
    if (const ArrayVariable* array = findArray(facts, Space::Local, base)) return array;
  }
  return nullptr;
}

void check(const Subject& subject, Findings& findings) {
  const KernelAnalysis& kernel = *subject.kernel;
  if (kernel.resources.stackBytes == 0) return;
  std::set<std::pair<std::string, int>> lines;
  std::map<const ArrayVariable*, std::vector<const AccessSite*>> byArray;
  for (const AccessSite& site : subject.launch->run.sites) {
    if (const ArrayVariable* array = arrayOf(site, *kernel.facts)) byArray[array].push_back(&site);
  }
  Causes<const ArrayVariable*> arrays;
  for (const auto& [array, sites] : byArray) {
    Remedy remedy;
    for (const AccessSite* site : sites) remedy.removedAccesses.emplace_back(site, 1);
    const bool fitsRegisters = array->bytes <= 512;
    // A loop that the compiler left rolled is the cause only where no index comes from data.
    Sites causes = sites;
    sortLargestFirst(causes, [](const AccessSite* site) {
      return std::tuple(site->basis == Basis::Unknown, !site->gridUniform, site->counts.requests);
    });
    for (const AccessSite* cause : causes) {
      if (seenAt<VariableIndex>(subject.launch->run, *cause) == nullptr ||
          !lines.emplace(cause->location.file, cause->location.line).second)
        continue;
      Finding& finding = report(findings, fitsRegisters ? concernSeverity(kernel.codeEvidence) : Severity::Note, *cause,
                                fmt::format("{} has an index that is not a constant, so '{}' lives in local memory",
                                            describe(*cause), array->name));
      finding.label = bytesText(static_cast<double>(array->bytes)) + " for each thread";
      finding.notes.push_back({fmt::format("'{}' is declared here", array->name), array->range.begin});
      finding.help = fitsRegisters ? "make every index a constant, with fixed loop bounds and #pragma unroll, or move "
                                     "the array to shared memory"
                                   : "it is too large for registers: work on a smaller piece at a time";
      finding.worth = worthOf(subject, remedy);
      arrays.foldLast(findings, array);
    }
  }
}

}  // namespace

extern const Rule local_memory_array;
const Rule local_memory_array{
    .info = {.name = "local-memory-array",
             .category = Category::Memory,
             .severity = Severity::Warning,
             .summary = "An index that is not a constant puts an array in local memory",
             .explanation = R"(Registers cannot be indexed. A thread's array stays in them only if every subscript is
a constant after unrolling. Otherwise the whole array goes to local memory, which is global memory behind the L1 cache.

The finding is on the subscript that causes it. The math library's own stack, as in `sinf`, is not reported. With
`--fast` it is a note, because Clang leaves arrays in local memory that nvcc does not.)",
             .bad = R"(__global__ void count(const unsigned* labels, int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int seen[8] = {};
  for (int k = 0; k < 256; ++k) {
    unsigned label = labels[k * n + i] % 8;
    ++seen[label];
  }
  for (int bin = 0; bin < 8; ++bin) out[bin * n + i] = seen[bin];
}

void run(const unsigned* labels, int* out) { count<<<1024, 256>>>(labels, out, 1 << 18); }
)",
             .good = R"(__global__ void count(const unsigned* labels, int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int seen[8] = {};
  for (int k = 0; k < 256; ++k) {
    unsigned label = labels[k * n + i] % 8;
    for (int bin = 0; bin < 8; ++bin) seen[bin] += label == bin;
  }
  for (int bin = 0; bin < 8; ++bin) out[bin * n + i] = seen[bin];
}

void run(const unsigned* labels, int* out) { count<<<1024, 256>>>(labels, out, 1 << 18); }
)"},
    .onLaunch = check,
    .watchers = {watchWith<IndexFinder>}};

}  // namespace gpuadvise::rules
