#include "runtime-validator/speedups.h"

#include <llvm/ADT/StringRef.h>

#include "analyzer/toolchain/comments.h"
#include "support/files.h"

namespace gpuadvise {
namespace {

/// The names in the markers between a kernel and the blank line, statement or brace before it.
std::vector<std::string> kernelsFixedBy(const KernelReport& kernel) {
  if (!isFile(kernel.location.file)) return {};
  const std::vector<SourceLine> lines = lexLines(readText(kernel.location.file));
  std::vector<std::string> names;
  for (int index = std::min<int>(kernel.location.line, lines.size()) - 2; index >= 0; --index) {
    const auto& [code, comments] = lines[index];
    if ((code.empty() && comments.empty()) || code.find_first_of(";}") != std::string::npos) break;
    for (llvm::StringRef comment : comments) {
      comment = comment.ltrim("/ \t");
      if (comment.consume_front("validate: fixes ")) names.insert(names.begin(), comment.trim().str());
    }
  }
  return names;
}

llvm::StringRef templateArguments(llvm::StringRef name) { return name.substr(name.find('<')); }

/// A name may leave out its namespaces. Without template arguments, it means those of the fixed kernel.
bool isNamed(llvm::StringRef kernel, const std::string& name, llvm::StringRef fixed) {
  return std::ranges::any_of(std::array{name, name + templateArguments(fixed).str()},
                             [&](const std::string& full) { return kernel == full || kernel.ends_with("::" + full); });
}

}  // namespace

std::vector<Speedup> measuredSpeedups(const std::vector<LaunchComparison>& launches) {
  std::vector<Speedup> speedups;
  std::set<const KernelReport*> seen;
  for (const LaunchComparison& fixed : launches) {
    if (!fixed.timing || !seen.insert(fixed.kernel).second) continue;
    for (const std::string& name : kernelsFixedBy(*fixed.kernel)) {
      const auto slow = std::ranges::find_if(launches, [&](const LaunchComparison& launch) {
        return launch.timing && isNamed(launch.kernel->name, name, fixed.kernel->name);
      });
      if (slow == launches.end()) continue;
      speedups.push_back({slow->kernel->name, fixed.kernel->name, slow->timing->median, fixed.timing->median});
    }
  }
  return speedups;
}

}  // namespace gpuadvise
