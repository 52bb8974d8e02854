#include "occupancy/time_model.h"

#include <catch2/catch.hpp>

using namespace gpuadvise;

namespace {

const Card& h100() { return *findCard("h100-sxm"); }

/// Copies 256 MiB, with `bytes` for each thread.
Workload copy(int threads, double bytes) {
  constexpr double kBytes = 1 << 28;
  Workload work{.blocks = kBytes / bytes / threads, .warpsPerBlock = threads / 32, .busyWarpsPerBlock = threads / 32.0};
  work.blocksPerSm = std::min(32, 2048 / threads);
  work.traffic = {
      .l2ReadSectors = kBytes / 32, .l2WriteSectors = kBytes / 32, .dramReadBytes = kBytes, .dramWriteBytes = kBytes};
  work.path = {.cycles = 80, .dramTrips = 1, .linesPerTrip = bytes / 4};
  return work;
}

Workload arithmetic(double blocks, double Instructions::* pipe) {
  Workload work{.blocks = blocks, .warpsPerBlock = 32, .busyWarpsPerBlock = 32, .blocksPerSm = 2};
  work.instructions.issued = work.instructions.*pipe = blocks * 32 * 1e5;
  work.path.cycles = 1e5;
  return work;
}

}  // namespace

TEST_CASE("a copy is bound by dispatch, then latency, then DRAM, as its blocks carry more") {
  const TimeEstimate tinyBlocks = predictTime(h100(), copy(32, 4));
  CHECK(tinyBlocks.bound == "dispatch");
  CHECK(tinyBlocks.microseconds == Approx(1260).epsilon(0.05));
  CHECK(predictTime(h100(), copy(1024, 1)).bound == "latency");
  const TimeEstimate wide = predictTime(h100(), copy(32, 32));
  CHECK(wide.bound == "dram");
  CHECK(wide.microseconds == Approx(180).epsilon(0.1));
}

TEST_CASE("the fullest SM decides") {
  const auto time = [](double blocks) {
    return predictTime(h100(), arithmetic(blocks, &Instructions::fp32)).microseconds;
  };
  CHECK(time(1) == Approx(time(132)).epsilon(0.01));
  CHECK(time(133) == Approx(2 * time(132)).epsilon(0.02));
  CHECK(time(264) == Approx(time(133)));
}

TEST_CASE("a read in one long wave takes longer than in many short ones") {
  const auto inWaves = [](double waves) {
    constexpr double kBytes = 132.0 * 8 * 64 * 4096;
    Workload work{.blocks = 132 * 8 * waves, .warpsPerBlock = 8, .busyWarpsPerBlock = 8, .blocksPerSm = 8};
    work.traffic = {.l2ReadSectors = kBytes / 32, .dramReadBytes = kBytes};
    work.path = {.cycles = 60 * 32 / waves, .dramTrips = 32 / waves, .linesPerTrip = 8};
    return kBytes / predictTime(h100(), work).microseconds / 1000;
  };
  // dram_read_in_waves in bench/measured/h100-sxm/micro.tsv
  CHECK(inWaves(1) == Approx(2985).epsilon(0.03));
  CHECK(inWaves(8) == Approx(3053).epsilon(0.03));
  CHECK(inWaves(1) < inWaves(8));
}

TEST_CASE("a second busy unit adds time, and an idle one does not") {
  const auto withShared = [](double share) {
    Workload work = arithmetic(1320, &Instructions::fp32);
    work.traffic.sharedCycles = share * work.instructions.fp32 / 4;
    return predictTime(h100(), work).microseconds;
  };
  CHECK(withShared(0.3) / withShared(0) == Approx(1).epsilon(0.005));
  CHECK(withShared(0.9) / withShared(0) == Approx(1.07).epsilon(0.02));
}

TEST_CASE("each pipe has its card's rate") {
  const Card& geforce = *findCard("rtx4090");
  const TimeEstimate single = predictTime(geforce, arithmetic(1280, &Instructions::fp32));
  const TimeEstimate twice = predictTime(geforce, arithmetic(1280, &Instructions::fp64));
  CHECK(single.bound == "fp32");
  CHECK(twice.bound == "fp64");
  CHECK(twice.microseconds / single.microseconds == Approx(64).epsilon(0.02));
}

TEST_CASE("atomics on one address take turns, and spread ones do not") {
  const AtomicStream hot{.sectors = 1e6, .spanBytes = 4, .onOneAddress = 1e6, .isFloat = true};
  const AtomicStream spread{.sectors = 1e6, .spanBytes = 4e6, .onOneAddress = 1, .isFloat = true};
  CHECK(atomicCycles(h100(), hot) / h100().clockGhz / 1e6 == Approx(1.77).epsilon(0.02));
  CHECK(atomicCycles(h100(), spread) / h100().clockGhz / 1e6 == Approx(0.012).epsilon(0.1));
}

TEST_CASE("every card gives a finite time, from an empty launch to the largest grid") {
  for (const Card& card : cards()) {
    CHECK(predictTime(card, {.blocks = 1}).bound == "launch");
    CHECK(std::isfinite(predictTime(card, arithmetic(9e18, &Instructions::fp64)).microseconds));
    CHECK(isMeasured(card) == (card.name == "h100-sxm"));
  }
}

TEST_CASE("waits while a tile is filled are not hidden by the block's other warps") {
  Workload work{.blocks = 132, .warpsPerBlock = 32, .busyWarpsPerBlock = 32, .blocksPerSm = 1};
  work.instructions.issued = work.instructions.fp32 = 132 * 32 * 2e3;
  work.path = {.cycles = 2e3, .l2Trips = 40, .barriers = 1};
  const double hidden = predictTime(h100(), work).microseconds;
  work.path.fillingTrips = 40;
  CHECK(predictTime(h100(), work).microseconds > 1.1 * hidden);
}

TEST_CASE("the loads that fill a tile queue behind other blocks' warps, and only where those keep L1 busy") {
  Card halfRate = h100();
  halfRate.rates.loadStore /= 2;
  Workload work{.blocks = 132000, .warpsPerBlock = 32, .busyWarpsPerBlock = 32, .blocksPerSm = 2};
  work.path = {.cycles = 1e3, .l2Trips = 40, .barriers = 1, .fillingTrips = 40};
  const auto slowdown = [&] {
    return predictTime(halfRate, work).microseconds / predictTime(h100(), work).microseconds;
  };
  CHECK(slowdown() == 1);
  work.traffic.sharedCycles = work.blocks * 1e4;
  CHECK(slowdown() > 1.01);
}
