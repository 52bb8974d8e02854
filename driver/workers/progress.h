#pragma once

#include <cstddef>
#include <string>

namespace gpuadvise::cli {

/// A bar on stderr, where that is a terminal. It leaves nothing behind.
class Progress {
 public:
  explicit Progress(std::size_t total);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void show(std::size_t done, const std::string& path);

 private:
  std::size_t total_;
  bool visible_;
  std::string shown_;
};

/// Whether the stream is a terminal that takes escape sequences.
bool isCapableTerminal(int descriptor);

}  // namespace gpuadvise::cli
