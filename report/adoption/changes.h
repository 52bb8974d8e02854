#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/model/job.h"
#include "report/report.h"

namespace gpuadvise {

/// Lines `first` to `last` of today's file. A pure deletion lies between two lines and has `last == first - 1`.
struct ChangedLines {
  int first = 0;
  int last = 0;
  bool cosmetic = false;  // only comments and white space differ

  auto operator<=>(const ChangedLines&) const = default;
};

struct FileChange {
  bool whole = false;  // new, deleted, a link, or a submodule with all that is in it
  std::vector<ChangedLines> lines;
};

/// By real, absolute path.
using Changes = std::map<std::string, FileChange>;

/// What differs between the working tree, untracked files included, and the commit where HEAD left `ref`. Throws Error
/// outside a repository and for an unknown `ref`.
Changes changesSince(const std::string& ref, const std::string& workingDirectory);

/// False where neither the job's file nor anything that it could include has changed: it need not be compiled.
bool mayBeTouched(const Job& job, const Changes& changes);

/// Keeps the kernels that the changes touch, and their findings. Files and their failures all stay.
void keepTouched(Report& report, const Changes& changes, const std::string& workingDirectory);

}  // namespace gpuadvise
