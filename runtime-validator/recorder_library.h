#pragma once

#include <string>

#include "support/files.h"

namespace gpuadvise {

/// The library to inject, linked into a folder beside the toolkit's CUPTI. It finds CUPTI there, so the program's own
/// library path stays as it is.
class RecorderLibrary {
 public:
  /// Throws Error where gpuadvise was built without the recorder.
  explicit RecorderLibrary(const std::string& toolkitRoot);

  std::string path() const;

  /// Why the library cannot be loaded here; empty where it can.
  std::string loadError() const;

 private:
  TempDir folder_;
};

}  // namespace gpuadvise
