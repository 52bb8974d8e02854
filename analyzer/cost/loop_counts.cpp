#include "analyzer/cost/loop_counts.h"

#include <algorithm>

namespace gpuadvise::cost {

std::vector<LoopCount> countLoops(const ir::Program& program, const Profile& profile) {
  std::vector<LoopCount> counts(program.loops.size());
  for (int from = 0; from < std::ssize(program.blocks); ++from) {
    for (const int to : program.blocks[from].successors) {
      const int loop = program.blocks[to].loop;
      if (to > from && loop >= 0 && program.loops[loop].header == to)
        counts[loop].entries += profile.blockExecutions[from];
    }
  }
  for (int loop = 0; loop < std::ssize(counts); ++loop) {
    const double iterations = profile.blockExecutions[program.loops[loop].header];
    LoopCount& count = counts[loop];
    count.entries = std::min(count.entries > 0 ? count.entries : profile.warps, iterations);
    if (count.entries > 0) count.trips = iterations / count.entries;
  }
  return counts;
}

}  // namespace gpuadvise::cost
