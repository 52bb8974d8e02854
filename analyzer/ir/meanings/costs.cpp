#include "analyzer/ir/meanings/costs.h"

#include <algorithm>
#include <bit>

#include "analyzer/ir/meanings/lowering.h"
#include "analyzer/ir/meanings/modifiers.h"
#include "occupancy/measured.h"

namespace gpuadvise::ir::costs {
namespace {

using namespace measured;

Cost chain(const Pipes& pipes) {
  return {pipes, std::min(1.0, pipes.special) * kSpecialLatency + pipes.fp64 * kFp64Latency +
                     (pipes.fp32 + pipes.integer + pipes.other) * kAluLatency};
}

Cost realChain(const Pipes& pipes) {
  Cost cost = chain(pipes);
  cost.isRealMath = true;
  return cost;
}

Cost withSlowPath(const Pipes& pipes, double latency) {
  return {.pipes = pipes, .latency = latency, .hidesBranch = true, .isRealMath = true};
}

Cost waitFor(double latency) { return {{.other = 1}, latency}; }

bool isWide(const Lowering& l) { return l.type().bits == 64; }
bool isDouble(const Lowering& l) { return l.type().isDouble(); }
bool isApproximate(const Lowering& l) { return l.has("approx") || l.has("full"); }

/// Unless they are flushed, subnormal numbers are tested for, and scaled before and after.
Cost approximation(const Lowering& l) {
  const bool scales = l.has("f32") && !l.has("ftz");
  return realChain(scales ? Pipes{.integer = 1, .fp32 = 2, .special = 1} : Pipes{.special = 1});
}

/// The tensor cores take as many bits in a cycle, whatever the type.
double weightOfInputs(const Lowering& l) {
  if (l.has("tf32")) return 2;
  if (l.has("b1")) return 1.0 / 16;
  if (l.has("s4") || l.has("u4") || l.has("kind::mxf4") || l.has("kind::mxf4nvf4")) return 0.25;
  return l.has("s8") || l.has("u8") || l.has("e4m3") || l.has("e5m2") || l.has("kind::f8f6f4") ? 0.5 : 1;
}

}  // namespace

Cost nothing(const Lowering& /*l*/) { return {}; }

Cost move(const Lowering& l) {
  return l.form().shape == "xx" && l.written(1).kind == Operand::Kind::Special ? chain({.other = 1}) : Cost{};
}

// Logic on predicates is folded into a comparison.
Cost logic(const Lowering& l) { return l.type().isPredicate() ? Cost{} : chain({.integer = isWide(l) ? 2.0 : 1.0}); }

Cost add(const Lowering& l) { return chain(isWide(l) ? Pipes{.integer = 0.5, .fp32 = 0.5} : Pipes{.integer = 1}); }

// Integer multiplications run on the FP32 pipe.
Cost multiply(const Lowering& l) {
  if (l.has("wide")) return chain({.fp32 = 0.5});  // mostly fused with the addition to a pointer
  return chain(isWide(l) ? Pipes{.integer = 1, .fp32 = 3} : Pipes{.fp32 = 1});
}

Cost shiftLeft(const Lowering& /*l*/) { return chain({.integer = 0.5, .fp32 = 0.5}); }

Cost divide(const Lowering& l) {
  if (l.form().shape == "xxx" && l.written(2).isImmediate()) {
    if (std::has_single_bit(static_cast<std::uint64_t>(l.written(2).value))) return chain({.integer = 2});
    return chain(isWide(l) ? Pipes{.integer = 6, .fp32 = 6} : Pipes{.integer = 2, .fp32 = 2});
  }
  const double latency = kIntegerDivideLatency * l.type().bits / 32;
  if (isWide(l)) return {{.integer = 30, .fp32 = 30, .special = 3, .other = 10}, latency};
  return {{.integer = l.type().isSigned() ? 11.0 : 6.0, .fp32 = 7, .special = 3}, latency};
}

Cost countBits(const Lowering& l) { return chain({.special = isWide(l) ? 2.0 : 1.0}); }

Cost convert(const Lowering& l) {
  const Type to = l.type(0);
  const Type from = l.type(1);
  if (!to.isFloat() && !from.isFloat()) return chain({.integer = to.bits > from.bits ? 0.5 : 0});
  const bool quick = to.isFloat() && (from.isFloat() ? to.bits != from.bits : from.bits == 32);
  Cost cost = chain(to.isDouble() || from.isDouble()                 ? Pipes{.fp64 = 1, .special = 1}
                    : to.isFloat() && from.isFloat() && l.has("sat") ? Pipes{.fp32 = 1}
                    : quick                                          ? Pipes{.integer = 1}
                                                                     : Pipes{.special = 1});
  cost.isRealMath = to.isFloat();
  return cost;
}

Cost real(const Lowering& l) { return realChain(isDouble(l) ? Pipes{.fp64 = 1} : Pipes{.fp32 = 1}); }

// It becomes an operand's modifier.
Cost realSign(const Lowering& /*l*/) { return realChain({}); }

Cost realCompare(const Lowering& l) { return realChain(isDouble(l) ? Pipes{.fp64 = 1} : Pipes{.integer = 1}); }

Cost realExtreme(const Lowering& l) {
  return realChain(isDouble(l) ? Pipes{.integer = 3, .fp64 = 1, .other = 1} : Pipes{.integer = 1});
}

Cost realDivide(const Lowering& l) {
  if (isDouble(l))
    return withSlowPath({.integer = 2, .fp32 = 1, .fp64 = 8, .special = 1, .other = 5}, kFp64DivideLatency);
  if (isApproximate(l)) return realChain({.integer = 1, .fp32 = 3, .special = 1});
  return withSlowPath({.integer = 1, .fp32 = 6, .special = 2, .other = 4}, kFp32DivideLatency);
}

Cost root(const Lowering& l) {
  if (isDouble(l)) return withSlowPath({.integer = 3, .fp64 = 8, .special = 1, .other = 6}, kFp64RootLatency);
  if (isApproximate(l)) return approximation(l);
  return withSlowPath({.integer = 2, .fp32 = 4, .special = 1, .other = 4}, kFp32DivideLatency);
}

Cost reciprocal(const Lowering& l) {
  if (!isDouble(l)) return root(l);
  if (isApproximate(l)) return realChain({.special = 1});
  return withSlowPath({.integer = 2, .fp64 = 5, .special = 1, .other = 4}, kFp64RootLatency);
}

Cost special(const Lowering& l) {
  return isDouble(l) ? realChain({.integer = 2, .fp64 = 5, .special = 1, .other = 4}) : approximation(l);
}

Cost sine(const Lowering& /*l*/) { return realChain({.fp32 = 1, .special = 1}); }

Cost issue(const Lowering& /*l*/) { return waitFor(1); }

Cost load(const Lowering& l) {
  switch (spaceOf(l.form())) {
    case StateSpace::Parameter: return {};
    case StateSpace::Constant: return waitFor(kAluLatency);
    case StateSpace::Shared: return waitFor(kSharedLatency);
    default: return waitFor(kL1Latency);
  }
}

Cost store(const Lowering& l) { return spaceOf(l.form()) == StateSpace::Parameter ? Cost{} : issue(l); }

Cost exchange(const Lowering& /*l*/) { return waitFor(kSharedLatency); }

Cost texture(const Lowering& /*l*/) { return waitFor(kL2Latency); }

Cost matrix(const Lowering& l) {
  constexpr int kWarpsInGroup = 4;
  constexpr double kRowsInGroup = 64;
  const auto [m, n, k] = matrixShapeOf(l.form());
  const bool isGroup = l.form().opcode() == "wgmma";
  Cost cost = waitFor(isGroup ? 1 : kTensorLatency);
  // A narrow product waits for its operands: shared memory gives 4 of their rows in a cycle, and a column takes half.
  const double columns = isGroup && l.form().groups.size() > 1 && l.form().groups[1].count == 1
                             ? std::max<double>(n, (kRowsInGroup + n) / 2)
                             : n;
  // Each quarter of the warp has an m8n8k4 of its own.
  const double warpsShare = isGroup ? 1.0 / kWarpsInGroup : m == 8 && k == 4 && !l.has("f64") ? 4 : 1;
  const double forEachColumn = m * k * warpsShare / (l.has("sp") || l.has("sp::ordered_metadata") ? 2 : 1);
  cost.multiplyAdds = forEachColumn * columns * weightOfInputs(l);
  cost.productFlops = 2 * forEachColumn * n;
  constexpr double kFullDepth = 16 * 8 * 16;
  cost.tensorKind = isGroup                          ? TensorKind::Group
                    : l.has("f64")                   ? TensorKind::Double
                    : l.type() != kF32               ? TensorKind::Half
                    : cost.multiplyAdds < kFullDepth ? TensorKind::Short
                                                     : TensorKind::Single;
  return cost;
}

}  // namespace gpuadvise::ir::costs
