#include "bench/chip/trial.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace gpuadvise::chip {
namespace {

constexpr int kTruthTables = 256;

Column columnOf(char letter, const ir::Form& form) {
  const ir::Type type = ir::typeOfLetter(letter, form);
  const auto names = llvm::to_vector(
      llvm::make_filter_range(form.words, [](const std::string& word) { return ir::parseType(word).has_value(); }));
  const bool isPair = (letter == 'T' || letter == 'S') && ir::partsOf(names[letter == 'S' ? 1 : 0]) == 2;
  // As in nvcc's output, a byte is converted in a wider register.
  return {letter, type, isPair, type.bits == 8 && form.opcode() == "cvt" ? 16 : type.bits};
}

int casesOf(const Trial& trial) {
  if (trial.crossesLanes) return 2048;
  const auto numbers = llvm::count_if(trial.sources, [](const Column& column) { return column.bits > 1; });
  return numbers == 0 ? 32 : numbers == 1 ? 512 : 1024;
}

Trial plainTrial(const ir::Row& row, const ir::Form& form) {
  Trial trial{.name = form.mnemonic() + " " + std::string(row.signature), .form = form};
  std::vector<Column>* side = &trial.results;
  for (const char mark : row.signature) {
    if (mark == '=') side = &trial.sources;
    if (llvm::isAlpha(mark) && mark != 'i') side->push_back(columnOf(mark, form));
  }
  trial.carries = form.has("cc") || llvm::is_contained({"addc", "subc", "madc"}, form.opcode());
  if (trial.carries) {
    trial.sources.push_back(columnOf('p', form));
    trial.results.push_back(columnOf('p', form));
  }
  trial.crossesLanes = !ir::isPure(row);
  if (trial.crossesLanes) trial.sources.push_back(columnOf('u', form));
  trial.cases = casesOf(trial);
  return trial;
}

/// `cvt` may keep an integer in a register wider than its type.
std::optional<Trial> inWideRegisters(Trial trial) {
  if (trial.form.opcode() != "cvt" || trial.sources.size() > 1 || trial.form.has("bf16")) return std::nullopt;
  bool widened = false;
  for (Column& column : llvm::concat<Column>(trial.sources, trial.results)) {
    if (!column.type.isFloat()) widened |= std::exchange(column.bits, 64) != 64;
  }
  trial.name += " wide";
  return widened ? std::optional(trial) : std::nullopt;
}

void addVariants(Trial trial, std::vector<Trial>& trials) {
  if (llvm::is_contained(trial.form.row->signature, 'i')) {
    trial.cases = 32;
    for (; trial.constant < kTruthTables; ++trial.constant) {
      trials.emplace_back(trial).name += " " + std::to_string(trial.constant);
    }
    return;
  }
  trials.push_back(trial);
  if (std::optional<Trial> wide = inWideRegisters(trial)) trials.push_back(std::move(*wide));
  if (trial.crossesLanes) {
    trial.isGuarded = true;
    trials.emplace_back(trial).name += " guarded";
  }
}

}  // namespace

std::vector<Trial> allTrials() {
  std::vector<Trial> trials;
  for (const ir::Row* row : ir::allRows()) {
    for (const ir::Form& form : ir::formsOf(*row)) addVariants(plainTrial(*row, form), trials);
  }
  return trials;
}

}  // namespace gpuadvise::chip
