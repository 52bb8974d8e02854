#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <functional>
#include <random>
#include <set>

#include "tests/machine/launch.h"

using namespace gpuadvise;
using namespace gpuadvise::testing;

namespace {

struct Thread {
  Dim3 thread;
  Dim3 block;
};

/// A random index expression, both as PTX and as a function of one thread.
class IndexGenerator {
 public:
  explicit IndexGenerator(unsigned seed) : random_(seed) {}

  struct Term {
    std::string reg;
    std::function<std::uint32_t(const Thread&)> value;
  };

  unsigned below(unsigned limit) { return random_() % limit; }

  Term term(int depth) {
    if (depth == 0) return leaf();
    const Term a = term(depth - 1);
    const Term b = term(static_cast<int>(below(depth)));
    const std::uint32_t constant = 1 + below(37);
    const auto combine = [&](const std::string& operation, auto apply) {
      return Term{emit(operation), [=](const Thread& at) -> std::uint32_t { return apply(a.value(at), b.value(at)); }};
    };
    using Word = std::uint32_t;
    const std::string both = a.reg + ", " + b.reg;
    const std::string withConstant = fmt::format("{}, {}", a.reg, constant);
    switch (below(12)) {
      case 0: return combine("add.s32 $, " + both, std::plus{});
      case 1: return combine("sub.s32 $, " + both, std::minus{});
      case 2: return combine("mul.lo.s32 $, " + both, std::multiplies{});
      case 3: return combine("xor.b32 $, " + both, std::bit_xor{});
      case 4: return combine("or.b32 $, " + both, std::bit_or{});
      case 5: return combine("div.u32 $, " + withConstant, [=](Word x, Word) { return x / constant; });
      case 6: return combine("rem.s32 $, " + withConstant, [=](int x, Word) { return x % static_cast<int>(constant); });
      case 7:
        return combine("shl.b32 $, " + withConstant, [=](Word x, Word) { return constant > 31 ? 0 : x << constant; });
      case 8: return combine("shr.s32 $, " + withConstant, [=](int x, Word) { return x >> std::min(constant, 31U); });
      case 9: return combine("min.s32 $, " + both, [](int x, int y) { return std::min(x, y); });
      case 10:
        return combine("mad.lo.s32 $, " + withConstant + ", " + b.reg,
                       [=](Word x, Word y) { return x * constant + y; });
      default:
        code += fmt::format("setp.lt.u32 %p1, {};\n", both);
        return combine("selp.b32 $, " + withConstant + ", %p1", [=](Word x, Word y) { return x < y ? x : constant; });
    }
  }

  std::string code;

 private:
  std::string emit(std::string operation) {
    std::string reg = fmt::format("%r{}", ++registers_);
    code += operation.replace(operation.find('$'), 1, reg) + ";\n";
    return reg;
  }

  Term leaf() {
    const unsigned side = below(2);
    if (below(3) == 0)
      return {emit(fmt::format("mov.u32 $, %ctaid.{}", "xy"[side])), [=](const Thread& at) { return at.block[side]; }};
    return {emit(fmt::format("mov.u32 $, %tid.{}", "xy"[side])), [=](const Thread& at) { return at.thread[side]; }};
  }

  std::mt19937 random_;
  int registers_ = 0;
};

Counts run(const std::string& body, const Dim3& grid, const Dim3& block, const machine::RunOptions& options) {
  Counts total;
  for (const AccessProfile& access : launch(body, {grid, block}, options).accesses) total.add(access.counts);
  return total;
}

}  // namespace

