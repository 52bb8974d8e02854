#include "runtime-validator/matching.h"

#include <llvm/ADT/StringRef.h>

#include <filesystem>
#include <tuple>

#include "analyzer/model/kernel_name.h"
#include "support/files.h"

namespace gpuadvise {

bool sameArchitecture(std::string_view first, std::string_view second) {
  const Architecture* architecture = findArchitecture(first);
  const Architecture* other = findArchitecture(second);
  return architecture && other && architecture->capability == other->capability;
}

const Card* cardOf(const Device& device) {
  std::string name = llvm::StringRef(device.name).lower();
  std::erase(name, ' ');
  for (const Card& card : cards()) {
    const std::string_view model = card.name.substr(0, card.name.find('-'));
    if (sameArchitecture(card.arch, device.arch) && card.sms == device.sms && name.find(model) != std::string::npos) {
      return &card;
    }
  }
  return nullptr;
}

int sharedTail(const std::string& first, const std::string& second) {
  int shared = 0;
  for (std::filesystem::path a = first, b = second; a.has_filename() && a.filename() == b.filename(); ++shared) {
    a = a.parent_path();
    b = b.parent_path();
  }
  return shared;
}

bool sameShape(const LaunchReport& predicted, const LaunchShape& measured) {
  return predicted.grid == measured.grid && predicted.block == measured.block &&
         predicted.dynamicSharedBytes == measured.dynamicSharedBytes;
}

const KernelReport* kernelOf(const Report& report, const Device& device, const RecordedLaunch& launch) {
  const std::string name = stableKernelName(launch.shape.mangledName);
  const KernelReport* best = nullptr;
  std::pair<int, bool> bestFit;
  for (const KernelReport& kernel : report.kernels) {
    if (stableKernelName(kernel.mangledName) != name || !sameArchitecture(kernel.arch, device.arch)) continue;
    std::pair fit{0, std::ranges::any_of(kernel.launches, [&](auto& site) { return sameShape(site, launch.shape); })};
    for (const LineCounters& line : launch.lines) {
      fit.first = std::max(fit.first, sharedTail(line.file, kernel.location.file));
    }
    if (!best || fit > bestFit) std::tie(best, bestFit) = std::pair(&kernel, fit);
  }
  return best;
}

std::string shownPath(const std::string& path) {
  return pathBelow(std::filesystem::current_path().string(), path).value_or(path);
}

}  // namespace gpuadvise
