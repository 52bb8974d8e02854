#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <random>

#include "analyzer/ir/evaluate.h"
#include "analyzer/model/geometry.h"
#include "bench/chip/trial.h"

// Only the generator's raw output is used, and no expression draws twice, so the values depend on no library or
// compiler.
namespace gpuadvise::chip {
namespace {

using ir::Word;

Word ones(int count) { return count == 0 ? 0 : ir::zeroExtend(~Word{0}, count); }

/// The layout of a float.
struct Format {
  explicit Format(ir::Type type)
      : fraction(type.bits == 64                       ? 52
                 : type.bits == 32                     ? 23
                 : type.kind == ir::Type::Kind::BFloat ? 7
                                                       : 10),
        sign(Word{1} << (type.bits - 1)),
        bias((1 << (type.bits - fraction - 2)) - 1) {}

  /// Zero or infinity where it is out of range.
  Word powerOfTwo(int exponent) const {
    return static_cast<Word>(std::clamp(exponent + bias, 0, 2 * bias + 1)) << fraction;
  }

  int fraction;
  Word sign;
  int bias;
};

/// With `many`, also those at which a conversion changes its behaviour.
std::vector<Word> realEdges(ir::Type type, bool many) {
  const Format format(type);
  const Word one = format.powerOfTwo(0);
  const Word half = Word{1} << (format.fraction - 1);
  const Word infinity = format.powerOfTwo(format.bias + 1);
  std::vector<Word> edges{0,
                          1,
                          2 * half - 1,
                          2 * half,
                          one - 1,
                          one,
                          one + 1,
                          format.powerOfTwo(-1),
                          format.powerOfTwo(1) + half,
                          infinity - 1,
                          infinity,
                          infinity + half + 5};
  if (many) {
    edges.insert(edges.end(), {infinity + 1, format.sign - 1, one + half, format.powerOfTwo(1) + half / 2});
    for (const int exponent : {-149, -126, -25, -24, -14, 7, 8, 15, 16, 31, 32, 63, 64, 126, 128}) {
      const Word power = format.powerOfTwo(exponent);
      if (power != 0) edges.insert(edges.end(), {power - 1, power, power + 1});
    }
  }
  for (const Word edge : std::vector(edges)) edges.push_back(edge | format.sign);
  return edges;
}

std::vector<Word> integerEdges(int bits, bool many) {
  const Word sign = Word{1} << (bits - 1);
  const Word middle = Word{1} << bits / 2;
  std::vector<Word> edges{0,          1,        2,          3,          7,
                          0x80,       0xff,     sign - 1,   sign,       sign + 1,
                          middle - 1, middle,   middle / 2, 0x80'0000,  0x5555'5555'5555'5555,
                          ~Word{0},   ~Word{1}, ~Word{6},   0 - middle, 0 - middle / 2};
  for (int shift = 7; many && shift < bits; shift += shift % 8 == 0 ? 7 : 1) {
    const Word power = Word{1} << shift;
    edges.insert(edges.end(), {power - 1, power, power + 1, 1 - power, 0 - power, ~power});
  }
  return edges;
}

std::vector<Word> edgesOf(const Column& column, bool many) {
  if (column.letter == 'u')
    return {0,  1,  7,   8,   15,  16,  17,    31,       32,          33,          63,
            64, 65, 128, 255, 256, 257, 0x108, 0x1'0001, 0x8000'0000, 0x8080'8080, 0xffff'ffff};
  const ir::Type type = column.element();
  return type.isFloat() ? realEdges(type, many) : integerEdges(type.bits, many);
}

class Dice {
 public:
  Word word() { return engine_(); }
  int below(int limit) { return static_cast<int>(word() % limit); }
  bool oneIn(int count) { return below(count) == 0; }
  Word pick(const std::vector<Word>& choices) { return choices[word() % choices.size()]; }

  /// Often ends in a run of zeros or ones, which makes ties and carries.
  Word digits(int count) {
    const Word value = word() & ones(count);
    const Word tail = ones(below(count + 1));
    const int ending = below(4);
    return ending == 0 ? value & ~tail : ending == 1 ? value | tail : value;
  }

  Word real(ir::Type type) {
    const Format format(type);
    const std::array<std::pair<int, int>, 8> ranges{{{-3, 3},
                                                     {-3, 3},
                                                     {-1, 17},
                                                     {17, 64},
                                                     {-27, -12},
                                                     {-152, -120},
                                                     {-format.bias, 3 - format.bias},
                                                     {-format.bias, format.bias}}};
    auto [least, most] = ranges[below(ranges.size())];
    least = std::clamp(least, -format.bias, format.bias - 2);
    most = std::clamp(most, least + 2, format.bias);
    const Word power = format.powerOfTwo(least + below(most - least + 1));
    const Word size = power | digits(format.fraction);
    return oneIn(3) ? size | format.sign : size;
  }

  Word number(const Column& column) {
    const ir::Type type = column.element();
    if (type.isFloat()) return real(type);
    if (column.letter == 'u' && !oneIn(3)) return below(70);
    const Word size = digits(oneIn(2) ? type.bits : 1 + below(type.bits));
    return oneIn(4) ? 0 - size : size;
  }

