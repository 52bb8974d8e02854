#include "report/formats/kernel_groups.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace gpuadvise::output {
namespace {

bool looksTheSame(const Variant& a, const Variant& b) {
  const auto figures = [](const Variant& variant) {
    const LaunchReport& launch = *variant.launch;
    return std::tuple(std::string_view(variant.kernel->name), variant.kernel->resources.registers, launch.grid,
                      launch.block, launch.dynamicSharedBytes, launch.assumed.size(), microsecondsOf(launch));
  };
  return figures(a) == figures(b) && a.launch->unchecked == b.launch->unchecked &&
         a.launch->holdsFor == b.launch->holdsFor;
}

}  // namespace

std::vector<KernelGroup> groupKernels(const Report& report, bool everything) {
  std::vector<KernelGroup> groups;
  std::map<std::tuple<Location, std::string, std::string, std::string>, std::size_t> positions;
  for (const KernelReport& kernel : report.kernels) {
    if ((kernel.library && !everything) || kernel.launches.empty()) continue;
    const auto [position, added] = positions.try_emplace(
        {kernel.location, withoutTemplateArguments(kernel.name), kernel.arch, kernel.card}, groups.size());
    KernelGroup& group = added ? groups.emplace_back() : groups[position->second];
    for (const LaunchReport& launch : kernel.launches) {
      const Variant variant{&kernel, &launch};
      const auto twin = std::ranges::find_if(group, [&](const Variant& seen) { return looksTheSame(seen, variant); });
      if (everything || twin == group.end()) {
        group.push_back(variant);
      } else {
        ++twin->repeats;
      }
    }
  }

  std::set<std::string_view> faulty;
  for (const Finding& finding : report.findings) {
    if (finding.kernel) faulty.insert(*finding.kernel);
  }
  const auto importance = [&](const Variant& variant) {
    return std::tuple(variant.launch->occupancy.blocksPerSm == 0, faulty.contains(variant.kernel->name),
                      microsecondsOf(*variant.launch));
  };
  for (KernelGroup& group : groups) {
    std::sort(group.begin(), group.end(), [&](const Variant& a, const Variant& b) {
      return std::tuple(importance(b), a.kernel, a.launch) < std::tuple(importance(a), b.kernel, b.launch);
    });
  }
  return groups;
}

std::string withoutTemplateArguments(std::string_view name) { return std::string(name.substr(0, name.find('<', 1))); }

double microsecondsOf(const LaunchReport& launch) { return launch.prediction ? launch.prediction->microseconds : 0; }

}  // namespace gpuadvise::output
