#include "analyzer/ir/meanings/costs.h"
#include "analyzer/ir/meanings/modifiers.h"
#include "analyzer/ir/meanings/real.h"
#include "analyzer/ir/meanings/table.h"

// Conversions between integers and floats. Those to tf32 and to floats of 8 bits and fewer are not listed.
namespace gpuadvise::ir {
namespace {

/// The nearest value in the range of `to`, still in its own type.
Term clamped(Term value, Type to) {
  const auto valueBits = [](Type type) { return type.bits - (type.isSigned() ? 1 : 0); };
  const auto most = static_cast<std::int64_t>(~std::uint64_t{0} >> (64 - valueBits(to)));
  if (valueBits(to) < valueBits(value.type)) value = min(value, most);
  if (value.type.isSigned() && (!to.isSigned() || to.bits < value.type.bits))
    value = max(value, to.isSigned() ? ~most : 0);
  return value;
}

void saturate(Lowering& l) { l.out(clamped(l.in(0), l.type()).to(l.type())); }

/// The second source goes lowest, then the first, and a third fills the rest.
void saturateAndPack(Lowering& l) {
  const std::int64_t bits = l.type().bits;
  const auto field = [&](int source) { return clamped(l.in(source), l.type()) & ((1 << bits) - 1); };
  const Term low = field(1);
  const Term both = low | field(0) << bits;
  l.out(l.sourceCount() == 2 ? both : both | l.in(2) << 2 * bits);
}

/// The largest number has the bits just below those of infinity.
Term finite(const Term& value) {
  const Term bits = value.as(Type::Kind::Bits);
  const Term isInfinite = compare(kEqual, bits & 0x7fff, value.type.kind == Type::Kind::BFloat ? 0x7f80 : 0x7c00);
  return select(isInfinite, bits - 1, bits).as(value.type);
}

Term converted(Lowering& l, const Term& value, Type to) {
  Instruction conversion = realPrimitive(l.form(), Op::Convert, to);
  conversion.sourceType = value.type;
  conversion.sources = {value.operand};
  // Against the manual, ptxas drops `.ftz` from a conversion to half precision.
  conversion.flushes &= !to.isFloat() || to.bits != 16;
  const Term rounded = l.emit(std::move(conversion), to);
  const Term result = l.has("satfinite") ? finite(rounded) : rounded;
  if (!l.has("relu")) return result;
  const Term number = rectified(result);
  return select(compare(kUnordered, value, value), number.constant(0x7fff), number);
}

void convert(Lowering& l) { l.out(converted(l, l.in(0), l.type())); }

void convertPair(Lowering& l) {
  const Term low = converted(l, l.in(1), l.type().withBits(16));
  l.out(joined(low, converted(l, l.in(0), low.type)));
}

void roundToWhole(Lowering& l) {
  Instruction rounding = realPrimitive(l.form(), Op::Round, l.type());
  rounding.sources = {l.in(0).operand};
  l.out(l.emit(std::move(rounding), l.type()));
}

#define INTEGER "u8|u16|u32|u64|s8|s16|s32|s64"
#define ROUND "rn|rz|rm|rp"
#define WHOLE "rni|rzi|rmi|rpi"

constexpr auto kRows = std::to_array<Row>({
    {"cvt " INTEGER " " INTEGER, "T=S", [](Lowering& l) { l.out(l.in(0).to(l.type())); }, costs::convert},
    // PTX allows `.sat` only where the result's range leaves out some of the source's.
    {"cvt sat u8 u16|u32|u64|s8|s16|s32|s64", "T=S", saturate, costs::convert},
    {"cvt sat u16 u32|u64|s8|s16|s32|s64", "T=S", saturate, costs::convert},
    {"cvt sat u32 u64|s8|s16|s32|s64", "T=S", saturate, costs::convert},
    {"cvt sat u64 s8|s16|s32|s64", "T=S", saturate, costs::convert},
    {"cvt sat s8 u8|u16|u32|u64|s16|s32|s64", "T=S", saturate, costs::convert},
    {"cvt sat s16 u16|u32|u64|s32|s64", "T=S", saturate, costs::convert},
    {"cvt sat s32 u32|u64|s64", "T=S", saturate, costs::convert},
    {"cvt sat s64 u64", "T=S", saturate, costs::convert},
    {"cvt pack sat u16|s16 s32", "u=SS", saturateAndPack, costs::logic},
    {"cvt pack sat u2|s2|u4|s4|u8|s8 s32 b32", "u=SSS", saturateAndPack, costs::logic},

    {"cvt " ROUND " [sat] f16|f64 " INTEGER, "T=S", convert, costs::convert},
    {"cvt " ROUND " [ftz] [sat] f32 " INTEGER, "T=S", convert, costs::convert},
    {"cvt " ROUND " bf16 u16|u32|u64|s16|s32|s64", "T=S", convert, costs::convert, 90},
    {"cvt " WHOLE " [sat] " INTEGER " f16|f64", "T=S", convert, costs::convert},
    {"cvt " WHOLE " [ftz] [sat] " INTEGER " f32", "T=S", convert, costs::convert},
    {"cvt " WHOLE " u16|u32|u64|s16|s32|s64 bf16", "T=S", convert, costs::convert, 90},

    {"cvt " WHOLE " [sat] f16 f16", "T=S", roundToWhole, costs::convert},
    {"cvt " WHOLE " [ftz] [sat] f32 f32", "T=S", roundToWhole, costs::convert},
    {"cvt " WHOLE " [sat] f64 f64", "T=S", roundToWhole, costs::convert},
    {"cvt " WHOLE " bf16 bf16", "T=S", roundToWhole, costs::convert, 90},

    {"cvt [ftz] [sat] f32 f16|f32", "T=S", convert, costs::convert},
    {"cvt [ftz] [sat] f64 f32", "T=S", convert, costs::convert},
    {"cvt [sat] f64 f16|f64", "T=S", convert, costs::convert},
    {"cvt f32 bf16", "T=S", convert, costs::convert, 80},
    {"cvt ftz f32 bf16", "T=S", convert, costs::convert, 90},
    {"cvt f64 bf16", "T=S", convert, costs::convert, 90},
    {"cvt [" ROUND "] f16 bf16", "T=S", convert, costs::convert, 90},
    {"cvt [" ROUND "] bf16 f16", "T=S", convert, costs::convert, 90},
    {"cvt " ROUND " [ftz] [sat] f16 f32", "T=S", convert, costs::convert},
    {"cvt " ROUND " [ftz] [sat] f32 f64", "T=S", convert, costs::convert},
    {"cvt " ROUND " [sat] f16 f64", "T=S", convert, costs::convert},
    {"cvt " ROUND " bf16 f32|f64", "T=S", convert, costs::convert, 90},
    {"cvt rn|rz relu f16|bf16 f32", "T=S", convert, costs::convert, 80},
    {"cvt rn|rz [relu] satfinite f16|bf16 f32", "T=S", convert, costs::convert, 80},
    {"cvt rn|rz [relu] [satfinite] f16x2|bf16x2 f32", "T=SS", convertPair, costs::convert, 80},
});

}  // namespace

std::span<const Row> conversionRows() { return kRows; }

}  // namespace gpuadvise::ir
