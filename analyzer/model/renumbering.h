#pragma once

#include <string>

namespace gpuadvise {

/// Lines of a user's file to which a `#line` gives other numbers, or another name.
struct Renumbering {
  std::string file;
  int first = 0;
  int count = 0;
  std::string claimedFile;  // as it is written, which may be relative
  int claimedFirst = 0;

  /// Whether `path` is `claimedFile`, which a compiler has put below its own working directory.
  bool claims(const std::string& path) const;
};

}  // namespace gpuadvise
