#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/support/ptx.h"

using namespace gpuadvise;
using testing::PtxKernel;

namespace {

/// A loop that walks along a row of shared memory, with `instructions` in its body. Two of them are loads.
struct Walk {
  int instructions = 50;
  std::string trips = "8";
  int start = 0;
  std::string pragma;

  PtxKernel kernel() const {
    std::string body;
    for (int at = 6; at < instructions; ++at) body += "fma.rn.f32 %f3, %f1, %f2, %f3;";
    return PtxKernel(fmt::format(R"(
        ld.param.u32 %r4, [n]; mov.u32 %r3, %tid.x; shl.b32 %r3, %r3, 7; add.s32 %r1, %r3, {0}; mov.u32 %r2, 0;
        mov.f32 %f3, 0f00000000;
        again: {1} ld.shared.f32 %f1, [%r1+-{0}]; ld.shared.f32 %f2, [%r1+4096]; {2}
        add.s32 %r1, %r1, 4; add.s32 %r2, %r2, 1; setp.ne.s32 %p1, %r2, {3}; @%p1 bra again;
        st.shared.f32 [%r3], %f3;)",
                                 start, pragma, body, trips));
  }

  int copies() const { return kernel().program.loops.at(0).copies; }

  int bytesOfLoad() const {
    const PtxKernel built = kernel();
    const auto load = std::ranges::find(built.program.instructions, ir::StateSpace::Shared, &ir::Instruction::space);
    CHECK(std::max(4, load->access.issuedBytes) == 4 * load->access.joinedIterations);
    return 4 * load->access.joinedIterations;
  }
};

}  // namespace

TEST_CASE("a loop has as many copies as in the machine code of ptxas 13.0") {
  const auto [instructions, trips, copies] = GENERATE(table<int, int, int>({{20, 32, 32},
                                                                            {38, 16, 8},
                                                                            {42, 1024, 8},
                                                                            {50, 8, 8},
                                                                            {50, 12, 6},
                                                                            {50, 16, 5},
                                                                            {50, 32, 5},
                                                                            {50, 64, 4},
                                                                            {58, 32, 4},
                                                                            {68, 16, 4},
                                                                            {80, 4, 4},
                                                                            {80, 8, 1}}));
  CAPTURE(instructions, trips);
  CHECK(Walk{instructions, std::to_string(trips)}.copies() == copies);
}

TEST_CASE("a loop of unknown length has four copies, unless a pragma forbids it") {
  CHECK(Walk{20, "%r4"}.copies() == 4);
  CHECK(Walk{20, "%r4", 0, ".pragma \"nounroll\";"}.copies() == 1);
  CHECK(Walk{20, "8", 0, ".pragma \"nounroll\";"}.copies() == 1);
}

TEST_CASE("shared loads join across the copies of a loop, where their pointer stays aligned") {
  CHECK(Walk{68, "16"}.bytesOfLoad() == 16);
  CHECK(Walk{50, "12"}.bytesOfLoad() == 8);
  CHECK(Walk{50, "16"}.bytesOfLoad() == 4);
  CHECK(Walk{80, "16"}.bytesOfLoad() == 4);
}

TEST_CASE("a pointer that starts off its alignment joins loads only where the loop vanishes") {
  CHECK(Walk{68, "16", 4}.bytesOfLoad() == 4);
  CHECK(Walk{50, "8", 4}.bytesOfLoad() == 16);
}
