#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <set>

#include "tests/support/ptx.h"

using namespace gpuadvise;
using ir::Op;
using testing::PtxKernel;

namespace {

std::ptrdiff_t countOf(const PtxKernel& kernel, Op op) {
  return std::ranges::count(kernel.program.instructions, op, &ir::Instruction::op);
}

const ir::Instruction& firstOf(const PtxKernel& kernel, Op op) {
  REQUIRE(countOf(kernel, op) > 0);
  return *std::ranges::find(kernel.program.instructions, op, &ir::Instruction::op);
}

const char* const kStridedLoop = R"(
    ld.param.u32 %r2, [n]; mov.u32 %r1, %tid.x;
    again: st.shared.u32 [%r1], %r1; add.s32 %r1, %r1, 128; setp.lt.s32 %p1, %r1, %r2; @%p1 bra again;)";

/// Each level calls the one below twice.
std::string callTree(int depth) {
  std::string text = ".func f0() { .reg .b32 %a; mov.u32 %a, %tid.x; st.shared.u32 [%a], %a; ret; }";
  for (int level = 1; level <= depth; ++level)
    text += fmt::format(".func f{0}() {{ call f{1}; call f{1}; ret; }}", level, level - 1);
  return text;
}

}  // namespace

TEST_CASE("the dump shows blocks, phis and primitives") {
  CHECK(ir::dump(PtxKernel(kStridedLoop).program) == R"(b0:
  jump b1
b1:
  %1 = load.param.u32 [n+0]
  %2 = copy.b32 %tid.x
  jump b2
b2: from b1, b2 in loop 0
  %0 = phi.b32 %tid.x, %3
  store.shared.u32 [%0+0], %0
  %3 = add.s32 %0, 128
  %4 = compare.lt.s32 %3, %1
  branch %4, b2, b3
b3:
  exit
)");
}

TEST_CASE("each register is set once, before every use") {
  const PtxKernel kernel(
      GENERATE(as<std::string>{}, kStridedLoop,
               "mov.u32 %r1, %tid.x; setp.eq.s32 %p1, %r1, 0; @%p1 add.s32 %r1, %r1, 1; st.shared.u32 [%r1], 0;",
               R"(mov.u32 %r1, %tid.x; outer: mov.u32 %r2, %r1;
                                     inner: add.s32 %r2, %r2, 1; setp.eq.s32 %p1, %r2, 77; @%p1 bra out;
                                     setp.lt.s32 %p2, %r2, 50; @%p2 bra inner; add.s32 %r1, %r1, %r2; bra outer;
                                     out: st.shared.u32 [%r1], %r2;)"));
  const ir::Program& program = kernel.program;
  INFO(ir::dump(program));
  std::set<int> defined;
  for (int at = 0; at < std::ssize(program.instructions); ++at) {
    const ir::Instruction& instruction = program.instructions[at];
    for (const int result : instruction.results) CHECK(defined.insert(result).second);
    for (int way = 0; way < std::ssize(instruction.sources); ++way) {
      if (!instruction.sources[way].isRegister()) continue;
      const int definition = program.registers[instruction.sources[way].index].definition;
      const int block = program.blockOf[at];
      CHECK(program.dominates(program.blockOf[definition],
                              instruction.op == Op::Phi ? program.blocks[block].predecessors[way] : block));
      CHECK((definition < at || instruction.op == Op::Phi));
    }
  }
  CHECK(defined.size() >= 3);
}

TEST_CASE("a loop knows its induction and its test") {
  const PtxKernel kernel(kStridedLoop);
  REQUIRE(kernel.program.loops.size() == 1);
  const ir::Loop& loop = kernel.program.loops[0];
  CHECK(loop.inductions == std::vector{firstOf(kernel, Op::Phi).results[0]});
  REQUIRE(loop.tests.size() == 1);
  CHECK(loop.tests[0].exits);
  CHECK(loop.writesShared);
  CHECK_FALSE(loop.carriesOthers);
}

TEST_CASE("a value depends on what decides it, through branches too") {
  const auto [body, expected] = GENERATE(table<const char*, ir::Dependence>({
      {"mov.u32 %r1, 8;", 0},
      {"mov.u32 %r1, %tid.y;", ir::onThread(1)},
      {"ld.param.u32 %r2, [n]; mov.u32 %r3, %ctaid.x; mul.lo.s32 %r1, %r2, %r3;", ir::kOnParameter | ir::onBlock(0)},
      {"mov.u32 %r2, %tid.x; setp.eq.s32 %p1, %r2, 0; mov.u32 %r1, 4; @%p1 bra done; mov.u32 %r1, 8; done:",
       ir::onThread(0)},
  }));
  INFO(body);
  const PtxKernel kernel(std::string(body) + " st.shared.u32 [%r1], 0;");
  CHECK(kernel.program.dependenceOf(firstOf(kernel, Op::Store).address) == expected);
}

TEST_CASE("only what decides an address or a branch steers") {
  const PtxKernel kernel(R"(ld.param.u64 %rd1, [data]; ld.global.f32 %f1, [%rd1]; mul.f32 %f2, %f1, %f1;
                            add.s64 %rd2, %rd1, 64; st.global.f32 [%rd2], %f2;)");
  CHECK(kernel.program.registers[firstOf(kernel, Op::Add).results[0]].steers);
  CHECK_FALSE(kernel.program.registers[firstOf(kernel, Op::FMul).results[0]].steers);
}

TEST_CASE("calls are inlined, up to a bound") {
  const PtxKernel small("call f3;", callTree(3));
  CHECK(countOf(small, Op::Store) == 8);
  CHECK(countOf(small, Op::Call) == 0);
  const PtxKernel huge("call f30;", callTree(30));
  CHECK(countOf(huge, Op::Call) > 0);
  CHECK(huge.program.instructions.size() < 200000);
}

TEST_CASE("a recursive call stays a call") {
  const PtxKernel kernel("call f;", ".func f() { call f; ret; }");
  CHECK(countOf(kernel, Op::Call) == 1);
}
