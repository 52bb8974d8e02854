#pragma once

#include <optional>

#include "analyzer/model/job.h"
#include "report/report.h"

namespace gpuadvise::tuning {

/// A file of the run.
struct Source {
  Job job;
  std::optional<Report> report;  // before any filter; empty where the run passed over the file or some of its kernels
};

}  // namespace gpuadvise::tuning
