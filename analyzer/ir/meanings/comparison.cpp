#include "analyzer/ir/meanings/costs.h"
#include "analyzer/ir/meanings/lowering.h"
#include "analyzer/ir/meanings/modifiers.h"
#include "analyzer/ir/meanings/table.h"

// Comparisons and choices.
namespace gpuadvise::ir {
namespace {

Relation relationOf(const Form& form) {
  constexpr Relation kOrdered = kLess | kEqual | kGreater;
  // clang-format off
  constexpr auto kRelations = std::to_array<std::pair<std::string_view, Relation>>({
      {"eq", kEqual}, {"ne", kLess | kGreater}, {"lt", kLess}, {"le", kLess | kEqual}, {"gt", kGreater},
      {"ge", kGreater | kEqual}, {"lo", kLess}, {"ls", kLess | kEqual}, {"hi", kGreater}, {"hs", kGreater | kEqual},
      {"num", kOrdered},
  });
  // clang-format on
  for (const auto& [name, relation] : kRelations) {
    if (form.has(name)) return relation;
    if (form.has(std::string(name) + "u")) return relation | kUnordered;
  }
  return kUnordered;
}

Term test(Lowering& l, Relation relation, const Term& a, const Term& b) {
  const Op op = a.type.isFloat() ? Op::FCompare : Op::Compare;
  return l.emit(
      {.op = op, .type = a.type, .relation = relation, .flushes = l.has("ftz"), .sources = {a.operand, b.operand}},
      kPredicate);
}

Term combined(Lowering& l, const Term& outcome) {
  return l.sourceCount() > 2 ? apply(combinerOf(l.form()), outcome, l.in(2)) : outcome;
}

/// A second result combines the opposite outcome, or that of the upper halves.
void setPredicate(Lowering& l) {
  const Relation relation = relationOf(l.form());
  if (partsOf(l.form().words.back()) == 2) {
    const Type half = l.type().withBits(16);
    for (int part = 0; part < 2; ++part) {
      const Term a = piece(l.in(0), part, half);
      l.out(combined(l, test(l, relation, a, piece(l.in(1), part, half))));
    }
    return;
  }
  const Term outcome = test(l, relation, l.in(0), l.in(1));
  l.out(combined(l, outcome));
  if (l.form().groups[0].count == 2) l.out(combined(l, ~outcome));
}

/// True is all ones in an integer, and 1.0 in a float.
void setValue(Lowering& l) {
  const Type type = partsOf(l.form().words.back()) == 2 ? l.type().withBits(16) : l.type();
  const std::int64_t truth = !type.isFloat()                   ? -1
                             : type.kind == Type::Kind::BFloat ? 0x3f80
                             : type.bits == 16                 ? 0x3c00
                                                               : 0x3f80'0000;
  l.outForEachPart([&](std::span<const Term> in) {
    return select(combined(l, test(l, relationOf(l.form()), in[0], in[1])), in[0].constant(truth).as(type), 0);
  });
}

void selectBySign(Lowering& l) {
  l.out(select(test(l, kGreater | kEqual, l.in(2), l.in(2).constant(0)), l.in(0), l.in(1)));
}

#define ORDER "eq|ne|lt|le|gt|ge"
#define ON_BITS "eq|ne"
#define ON_UNSIGNED ORDER "|lo|ls|hi|hs"
#define ON_REALS ORDER "|equ|neu|ltu|leu|gtu|geu|num|nan"
#define ANY "b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64"

// Each comparison may be combined with a predicate.
#define COMPARISON(start, end, results, sources, ...) \
  {start " " end, results "=" sources, __VA_ARGS__}, { start " and|or|xor " end, results "=" sources "p", __VA_ARGS__ }
#define SETP(relations, types, cost)                                   \
  COMPARISON("setp " relations, types, "p", "TT", setPredicate, cost), \
      COMPARISON("setp " relations, types, "p|p", "TT", setPredicate, cost)
#define SET(relations, types, ...) \
  COMPARISON("set " relations, types, "T", "SS", setValue, costs::logic __VA_OPT__(, ) __VA_ARGS__)

constexpr auto kRows = std::to_array<Row>({
    SETP(ON_BITS, "b16|b32|b64", costs::logic),
    SETP(ORDER, "s16|s32|s64", costs::logic),
    SETP(ON_UNSIGNED, "u16|u32|u64", costs::logic),
    SETP(ON_REALS, "[ftz] f32", costs::realCompare),
    SETP(ON_REALS, "f64", costs::realCompare),
    COMPARISON("setp " ON_REALS, "[ftz] f16", "p", "TT", setPredicate, costs::realCompare),
    COMPARISON("setp " ON_REALS, "[ftz] f16x2", "p|p", "TT", setPredicate, costs::realCompare),
    COMPARISON("setp " ON_REALS, "bf16", "p", "TT", setPredicate, costs::realCompare, 90),
    COMPARISON("setp " ON_REALS, "bf16x2", "p|p", "TT", setPredicate, costs::realCompare, 90),

    SET(ON_BITS, "u32|s32|f32 b16|b32|b64"),
    SET(ORDER, "u32|s32|f32 s16|s32|s64"),
    SET(ON_UNSIGNED, "u32|s32|f32 u16|u32|u64"),
    SET(ON_REALS, "[ftz] u32|s32|f32 f32"),
    SET(ON_REALS, "u32|s32|f32 f64"),
    SET(ON_REALS, "[ftz] f16|u32 f16"),
    SET(ON_REALS, "[ftz] f16x2|u32 f16x2"),
    SET(ON_REALS, "bf16|u32 bf16", 90),
    SET(ON_REALS, "bf16x2|u32 bf16x2", 90),

    {"selp " ANY, "T=TTp", [](Lowering& l) { l.out(select(l.in(2), l.in(0), l.in(1))); }, costs::logic},
    {"slct " ANY " s32", "T=TTS", selectBySign, costs::logic},
    {"slct [ftz] " ANY " f32", "T=TTS", selectBySign, costs::logic},
});

}  // namespace

std::span<const Row> comparisonRows() { return kRows; }

}  // namespace gpuadvise::ir