 private:
  std::mt19937_64 engine_{12};  // NOLINT(bugprone-random-generator-seed)
};

/// The first cases take each edge of one operand, or each pair of edges of two.
Values independentInputs(const Trial& trial, Dice& dice) {
  const auto numbers = llvm::count_if(trial.sources, [](const Column& column) { return column.bits > 1; });
  const auto crossed = [&](const Column& column) { return column.bits > 1 && numbers <= 2; };
  int edgeCases = 1;
  for (const Column& column : trial.sources)
    edgeCases *= crossed(column) ? std::ssize(edgesOf(column, numbers == 1)) : 1;

  Values inputs(trial.sources.size());
  int stride = 1;
  for (const auto& [index, column] : llvm::enumerate(trial.sources)) {
    if (column.bits == 1) continue;
    const std::vector<Word> edges = edgesOf(column, numbers == 1);
    const bool followsFirst = index > 0 && column.type == trial.sources[0].type;
    for (int at = 0; at < trial.cases; ++at) {
      const auto any = [&] {
        return dice.oneIn(numbers > 2 && at < trial.cases / 2 ? 1 : 8) && !dice.oneIn(8) ? dice.pick(edges)
                                                                                         : dice.number(column);
      };
      const bool isEdge = crossed(column) && at < edgeCases;
      Word value = isEdge ? edges[at / stride % edges.size()] : any();
      if (column.isPair) value = (value & 0xffff) | (isEdge ? edges[(at / stride + 5) % edges.size()] : any()) << 16;
      if (!isEdge && followsFirst && dice.oneIn(12)) value = inputs[0][at] + dice.below(3) - 1;
      inputs[index].push_back(value);
    }
    stride *= std::ssize(edges);
  }
  return inputs;
}

using LaneValues = std::array<Word, kWarpSize>;

Word someLanes(Dice& dice) {
  const Word lanes = dice.word();
  switch (dice.below(6)) {
    case 0: return lanes & dice.word();
    case 1: return ~ones(1 + dice.below(kWarpSize - 1));
    case 2: return ones(1 + dice.below(kWarpSize - 1));
    default: return 0;
  }
}

/// A number for each lane: the same in all, in each tile, or here and there.
LaneValues labelLanes(Dice& dice) {
  const int style = dice.below(4);
  const int tile = 1 << dice.below(5);
  LaneValues labels{};
  for (int lane = 0; lane < kWarpSize; ++lane) labels[lane] = style == 0 ? lane / tile : style == 1 ? dice.below(3) : 0;
  return labels;
}

LaneValues valuesInLanes(const Column& column, const LaneValues& groups, Dice& dice) {
  const int style = dice.below(5);
  const LaneValues labels = style == 0 ? groups : labelLanes(dice);
  LaneValues values{};
  for (Word& value : values) value = column.bits == 1 ? dice.below(2) : dice.number(column);
  // Some differ only in the upper half.
  if (style == 1)
    std::ranges::transform(labels, values.begin(),
                           [&](Word label) { return (label + 1) << column.bits / 2 & ones(column.bits); });
  if (style == 0 || style == 2)
    std::ranges::transform(labels, values.begin(), [first = values](Word label) { return first[label]; });
  return values;
}

/// The value, the distance and the segments of a shuffle.
std::array<LaneValues, 3> shuffleInputs(Dice& dice) {
  std::array<LaneValues, 3> columns{};
  const bool sameDistance = dice.oneIn(2);
  const int style = dice.below(4);
  const Word segments = (kWarpSize - (1 << dice.below(6))) << 8;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    columns[0][lane] = dice.below(256) * 0x0101'0100U + lane;
    columns[1][lane] = sameDistance && lane > 0 ? columns[1][0] : dice.below(dice.oneIn(2) ? 4 : 70);
    columns[2][lane] = style == 0 ? dice.word() : style == 1 ? segments : segments | 31;
  }
  return columns;
}

/// The lanes that take part fall into groups. A lane's mask names its group, and may name lanes that have exited.
void addWarp(const Trial& trial, Dice& dice, Values& inputs) {
  const Word exiting = someLanes(dice);
  const Word skipping = someLanes(dice) & ~exiting;
  const Word absent = dice.oneIn(2) ? skipping : skipping | exiting;
  const LaneValues groups = labelLanes(dice);
  std::vector<LaneValues> columns;
  if (trial.form.opcode() == "shfl") llvm::append_range(columns, shuffleInputs(dice));
  for (const Column& column : llvm::drop_begin(llvm::drop_end(trial.sources), columns.size())) {
    LaneValues& values =
        columns.emplace_back(column.letter == 'm' ? LaneValues{} : valuesInLanes(column, groups, dice));
    for (int lane = 0; column.letter == 'm' && lane < kWarpSize; ++lane) {
      for (int other = 0; other < kWarpSize; ++other)
        values[lane] |= Word{groups[other] == groups[lane]} << other & ~absent;
    }
  }
  LaneValues& roles = columns.emplace_back();
  for (int lane = 0; lane < kWarpSize; ++lane) {
    roles[lane] = static_cast<Word>((exiting >> lane & 1) != 0    ? Role::Exits
                                    : (skipping >> lane & 1) != 0 ? Role::Skips
                                                                  : Role::TakesPart);
  }
  for (const auto& [all, more] : llvm::zip_equal(inputs, columns)) llvm::append_range(all, more);
}

}  // namespace

Values inputsOf(const Trial& trial) {
  Dice dice;
  Values inputs = trial.crossesLanes ? Values(trial.sources.size()) : independentInputs(trial, dice);
  for (int first = 0; trial.crossesLanes && first < trial.cases; first += kWarpSize) addWarp(trial, dice, inputs);
  for (const auto& [column, values] : llvm::zip_equal(trial.sources, inputs)) {
    while (std::ssize(values) < trial.cases) values.push_back(dice.below(2));
    const Word noise = column.bits == 1 ? 0 : ~ones(column.type.bits);
    for (Word& value : values) value = (value & ~noise) | (dice.word() & noise);
  }
  return inputs;
}

}  // namespace gpuadvise::chip
