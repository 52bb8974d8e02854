#pragma once

#include "analyzer/model/analysis.h"
#include "report/report.h"

namespace gpuadvise {

KernelReport reportKernel(const std::string& sourceFile, const TargetAnalysis& target, const KernelAnalysis& kernel);

}  // namespace gpuadvise
