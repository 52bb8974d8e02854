#pragma once

#include <map>
#include <string>

#include "bench/chip/trial.h"

namespace gpuadvise::chip {

/// What a card made of the trials. Its file is CBOR, compressed with zstd.
struct Recording {
  struct Entry {
    std::uint64_t inputs = 0;         // their hash
    std::vector<std::uint8_t> bytes;  // by result, then by byte of its register, then by case
  };

  std::string card;
  std::string driver;
  std::string assembler;
  std::map<std::string, Entry> trials;

  void add(const Trial& trial, const Values& inputs, const Values& results);

  /// Throws Error where the trial is missing, or was recorded with other inputs.
  Values resultsOf(const Trial& trial, const Values& inputs) const;
};

void writeRecording(const std::string& path, const Recording& recording);

/// Throws Error.
Recording readRecording(const std::string& path);

/// Values as the kernels' variables hold them.
std::vector<std::uint8_t> bytesOf(const Values& values);

}  // namespace gpuadvise::chip
