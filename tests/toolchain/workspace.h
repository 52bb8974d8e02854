#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>

#include "support/files.h"
#include "support/snapshot.h"

namespace gpuadvise::testing {

/// A temporary folder to put a test's files in. Unlike TempDir, it leaves signals alone.
class Workspace {
 public:
  Workspace() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  ~Workspace() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  const std::string& path() const { return path_; }
  std::string file(const std::string& name) const { return path_ + '/' + name; }

  /// Returns the path, once the clock has moved on: the cache takes a file of the present tick as still being edited.
  std::string write(const std::string& name, std::string_view text) const {
    const std::string path = file(name);
    std::filesystem::create_directories(parentOf(path));
    writeFile(path, text);
    for (const auto written = fileClockNanoseconds(); fileClockNanoseconds() < written + 10'000'000;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return path;
  }

  std::string script(const std::string& name, const std::string& body) const {
    const std::string path = write(name, "#!/bin/sh\n" + body + '\n');
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
  }

 private:
  std::string path_ = realPath(std::filesystem::temp_directory_path()) + "/gpuadvise-test-XXXXXX";
};

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

}  // namespace gpuadvise::testing
