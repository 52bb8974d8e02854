#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "analyzer/model/job.h"

namespace gpuadvise {

/// The overlay's text for a path, through any links; null where the disk is to be read.
const std::string* findIn(const Overlay& overlay, const std::string& path);

/// The text that the job's compilers see. Throws Error.
std::string sourceText(const Job& job, const std::string& path);

/// The file system as an overlay makes it look, for a compiler that reads only the disk. It is a folder that repeats
/// every absolute path: the overlay's files are written out, and the rest is links to the originals.
class Mirror {
 public:
  /// Makes it below `parent`. A `..` leaves the mirror, except from the folders around `paths` and the overlay's files.
  Mirror(const Overlay& overlay, const std::set<std::string>& paths, const std::string& parent);

  std::string inside(const std::string& path) const { return root_ + path; }

  /// A path, or a compiler's message that starts with one, as it would be without a mirror.
  static std::string outside(std::string_view text);

  /// PTX whose `.file` lines name the originals.
  static std::string outsidePtx(std::string_view ptx);

 private:
  std::string root_;
};

}  // namespace gpuadvise
