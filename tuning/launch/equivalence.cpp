#include "tuning/launch/equivalence.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "analyzer/machine/probe.h"

namespace gpuadvise::advice {
namespace {

using ir::Op;

constexpr int kLongestIdleThread = 4000;
constexpr double kSamplingError = 0.03;

Dim3 totalsOf(const machine::LaunchInput& input) {
  return {input.grid[0] * input.block[0], input.grid[1] * input.block[1], input.grid[2] * input.block[2]};
}

/// Follows one thread until it writes, or reads an element of its own. Where data decides the way, it counts as busy,
/// unless nothing but partial results lies ahead.
bool isIdle(const ir::Program& program, const Freedom& freedom, machine::Probe& probe) {
  const auto works = [&](int at) {
    const ir::Instruction& instruction = program.instructions[at];
    if (freedom.perItem.contains(at) || instruction.op == Op::Trap || instruction.op == Op::Texture) return true;
    const bool writes = instruction.writesMemory();
    return writes && instruction.space <= ir::StateSpace::Global && !freedom.summaries.contains(at);
  };
  const auto worksFrom = [&](int block) {
    for (int loop = program.blocks[block].loop; loop >= 0; loop = program.loops[loop].parent)
      block = program.loops[loop].header;
    for (int at = program.blocks[block].begin; at < std::ssize(program.instructions); ++at) {
      if (works(at)) return true;
    }
    return false;
  };
  int index = 0;
  for (int steps = 0; steps < kLongestIdleThread;) {
    const ir::Block& block = program.blocks[index];
    for (int at = block.body; at < block.end; ++at) {
      if (works(at) && !probe.skips(program.instructions[at])) return false;
      probe.run(at);
      steps += program.instructions[at].isPrincipal || at + 1 == block.end ? 1 : 0;
    }
    const std::optional<int> next = probe.leave(index);
    if (!next) break;
    if (*next == machine::Probe::kExited) return true;
    index = *next;
  }
  return !worksFrom(index);
}

/// Tries threads whose global index along one axis is from `begin` to `end`, at the borders and the middle of the
/// others.
bool areIdle(const ir::Program& program, const Freedom& freedom, const machine::LaunchInput& input, int axis,
             std::int64_t begin, std::int64_t end) {
  const machine::Context context(program, input);
  machine::Probe probe(context);
  const Dim3 totals = totalsOf(input);
  std::set<Dim3> places;
  for (const std::int64_t along : {begin, begin + 1, begin + (end - begin) / 2, end - 1}) {
    for (const double across : {0.0, 0.25, 0.5, 1.0}) {
      Dim3 place{};
      for (int other = 0; other < 3; ++other)
        place[other] = std::llround(across * static_cast<double>(totals[other] - 1));
      place[axis] = std::min(along, end - 1);
      places.insert(place);
    }
  }
  return std::ranges::all_of(places, [&](const Dim3& place) {
    const Dim3& size = input.block;
    probe.place(0, {place[0] / size[0], place[1] / size[1], place[2] / size[2]},
                {place[0] % size[0], place[1] % size[1], place[2] % size[2]});
    return isIdle(program, freedom, probe);
  });
}

using Tally = std::map<std::pair<std::int64_t, AccessKind>, double>;

/// The lanes that touch each buffer, leaving out what every thread or block reads for itself.
Tally tallyElements(const Freedom& freedom, const Profile& profile) {
  Tally lanes;
  for (const AccessProfile& access : profile.accesses) {
    if (access.space != Space::Global || access.counts.lanes <= 0) continue;
    const bool follows = freedom.perItem.contains(access.instruction);
    const bool counts = access.kind == AccessKind::Load ? follows : !freedom.summaries.contains(access.instruction);
    if (counts || access.kind != AccessKind::Load)
      lanes[{access.object, access.kind}] += counts ? access.counts.lanes * access.bytesPerLane : 0;
  }
  return lanes;
}

/// A reduction that was written for fewer threads never reads what the others leave.
bool leavesSharedUnread(const Profile& profile) {
  std::map<std::int64_t, std::pair<std::int64_t, std::int64_t>> readAndWritten;
  for (const AccessProfile& access : profile.accesses) {
    if (access.space != Space::Shared || access.counts.lanes <= 0) continue;
    auto& [read, written] = readAndWritten[access.object];
    std::int64_t& end = access.kind == AccessKind::Load ? read : written;
    end = std::max(end, access.highestOffset);
  }
  return std::ranges::any_of(readAndWritten,
                             [](const auto& entry) { return entry.second.second > entry.second.first; });
}

/// A shared array whose used length stays holds items, not partial results. Every store to it is then work, also
/// where one thread is meant for each, as in the stages of an FFT.
bool changesWorkOnSharedItems(const Profile& present, const Profile& other) {
  const auto storesOf = [](const Profile& profile) {
    std::map<std::int64_t, std::pair<std::int64_t, double>> endAndBytes;
    for (const AccessProfile& access : profile.accesses) {
      if (access.space != Space::Shared || access.kind != AccessKind::Store) continue;
      auto& [end, bytes] = endAndBytes[access.object];
      end = std::max(end, access.highestOffset);
      bytes += access.counts.lanes * access.bytesPerLane;
    }
    return endAndBytes;
  };
  auto after = storesOf(other);
  return std::ranges::any_of(storesOf(present), [&](const auto& entry) {
    const auto& [end, bytes] = entry.second;
    return after[entry.first].first == end && std::abs(after[entry.first].second - bytes) > kSamplingError * bytes;
  });
}

}  // namespace

std::string compareShapes(const ir::Program& program, const Freedom& freedom, const machine::LaunchInput& present,
                          const machine::LaunchInput& other) {
  if (freedom.needsWholeWarps && (present.block[0] % kWarpSize != 0 || other.block[0] % kWarpSize != 0)) {
    return "the lanes of a warp work together, and would be other threads";
  }
  if (freedom.cooperates && !std::has_single_bit(static_cast<std::uint64_t>(volume(other.block)))) {
    return "threads combine their results, which may need a power of two";
  }
  if (!freedom.mayGrow && volume(other.block) > volume(present.block))
    return "its shuffles are written for fewer warps";
  if (freedom.uses24Bits && std::max(present.grid[0], other.grid[0]) >= 1 << 23)
    return "a block's index would not fit 24 bits";
  if (freedom.keepsGrid)
    return other.grid == present.grid ? "" : "each block has work of its own, and the grid would change";

  const Dim3 before = totalsOf(present);
  const Dim3 after = totalsOf(other);
  for (int axis = 0; axis < 3; ++axis) {
    if (before[axis] == after[axis] || (freedom.stridesOverGrid && present.block[axis] != other.block[axis])) continue;
    if (freedom.keepsTotal) return "the number of threads is part of the result, and would change";
    if (present.block[axis] == other.block[axis]) return "the grid would change along another axis";
    if (after[axis] > before[axis] && !areIdle(program, freedom, other, axis, before[axis], after[axis])) {
      return "it adds threads that no bounds check stops";
    }
    if (after[axis] < before[axis] && !areIdle(program, freedom, present, axis, after[axis], before[axis])) {
      return "the grid would leave elements out";
    }
  }
  return {};
}

bool guardsItsIndex(const ir::Program& program, const Freedom& freedom, const machine::LaunchInput& launch) {
  const Dim3 totals = totalsOf(launch);
  for (int axis = 0; axis < 3; ++axis) {
    if (launch.block[axis] > 1 && !areIdle(program, freedom, launch, axis, totals[axis], totals[axis] + 1))
      return false;
  }
  return true;
}

bool needsRunning(const Freedom& freedom) {
  return freedom.cooperates || freedom.stridesOverGrid || freedom.stridesOverBlock;
}

std::string compareRuns(const Freedom& freedom, const Profile& present, const Profile& other) {
  for (const AccessProfile& access : other.accesses) {
    if (access.space == Space::Shared && access.basis == Basis::Unknown && access.kind != AccessKind::Atomic) {
      return fmt::format("data decides where it goes in '{}', so it could not be checked", access.base);
    }
  }
  if (leavesSharedUnread(other)) return "what some threads put in shared memory would never be read";
  if (freedom.keepsGrid && changesWorkOnSharedItems(present, other))
    return "it would not do the same work in shared memory";
  const auto same = [](const auto& a, const auto& b) {
    return a.first == b.first && std::abs(a.second - b.second) <= kSamplingError * a.second;
  };
  if (!std::ranges::equal(tallyElements(freedom, present), tallyElements(freedom, other), same))
    return "it would not touch the same elements";
  return {};
}

}  // namespace gpuadvise::advice
