#include "report/adoption/shard.h"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "support/error.h"

namespace gpuadvise {

Shard parseShard(std::string_view text) {
  const auto [index, count] = llvm::StringRef(text).split('/');
  Shard shard;
  if (index.getAsInteger(10, shard.index) || count.getAsInteger(10, shard.count) || shard.index < 1 ||
      shard.index > shard.count) {
    throw Error(fmt::format("--shard takes I/N with I from 1 to N, such as 2/4, not '{}'", text));
  }
  return shard;
}

std::vector<std::string> selectShard(std::vector<std::string> paths, Shard shard) {
  std::sort(paths.begin(), paths.end());
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  // Dealing them out spreads a folder of heavy files over all shards.
  std::vector<std::string> part;
  for (std::size_t i = shard.index - 1; i < paths.size(); i += shard.count) part.push_back(std::move(paths[i]));
  return part;
}

Report mergeReports(std::vector<Report> reports) {
  std::map<std::string, FileReport> files;
  std::map<std::string, std::vector<KernelReport>> kernels;
  std::set<std::tuple<std::string, std::string, std::string, std::string, std::string>> seenKernels;
  std::set<std::tuple<std::string, Range, std::string, std::optional<std::string>, std::string>> seenFindings;
  Report merged;
  for (Report& report : reports) {
    for (const FileReport& file : report.files) {
      FileReport& kept = files.try_emplace(file.path, file).first->second;
      const auto harm = [](const FileReport& one) { return std::pair(one.status, !one.onlyClangRejected); };
      if (file.status != FileStatus::Analyzed && harm(file) > harm(kept)) {
        kept.status = file.status;
        kept.reason = file.reason;
        kept.onlyClangRejected = file.onlyClangRejected;
      }
      for (const std::string& note : file.notes) {
        if (std::ranges::count(kept.notes, note) == 0) kept.notes.push_back(note);
      }
    }
    for (KernelReport& kernel : report.kernels) {
      if (!seenKernels.emplace(kernel.sourceFile, kernel.name, kernel.mangledName, kernel.arch, kernel.card).second)
        continue;
      std::vector<KernelReport>& ofFile = kernels[kernel.sourceFile];
      ofFile.push_back(std::move(kernel));
    }
    for (Finding& finding : report.findings) {
      // Another file's launches may show the same cause on other lines. Ranking joins the two lists.
      if (seenFindings.emplace(finding.rule, finding.range, finding.message, finding.kernel, finding.arch).second ||
          !finding.similar.empty()) {
        merged.findings.push_back(std::move(finding));
      }
    }
  }
  for (auto& [path, file] : files) merged.files.push_back(std::move(file));
  for (auto& [path, ofFile] : kernels) std::ranges::move(ofFile, std::back_inserter(merged.kernels));
  return merged;
}

}  // namespace gpuadvise
