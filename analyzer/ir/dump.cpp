#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyzer/ir/program.h"

namespace gpuadvise::ir {
namespace {

std::string textOf(Type type) {
  constexpr std::array kPrefixes{"b", "s", "u", "p", "f", "bf", "of"};
  return type.bits == 0 ? "" : fmt::format(".{}{}", kPrefixes[static_cast<int>(type.kind)], type.bits);
}

std::string textOf(const Program& program, const Operand& operand) {
  switch (operand.kind) {
    case Operand::Kind::Register: return fmt::format("%{}", operand.index);
    case Operand::Kind::Immediate: return std::to_string(operand.value);
    case Operand::Kind::Special: return std::string(nameOf(static_cast<Special>(operand.index)));
    case Operand::Kind::Variable:
      return program.module->variables[operand.index].name +
             (operand.value != 0 ? fmt::format("{:+}", operand.value) : "");
    case Operand::Kind::None: return "unset";
    default: return "unknown";
  }
}

std::string modifiersOf(const Instruction& instruction) {
  constexpr std::array kRelations{"never", "lt", "eq", "le", "gt", "ne", "ge", "num"};
  constexpr std::array kRoundings{"", ".rz", ".rm", ".rp"};
  constexpr std::array kPrecisions{"", ".mayfuse", ".approx"};
  constexpr std::array kSpaces{"", ".global", ".shared", ".local", ".const", ".param"};
  std::string text = kSpaces[static_cast<int>(instruction.space)];
  if (instruction.relation != 0)
    text += fmt::format(".{}{}", kRelations[instruction.relation % kUnordered],
                        instruction.relation >= kUnordered ? "u" : "");
  if (instruction.combiner != Op::Unknown) text += fmt::format(".{}", nameOf(instruction.combiner));
  return text + kRoundings[static_cast<int>(instruction.rounding)] +
         kPrecisions[static_cast<int>(instruction.precision)] + (instruction.flushes ? ".ftz" : "") +
         (instruction.saturates ? ".sat" : "") + textOf(instruction.type) + textOf(instruction.sourceType);
}

std::string textOf(const Program& program, int at) {
  const Instruction& instruction = program.instructions[at];
  std::vector<std::string> operands;
  if (instruction.address.exists())
    operands.push_back(fmt::format("[{}{:+}]", textOf(program, instruction.address), instruction.offset));
  for (const Operand& source : instruction.sources) operands.push_back(textOf(program, source));
  if (instruction.endsBlock()) {
    for (const int successor : program.blocks[program.blockOf[at]].successors)
      operands.push_back(fmt::format("b{}", successor));
  }
  return fmt::format("  {}{}{}{}{}{}\n",
                     instruction.results.empty() ? "" : fmt::format("%{} = ", fmt::join(instruction.results, ", %")),
                     nameOf(instruction.op), modifiersOf(instruction), operands.empty() ? "" : " ",
                     fmt::join(operands, ", "),
                     instruction.guard.exists() ? " if " + textOf(program, instruction.guard) : "");
}

}  // namespace

std::string dump(const Program& program) {
  std::string text;
  for (int index = 0; index < std::ssize(program.blocks); ++index) {
    const Block& block = program.blocks[index];
    text += fmt::format("b{}:", index);
    if (block.predecessors.size() > 1) text += fmt::format(" from b{}", fmt::join(block.predecessors, ", b"));
    if (block.loop >= 0) text += fmt::format(" in loop {}", block.loop);
    text += '\n';
    for (int at = block.begin; at < block.end; ++at) text += textOf(program, at);
  }
  return text;
}

}  // namespace gpuadvise::ir
