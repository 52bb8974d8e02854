#pragma once

#include <map>
#include <string>

#include "report/report.h"
#include "support/files.h"

namespace gpuadvise {

/// Gives one file one name, however a report spells it.
class RealPaths {
 public:
  explicit RealPaths(std::string workingDirectory) : workingDirectory_(std::move(workingDirectory)) {}

  const std::string& operator()(const std::string& path) const {
    auto [entry, added] = paths_.try_emplace(path);
    if (added) entry->second = realPath(absolutePath(path, workingDirectory_));
    return entry->second;
  }

 private:
  std::string workingDirectory_;
  mutable std::map<std::string, std::string> paths_;
};

inline bool extentHolds(const KernelReport& kernel, const Location& location, const RealPaths& real) {
  for (const Range& range : kernel.extent) {
    const bool within = range.begin.line <= location.line && location.line <= std::max(range.begin.line, range.endLine);
    if (within && real(range.begin.file) == real(location.file)) return true;
  }
  return false;
}

}  // namespace gpuadvise
