#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "support/files.h"

namespace gpuadvise::cli {

/// A forked process that computes some bytes. It leads a process group and has its own TMPDIR, so that whatever it
/// started and wrote can be removed however it ends. The caller must have only one thread.
class Worker {
 public:
  explicit Worker(const std::function<std::string()>& work);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  pid_t processId() const { return processId_; }
  double seconds() const;

  /// Poll this for `receive`.
  int descriptor() const { return pipe_; }

  /// Takes what has arrived. True when there will be no more.
  bool receive();

  struct Ending {
    std::optional<std::string> result;
    std::string cause;  // where there is no result: "was ended by signal 11 (Segmentation fault)"
  };

  /// Ends the process and all that it started.
  Ending finish();

 private:
  int killAndReap();

  TempDir scratch_;
  pid_t processId_ = 0;
  int pipe_ = -1;
  bool reaped_ = false;
  std::string received_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// The resident memory of every process group on the machine.
std::map<pid_t, std::int64_t> residentBytesByGroup();

}  // namespace gpuadvise::cli
