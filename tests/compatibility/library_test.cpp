// The installed library of b962205. This file stops compiling or linking where a part of it goes or changes its type.
#include <catch2/catch.hpp>

#include "occupancy/architecture.h"
#include "occupancy/card.h"
#include "occupancy/occupancy.h"
#include "occupancy/time_model.h"
#include "occupancy/workload.h"

using namespace gpuadvise;

namespace {

template <class Type, class Owner>
using Member = Type Owner::*;

template <class Type, class... Owners>
constexpr bool allAre(Member<Type, Owners>... /*members*/) {
  return true;
}

static_assert(allAre<std::string_view>(&Architecture::name, &Architecture::suffixes));
static_assert(allAre<int>(&Architecture::capability, &Architecture::threadsPerSm, &Architecture::blocksPerSm,
                          &Architecture::threadsPerBlock, &Architecture::registersPerSm,
                          &Architecture::registersPerBlock, &Architecture::registersPerThread,
                          &Architecture::registerUnit, &Architecture::warpUnit, &Architecture::barriersPerSm,
                          &Architecture::sharedBytesPerSm, &Architecture::sharedBytesPerBlock,
                          &Architecture::sharedUnit, &Architecture::sharedReservedBytes));
static_assert(allAre<long long>(&Architecture::maxGridX));

static_assert(allAre<double>(&PipeRates::issue, &PipeRates::fp32, &PipeRates::fp64, &PipeRates::integer,
                             &PipeRates::special, &PipeRates::tensorFma));
static_assert(allAre<std::string_view>(&Card::name, &Card::title, &Card::arch, &Card::source));
static_assert(allAre<int>(&Card::sms));
static_assert(allAre<double>(&Card::clockGhz, &Card::dramGbPerSecond, &Card::l2Bytes, &Card::l1Bytes,
                             &Card::hostLinkGbPerSecond));
static_assert(allAre<PipeRates>(&Card::rates));

static_assert(allAre<std::int64_t>(&BlockDemand::threads, &BlockDemand::sharedBytes));
static_assert(allAre<int>(&BlockDemand::registersPerThread, &BlockDemand::barriers));
static_assert(allAre<Limiter>(&Cliff::resource));
static_assert(allAre<std::int64_t>(&Cliff::amount));
static_assert(allAre<int>(&Cliff::blocksPerSm));
static_assert(allAre<int>(&Occupancy::blocksPerSm, &Occupancy::warpsPerSm));
static_assert(allAre<double>(&Occupancy::percent));
static_assert(allAre<std::vector<Limiter>>(&Occupancy::limiters));
static_assert(allAre<std::optional<double>>(&Occupancy::waves));
static_assert(allAre<std::vector<Cliff>>(&Occupancy::cliffs));

static_assert(allAre<double>(&TimeEstimate::microseconds));
static_assert(allAre<std::string_view>(&TimeEstimate::bound));
static_assert(allAre<double>(&AtomicStream::sectors, &AtomicStream::spanBytes, &AtomicStream::onOneAddress));
static_assert(allAre<bool>(&AtomicStream::isFloat));

static_assert(allAre<double>(&Instructions::issued, &Instructions::fp32, &Instructions::fp64, &Instructions::integer,
                             &Instructions::special, &Instructions::tensorFma));
static_assert(allAre<double>(&Traffic::l1Cycles, &Traffic::sharedCycles, &Traffic::l2ReadSectors,
                             &Traffic::l2ReadRequests, &Traffic::l2WriteSectors, &Traffic::l2WriteRequests,
                             &Traffic::dramReadBytes, &Traffic::dramWriteBytes, &Traffic::dramScatteredLines,
                             &Traffic::atomicCycles));
static_assert(allAre<double>(&CriticalPath::cycles, &CriticalPath::l2Trips, &CriticalPath::dramTrips,
                             &CriticalPath::linesPerTrip, &CriticalPath::barriers));
static_assert(allAre<double>(&Workload::blocks, &Workload::busyWarpsPerBlock, &Workload::sparedWarpsPerBlock));
static_assert(allAre<int>(&Workload::warpsPerBlock, &Workload::blocksPerSm));
static_assert(allAre<Instructions>(&Workload::instructions));
static_assert(allAre<Traffic>(&Workload::traffic));
static_assert(allAre<CriticalPath>(&Workload::path));

}  // namespace

TEST_CASE("the library's functions of b962205 can be called as they were") {
  const std::span<const Architecture> known = architectures();
  const Architecture* sm80 = findArchitecture(std::string_view("sm_80"));
  REQUIRE(sm80 != nullptr);
  CHECK(!known.empty());

  const std::span<const Card> listed = cards();
  const Card& card = defaultCard(*sm80);
  CHECK(!listed.empty());
  CHECK(findCard(std::string_view("a100")) == &card);
  CHECK(!isMeasured(card));

  const BlockDemand demand{256, 64, 0, 1};
  const Occupancy occupancy = computeOccupancy(*sm80, demand);
  const std::vector<Cliff> cliffs = nearestCliffs(*sm80, demand);
  CHECK(occupancy.percent == 50);
  CHECK(cliffs.at(0).resource == Limiter::Registers);
  CHECK(wavesOf(864.0, occupancy.blocksPerSm, card.sms) == std::optional(2.0));
  CHECK(nameOf(Limiter::Warps) == "warps");
  CHECK(nameOf(Limiter::Blocks) == "blocks");
  CHECK(nameOf(Limiter::Registers) == "registers");
  CHECK(nameOf(Limiter::SharedMemory) == "shared_memory");
  CHECK(nameOf(Limiter::Barriers) == "barriers");

  Traffic traffic;
  traffic.add({.dramReadBytes = 1e9});
  traffic.add({.dramReadBytes = 1e9}, 2.0);
  CHECK(traffic.dramReadBytes == 3e9);
  const TimeEstimate time = predictTime(
      card, Workload{.blocks = 1e5, .warpsPerBlock = 8, .busyWarpsPerBlock = 8, .blocksPerSm = 8, .traffic = traffic});
  CHECK(time.microseconds > 0);
  CHECK(describeBound(std::string_view("dram")) == "DRAM bandwidth");
  CHECK(atomicCycles(card, AtomicStream{1000, 4, 1000, true}) > 0);
}
