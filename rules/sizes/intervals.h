#pragma once

#include <map>
#include <set>
#include <vector>

#include "analyzer/ir/program.h"

namespace gpuadvise::rules {

/// The barrier that a thread passed last.
struct IntervalStart {
  int barrier = -1;  // an instruction; -1 for the kernel's start
  int wrapped = -1;  // the loop that has gone round since, if that loop holds the barrier

  auto operator<=>(const IntervalStart&) const = default;
};

/// For each instruction that accesses memory, the starts of the intervals between barriers that it may lie in.
std::map<int, std::set<IntervalStart>> findIntervals(const ir::Program& program,
                                                     bool (*isBarrier)(const ir::Instruction&));

}  // namespace gpuadvise::rules
