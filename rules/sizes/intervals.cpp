#include "rules/sizes/intervals.h"

namespace gpuadvise::rules {

std::map<int, std::set<IntervalStart>> findIntervals(const ir::Program& program,
                                                     bool (*isBarrier)(const ir::Instruction&)) {
  std::map<int, std::set<IntervalStart>> ofAccess;
  std::vector<std::set<IntervalStart>> atEntry(program.blocks.size());
  atEntry[0] = {{}};
  for (std::set<int> waiting{0}; !waiting.empty();) {
    const int index = waiting.extract(waiting.begin()).value();
    const ir::Block& block = program.blocks[index];
    std::set<IntervalStart> starts = atEntry[index];
    for (int at = block.begin; at < block.end; ++at) {
      if (isBarrier(program.instructions[at])) starts = {{at}};
      if (program.instructions[at].isAccess()) ofAccess[at] = starts;
    }
    for (const int to : block.successors) {
      const int loop = to <= index ? program.blocks[to].loop : -1;
      for (IntervalStart start : starts) {
        if (loop >= 0 && start.barrier >= 0 && program.loops[loop].contains(program.blockOf[start.barrier]))
          start.wrapped = loop;
        if (atEntry[to].insert(start).second) waiting.insert(to);
      }
    }
  }
  return ofAccess;
}

}  // namespace gpuadvise::rules
