#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/launch_config.h"
#include "analyzer/model/profile.h"
#include "analyzer/ptx/program.h"

namespace gpuadvise::warp {

/// One scalar that the host gives. Bytes that no Datum covers are unknown.
struct Datum {
  int offset = 0;
  int bytes = 0;
  std::uint64_t bits = 0;
  Evidence evidence;
  std::string pointerName;  // tells apart two parameters that point into one buffer
};

struct VariableData {
  std::vector<Datum> data;
  bool keepsInitialiser = false;
};

struct Buffer {
  std::string name;
  std::optional<std::int64_t> bytes;
};

struct LaunchInput : LaunchConfig {
  bool sharedBytesKnown = false;           // false: `dynamicSharedBytes` is made up, and bounds nothing
  std::map<int, VariableData> variables;   // parameters too, by index into Module::variables
  std::map<std::int64_t, Buffer> buffers;  // by object number
};

/// Another layout for one shared array, to see whether it cures a conflict.
struct Relayout {
  std::int64_t object = 0;
  std::int64_t rowBytes = 0;
  std::int64_t paddingBytes = 0;     // added to each row
  std::int64_t interleaveBytes = 0;  // or: element i of every row comes before element i + 1 of any
};

struct RunOptions {
  std::int64_t steps = 400000;  // about this many warp instructions are executed, whatever the grid and the loops
  bool inspect = true;          // look for races, uneven barriers and unshared arrays
  bool sample = true;           // false: run every warp and iteration, whatever it costs
  std::optional<Relayout> relayout;
};

/// Runs a sample of the launch's warps. The block must have from 1 to 1024 threads.
Profile execute(const ptx::Program& program, const LaunchInput& input, const RunOptions& options = {});

}  // namespace gpuadvise::warp
