#include "analyzer/warp/warp_runner.h"

#include <algorithm>
#include <utility>

#include "analyzer/warp/arithmetic.h"
#include "analyzer/warp/sampling.h"
#include "analyzer/warp/statements.h"

namespace gpuadvise::warp {
namespace {

using ptx::Opcode;
using ptx::Special;

constexpr std::int64_t kIterationsOnData = 4;
constexpr std::int64_t kMostSamples = 8;
constexpr std::int64_t kMostPlainIterations = 4096;

Special offsetBy(Special first, int dimension) { return static_cast<Special>(static_cast<int>(first) + dimension); }

}  // namespace

WarpRunner::WarpRunner(const ptx::Program& program, const LaunchInput& input, const RunOptions& options)
    : program_(program),
      input_(input),
      options_(options),
      addresses_(program, input),
      registers_(program, addresses_.variableAddresses()),
      recorder_(program, input, options, addresses_, state_, registers_),
      memory_(program, addresses_, state_, registers_, recorder_),
      inspector_(program, addresses_, state_),
      coverage_(program),
      waiting_(program.blocks.size()),
      arrivedTwice_(program.blocks.size()),
      loopRuns_(program.loops.size()) {
  profile_.blockExecutions.resize(program.blocks.size());
  profile_.blockLanes.resize(program.blocks.size());
  for (int dimension = 0; dimension < 3; ++dimension) {
    registers_.special(offsetBy(Special::TidX, dimension)).fill(0);
    registers_.special(offsetBy(Special::BlockSizeX, dimension)).fill(input.block[dimension]);
    registers_.special(offsetBy(Special::GridSizeX, dimension)).fill(input.grid[dimension]);
  }
  if (input.sharedBytesKnown) registers_.special(Special::DynamicSharedSize).fill(input.dynamicSharedBytes);
  const auto setByLane = [&](Special special, auto valueOf) {
    registers_.special(special).fill(0);
    for (int lane = 0; lane < kWarpSize; ++lane)
      registers_.special(special).lanes[lane] = signExtend(valueOf(Mask{1} << lane), 32);
  };
  setByLane(Special::Lane, firstLane);
  setByLane(Special::LaneMaskEq, [](Mask own) { return own; });
  setByLane(Special::LaneMaskLt, [](Mask own) { return own - 1; });
  setByLane(Special::LaneMaskLe, [](Mask own) { return own | (own - 1); });
  setByLane(Special::LaneMaskGt, [](Mask own) { return ~(own | (own - 1)); });
  setByLane(Special::LaneMaskGe, [](Mask own) { return ~(own - 1); });
}

void WarpRunner::beginBlock(const Dim3& index, int warps, bool inspect) {
  state_.blockIndex = index;
  ++state_.blockSerial;
  for (int dimension = 0; dimension < 3; ++dimension)
    registers_.special(offsetBy(Special::BlockX, dimension)).fill(index[dimension]);
  recorder_.beginBlock();
  inspecting_ = inspect;
  if (inspect) inspector_.beginBlock(warps, warps * kWarpSize >= volume(input_.block));
}

void WarpRunner::endBlock() {
  if (inspecting_) inspector_.endBlock();
}

Mask WarpRunner::setUpThreads(int warp) {
  const auto width = static_cast<int>(input_.block[0]);
  const auto height = static_cast<int>(input_.block[1]);
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const int thread = warp * kWarpSize + lane;
    registers_.special(Special::TidX).lanes[lane] = thread % width;
    registers_.special(Special::TidY).lanes[lane] = thread / width % height;
    registers_.special(Special::TidZ).lanes[lane] = thread / width / height;
  }
  registers_.special(Special::Warp).fill(warp);
  const int threads = std::min(kWarpSize, static_cast<int>(volume(input_.block)) - warp * kWarpSize);
  return kAllLanes >> (kWarpSize - threads);
}

