#include "analyzer/ir/meanings/costs.h"
#include "analyzer/ir/meanings/lowering.h"
#include "analyzer/ir/meanings/modifiers.h"
#include "analyzer/ir/meanings/table.h"

// Moves, logic, shifts and fields of bits.
namespace gpuadvise::ir {
namespace {

using Kind = Type::Kind;

void pack(Lowering& l) {
  const Term low = joined(l.in(0), l.in(1));
  l.out(l.sourceCount() == 2 ? low : joined(low, joined(l.in(2), l.in(3))));
}

template <int kParts>
void unpack(Lowering& l) {
  for (int part = 0; part < kParts; ++part) l.out(piece(l.in(0), part, l.type().withBits(l.type().bits / kParts)));
}

// As a difference, it is seen to keep the distances between lanes.
void invert(Lowering& l) { l.out(l.in(0).constant(-1) - l.in(0)); }

/// The function of `inputs` whose truth table is the low bits of `table`.
Term lookUp(std::span<const Term> inputs, unsigned table) {
  const Term& first = inputs[0];
  const unsigned rows = 1U << (inputs.size() - 1);
  const unsigned whenClear = table & ((1U << rows) - 1);
  const unsigned whenSet = table >> rows & ((1U << rows) - 1);
  const auto rest = [&](unsigned half) {
    return inputs.size() > 1 ? lookUp(inputs.subspan(1), half) : first.constant(half != 0 ? -1 : 0);
  };
  if (whenClear == whenSet) return rest(whenSet);
  if (inputs.size() == 1) return whenSet != 0 ? first : ~first;
  if (whenClear == 0) return first & rest(whenSet);
  const Term base = rest(whenClear);
  return base ^ (first & rest(whenClear ^ whenSet));
}

void logicOfThree(Lowering& l) {
  const Operand table = l.in(3).operand;
  if (table.isImmediate()) {
    l.out(lookUp(std::array{l.in(0), l.in(1), l.in(2)}, table.value));
  } else {
    l.giveUp();
  }
}

/// A position or a length, held to 32 by `.clamp` or taken modulo 32 by `.wrap`.
Term limited(Lowering& l, int source) { return l.has("clamp") ? min(l.in(source), 32) : l.in(source) & 31; }

void funnelShift(Lowering& l) {
  const Term both = joined(l.in(0), l.in(1));
  l.out(l.has("l") ? piece(both << limited(l, 2), 1, kB32) : piece(both >> limited(l, 2), 0, kB32));
}

Term ones(const Term& like, const Term& length) { return (like.constant(1) << length) - 1; }

Term lowBits(const Term& value, const Term& length) {
  if (!value.type.isSigned()) return value & ones(value, length);
  const Term unused = max((length.constant(value.type.bits) - length).as(kS32), 0);
  return value << unused >> unused;
}

/// The card reads only the low byte of a 32-bit field's position and length, and all of a 64-bit field's.
Term fieldOperand(Lowering& l, int source) {
  return l.type().bits == 32 ? l.in(source) & 0xff : min(l.in(source), 0xff);
}

void extractField(Lowering& l) {
  const Term shifted = l.in(0) >> fieldOperand(l, 1);
  l.out(lowBits(shifted, fieldOperand(l, 2)));
}

void insertField(Lowering& l) {
  const Term position = fieldOperand(l, 2);
  const Term field = ones(l.in(0), fieldOperand(l, 3)) << position;
  const Term kept = l.in(1) & ~field;
  l.out(kept | (l.in(0) << position & field));
}

void makeMask(Lowering& l) {
  const Term field = ones(l.in(0), limited(l, 1));
  l.out(field << limited(l, 0) & -1);
}

template <Op kOp>
Term count(const Term& value) {
  return value.lowering->emit({.op = kOp, .type = value.type, .sources = {value.operand}}, kU32);
}

void findBit(Lowering& l) {
  const Term value = l.in(0);
  const int bits = value.type.bits;
  const Term zeros = count<Op::Clz>(value.type.isSigned() ? value ^ value >> (bits - 1) : value);
  l.out(l.has("shiftamt") ? select(compare(kLess, zeros, bits), zeros, -1) : zeros.constant(bits - 1) - zeros);
}

/// A mode stands for four selectors, and the low bits of the third source pick one.
Term selectorsOf(Lowering& l) {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 6> kModes{{
      {"f4e", 0x6543'5432'4321'3210},
      {"b4e", 0x0123'7012'6701'5670},
      {"rc8", 0x3333'2222'1111'0000},
      {"ecl", 0x3333'3222'3211'3210},
      {"ecr", 0x3210'2210'1110'0000},
      {"rc16", 0x3232'1010'3232'1010},
  }};
  for (const auto& [mode, selectors] : kModes) {
    if (l.has(mode)) return (Term{&l, Operand::immediate(selectors), kB64} >> ((l.in(2) & 3) << 4)).to(kB32);
  }
  return l.in(2);
}

void permute(Lowering& l) {
  const Term bytes = joined(l.in(0), l.in(1));
  const Term selectors = selectorsOf(l);
  Term result;
  for (std::int64_t place = 0; place < 4; ++place) {
    const Term selector = selectors >> 4 * place;
    Term byte = (bytes >> ((selector & 7) << 3)).to(kB32);
    // The selector's top bit asks for the byte's sign.
    const Term signs = compare(kLess | kGreater, selector & 8, 0);
    if (signs.operand != Operand::immediate(0)) byte = select(signs, (byte << 24).as(Kind::Signed) >> 31, byte);
    result = place == 0 ? byte & 0xff : result | (byte & 0xff) << 8 * place;
  }
  l.out(result);
}

void changeSpace(Lowering& l, Op op, Type result) {
  const Term address = l.item(1, l.type());
  l.set(0, l.emit({.op = op, .type = result, .space = spaceOf(l.form()), .sources = {address.operand}}, result));
}

template <Op kOp>
void onAddress(Lowering& l) {
  if (l.form().shape != "xx") {
    l.giveUp();
  } else {
    changeSpace(l, kOp, kOp == Op::InSpace ? kPredicate : l.type());
  }
}

#define BITS "b16|b32|b64"
#define SPACE "global|shared|shared::cta|shared::cluster|local|const|param|param::entry"

constexpr auto kRows = std::to_array<Row>({
    {"mov pred|" BITS "|u16|u32|u64|s16|s32|s64|f32|f64", "T=T", [](Lowering& l) { l.out(l.in(0)); }, costs::move},
    {"mov b32|b64", "T={HH}", pack, costs::nothing},
    {"mov b64", "T={QQQQ}", pack, costs::nothing},
    {"mov b32|b64", "{HH}=T", unpack<2>, costs::nothing},
    {"mov b64", "{QQQQ}=T", unpack<4>, costs::nothing},
    {"and pred|" BITS, "T=TT", binary<Op::And>, costs::logic},
    {"or pred|" BITS, "T=TT", binary<Op::Or>, costs::logic},
    {"xor pred|" BITS, "T=TT", binary<Op::Xor>, costs::logic},
    {"not pred", "T=T", [](Lowering& l) { l.out(~l.in(0)); }, costs::logic},
    {"not " BITS, "T=T", invert, costs::logic},
    {"cnot " BITS, "T=T", [](Lowering& l) { l.out(select(compare(kEqual, l.in(0), 0), l.in(0).constant(1), 0)); },
     costs::logic},
    {"lop3 b32", "T=TTTi", logicOfThree, costs::logic},
    {"shl " BITS, "T=Tu", binary<Op::Shl>, costs::shiftLeft},
    {"shr " BITS "|u16|u32|u64|s16|s32|s64", "T=Tu", binary<Op::Shr>, costs::logic},
    {"shf l|r clamp|wrap b32", "T=TTu", funnelShift, costs::logic},
    {"bfe u32|u64|s32|s64", "T=Tuu", extractField, costs::logic},
    {"bfi b32|b64", "T=TTuu", insertField, costs::logic},
    {"szext clamp|wrap u32|s32", "T=Tu", [](Lowering& l) { l.out(lowBits(l.in(0), limited(l, 1))); }, costs::logic},
    {"bmsk clamp|wrap b32", "T=uu", makeMask, costs::logic},
    {"popc b32|b64", "u=T", [](Lowering& l) { l.out(count<Op::Popc>(l.in(0))); }, costs::countBits},
    {"clz b32|b64", "u=T", [](Lowering& l) { l.out(count<Op::Clz>(l.in(0))); }, costs::countBits},
    {"bfind [shiftamt] u32|u64|s32|s64", "u=T", findBit, costs::countBits},
    {"brev b32|b64", "T=T", unary<Op::Brev>, costs::countBits},
    {"prmt b32 [f4e|b4e|rc8|ecl|ecr|rc16]", "T=TTT", permute, costs::logic},

    {"cvta " SPACE " u32|u64", "*", onAddress<Op::ToGeneric>, costs::nothing},
    {"cvta to " SPACE " u32|u64", "*", onAddress<Op::FromGeneric>, costs::nothing},
    {"isspacep " SPACE, "*", onAddress<Op::InSpace>, costs::logic},
    {"fns|createpolicy|getctarank ...", "*", unknown, costs::logic},
});

}  // namespace

std::span<const Row> bitRows() { return kRows; }

}  // namespace gpuadvise::ir
