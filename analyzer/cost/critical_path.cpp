#include "analyzer/cost/critical_path.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace gpuadvise::cost {
namespace {

bool isInvariant(const ir::Program& program, const ir::Loop& loop, const ir::Operand& operand, int depth = 0) {
  constexpr int kDeepest = 4;
  if (!operand.isRegister()) return true;
  const int at = program.registers[operand.index].definition;
  if (!loop.contains(program.blockOf[at])) return true;
  const ir::Instruction& definition = program.instructions[at];
  return depth < kDeepest && definition.isPure() &&
         llvm::all_of(
             definition.sources,
             [&](const ir::Operand& source) { return isInvariant(program, loop, source, depth + 1); });
}

/// Whether the warps that a branch in the loop sends to this block are the same in every iteration, as those that fetch
/// a tile's halo are.
bool takesSameWarps(const ir::Program& program, int block, int loop) {
  const int before = program.blocks[block].dominator;
  const ir::Instruction& branch = program.terminatorOf(before);
  if (program.blocks[before].loop != loop || branch.op != ir::Op::Branch || program.blocks[before].join == block)
    return false;
  return (program.dependenceOf(branch.sources[0]) & ir::kOnThread) != 0 &&
         isInvariant(program, program.loops[loop], branch.sources[0]);
}

/// Whether the load only fills shared memory, so that the block's real work starts after a barrier.
bool fillsTile(const ir::Program& program, const ir::Instruction& load) {
  const auto onlyStores = [&](int reg) {
    return llvm::all_of(program.registers[reg].users, [&](int user) {
      const ir::Instruction& store = program.instructions[user];
      return store.op == ir::Op::Copy || (store.op == ir::Op::Store && store.space == ir::StateSpace::Shared);
    });
  };
  return load.op == ir::Op::Load && !load.access.asynchronous && llvm::all_of(load.results, onlyStores);
}

/// Blocks that read the same data catch up with the one that fetches it. About half of them then wait for DRAM too.
double shareFromDram(const Misses& miss) {
  const double own = miss.dramBytes / (miss.l2Sectors * kSectorBytes);
  return std::midpoint(std::min(1.0, own), std::min(1.0, own * miss.sharers));
}

/// The barriers that a block passes between the first and the last of these loads.
double barriersAmong(const ir::Program& program, const std::vector<int>& loads, const std::vector<double>& critical) {
  int first = static_cast<int>(program.instructions.size());
  int last = 0;
  for (const int load : loads) {
    first = std::min(first, load);
    last = std::max(last, load);
    for (int loop = program.loopOf(load); loop >= 0; loop = program.loops[loop].parent) {
      first = std::min(first, program.blocks[program.loops[loop].header].begin);
      last = std::max(last, program.blocks[program.loops[loop].last].end);
    }
  }
  double barriers = 0;
  for (int at = first; at < last; ++at)
    barriers += program.instructions[at].op == ir::Op::Barrier ? critical[program.blockOf[at]] : 0;
  return barriers;
}

}  // namespace

std::vector<double> criticalExecutions(const ir::Program& program, const Profile& profile,
                                       const std::vector<LoopCount>& loops, const Workload& work) {
  std::vector<double> critical(program.blocks.size());
  const auto within = [&](int block, int loop, double executions) {
    if (loop < 0) return std::min(1.0, executions / work.blocks);
    const int header = program.loops[loop].header;
    const double meeting = program.loops[loop].hasBarrier ? work.busyWarpsPerBlock : 1;
    const double usual = critical[header] * std::min(1.0, meeting * executions / profile.blockExecutions[header]);
    const int before = program.blocks[block].dominator;
    if (program.blocks[before].loop != loop || profile.blockExecutions[before] <= 0 || work.busyWarpsPerBlock <= 1)
      return usual;
    const double warps = takesSameWarps(program, block, loop) ? work.busyWarpsPerBlock : 1;
    return std::max(usual, critical[before] * std::min(1.0, warps * executions / profile.blockExecutions[before]));
  };
  for (int block = 0; block < std::ssize(critical); ++block) {
    const int loop = program.blocks[block].loop;
    if (profile.blockExecutions[block] <= 0) continue;
    const bool isHeader = loop >= 0 && program.loops[loop].header == block;
    critical[block] = isHeader ? loops[loop].trips * within(block, program.loops[loop].parent, loops[loop].entries)
                               : within(block, loop, profile.blockExecutions[block]);
  }
  return critical;
}

void addWaits(const ir::Program& program, const Schedule& schedule, const Profile& profile,
              const std::vector<double>& critical, const std::vector<Misses>& misses, CriticalPath& path) {
  std::vector<int> accessOf(program.instructions.size());
  for (int index = 0; index < std::ssize(profile.accesses); ++index)
    accessOf[profile.accesses[index].instruction] = index;
  double lines = 0;
  std::vector<int> awaited;
  for (const std::vector<int>& loads : schedule.waits) {
    double times = 0;
    double missing = 0;
    std::map<int, std::pair<double, double>> rows;  // how often each is waited for, and its share from DRAM
    for (const int load : loads) {
      const int block = program.blockOf[load];
      const double runs = critical[block] / schedule.blocks[block].unrolled;
      const Misses& miss = misses[accessOf[load]];
      const double waits = program.instructions[load].op == ir::Op::Atomic ? 1 : miss.waits;
      times = std::max(times, runs);
      missing += runs * waits;
      if (miss.l2Sectors > 0) rows[miss.row] = {rows[miss.row].first + runs * waits, shareFromDram(miss)};
      lines += runs * miss.waitedLines;
      if (runs * waits > 0) awaited.push_back(load);
    }
    double fromDram = 0;
    for (const auto& [waits, share] : llvm::make_second_range(rows)) fromDram += std::min(times, waits) * share;
    if (path.barriers > 0 &&
        llvm::all_of(loads, [&](int load) { return fillsTile(program, program.instructions[load]); }))
      path.fillingTrips += std::min(times, missing);
    path.dramTrips += std::min(times, fromDram);
    path.l2Trips += std::min(times, missing) - std::min(times, fromDram);
  }
  path.barriersBetweenTrips = barriersAmong(program, awaited, critical);
  if (lines > 0) path.linesPerTrip = std::max(1.0, lines / (path.l2Trips + path.dramTrips));
}

}  // namespace gpuadvise::cost