std::int64_t WarpRunner::runWarp(int warp, double weight, std::int64_t budget) {
  state_ = {.blockIndex = state_.blockIndex,
            .blockSerial = state_.blockSerial,
            .warpSerial = state_.warpSerial + 1,
            .firstThread = warp * kWarpSize,
            .weight = weight};
  doubtfulUntil_ = forkedUntil_ = lanesDoubtfulUntil_ = scatteredUntil_ = 0;
  steps_ = 0;
  budget_ = budget;
  waiting_[0] = setUpThreads(warp);
  memory_.beginWarp(inspecting_ ? &inspector_ : nullptr);
  if (inspecting_) inspector_.beginWarp(waiting_[0]);
  runBlocks(0, static_cast<int>(program_.blocks.size()) - 1, -1);
  profile_.warps += weight;
  profile_.steps += steps_;
  return steps_;
}

void WarpRunner::runBlocks(int first, int last, int loop) {
  for (int index = first; index <= last; ++index) {
    if (const int inner = program_.blocks[index].loop; inner != loop) {
      runLoop(inner);
      index = program_.loops[inner].last;
    } else if (waiting_[index] != 0) {
      runBlock(index, std::exchange(waiting_[index], 0));
    }
  }
}

void WarpRunner::runSamples(int index, LoopSkipper& skipper, std::int64_t iterations, std::int64_t count, bool warmUp) {
  const ptx::Loop& loop = program_.loops[index];
  const WarpState before = state_;
  state_.sampling = true;
  state_.drifted |= loop.carriesOthers;
  const auto runIteration = [&](std::int64_t iteration, std::int64_t weight) {
    skipper.jump(iteration, waiting_[loop.header]);
    state_.weight = before.weight * static_cast<double>(weight);
    state_.repetitions = before.repetitions * static_cast<double>(weight);
    runBlocks(loop.header, loop.last, index);
  };
  std::int64_t next = 0;
  for (const Sample& sample : spreadSamples(iterations, count)) {
    // The iteration before, with no weight, leaves in the cache what this one would find there.
    if (warmUp && sample.index > next) runIteration(sample.index - 1, 0);
    runIteration(sample.index, sample.weight);
    next = sample.index + 1;
  }
  skipper.jump(iterations, waiting_[loop.header]);
  state_.weight = before.weight;
  state_.repetitions = before.repetitions;
  state_.sampling = before.sampling;
}

void WarpRunner::runLoop(int index) {
  const ptx::Loop& loop = program_.loops[index];
  const auto hasLanes = [](Mask mask) { return mask != 0; };
  if (std::none_of(waiting_.begin() + loop.header, waiting_.begin() + loop.last + 1, hasLanes)) return;
  const Mask entered = waiting_[loop.header];
  LoopRun& run = loopRuns_[index] = {};
  LoopSkipper skipper(program_, loop, registers_);
  recorder_.enterLoop(index);
  const bool warmUp = loop.innermost && loop.hasGlobalLoad;
  std::int64_t measureAt = 2;
  std::int64_t lastCost = 1;
  bool counted = false;
  for (std::int64_t iteration = 0; iteration == 0 || waiting_[loop.header] != 0; ++iteration) {
    if (options_.sample && iteration == measureAt) {
      const std::optional<std::int64_t> ahead = skipper.measure(waiting_[loop.header]);
      const std::int64_t affordable = (budget_ - steps_) / (4 * lastCost * (warmUp ? 2 : 1));
      const auto count = static_cast<std::int64_t>(
          std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(affordable, 1, kMostSamples)));
      const bool skips = ahead && *ahead > 2 * count;
      if (skips) runSamples(index, skipper, *ahead, count, warmUp);
      counted = ahead.has_value();
      measureAt = iteration + (ahead ? (skips ? 0 : *ahead) + 4 : iteration);
    }
    if (options_.sample && iteration == measureAt - 1) skipper.remember();

    const bool overBudget =
        options_.sample && (steps_ > (counted || iteration < 3 ? 8 : 2) * budget_ || iteration >= kMostPlainIterations);
    const bool endsOnData = run.leftOnData && !counted && iteration + 1 >= kIterationsOnData;
    run.mustLeave = overBudget || endsOnData;
    const std::int64_t before = steps_;
    runBlocks(loop.header, loop.last, index);
    lastCost = std::max<std::int64_t>(1, steps_ - before);
    if (!run.mustLeave || std::exchange(waiting_[loop.header], 0) == 0) continue;
    state_.cutShort |= !endsOnData;
    if (!endsOnData) profile_.caveat = "a loop was too long to follow";
  }
  if (!run.leftOnData && !run.mustLeave) return;
  if (profile_.caveat.empty() && run.leftOnData) profile_.caveat = "data decides the length of a loop";
  for (const int reg : loop.liveOut) registers_.forget(reg, entered, run.leftOnLaneData);
}

