#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/machine/launch.h"

using namespace gpuadvise;
using namespace gpuadvise::testing;

namespace {

/// Records one block of two warps.
struct Trace : machine::Observer {
  struct Step {
    int seat = 0;
    machine::Clock clock{};
  };

  std::vector<Step> sharedStores;
  std::vector<Step> sharedLoads;
  std::map<int, std::optional<std::int64_t>> elementOfThread;  // that kStore writes
  std::string orderLostBecause;

  explicit Trace(const std::string& body) {
    launch("mov.u32 %t2, %tid.x; mov.u32 %t3, tile; mad.lo.s32 %t4, %t2, 4, %t3; setp.lt.u32 %p1, %t2, 32;" + body,
           {.block = {64, 1, 1}}, {}, {this});
  }

  void onAccess(const machine::WarpState& warp, const machine::Access& access) override {
    if (access.space == ir::StateSpace::Shared) {
      (access.instruction.writesMemory() ? sharedStores : sharedLoads).push_back({warp.seat, warp.clock});
    } else if (access.instruction.writesMemory()) {
      machine::forEachLane(access.mask, [&](int lane) {
        elementOfThread[warp.firstThread + lane] =
            access.isKnown() ? std::optional(access.offsetOf(lane) / 4) : std::nullopt;
      });
    }
  }

  void endBlock(const machine::BlockRun& block) override { orderLostBecause = block.orderLostBecause; }

  bool storeHappensBeforeLoad() const {
    REQUIRE(orderLostBecause.empty());
    REQUIRE(sharedStores.size() == 1);
    REQUIRE(sharedLoads.size() == 1);
    const Step& store = sharedStores[0];
    return store.clock[store.seat] <= sharedLoads[0].clock[store.seat];
  }
};

/// The second warp stores and the first loads, so running them in order would be wrong.
std::string handOver(const std::string& start, const std::string& afterStore, const std::string& beforeLoad) {
  return fmt::format("{} @%p1 bra load; st.shared.u32 [%t4], %t2; {} ret; load: {} ld.shared.u32 %t1, [%t4+128]; {}",
                     start, afterStore, beforeLoad, kStore);
}

const char* const kInitialise = "setp.eq.u32 %p2, %t2, 0; @%p2 mbarrier.init.shared.b64 [tile+2048], 32; bar.sync 0;";
const char* const kArrive = "mbarrier.arrive.shared.b64 %rd5, [tile+2048];";

std::string waitFor(int parity) {
  return fmt::format("spin: mbarrier.try_wait.parity.shared.b64 %p3, [tile+2048], {}; @!%p3 bra spin;", parity);
}

}  // namespace

TEST_CASE("values pass through shared memory from one warp to another") {
  const Trace trace(
      fmt::format("mul.lo.s32 %t5, %t2, 3; st.shared.u32 [%t4], %t5; bar.sync 0; mad.lo.s32 %t6, %t2, -4, %t3;"
                  "ld.shared.u32 %t1, [%t6+252]; {}",
                  kStore));
  REQUIRE(trace.elementOfThread.size() == 64);
  for (const auto& [thread, element] : trace.elementOfThread) CHECK(element == 3 * (63 - thread));
}

TEST_CASE("a word of shared memory that may hold something else is unknown") {
  const char* const spoiler = GENERATE(
      "ld.global.u32 %t5, [%rd1]; st.shared.u32 [%t4], %t5;",
      "ld.global.u32 %t5, [%rd1]; add.s32 %t6, %t3, %t5; st.shared.u32 [%t6], 7;", "atom.shared.add.u32 %t5, [%t4], 1;",
      "ld.global.u32 %t5, [%rd1]; setp.eq.s32 %p2, %t5, 0; @%p2 st.shared.u32 [%t4], 7;",
      "cp.async.ca.shared.global [%t4], [%rd1], 4;");
  INFO(spoiler);
  const Trace trace(
      fmt::format("st.shared.u32 [%t4], %t2; {} bar.sync 0; ld.shared.u32 %t1, [%t4]; {}", spoiler, kStore));
  CHECK(trace.elementOfThread.at(5) == std::nullopt);
}

TEST_CASE("a barrier orders a store before a load") {
  const auto [name, body] = GENERATE(table<const char*, std::string>({
      {"of the block", handOver("", "bar.sync 0;", "bar.sync 0;")},
      {"named", handOver("", "bar.arrive 1, 64;", "bar.sync 1, 64;")},
      {"mbarrier", handOver(kInitialise, kArrive, waitFor(0))},
  }));
  INFO(name);
  const Trace trace(body);
  CHECK(trace.storeHappensBeforeLoad());
  CHECK(trace.elementOfThread.at(5) == 37);
}

TEST_CASE("a wait for something else orders nothing") {
  const auto [name, body] = GENERATE(table<const char*, std::string>({
      {"none", handOver("", "", "")},
      {"each warp by itself", handOver("", "bar.sync 1, 32;", "bar.sync 2, 32;")},
      {"the loader only arrives", handOver("", "bar.sync 1, 64;", "bar.arrive 1, 64;")},
      {"the phase before", handOver(kInitialise, kArrive, waitFor(1))},
  }));
  INFO(name);
  CHECK_FALSE(Trace(body).storeHappensBeforeLoad());
}

TEST_CASE("a wait that nothing ends is reported, and the run goes on") {
  const Trace trace(handOver(kInitialise, "", waitFor(0)));
  CHECK(trace.orderLostBecause == "nothing that was followed ends a wait");
  CHECK(trace.elementOfThread.size() == 32);
}
