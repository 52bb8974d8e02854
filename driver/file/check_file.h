#pragma once

#include "analyzer/model/job.h"
#include "report/report.h"
#include "support/cache.h"

namespace gpuadvise {

struct CheckedFile {
  Report report;  // one file, with the findings of every rule
  Dependencies dependencies;
};

/// Analyses one file in this process and runs the rules. A file that cannot be analysed is reported as failed.
CheckedFile checkFile(const Job& job);

/// Keeps one finding for one cause, across instantiations, launches, architectures and files, and ranks them.
void mergeAndRank(std::vector<Finding>& findings);

}  // namespace gpuadvise
