#include "analyzer/cost/pointer_origin.h"

#include <algorithm>
#include <set>

#include "analyzer/model/value.h"

namespace gpuadvise::cost {
namespace {

using machine::Datum;
using machine::LaunchInput;

constexpr std::size_t kMostRegisters = 64;

const Datum* datumLoaded(const ir::Program& program, const LaunchInput& input, const ir::Instruction& load, int reg) {
  const ir::Operand from = ir::reduceAddress(program, load);
  const auto variable = input.variables.find(from.index);
  if (from.kind != ir::Operand::Kind::Variable || variable == input.variables.end()) return nullptr;
  const std::int64_t within = (std::ranges::find(load.results, reg) - load.results.begin()) * 8;
  const auto datum = std::ranges::find_if(variable->second.data,
                                          [&](const Datum& each) { return each.offset - within == from.value; });
  return datum == variable->second.data.end() ? nullptr : &*datum;
}

}  // namespace

std::string pointerBehind(const ir::Program& program, const LaunchInput& input, const ir::Operand& address,
                          std::int64_t object) {
  if (!address.isRegister()) return "";
  std::set<int> seen{address.index};
  for (std::vector<int> waiting{address.index}; !waiting.empty() && seen.size() < kMostRegisters;) {
    const int reg = waiting.back();
    waiting.pop_back();
    const ir::Instruction& source = program.instructions[program.registers[reg].definition];
    const Datum* datum = source.op == ir::Op::Load ? datumLoaded(program, input, source, reg) : nullptr;
    if (datum != nullptr && !datum->pointerName.empty() && objectAt(static_cast<std::int64_t>(datum->bits)) == object)
      return datum->pointerName;
    if (source.op > ir::Op::Phi || source.op == ir::Op::Mul || source.op == ir::Op::Shl) continue;
    source.forEachRegisterRead([&](int part) {
      if (program.registers[part].bits == 64 && seen.insert(part).second) waiting.push_back(part);
    });
  }
  return "";
}

}  // namespace gpuadvise::cost