void WarpRunner::updateDoubt(int block) {
  for (int* until : {&doubtfulUntil_, &forkedUntil_, &lanesDoubtfulUntil_, &scatteredUntil_}) {
    if (block >= *until) *until = 0;
  }
  state_.doubtful = doubtfulUntil_ != 0;
  state_.forked = forkedUntil_ != 0;
  state_.lanesDoubtful = lanesDoubtfulUntil_ != 0;
}

void WarpRunner::runBlock(int index, Mask mask) {
  const ptx::Block& block = program_.blocks[index];
  if (const Mask twice = std::exchange(arrivedTwice_[index], 0)) {
    for (const int reg : block.merged) registers_.forget(reg, twice, scatteredUntil_ != 0);
  }
  updateDoubt(index);
  profile_.blockExecutions[index] += state_.weight;
  profile_.blockLanes[index] += state_.weight * std::popcount(mask);
  steps_ += std::ssize(block.evaluated) + 1;
  for (const int at : block.evaluated) runInstruction(at, mask);
  leaveBlock(index, mask);
}

void WarpRunner::runInstruction(int index, Mask mask) {
  const ptx::Instruction& instruction = program_.instructions[index];
  Mask unsure = 0;
  if (instruction.guard.isRegister()) {
    const Register& guard = registers_.read(instruction.guard, 0);
    unsure = mask & guard.unknown;
    mask &= guard.nonZero() | unsure;
    if (mask == 0) return;
  }
  if (instruction.isPure()) {
    if (coverage_.watches(index)) coverage_.observe(index, registers_, mask);
    evaluatePure(program_, index, addresses_, registers_, mask);
  } else if (instruction.isAccess()) {
    memory_.run(index, mask, unsure == 0);
  } else {
    if (inspecting_ && instruction.opcode == Opcode::Barrier) inspector_.barrier(index, mask);
    if (inspecting_ && instruction.opcode != Opcode::ActiveMask) inspector_.warpBarrier();
    evaluateAcrossLanes(instruction, registers_, mask, unsure == 0 && scatteredUntil_ == 0);
  }
  if (unsure != 0) instruction.forEachResult([&](int result) { registers_.forget(result, unsure, true); });
}

void WarpRunner::send(int from, int to, Mask mask) {
  const int loop = program_.blocks[to].loop;
  const bool goesBack = to <= from;
  if (goesBack && (loop < 0 || program_.loops[loop].header != to || !program_.loops[loop].contains(from))) return;
  if (!goesBack) arrivedTwice_[to] |= waiting_[to] & mask;
  waiting_[to] |= mask;
}

