// Every expected pair of transactions and ideal was measured on an H100.
#include "analyzer/cost/transactions.h"

#include <catch2/catch.hpp>

using namespace gpuadvise;
using namespace gpuadvise::cost;
using namespace gpuadvise::machine;

namespace {

using Pair = std::pair<int, int>;
using Index = int (*)(int lane);

const ir::Instruction kLoad{.op = ir::Op::Load};
const ir::Instruction kStore{.op = ir::Op::Store};

Lanes addressesOf(Index index, int bytes) {
  Lanes lanes{};
  for (int lane = 0; lane < kWarpSize; ++lane) lanes[lane] = std::uint64_t{1} * index(lane) * bytes;
  return lanes;
}

Pair shared(const ir::Instruction& instruction, int bytes, Index index, Mask mask = kAllLanes,
            const Lanes* source = nullptr) {
  const Cost cost = sharedCost({addressesOf(index, bytes), mask, bytes, instruction, source});
  return {cost.transactions, cost.ideal};
}

Pair global(const ir::Instruction& instruction, int bytes, Index index, Mask mask = kAllLanes,
            const Lanes* target = nullptr) {
  LineUses lines;
  const Cost cost = globalCost({addressesOf(index, bytes), mask, bytes, instruction, target}, lines);
  return {cost.transactions, cost.ideal};
}

int own(int lane) { return lane; }
int same(int /*lane*/) { return 0; }
int twice(int lane) { return lane * 2; }
int pairs(int lane) { return lane / 2; }

}  // namespace

TEST_CASE("global ideals count every lane's bytes") {
  CHECK(global(kLoad, 4, [](int lane) { return lane + 1; }) == Pair(5, 4));
  CHECK(global(kLoad, 16, same) == Pair(1, 1));
  CHECK(global(kLoad, 4, [](int lane) { return lane / 8 * 32; }) == Pair(4, 4));
  CHECK(global(kStore, 4, own, 0x55555555) == Pair(4, 2));
}

TEST_CASE("wide shared accesses go in phases") {
  CHECK(shared(kLoad, 8, own) == Pair(2, 2));
  CHECK(shared(kLoad, 16, [](int lane) { return lane % 8 * 4 + lane / 8; }) == Pair(16, 4));
  CHECK(shared(kLoad, 16, [](int lane) { return lane % 8; }) == Pair(4, 4));
  CHECK(shared(kStore, 16, own, 0x1ffff) == Pair(3, 3));
  CHECK(shared(kStore, 16, own, 0x01010101) == Pair(4, 1));
}

TEST_CASE("two phases of a load join where lanes share in pairs without a conflict") {
  CHECK(shared(kLoad, 16, same) == Pair(2, 2));
  CHECK(shared(kStore, 16, same) == Pair(4, 4));
  CHECK(shared(kLoad, 8, pairs) == Pair(1, 1));
  CHECK(shared(kLoad, 8, [](int lane) { return lane / 4 * 2 + lane % 2; }) == Pair(1, 1));
  CHECK(shared(kLoad, 8, [](int lane) { return (lane + 1) / 2; }) == Pair(2, 2));
  CHECK(shared(kLoad, 16, [](int lane) { return lane < 16 ? lane / 2 : lane; }) == Pair(3, 3));
  CHECK(shared(kLoad, 8, [](int lane) { return lane % 2 * 32; }) == Pair(4, 2));
  CHECK(shared({.op = ir::Op::Load, .access = {.matrixLanes = 32}}, 16, same) == Pair(4, 4));
}

TEST_CASE("shared atomics serialise, and float ones retry") {
  const auto fours = [](int lane) { return lane / 4; };
  ir::Instruction add{.op = ir::Op::Atomic, .combiner = ir::Op::Add};
  CHECK(shared(add, 4, fours) == Pair(4, 1));
  add.type = {ir::Type::Kind::Float, 32};
  CHECK(shared(add, 4, fours) == Pair(12, 12));
  CHECK(shared(add, 4, [](int lane) { return lane * 8; }) == Pair(52, 24));
}

TEST_CASE("a cp.async depends on both of its sides") {
  ir::Instruction copy{.op = ir::Op::Store, .access = {.asynchronous = true}};
  const Lanes contiguous = addressesOf(own, 16);
  const Lanes strided = addressesOf(twice, 16);
  CHECK(shared(copy, 16, own, kAllLanes, &strided) == Pair(8, 4));
  copy.access.bypassesL1 = true;
  CHECK(shared(copy, 16, own, kAllLanes, &strided) == Pair(32, 4));
  CHECK(shared(copy, 16, [](int lane) { return lane ^ lane / 8; }, kAllLanes, &contiguous) == Pair(4, 4));
  CHECK(global(copy, 16, own, kAllLanes, &strided) == Pair(32, 16));
}
