#pragma once

#include <vector>

#include "analyzer/cost/access_shape.h"

namespace gpuadvise::cost {

/// An index along which data may be reused.
struct Level {
  int id = 0;
  Axis axis;
};

/// Accesses to one buffer that move alike, as the points of a stencil do. It points into the profile and the
/// shapes.
struct Stream {
  Pattern pattern;
  const AccessShape* shape = nullptr;
  const AccessProfile* first = nullptr;
  std::vector<int> members;
  Counts counts;
  std::vector<Level> loops;
  double extent = 0;
  bool scattered = false;  // data decides each lane's address
  bool bypassesL1 = false;
  bool repeats = false;  // an earlier loop has read or written the same data
  bool rereads = false;  // it has read it

  bool isLoad() const { return first->kind == AccessKind::Load; }
};

std::vector<Stream> findStreams(const ir::Program& program, const machine::LaunchInput& input, const Profile& profile,
                                const std::vector<AccessShape>& shapes);

}  // namespace gpuadvise::cost
