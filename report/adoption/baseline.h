#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "report/report.h"

namespace gpuadvise {

/// An accepted finding. It has no line number and no figure, so it outlives edits around it.
struct BaselineEntry {
  std::string file;  // absolute; stored relative to the baseline's folder
  std::string rule;
  std::string kernel;        // without template arguments; empty in host code
  std::string code;          // the finding's line, without comments and white space
  bool error = false;        // a finding that has since become an error is new
  bool withSimilar = false;  // it accepts the lines that its finding stands for too, as entries of early releases did

  auto operator<=>(const BaselineEntry&) const = default;
};

using Baseline = std::vector<BaselineEntry>;

/// Throws Error for a file that is missing, damaged or of a newer version. Call it before the analysis, to fail early.
Baseline readBaseline(const std::string& path);

/// Removes the findings that the baseline accepts, one line for each entry, and returns how many.
std::size_t applyBaseline(Report& report, const Baseline& baseline, const std::string& workingDirectory);

/// Records the report's findings, atomically. Entries of an existing baseline for code that this report does not cover
/// are kept. Returns the number of entries. Throws Error, also where `path` holds something other than a baseline.
std::size_t writeBaseline(const std::string& path, const Report& report, const std::string& workingDirectory);

}  // namespace gpuadvise
