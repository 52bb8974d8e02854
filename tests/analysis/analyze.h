#pragma once

#include <catch2/catch.hpp>

#include <algorithm>

#include "driver/file/check_file.h"
#include "support/files.h"

namespace gpuadvise::testing {

inline Job jobOn(const std::string& arch = "sm_80", const std::string& card = "") {
  return {.targets = {{arch, card}}, .batch = true, .cacheDir = GPUADVISE_TEST_CACHE};
}

/// Fails where the file is not wholly analysed or has no kernel, so that a broken snippet cannot pass as a clean one.
inline Report requireWhole(Report report) {
  INFO(report.files.at(0).reason);
  REQUIRE(report.files.at(0).status == FileStatus::Analyzed);
  REQUIRE(!report.kernels.empty());
  for (const KernelReport& kernel : report.kernels) REQUIRE(!kernel.launches.empty());
  return report;
}

inline Report analyzePath(const std::string& path, Job job = jobOn()) {
  job.path = path;
  return requireWhole(checkFile(job).report);
}

/// The report of a snippet, whatever its status.
inline Report tryText(std::string_view text, Job job = jobOn()) {
  const TempDir folder;
  job.path = folder.file("snippet.cu");
  writeFile(job.path, text);
  return checkFile(job).report;
}

inline Report analyzeText(std::string_view text, const Job& job = jobOn()) { return requireWhole(tryText(text, job)); }

inline const KernelReport& kernelNamed(const Report& report, const std::string& name) {
  const auto found = std::ranges::find(report.kernels, name, &KernelReport::name);
  INFO(name);
  REQUIRE(found != report.kernels.end());
  return *found;
}

/// Fails unless the kernel has exactly one launch.
inline const LaunchReport& launchOf(const Report& report, const std::string& name) {
  const KernelReport& kernel = kernelNamed(report, name);
  INFO(name);
  REQUIRE(kernel.launches.size() == 1);
  return kernel.launches[0];
}

inline const Access& accessOf(const LaunchReport& launch, const std::string& expression) {
  const auto found = std::ranges::find(launch.accesses, expression, &Access::expression);
  INFO(expression);
  REQUIRE(found != launch.accesses.end());
  return *found;
}

}  // namespace gpuadvise::testing
