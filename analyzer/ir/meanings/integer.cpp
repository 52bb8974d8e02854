#include "analyzer/ir/meanings/costs.h"
#include "analyzer/ir/meanings/lowering.h"
#include "analyzer/ir/meanings/table.h"

// Integer arithmetic.
namespace gpuadvise::ir {
namespace {

using Kind = Type::Kind;

Term saturated(const Term& wide) { return min(max(wide, INT32_MIN), INT32_MAX).to(kB32); }

template <Op kOp>
void saturating(Lowering& l) {
  const Term a = l.in(0).to(kS64);
  l.out(saturated(apply(kOp, a, l.in(1).to(kS64))));
}

Term product(Lowering& l) {
  const Term a = l.in(0);
  const Term b = l.in(1);
  if (!l.has("wide")) return apply(l.has("hi") ? Op::MulHigh : Op::Mul, a, b);
  const Type wide = a.type.withBits(a.type.bits * 2);
  const Term left = a.to(wide);
  return left * b.to(wide);
}

Term low24(const Term& value) { return value.type.isSigned() ? value << 8 >> 8 : value & 0xffffff; }

/// The low or the high 32 bits of a product of 48.
Term product24(Lowering& l) {
  const Term a = low24(l.in(0));
  const Term b = low24(l.in(1));
  if (!l.has("hi")) return a * b;
  const Term left = a.to(a.type.withBits(64));
  return (left * b.to(left.type) >> 16).to(kB32).as(a.type);
}

template <Term (*kProduct)(Lowering&)>
void multiply(Lowering& l) {
  const Term value = kProduct(l);
  if (l.sourceCount() == 2) {
    l.out(value);
  } else if (l.has("sat")) {
    const Term wide = value.to(kS64);
    l.out(saturated(wide + l.in(2).to(kS64)));
  } else {
    l.out(value + l.in(2));
  }
}

Term negated(const Term& value) { return value.constant(0) - value; }

template <Op kOp>
void extreme(Lowering& l) {
  l.outForEachPart([&](std::span<const Term> in) {
    const Term value = apply(kOp, in[0], in[1]);
    return l.has("relu") ? max(value, 0) : value;
  });
}

void addDistance(Lowering& l) {
  const Term larger = max(l.in(0), l.in(1));
  l.out(larger - min(l.in(0), l.in(1)) + l.in(2));
}

/// `dp4a` multiplies four bytes by four bytes, and `dp2a` two halves by the low or the high two bytes.
template <int kParts>
void dotProduct(Lowering& l) {
  Term sum = l.in(2);
  for (int part = 0; part < kParts; ++part) {
    const Term a = piece(l.in(0), part, l.type(0).withBits(32 / kParts)).to(kS32);
    const Term b = piece(l.in(1), part + (l.has("hi") ? 2 : 0), l.type(1).withBits(8)).to(kS32);
    sum = sum + a * b;
  }
  l.out(sum);
}

/// An opcode that ends in `c` takes the flag in, and `.cc` gives it out.
void carrying(Lowering& l, Op op, const Term& left, const Term& right) {
  const int flag = op == Op::Add ? Code::kCarry : Code::kBorrow;
  const Term a = left.as(Kind::Unsigned);
  const Term partial = apply(op, a, right);
  const auto wraps = [&](const Term& before, const Term& after) {
    return compare(op == Op::Add ? kLess : kGreater, after, before);
  };
  Term result = partial;
  Term carries = wraps(a, partial);
  if (l.form().opcode().ends_with('c')) {
    result = apply(op, partial, select({&l, Operand::ofRegister(flag), kPredicate}, a.constant(1), 0));
    carries = carries | wraps(partial, result);
  }
  // The program deals with what does not fit, so it is no overflow.
  l.out(result & -1);
  if (!l.has("cc")) return;
  l.setRegister(flag, carries);
  l.setRegister(Code::kCarry + Code::kBorrow - flag, {&l, Operand::unknown(), kPredicate});
}

void addCarrying(Lowering& l) { carrying(l, Op::Add, l.in(0), l.in(1)); }
void subCarrying(Lowering& l) { carrying(l, Op::Sub, l.in(0), l.in(1)); }
void madCarrying(Lowering& l) { carrying(l, Op::Add, product(l), l.in(2)); }

#define INTEGER "u16|u32|u64|s16|s32|s64"
#define WORD "u32|u64|s32|s64"

constexpr auto kRows = std::to_array<Row>({
    {"add " INTEGER, "T=TT", binary<Op::Add>, costs::add},
    {"add u16x2|s16x2", "T=TT", binary<Op::Add>, costs::add, 90},
    {"add sat s32", "T=TT", saturating<Op::Add>, costs::add},
    {"add cc " WORD, "T=TT", addCarrying, costs::add},
    {"addc [cc] " WORD, "T=TT", addCarrying, costs::logic},
    {"sub " INTEGER, "T=TT", binary<Op::Sub>, costs::add},
    {"sub sat s32", "T=TT", saturating<Op::Sub>, costs::add},
    {"sub cc " WORD, "T=TT", subCarrying, costs::add},
    {"subc [cc] " WORD, "T=TT", subCarrying, costs::logic},
    {"mul lo|hi " INTEGER, "T=TT", multiply<product>, costs::multiply},
    {"mul wide u16|u32|s16|s32", "W=TT", multiply<product>, costs::multiply},
    {"mad lo|hi " INTEGER, "T=TTT", multiply<product>, costs::multiply},
    {"mad wide u16|u32|s16|s32", "W=TTW", multiply<product>, costs::multiply},
    {"mad hi sat s32", "T=TTT", multiply<product>, costs::multiply},
    {"mad lo|hi cc " WORD, "T=TTT", madCarrying, costs::multiply},
    {"madc lo|hi [cc] " WORD, "T=TTT", madCarrying, costs::logic},
    {"mul24 lo|hi u32|s32", "T=TT", multiply<product24>, costs::multiply},
    {"mad24 lo|hi u32|s32", "T=TTT", multiply<product24>, costs::multiply},
    {"mad24 hi sat s32", "T=TTT", multiply<product24>, costs::multiply},
    {"div " INTEGER, "T=TT", binary<Op::Div>, costs::divide},
    {"rem " INTEGER, "T=TT", binary<Op::Rem>, costs::divide},
    {"neg s16|s32|s64", "T=T", [](Lowering& l) { l.out(negated(l.in(0))); }, costs::logic},
    {"abs s16|s32|s64", "T=T", [](Lowering& l) { l.out(max(l.in(0), negated(l.in(0)))); }, costs::logic},
    {"min " INTEGER, "T=TT", extreme<Op::Min>, costs::logic},
    {"max " INTEGER, "T=TT", extreme<Op::Max>, costs::logic},
    {"min u16x2|s16x2", "T=TT", extreme<Op::Min>, costs::logic, 90},
    {"max u16x2|s16x2", "T=TT", extreme<Op::Max>, costs::logic, 90},
    {"min relu s32|s16x2", "T=TT", extreme<Op::Min>, costs::logic, 90},
    {"max relu s32|s16x2", "T=TT", extreme<Op::Max>, costs::logic, 90},
    {"sad " INTEGER, "T=TTT", addDistance, costs::logic},
    {"dp4a u32|s32 u32|s32", "T=TST", dotProduct<4>, costs::logic},
    {"dp2a lo|hi u32|s32 u32|s32", "T=TST", dotProduct<2>, costs::logic},

    {"vadd|vsub|vabsdiff|vmin|vmax|vshl|vshr|vmad|vset ...", "*", unknown, costs::logic},
    {"vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2|vset2 ...", "*", unknown, costs::logic},
    {"vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4|vset4 ...", "*", unknown, costs::logic},
});

}  // namespace

std::span<const Row> integerRows() { return kRows; }

}  // namespace gpuadvise::ir