TEST_CASE("the machine agrees with plain C++ on generated index arithmetic") {
  const unsigned seed = GENERATE(range(0U, 300U));
  IndexGenerator generator(seed);
  const IndexGenerator::Term index = generator.term(4);
  const IndexGenerator::Term guard = generator.term(2);
  const Dim3 grid{1 + generator.below(3), 1 + generator.below(2), 1};
  const Dim3 block{1 + generator.below(48), 1 + generator.below(4), 1};
  const std::string body =
      generator.code +
      fmt::format("and.b32 %t2, {}, 3; setp.eq.s32 %p2, %t2, 1; @%p2 bra done; and.b32 %t1, {}, 65535;\n{} done:",
                  guard.reg, index.reg, kStore);
  INFO("seed " << seed << "\n" << body);

  Counts expected;
  for (std::int64_t number = 0; number < grid[0] * grid[1]; ++number) {
    std::map<std::int64_t, std::set<std::uint32_t>> sectorsOfWarp;
    for (std::int64_t thread = 0; thread < block[0] * block[1]; ++thread) {
      const Thread at{{thread % block[0], thread / block[0]}, {number % grid[0], number / grid[0]}};
      if ((guard.value(at) & 3) == 1) continue;
      sectorsOfWarp[thread / kWarpSize].insert((index.value(at) & 65535) * 4 / kSectorBytes);
      ++expected.lanes;
    }
    expected.requests += static_cast<double>(sectorsOfWarp.size());
    for (const auto& [warp, sectors] : sectorsOfWarp) expected.transactions += static_cast<double>(sectors.size());
  }
  const Counts counted = run(body, grid, block, {.sample = false});
  CHECK(counted.requests == expected.requests);
  CHECK(counted.lanes == expected.lanes);
  CHECK(counted.transactions == expected.transactions);
}

TEST_CASE("sampled blocks and skipped iterations add up to what a full run counts") {
  const unsigned seed = GENERATE(range(0U, 40U));
  IndexGenerator random(seed);
  const Dim3 block{std::int64_t{32} << random.below(2), 1, 1};
  const Dim3 grid{20 + random.below(20), 1, 1};
  const std::int64_t threads = grid[0] * block[0] - random.below(32);
  // The loop starts at zero, at the block's index (a triangle) or at the lane's (a ragged end).
  const char* start = std::array{"0", "%ctaid.x", "%laneid"}[seed % 3];
  const std::string body =
      fmt::format(R"(
    mov.u32 %t3, %ctaid.x; mov.u32 %t4, %ntid.x; mov.u32 %t5, %tid.x; mad.lo.s32 %t6, %t3, %t4, %t5;
    setp.ge.s32 %p1, %t6, {}; @%p1 bra done;
    mov.u32 %t7, {}; mul.lo.s32 %t8, %t6, {};
    again: mad.lo.s32 %t1, %t7, {}, %t8; {}
    add.s32 %t7, %t7, {}; setp.lt.s32 %p2, %t7, {}; @%p2 bra again;
    done:)",
                  threads, start, 1 + random.below(3), 1000 + random.below(9), kStore, seed % 3 == 2 ? 32 : 1,
                  seed % 3 == 2 ? 6000 + random.below(99) : 150 + random.below(99));
  INFO("seed " << seed << "\n" << body);

  const Counts full = run(body, grid, block, {.sample = false});
  const Counts sampled = run(body, grid, block, {.steps = 16000});
  CHECK(sampled.requests == Approx(full.requests).epsilon(0.02));
  CHECK(sampled.lanes == Approx(full.lanes).epsilon(0.02));
  CHECK(sampled.transactions == Approx(full.transactions).epsilon(0.03));
}

TEST_CASE("the steps taken do not grow with the grid or a trip count, and an endless loop ends") {
  const auto stepsFor = [](std::int64_t blocks, const std::string& test) {
    return launch("mov.u32 %r1, 0; again: add.s32 %r1, %r1, 1; " + test + " @%p1 bra again;",
                  {{blocks, 1, 1}, {256, 1, 1}});
  };
  const std::int64_t small = stepsFor(1000, "setp.lt.s32 %p1, %r1, 1000;").steps;
  CHECK(stepsFor(2000000000, "setp.lt.s32 %p1, %r1, 2000000000;").steps == small);
  const Profile endless = stepsFor(1000, "setp.eq.s32 %p1, %r1, %r1;");
  CHECK(endless.steps < 2 * machine::RunOptions{}.steps);
  CHECK(endless.caveat == "a loop was too long to follow");
}