void WarpRunner::doubt(int index, Mask lanes, bool scattered) {
  const ptx::Block& block = program_.blocks[index];
  const ptx::Instruction& last = program_.instructions[block.end - 1];
  const auto leavesAtOnce = [&](int to) {
    return program_.instructions[program_.blocks[to].begin].opcode == Opcode::Exit;
  };
  doubtfulUntil_ = std::max(doubtfulUntil_, block.join);
  if (block.loop >= 0 || std::ranges::none_of(block.successors, leavesAtOnce) || scattered)
    forkedUntil_ = std::max(forkedUntil_, block.join);
  if (scattered) scatteredUntil_ = std::max(scatteredUntil_, block.join);
  if (scattered || (program_.dependenceOf(last.guard) & ptx::kOnThread) != 0) {
    lanesDoubtfulUntil_ = std::max(lanesDoubtfulUntil_, block.join);
    if (inspecting_) inspector_.branch(block.end - 1, lanes, lanes);
  }
  for (int loop = block.loop; loop >= 0; loop = program_.loops[loop].parent) {
    if (std::ranges::all_of(block.successors, [&](int to) { return program_.loops[loop].contains(to); })) break;
    loopRuns_[loop].leftOnData = true;
    loopRuns_[loop].leftOnLaneData |= scattered;
  }
}

void WarpRunner::leaveByTable(int index, Mask mask) {
  const ptx::Instruction& branch = program_.instructions[program_.blocks[index].end - 1];
  const Register& choice = registers_.read(branch.sources[0], 0);
  if (const Mask unsure = mask & choice.unknown) {
    doubt(index, unsure, (choice.scattered & unsure) != 0);
    for (const int target : branch.targets) send(index, target, unsure);
  }
  forEachLane(mask & ~choice.unknown, [&](int lane) {
    const std::uint64_t entry = zeroExtend(choice.lanes[lane], 32);
    if (entry < branch.targets.size()) send(index, branch.targets[entry], Mask{1} << lane);
  });
}

void WarpRunner::leaveBlock(int index, Mask mask) {
  const ptx::Block& block = program_.blocks[index];
  const ptx::Instruction& last = program_.instructions[block.end - 1];
  if (last.opcode == Opcode::IndirectBranch) {
    leaveByTable(index, mask);
    return;
  }
  if (!last.endsBlock() || !last.guard.isRegister()) {
    if (!block.successors.empty()) send(index, block.successors[0], mask);
    return;
  }
  const Register& guard = registers_.read(last.guard, 0);
  const Mask unsure = mask & guard.unknown;
  const bool scattered = (guard.scattered & unsure) != 0;
  Mask taken = (mask & guard.nonZero()) | unsure;
  Mask onward = (mask & ~guard.nonZero()) | unsure;
  if (unsure != 0 && block.rareSuccessor >= 0) {
    (block.rareSuccessor == block.successors[0] ? taken : onward) &= ~unsure;
    if (block.join < std::ssize(program_.blocks) && !program_.blocks[block.rareSuccessor].deadEnd) {
      arrivedTwice_[block.join] |= unsure;
      if (scattered) scatteredUntil_ = std::max(scatteredUntil_, block.join);
    }
  } else if (unsure != 0 && last.opcode != Opcode::Trap) {
    doubt(index, unsure, scattered);
  } else if (inspecting_) {
    inspector_.branch(block.end - 1, taken, onward);
  }
  if (block.loop >= 0 && loopRuns_[block.loop].mustLeave) {
    const ptx::Loop& loop = program_.loops[block.loop];
    const auto isExit = [&](int to) { return !loop.contains(to) && !program_.blocks[to].deadEnd; };
    if (isExit(block.successors.front())) taken = mask;
    if (isExit(block.successors.back())) onward = mask;
  }
  if (!last.targets.empty()) send(index, last.targets[0], taken);
  send(index, block.successors.back(), onward);
}

Profile WarpRunner::finish() {
  profile_.accesses = recorder_.finish();
  profile_.uncovered = coverage_.finish(input_);
  inspector_.finish(profile_);
  if (options_.inspect) profile_.statements = summariseStatements(program_, profile_, inspector_.splittingBranches());
  return std::move(profile_);
}

}  // namespace gpuadvise::warp
