#include "analyzer/cost/schedule.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "occupancy/measured.h"

namespace gpuadvise::cost {
namespace {

using namespace measured;
using ir::Op;

// What ptxas 13.0 does: it predicates short branches, and hoists loads while it has registers.
constexpr double kLoopOverhead = 3;  // counter, comparison and branch
constexpr double kLongestPredicatedSide = 7;
constexpr int kRegistersInOtherUse = 12;
constexpr int kLeastRegistersForLoads = 8;

/// A scoreboard. Each value is ready at some cycle of its basic block, and after some number of waits for memory.
class Scheduler {
 public:
  Scheduler(const ir::Program& program, const Profile& profile, int registers)
      : program_(program),
        profile_(profile),
        loops_(countLoops(program, profile)),
        loadRegisters_(std::max(kLeastRegistersForLoads, registers - kRegistersInOtherUse)),
        values_(program.registers.size()),
        isGlobal_(program.instructions.size()) {
    for (const AccessProfile& access : profile.accesses) isGlobal_[access.instruction] = access.space == Space::Global;
  }

  Schedule run() {
    Schedule schedule;
    int loop = -1;
    for (int index = 0; index < std::ssize(program_.blocks); ++index) {
      const ir::Block& block = program_.blocks[index];
      Schedule::Block& out = schedule.blocks.emplace_back(tally(block));
      if (profile_.blockExecutions[index] <= 0) continue;
      if (std::exchange(loop, block.loop) != block.loop) done_.waits = latest_.waits = static_cast<int>(waits_.size());
      out.isPredicated = isPredicatedSide(index);
      if (loop >= 0 && program_.loops[loop].copies > 1 && loops_[loop].trips > program_.loops[loop].copies - 0.5) {
        out.unrolled = program_.loops[loop].copies;
        out.instructions.integer =
            std::max(0.0, out.instructions.integer - (kLoopOverhead - 1) * (1 - 1.0 / out.unrolled));
        out.instructions.other -= 1 - 1.0 / out.unrolled;
      }
      out.cycles = walk(index, out);
    }
    schedule.waits = std::move(waits_);
    return schedule;
  }

 private:
  struct Moment {
    double cycle = 0;
    int waits = 0;

    void join(const Moment& other) { *this = {std::max(cycle, other.cycle), std::max(waits, other.waits)}; }
  };

  Schedule::Block tally(const ir::Block& block) const {
    Schedule::Block out;
    for (int at = block.begin; at < block.end; ++at) {
      const ir::Instruction& instruction = program_.instructions[at];
      out.instructions.add(instruction.cost.pipes);
      out.multiplyAdds[static_cast<int>(instruction.cost.tensorKind)] += instruction.cost.multiplyAdds;
      out.shuffles += instruction.op == Op::Shuffle || instruction.op == Op::Texture ? 1 : 0;
      out.sharedAccesses +=
          instruction.space == ir::StateSpace::Shared && instruction.isAccess() ? instruction.cost.pipes.other : 0;
      out.barriers += instruction.op == Op::Barrier ? 1 : 0;
      if (instruction.op != Op::Sleep || instruction.sources.empty()) continue;
      const ir::Operand& time = instruction.sources[0];
      if (time.isImmediate()) out.sleepNanoseconds += static_cast<double>(time.value);
    }
    return out;
  }

  /// Whether ptxas puts a short side of a branch under a predicate, so that it and its join are part of the block
  /// before.
  bool isPredicatedSide(int index) const {
    const ir::Block& side = program_.blocks[index];
    if (side.predecessors.size() != 1 || side.successors.size() != 1 || side.successors[0] != index + 1 ||
        side.predecessors[0] != index - 1 || program_.blocks[index - 1].join != index + 1 ||
        program_.blocks[index + 1].predecessors.size() != 2)
      return false;
    const auto body = std::span(program_.instructions).subspan(side.begin, side.end - side.begin);
    return tally(side).instructions.total() <= kLongestPredicatedSide &&
           std::ranges::none_of(body, &ir::Instruction::ordersMemory);
  }

  /// Puts a load with the earliest ones that still leave it registers.
  int issue(int at, int earliest) {
    const int words =
        std::max(1, program_.instructions[at].access.asynchronous ? 0 : program_.instructions[at].access.bytes / 4);
    int wait = earliest;
    while (wait < std::ssize(waits_) && words_[wait] + words > loadRegisters_) ++wait;
    if (wait == std::ssize(waits_)) {
      waits_.emplace_back();
      words_.push_back(0);
    }
    waits_[wait].push_back(at);
    words_[wait] += words;
    return wait + 1;
  }

  void place(int at) {
    const ir::Instruction& instruction = program_.instructions[at];
    const bool fences = instruction.cost.hidesBranch || instruction.access.isVolatile ||
                        instruction.op == Op::Barrier || instruction.op == Op::Fence;
    Moment start = done_;
    instruction.forEachRegisterRead([&](int reg) { start.join(values_[reg]); });
    const bool reads = instruction.op == Op::Load || instruction.op == Op::Atomic;
    if (reads && !instruction.access.readOnly && instruction.space != ir::StateSpace::Parameter &&
        instruction.space != ir::StateSpace::Constant) {
      // It stays behind a store that it might alias, which is any through another register.
      for (const auto& [base, stored] : stores_) {
        if (base.first == isGlobal_[at] && base.second != instruction.address.index) start.join(stored);
      }
    }
    Moment end{start.cycle + instruction.cost.latency, start.waits};
    const bool used = instruction.access.asynchronous || program_.isResultRead(instruction);
    if (reads && used && isGlobal_[at]) end.waits = issue(at, start.waits);
    for (const int result : instruction.results) values_[result] = end;

    if (instruction.op == Op::Store) stores_[{isGlobal_[at], instruction.address.index}].join(start);
    if (instruction.cost.pipes.total() > 0) latest_.join({reads ? start.cycle : end.cycle, start.waits});
    if (fences) done_ = latest_;
  }

  double walk(int index, const Schedule::Block& tallied) {
    const ir::Block& block = program_.blocks[index];
    const double begin = latest_.cycle;
    if (!isPredicatedSide(index) && (index == 0 || !isPredicatedSide(index - 1))) {
      done_.join(latest_);
      stores_.clear();
    }
    for (int copy = 0; copy < tallied.unrolled; ++copy) {
      for (int at = block.begin; at < block.end; ++at) place(at);
    }
    // ptxas predicates the short side of a forward branch, so only a loop's branch is sure to be taken.
    const bool loops = std::ranges::any_of(block.successors, [&](int to) { return to <= index; });
    const double chain = (latest_.cycle - begin + (loops ? kBranchLatency : 0)) / tallied.unrolled;
    // A scheduler has 16 lanes for integers and FP64, and 4 for special functions.
    const ir::Pipes& count = tallied.instructions;
    return std::hypot(chain, std::max({count.total(), 2 * count.integer, 2 * count.fp64, 8 * count.special}));
  }

  const ir::Program& program_;
  const Profile& profile_;
  std::vector<LoopCount> loops_;
  int loadRegisters_;
  std::vector<Moment> values_;
  std::vector<bool> isGlobal_;
  std::map<std::pair<bool, int>, Moment> stores_;  // by whether it is global, and its address register
  Moment done_;                                    // nothing may start before it
  Moment latest_;
  std::vector<std::vector<int>> waits_;
  std::vector<int> words_;
};

}  // namespace

Schedule scheduleProgram(const ir::Program& program, const Profile& profile, int registers) {
  return Scheduler(program, profile, registers).run();
}

}  // namespace gpuadvise::cost
