#include "runtime-validator/selection.h"

#include <fmt/format.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/GlobPattern.h>

#include "analyzer/model/text.h"
#include "runtime-validator/comparison.h"
#include "runtime-validator/journal_reader.h"
#include "runtime-validator/matching.h"
#include "support/error.h"

namespace gpuadvise {
namespace {

/// As in the analysis, a pattern may leave out a kernel's template arguments.
class KernelFilter {
 public:
  explicit KernelFilter(const std::string& glob) {
    if (glob.empty()) return;
    auto pattern = llvm::GlobPattern::create(glob);
    if (!pattern) throw Error("--kernel '" + glob + "': " + llvm::toString(pattern.takeError()));
    pattern_ = std::move(*pattern);
  }

  bool keeps(llvm::StringRef name) const {
    return !pattern_ || pattern_->match(name) || pattern_->match(name.substr(0, name.find('<')));
  }

 private:
  std::optional<llvm::GlobPattern> pattern_;
};

std::string plainName(const std::string& mangled) {
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(mangled.c_str())) return mangled;
  const std::unique_ptr<char, void (*)(void*)> name(demangler.getFunctionName(nullptr, nullptr), std::free);
  return name ? name.get() : mangled;
}

}  // namespace

void keepKernels(Report& report, const std::string& glob) {
  if (glob.empty()) return;
  const KernelFilter filter(glob);
  std::erase_if(report.kernels, [&](const KernelReport& kernel) { return !filter.keeps(kernel.name); });
  std::erase_if(report.findings,
                [&](const Finding& finding) { return !finding.kernel || !filter.keeps(*finding.kernel); });
}

std::vector<LaunchShape> shapesToCount(Recording& recording, const Report* report, const std::string& glob) {
  struct Candidate {
    const RecordedLaunch* launch = nullptr;
    double microseconds = 0;
    int rankInKernel = 0;
  };
  const KernelFilter filter(glob);
  std::vector<Candidate> candidates;
  for (const RecordedLaunch& launch : recording.launches) {
    const std::optional<Timing> timing = timingOf(launch);  // a kernel that never finished would hang again
    const bool wanted = report ? kernelOf(*report, recording.device, launch) != nullptr
                               : filter.keeps(plainName(launch.shape.mangledName));
    if (timing && wanted) candidates.push_back({&launch, timing->median * launch.count});
  }
  std::ranges::sort(candidates, std::greater(), &Candidate::microseconds);
  std::map<std::string, int> seen;
  for (Candidate& candidate : candidates) candidate.rankInKernel = seen[candidate.launch->shape.mangledName]++;
  std::ranges::sort(candidates, {},
                    [](const Candidate& one) { return std::pair(one.rankInKernel, -one.microseconds); });

  if (candidates.size() > kMaxCountedShapes) {
    addMissing(recording,
               fmt::format("counters of {} past the first {}: choose kernels with --kernel",
                           counted(candidates.size() - kMaxCountedShapes, "launch shape"), kMaxCountedShapes));
    candidates.resize(kMaxCountedShapes);
  }
  std::vector<LaunchShape> shapes(candidates.size());
  std::ranges::transform(candidates, shapes.begin(),
                         [](const Candidate& candidate) { return candidate.launch->shape; });
  return shapes;
}

}  // namespace gpuadvise
