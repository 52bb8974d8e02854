#include "analyzer/machine/lanes.h"

namespace gpuadvise::machine {

bool Register::isUniform(Mask mask) const {
  if ((scattered & mask) != 0) return false;
  if (mask == 0) return true;
  const ir::Word first = lanes[firstLane(mask)];
  for (Mask left = mask; left != 0; left &= left - 1) {
    if (lanes[firstLane(left)] != first) return false;
  }
  return true;
}

Mask Register::nonZero() const {
  Mask mask = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) mask |= Mask{lanes[lane] != 0} << lane;
  return mask;
}

void Register::assign(const Register& from, Mask mask) {
  if (mask == kAllLanes) {
    *this = from;
    return;
  }
  forEachLane(mask, [&](int lane) { lanes[lane] = from.lanes[lane]; });
  unknown = (unknown & ~mask) | (from.unknown & mask);
  scattered = (scattered & ~mask) | (from.scattered & mask);
  evidence = from.evidence;
}

}  // namespace gpuadvise::machine
