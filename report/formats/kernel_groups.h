#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/report.h"

namespace gpuadvise::output {

/// One launch of one instantiation.
struct Variant {
  const KernelReport* kernel = nullptr;
  const LaunchReport* launch = nullptr;
  int repeats = 1;  // launches with the same shape and figures, this one included
};

/// All that one definition in the source gives on one card. Never empty. Launches that fail come first, then those of
/// instantiations with a finding, then the slowest.
using KernelGroup = std::vector<Variant>;

/// In the report's order. With `everything`, library kernels are included and repeated launches stay apart.
std::vector<KernelGroup> groupKernels(const Report& report, bool everything);

/// "ns::scale<float, 4>" gives "ns::scale".
std::string withoutTemplateArguments(std::string_view name);

/// The predicted time, or 0.
double microsecondsOf(const LaunchReport& launch);

}  // namespace gpuadvise::output
