#include "analyzer/cost/workload.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>

#include "analyzer/cost/access_cost.h"
#include "analyzer/cost/critical_path.h"
#include "analyzer/cost/pipeline.h"
#include "analyzer/machine/probe.h"

namespace gpuadvise::cost {
namespace {

constexpr double kSpillBytes = 4;
constexpr double kSectorsInSpill = kSpillBytes * kWarpSize / kSectorBytes;

int heaviestBlock(const Schedule& schedule, const Profile& profile) {
  const auto weight = [&](int block) {
    const Schedule::Block& counts = schedule.blocks[block];
    // One wgmma outweighs any number of instructions around it.
    return profile.blockExecutions[block] *
           (counts.instructions.total() + counts.multiplyAdds[static_cast<int>(TensorKind::Group)]);
  };
  int heaviest = 0;
  for (int block = 1; block < std::ssize(schedule.blocks); ++block) {
    if (weight(block) > weight(heaviest)) heaviest = block;
  }
  return heaviest;
}

/// The warps that get as far as the kernel's main work. With barriers, all of them take part, unless some only
/// fill stages.
double busyWarps(const ir::Program& program, const Schedule& schedule, const Profile& profile,
                 const std::vector<LoopCount>& loops, bool isSpecialised) {
  const int heaviest = heaviestBlock(schedule, profile);
  double warps = profile.blockExecutions[heaviest];
  for (int loop = program.blocks[heaviest].loop; loop >= 0; loop = program.loops[loop].parent)
    warps = loops[loop].entries;
  for (int block = 0; block < std::ssize(schedule.blocks); ++block) {
    if (schedule.blocks[block].barriers > 0 && !isSpecialised)
      warps = std::max(warps, std::min(profile.warps, profile.blockExecutions[block]));
  }
  return warps;
}

/// The warps of an inner block whose first thread passes the bounds checks before any loop.
int warpsPastGuards(const machine::Context& context, int heaviest) {
  const ir::Program& program = context.program;
  const Dim3& grid = context.input.grid;
  const Dim3& size = context.input.block;
  machine::Probe probe(context);
  int warps = 0;
  for (std::int64_t first = 0; first < size[0] * size[1] * size[2]; first += kWarpSize) {
    probe.place(0, {(grid[0] - 1) / 2, (grid[1] - 1) / 2, (grid[2] - 1) / 2}, machine::threadAt(size, first));
    int index = 0;
    while (index >= 0 && index < heaviest && program.blocks[index].loop < 0) {
      for (const int at : program.blocks[index].evaluated) probe.run(at);
      const int next = probe.leave(index).value_or(machine::Probe::kExited);
      index = next > index ? next : machine::Probe::kExited;
    }
    warps += index >= 0 && index <= heaviest ? 1 : 0;
  }
  return warps;
}

double asHalfProducts(const Card& card, TensorKind kind, double multiplyAdds) {
  const double rate = tensorRate(card, kind);
  return rate > 0 ? multiplyAdds * card.rates.tensorFma / rate : 0;
}

void addInstructions(const Card& card, const Schedule& schedule, const Profile& profile,
                     const std::vector<double>& critical, Workload& work) {
  work.instructions.tensorFma = profile.describedProducts;
  work.hasWideProducts = profile.describedProducts > 0;
  for (std::size_t index = 0; index < schedule.blocks.size(); ++index) {
    const Schedule::Block& block = schedule.blocks[index];
    const double runs = profile.blockExecutions[block.isPredicated ? index - 1 : index];
    work.instructions.issued += runs * block.instructions.total();
    work.instructions.fp32 += runs * block.instructions.fp32;
    work.instructions.fp64 += runs * block.instructions.fp64;
    work.instructions.integer += runs * block.instructions.integer;
    work.instructions.special += runs * block.instructions.special;
    for (const auto [kind, count] : llvm::enumerate(block.multiplyAdds))
      work.instructions.tensorFma += runs * asHalfProducts(card, static_cast<TensorKind>(kind), count);
    // An access that no lane makes still takes its turn.
    work.traffic.sharedCycles += runs * block.shuffles + (runs - profile.blockExecutions[index]) * block.sharedAccesses;
    work.path.barriers += critical[index] * block.barriers;
  }
}

void addPath(const Card& card, const Schedule& schedule, const PipelineLoops& pipeline,
             const std::vector<double>& critical, const std::vector<Misses>& misses, Workload& work) {
  std::vector<double> cycles(critical.size());
  for (const auto [index, block] : llvm::enumerate(schedule.blocks)) {
    cycles[index] = critical[index] * (block.cycles + block.sleepNanoseconds * card.clockGhz);
    if (!pipeline.contains(static_cast<int>(index))) work.path.cycles += cycles[index];
  }
  work.pipeline = pipeline.describe(cycles, misses, work);
}

/// Spills have no place in the PTX. They are taken to be in the heaviest basic block, where registers are scarcest.
void addSpills(const Resources& resources, double runs, double missing, LaunchCost& cost) {
  const double loads = runs * static_cast<double>(resources.spillLoadBytes) / kSpillBytes;
  const double stores = runs * static_cast<double>(resources.spillStoreBytes) / kSpillBytes;
  cost.spillRequests = loads + stores;
  cost.spillTraffic = localTraffic(loads * kSectorsInSpill, stores * kSectorsInSpill, missing);
  cost.workload.instructions.issued += cost.spillRequests;
  cost.workload.traffic.add(cost.spillTraffic);
}

Residence residenceOf(const Subject& subject, const machine::LaunchInput& input, const Workload& work) {
  const Card& card = *subject.target.card;
  const Architecture& architecture = *subject.target.architecture;
  const auto shared = static_cast<double>(subject.kernel.resources.staticSharedBytes + input.dynamicSharedBytes);
  // From Volta on, the driver sets aside as much as full occupancy needs. Before, the split is fixed.
  const double setAside = architecture.capability < 70 ? architecture.sharedBytesPerSm
                                                       : work.blocksPerSm * (shared + architecture.sharedReservedBytes);
  const double wished = input.carveOutPercent.value_or(0) / 100.0 * architecture.sharedBytesPerSm;
  return {&card, work.blocks, std::min<double>(work.blocksPerSm, std::ceil(work.blocks / card.sms)),
          card.l1Bytes - std::max(setAside, wished)};
}

}  // namespace

Occupancy Subject::occupancyOf(const machine::LaunchInput& input) const {
  return computeOccupancy(*target.architecture, demandOf(input, kernel.resources));
}

LaunchCost buildWorkload(const Subject& subject, const Schedule& schedule, const machine::LaunchInput& input,
                         const Profile& profile, bool warm) {
  const ir::Program& program = subject.program;
  const Card& card = *subject.target.card;
  const machine::Context context(program, input);
  const std::vector<LoopCount> loops = countLoops(program, profile);
  const PipelineLoops pipeline(program, profile);
  LaunchCost cost{&card};
  Workload& work = cost.workload;
  work.blocks = volume(input.grid);
  work.clusterBlocks = input.clusterBlocks();
  work.warpsPerBlock = static_cast<int>(std::ceil(volume(input.block) / kWarpSize));
  work.busyWarpsPerBlock = std::clamp<double>(
      busyWarps(program, schedule, profile, loops, pipeline.isSpecialised()) / work.blocks, 1, work.warpsPerBlock);
  if (!pipeline.isSpecialised())
    work.sparedWarpsPerBlock =
        std::max(0.0, warpsPastGuards(context, heaviestBlock(schedule, profile)) - work.busyWarpsPerBlock);
  work.blocksPerSm = subject.occupancyOf(input).blocksPerSm;

  Residence residence = residenceOf(subject, input, work);
  residence.warm = warm;
  const double localBytes =
      static_cast<double>(subject.kernel.resources.stackBytes) * volume(input.block) * residence.blocksPerSm;
  const double localMissing = localBytes > residence.l1Bytes ? 1 - residence.l1Bytes / localBytes : 0;
  const std::vector<AccessShape> shapes = probeShapes(context, profile, loops);
  std::vector<Misses> misses = findMisses(program, input, profile, shapes, residence);
  for (std::size_t index = 0; index < profile.accesses.size(); ++index) {
    const AccessProfile& access = profile.accesses[index];
    if (access.space == Space::Local) misses[index].waits = localMissing;
    cost.accessCosts.push_back(
        costOf(card, program.instructions[access.instruction], access, shapes[index], misses[index]));
    work.traffic.add(cost.accessCosts.back().actual);
  }

  const std::vector<double> critical = criticalExecutions(program, profile, loops, work);
  addInstructions(card, schedule, profile, critical, work);
  addPath(card, schedule, pipeline, critical, misses, work);
  addWaits(program, schedule, profile, critical, misses, work.path);
  addSpills(subject.kernel.resources, profile.blockExecutions[heaviestBlock(schedule, profile)], localMissing, cost);
  return cost;
}

}  // namespace gpuadvise::cost
