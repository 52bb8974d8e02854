#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

#include "report/report_json.h"
#include "tests/toolchain/workspace.h"

namespace gpuadvise::testing {

struct Outcome {
  int status = 0;
  std::string out;
  std::string log;

  /// For a run with --format json.
  Report report() const {
    if (out.empty()) throw std::runtime_error(log);
    return reportFromJson(out);
  }
};

/// A workspace that is also the working directory, the repository's root and the home of the cache.
class Project : public Workspace {
 public:
  Project() {
    std::filesystem::create_directory(file(".git"));
    std::filesystem::current_path(path());
  }
  ~Project() {
    std::error_code ignored;
    std::filesystem::current_path(previous_, ignored);
  }

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  ScopedVariable cache_{"GPUADVISE_CACHE_DIR", file(".cache")};
};

}  // namespace gpuadvise::testing
