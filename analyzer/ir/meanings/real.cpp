#include "analyzer/ir/meanings/real.h"

#include "analyzer/ir/meanings/costs.h"
#include "analyzer/ir/meanings/modifiers.h"
#include "analyzer/ir/meanings/table.h"

// Floating-point arithmetic.
namespace gpuadvise::ir {
namespace {

using Kind = Type::Kind;

std::int64_t signOf(Type type) { return static_cast<std::int64_t>(~std::uint64_t{0} << (type.bits - 1)); }

Term onReals(Lowering& l, Op op, std::span<const Term> in) {
  Instruction instruction = realPrimitive(l.form(), op, in[0].type);
  const bool statesRounding = l.has("rn") || instruction.rounding != Rounding::Nearest;
  if (op <= Op::FMul && !statesRounding) instruction.precision = Precision::MayFuse;
  for (const Term& source : in) instruction.sources.push_back(source.operand);
  return l.emit(std::move(instruction), in[0].type);
}

template <Op kOp>
void arithmetic(Lowering& l) {
  l.outForEachPart([&](std::span<const Term> in) {
    const Term value = onReals(l, kOp, in);
    return l.has("relu") ? rectified(value) : value;
  });
}

/// With `.approx.ftz`, only the upper word of a double is read.
Term argument(Lowering& l) {
  const Term value = l.in(0);
  return value.type.isDouble() && l.has("ftz") ? (value.as(Kind::Bits) & ~std::int64_t{0xffff'ffff}).as(kF64) : value;
}

void reciprocalRoot(Lowering& l) { l.out(onReals(l, Op::Rsqrt, std::array{argument(l)})); }

void reciprocal(Lowering& l) {
  const Term one = l.in(0).constant(l.type().isDouble() ? 0x3ff0'0000'0000'0000 : 0x3f80'0000);
  l.out(onReals(l, Op::FDiv, std::array{one, argument(l)}));
}

Term magnitude(const Term& value) { return (value.as(Kind::Bits) & ~signOf(value.type)).as(value.type); }

Term withSign(const Term& value, const Term& sign) {
  const Term bit = sign.as(Kind::Bits) & signOf(value.type);
  return (magnitude(value).as(Kind::Bits) | bit).as(value.type);
}

/// It multiplies by the reciprocal, which is zero for a divisor above 2^126.
void divideQuickly(Lowering& l) {
  const Term divisor = l.in(1);
  const Term isHuge = compare(kGreater, magnitude(divisor), 0x7e80'0000);
  const Term infinity = withSign(divisor.constant(0x7f80'0000), divisor);
  l.out(onReals(l, Op::FDiv, std::array{l.in(0), select(isHuge, infinity, divisor)}));
}

template <Op kOp>
void extreme(Lowering& l) {
  l.outForEachPart([&](std::span<const Term> in) {
    const auto source = [&](std::size_t at) { return l.has("abs") ? magnitude(in[at]) : in[at]; };
    Term result = source(0);
    for (std::size_t at = 1; at < in.size(); ++at) {
      const std::array pair{result, source(at)};
      result = onReals(l, kOp, pair);
      if (l.has("NaN"))
        result = select(compare(kUnordered, pair[0], pair[1]), result.constant(~signOf(result.type)), result);
    }
    if (!l.has("xorsign")) return result;
    const Term withBothSigns = withSign(result, in[0].as(Kind::Bits) ^ in[1]);
    return select(compare(kUnordered, result, result), result, withBothSigns);
  });
}

void testClass(Lowering& l) {
  const bool isDouble = l.type().isDouble();
  const std::int64_t leastNormal = isDouble ? std::int64_t{1} << 52 : 1 << 23;
  const std::int64_t infinity = (isDouble ? 0x7ff : 0xff) * leastNormal;
  const Term size = magnitude(l.in(0)).as(Kind::Unsigned);
  if (l.has("normal") || l.has("subnormal")) {
    const Term isSubnormal = compare(kLess, size - 1, leastNormal - 1);
    const Term isOther = ~isSubnormal;  // zero counts as normal
    l.out(l.has("subnormal") ? isSubnormal : isOther & compare(kLess, size, infinity));
    return;
  }
  l.out(compare(l.has("finite")     ? kLess
                : l.has("infinite") ? kEqual
                : l.has("number")   ? kLess | kEqual
                                    : kGreater,
                size, infinity));
}

#define ROUND "rn|rz|rm|rp"
#define HALF "f16|f16x2"
#define BFLOAT "bf16|bf16x2"

constexpr auto kRows = std::to_array<Row>({
    {"add [" ROUND "] [ftz] [sat] f32", "T=TT", arithmetic<Op::FAdd>, costs::real},
    {"sub [" ROUND "] [ftz] [sat] f32", "T=TT", arithmetic<Op::FSub>, costs::real},
    {"mul [" ROUND "] [ftz] [sat] f32", "T=TT", arithmetic<Op::FMul>, costs::real},
    {"fma|mad " ROUND " [ftz] [sat] f32", "T=TTT", arithmetic<Op::Fma>, costs::real},
    {"add [" ROUND "] f64", "T=TT", arithmetic<Op::FAdd>, costs::real},
    {"sub [" ROUND "] f64", "T=TT", arithmetic<Op::FSub>, costs::real},
    {"mul [" ROUND "] f64", "T=TT", arithmetic<Op::FMul>, costs::real},
    {"fma|mad " ROUND " f64", "T=TTT", arithmetic<Op::Fma>, costs::real},
    {"add [rn] [ftz] [sat] " HALF, "T=TT", arithmetic<Op::FAdd>, costs::real},
    {"sub [rn] [ftz] [sat] " HALF, "T=TT", arithmetic<Op::FSub>, costs::real},
    {"mul [rn] [ftz] [sat] " HALF, "T=TT", arithmetic<Op::FMul>, costs::real},
    {"fma rn [ftz] [sat] " HALF, "T=TTT", arithmetic<Op::Fma>, costs::real},
    {"fma rn [ftz] relu " HALF, "T=TTT", arithmetic<Op::Fma>, costs::real, 80},
    {"add [rn] " BFLOAT, "T=TT", arithmetic<Op::FAdd>, costs::real, 90},
    {"sub [rn] " BFLOAT, "T=TT", arithmetic<Op::FSub>, costs::real, 90},
    {"mul [rn] " BFLOAT, "T=TT", arithmetic<Op::FMul>, costs::real, 90},
    {"fma rn [relu] " BFLOAT, "T=TTT", arithmetic<Op::Fma>, costs::real, 80},

    {"div " ROUND "|full [ftz] f32", "T=TT", arithmetic<Op::FDiv>, costs::realDivide},
    {"div approx [ftz] f32", "T=TT", divideQuickly, costs::realDivide},
    {"div " ROUND " f64", "T=TT", arithmetic<Op::FDiv>, costs::realDivide},
    {"rcp " ROUND "|approx [ftz] f32", "T=T", reciprocal, costs::reciprocal},
    {"rcp " ROUND " f64", "T=T", reciprocal, costs::reciprocal},
    {"rcp approx ftz f64", "T=T", reciprocal, costs::reciprocal},
    {"sqrt " ROUND "|approx [ftz] f32", "T=T", arithmetic<Op::Sqrt>, costs::root},
    {"sqrt " ROUND " f64", "T=T", arithmetic<Op::Sqrt>, costs::root},
    {"rsqrt approx [ftz] f32|f64", "T=T", reciprocalRoot, costs::special},
    {"ex2 approx [ftz] f32", "T=T", arithmetic<Op::Exp2>, costs::special},
    {"ex2 approx " HALF, "T=T", arithmetic<Op::Exp2>, costs::special},
    {"ex2 approx ftz " BFLOAT, "T=T", arithmetic<Op::Exp2>, costs::special, 90},
    {"lg2 approx [ftz] f32", "T=T", arithmetic<Op::Log2>, costs::special},
    {"sin approx [ftz] f32", "T=T", arithmetic<Op::Sin>, costs::sine},
    {"cos approx [ftz] f32", "T=T", arithmetic<Op::Cos>, costs::sine},
    {"tanh approx f32|" HALF, "T=T", arithmetic<Op::Tanh>, costs::sine},
    {"tanh approx " BFLOAT, "T=T", arithmetic<Op::Tanh>, costs::sine, 90},

    {"neg [ftz] f32|" HALF, "T=T", arithmetic<Op::FNeg>, costs::realSign},
    {"abs [ftz] f32|" HALF, "T=T", arithmetic<Op::FAbs>, costs::realSign},
    {"neg f64", "T=T", arithmetic<Op::FNeg>, costs::realSign},
    {"neg " BFLOAT, "T=T", arithmetic<Op::FNeg>, costs::realSign, 80},
    {"abs f64", "T=T", arithmetic<Op::FAbs>, costs::realSign},
    {"abs " BFLOAT, "T=T", arithmetic<Op::FAbs>, costs::realSign, 80},
    {"copysign f32|f64", "T=TT", [](Lowering& l) { l.out(withSign(l.in(1), l.in(0))); }, costs::real},
    {"testp finite|infinite|number|notanumber|normal|subnormal f32|f64", "p=T", testClass, costs::real},

    {"min [ftz] f32", "T=TT", extreme<Op::FMin>, costs::realExtreme},
    {"min [ftz] NaN f32", "T=TT", extreme<Op::FMin>, costs::realExtreme, 80},
    {"min [ftz] [NaN] " HALF, "T=TT", extreme<Op::FMin>, costs::realExtreme, 80},
    {"max [ftz] f32", "T=TT", extreme<Op::FMax>, costs::realExtreme},
    {"max [ftz] NaN f32", "T=TT", extreme<Op::FMax>, costs::realExtreme, 80},
    {"max [ftz] [NaN] " HALF, "T=TT", extreme<Op::FMax>, costs::realExtreme, 80},
    {"min [NaN] " BFLOAT, "T=TT", extreme<Op::FMin>, costs::realExtreme, 80},
    {"max [NaN] " BFLOAT, "T=TT", extreme<Op::FMax>, costs::realExtreme, 80},
    {"min [ftz] [NaN] xorsign abs f32|" HALF, "T=TT", extreme<Op::FMin>, costs::realExtreme, 86},
    {"max [ftz] [NaN] xorsign abs f32|" HALF, "T=TT", extreme<Op::FMax>, costs::realExtreme, 86},
    {"min [NaN] xorsign abs " BFLOAT, "T=TT", extreme<Op::FMin>, costs::realExtreme, 86},
    {"max [NaN] xorsign abs " BFLOAT, "T=TT", extreme<Op::FMax>, costs::realExtreme, 86},
    {"min [ftz] [NaN] [abs] f32", "T=TTT", extreme<Op::FMin>, costs::realExtreme, 100},
    {"max [ftz] [NaN] [abs] f32", "T=TTT", extreme<Op::FMax>, costs::realExtreme, 100},
    {"min f64", "T=TT", extreme<Op::FMin>, costs::realExtreme},
    {"max f64", "T=TT", extreme<Op::FMax>, costs::realExtreme},
});

}  // namespace

Term rectified(const Term& value) { return select(compare(kLess | kEqual, value, 0), value.constant(0), value); }

std::span<const Row> realRows() { return kRows; }

}  // namespace gpuadvise::ir
