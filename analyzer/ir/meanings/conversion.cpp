#include "analyzer/ir/meanings/costs.h"
#include "analyzer/ir/meanings/modifiers.h"
#include "analyzer/ir/meanings/real.h"
#include "analyzer/ir/meanings/table.h"

// Conversions between integers and floats. Those to tf32 and to floats of 8 bits and fewer are not listed.
namespace gpuadvise::ir {
namespace {

void saturate(Lowering& l) {
  const Type to = l.type(0);
  Term value = l.in(0);
  const auto valueBits = [](Type type) { return type.bits - (type.isSigned() ? 1 : 0); };
  const auto most = static_cast<std::int64_t>(~std::uint64_t{0} >> (64 - valueBits(to)));
  if (valueBits(to) < valueBits(value.type)) value = min(value, most);
  if (value.type.isSigned() && (!to.isSigned() || to.bits < value.type.bits))
    value = max(value, to.isSigned() ? ~most : 0);
  l.out(value.to(to));
}

Term converted(Lowering& l, const Term& value, Type to) {
  Instruction conversion = realPrimitive(l.form(), Op::Convert, to);
  conversion.sourceType = value.type;
  conversion.sources = {value.operand};
  const Term result = l.emit(std::move(conversion), to);
  return l.has("relu") ? rectified(result) : result;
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
    {"cvt f32|f64 bf16", "T=S", convert, costs::convert, 90},
    {"cvt " ROUND " [ftz] [sat] f16 f32", "T=S", convert, costs::convert},
    {"cvt " ROUND " [ftz] [sat] f32 f64", "T=S", convert, costs::convert},
    {"cvt " ROUND " [sat] f16 f64", "T=S", convert, costs::convert},
    {"cvt " ROUND " bf16 f32|f64", "T=S", convert, costs::convert, 90},
    {"cvt rn|rz relu f16|bf16 f32", "T=S", convert, costs::convert, 80},
    {"cvt rn|rz [relu] f16x2|bf16x2 f32", "T=SS", convertPair, costs::convert, 80},
});

}  // namespace

std::span<const Row> conversionRows() { return kRows; }

}  // namespace gpuadvise::ir
