#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/interrupt.h"

namespace gpuadvise {

/// The file's bytes. Throws Error.
std::string readFile(const std::string& path);

/// Empty for anything but a regular file that can be read.
std::optional<std::string> readFileIfPresent(const std::string& path);

/// Like readFile, without a byte-order mark, and with UTF-16 turned into UTF-8.
std::string readText(const std::string& path);

/// Throws Error.
void writeFile(const std::string& path, std::string_view bytes);

/// Leaves the old contents or the new, never a part. Writes through a symbolic link and keeps permissions. Throws
/// Error.
void writeFileAtomically(const std::string& path, std::string_view bytes);

/// `path` as seen from the folder `base` (by default the working directory), without `.` and `..`. A symbolic link is
/// resolved only where `..` follows it.
std::string absolutePath(const std::string& path, const std::string& base = {});

/// With every symbolic link resolved, as far as the path exists.
std::string realPath(const std::string& path);

std::string parentOf(const std::string& path);
bool isFile(const std::string& path);
bool isFolder(const std::string& path);

/// What follows "`folder`/" in `path`; empty where it does not start so.
std::optional<std::string> pathBelow(std::string_view folder, std::string_view path);

/// The real path of the running program.
std::string executablePath();

/// Empty where the variable is not set.
std::string environmentValue(const char* name);

/// A new folder under TMPDIR. It is removed with its contents, also on Ctrl-C.
class TempDir {
 public:
  TempDir();
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string file(std::string_view name) const { return path_ + '/' + std::string(name); }

 private:
  InterruptDelay delay_;
  std::string path_;
};

}  // namespace gpuadvise
