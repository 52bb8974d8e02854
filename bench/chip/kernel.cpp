#include "bench/chip/kernel.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/ir/evaluate.h"

namespace gpuadvise::chip {
namespace {

std::string source(std::size_t index) { return fmt::format("%s{}", index); }
std::string result(std::size_t index) { return fmt::format("%d{}", index); }

std::string opening(const Trial& trial, const std::string& name) {
  std::string text = fmt::format(
      ".visible .entry {}() {{\n.reg .b64 %in, %out, %word;\n.reg .b32 %index, %lane, %flag;\n.reg .pred %skips;\n",
      name);
  const auto declare = [&](const Column& column, const std::string& reg) {
    text += fmt::format(".reg .{} {};\n", column.bits == 1 ? "pred" : fmt::format("b{}", column.bits), reg);
  };
  for (const auto& [at, column] : llvm::enumerate(trial.sources)) declare(column, source(at));
  for (const auto& [at, column] : llvm::enumerate(trial.results)) declare(column, result(at));
  return text;
}

std::string fromWord(const Column& column, const std::string& reg) {
  return column.bits == 1 ? fmt::format("setp.ne.b64 {}, %word, 0;\n", reg)
                          : fmt::format("cvt.u{}.u64 {}, %word;\n", column.bits, reg);
}

std::string toWord(const Column& column, const std::string& reg) {
  return column.bits == 1 ? fmt::format("selp.b64 %word, 1, 0, {};\n", reg)
                          : fmt::format("cvt.u64.u{} %word, {};\n", column.bits, reg);
}

std::string instruction(const Trial& trial, std::span<const std::string> sources) {
  std::string text = trial.form.mnemonic() + " ";
  bool isSource = false;
  std::size_t next = 0;
  for (const char mark : trial.form.row->signature) {
    if (mark == '=') {
      isSource = true;
      next = 0;
      continue;
    }
    if (mark != '|' && mark != '}' && !llvm::StringRef(" |{").contains(text.back())) text += ", ";
    text += !llvm::isAlpha(mark) ? std::string(1, mark)
            : mark == 'i'        ? std::to_string(trial.constant)
            : isSource           ? sources[next++]
                                 : result(next++);
  }
  return text + ";\n";
}

/// Between instructions that set the carry flag and read it.
std::string withCarry(const Trial& trial, std::span<const std::string> sources) {
  if (!trial.carries) return instruction(trial, sources);
  const bool borrows = trial.form.opcode().starts_with("sub");
  return fmt::format("selp.b32 %flag, 1, 0, {};\n{};\n{}{}.u32 %flag, 0, 0;\nsetp.ne.b32 {}, %flag, 0;\n",
                     sources.back(), borrows ? "sub.cc.u32 %flag, 0, %flag" : "add.cc.u32 %flag, %flag, -1",
                     instruction(trial, sources), borrows ? "subc" : "addc", result(trial.results.size() - 1));
}

std::string stores(const Trial& trial, Output output) {
  std::string text;
  for (const auto& [at, column] : llvm::enumerate(trial.results)) {
    text += toWord(column, result(at));
    text += output == Output::Stored ? fmt::format("st.global.b64 [%out+{}], %word;\n", 8 * at * trial.cases)
                                     : "st.global.b8 [%word], 0;\n";
  }
  return text;
}

/// Empty for a type that has no literals.
std::string literal(const Column& column, ir::Word value) {
  if (column.type == ir::kF32 && !column.isPair) return fmt::format("0f{:08X}", ir::zeroExtend(value, 32));
  if (column.type == ir::kF64) return fmt::format("0d{:016X}", value);
  if (column.type.isFloat() || column.isPair || column.bits != column.type.bits || column.bits == 1) return "";
  return column.type.isSigned() ? std::to_string(ir::signExtend(value, column.bits))
                                : fmt::format("{:#x}", ir::zeroExtend(value, column.bits));
}

}  // namespace

std::string preamble(int capability) {
  return fmt::format(
      ".version 9.0\n.target sm_{0}\n.address_size 64\n.visible .global .align 8 .b8 inputs[{1}];\n.visible .global "
      ".align 8 .b8 outputs[{1}];\n",
      capability, 8 * kMostColumns * kMostCases);
}

std::string kernelOf(const Trial& trial, const std::string& name, Output output) {
  std::string text = opening(trial, name) +
                     "mov.u32 %index, %ctaid.x;\nmov.u32 %lane, %tid.x;\nmad.lo.u32 %index, %index, 32, %lane;\n"
                     "mov.u64 %in, inputs;\nmad.wide.u32 %in, %index, 8, %in;\n"
                     "mov.u64 %out, outputs;\nmad.wide.u32 %out, %index, 8, %out;\n";
  std::vector<std::string> sources;
  for (const auto& [at, column] : llvm::enumerate(trial.sources)) {
    text += fmt::format("ld.global.b64 %word, [%in+{}];\n", 8 * at * trial.cases) +
            fromWord(column, sources.emplace_back(source(at)));
  }
  if (!trial.crossesLanes) return text + withCarry(trial, sources) + stores(trial, output) + "ret;\n}\n";

  const auto plays = [&](Role role) {
    return fmt::format("setp.eq.b32 %skips, {}, {};\n", sources.back(), static_cast<int>(role));
  };
  text += plays(Role::Exits) + "@%skips exit;\n" + plays(Role::Skips);
  text += trial.isGuarded ? "@!%skips " + instruction(trial, sources) + "@%skips bra $done;\n"
                          : "@%skips bra $done;\n" + instruction(trial, sources);
  // The barrier keeps the lanes that skip from exiting.
  return text + stores(trial, output) + "$done:\nbar.warp.sync -1;\nret;\n}\n";
}

std::string kernelWithLiterals(const Trial& trial, const Values& inputs, std::span<const int> cases) {
  std::string text = opening(trial, "literals");
  for (const int which : cases) {
    std::vector<std::string> sources;
    for (const auto& [at, column] : llvm::enumerate(trial.sources)) {
      std::string& operand = sources.emplace_back(literal(column, inputs[at][which]));
      if (!operand.empty()) continue;
      const bool negated = column.letter == 'p' && trial.form.opcode().starts_with("set");
      text +=
          fmt::format("mov.b64 %word, {:#x};\n", inputs[at][which] ^ (negated ? 1 : 0)) + fromWord(column, source(at));
      operand = (negated ? "!" : "") + source(at);
    }
    text += withCarry(trial, sources) + stores(trial, Output::AsAddress);
  }
  return text + "ret;\n}\n";
}

}  // namespace gpuadvise::chip
