// Lists the forms in PTX files, what the table of meanings makes of each, and what hangs on it.
#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <iostream>
#include <map>
#include <set>

#include "analyzer/ir/meanings/lowering.h"
#include "analyzer/ir/meanings/table.h"
#include "analyzer/ir/program.h"
#include "support/error.h"
#include "support/files.h"

namespace gpuadvise::ir {
namespace {

std::string_view standingOf(const Form& form) {
  if (form.row == nullptr) return "unlisted";
  if (form.row->lower == unknown || form.row->lower == withUnknownResults<Op::Matrix>) return "unknown";
  return form.row->signature == "*" ? "listed" : "computed";
}

struct Use {
  std::string_view standing;
  int statements = 0;
  int steering = 0;  // kernels in which its result feeds an address or a branch
  int opaque = 0;    // kernels in which it may do anything
  std::string file;  // one that has it
};

class Survey {
 public:
  void add(const std::string& path) {
    Module module = parseModule(readFile(path));
    if (module.capability == 0) throw Error(path + " is not PTX: it has no .target");
    // A statement's position passes to its primitives, so there it can say which form they came from.
    module.positions.assign(module.forms.size(), {});
    for (Function& function : module.functions) {
      for (Statement& statement : function.statements) {
        statement.position = statement.form;
        const Form& form = module.forms[statement.form];
        Use& use = useOf(form);
        if (use.statements++ == 0) use = {.standing = standingOf(form), .statements = 1, .file = path};
      }
    }
    for (const Function& function : module.functions) {
      if (function.isKernel) addKernel(buildProgram(module, function));
    }
  }

  void print() const {
    std::map<std::string_view, std::array<int, 3>> totals;
    std::cout << "form\tshape\ttable\tstatements\tsteers\topaque\texample\n";
    for (const auto& [name, use] : uses_) {
      std::cout << fmt::format("{}\t{}\t{}\t{}\t{}\t{}\n", name, use.standing, use.statements, use.steering, use.opaque,
                               use.file);
      auto& [forms, steering, opaque] = totals[use.standing];
      ++forms;
      steering += use.steering > 0 ? 1 : 0;
      opaque += use.opaque > 0 ? 1 : 0;
    }
    std::cerr << fmt::format("kernels: {}\n", kernels_);
    for (const auto& [standing, total] : totals)
      std::cerr << fmt::format("{} forms: {}; steering: {}; opaque: {}\n", standing, total[0], total[1], total[2]);
  }

 private:
  Use& useOf(const Form& form) { return uses_[form.mnemonic() + "\t" + form.shape]; }

  void addKernel(const Program& program) {
    ++kernels_;
    std::set<int> steering;
    std::set<int> opaque;
    for (const Instruction& instruction : program.instructions) {
      if (instruction.op == Op::Phi || instruction.position < 0) continue;
      if (instruction.op == Op::Opaque) opaque.insert(instruction.position);
      if (llvm::any_of(instruction.results, [&](int result) { return program.registers[result].steers; }))
        steering.insert(instruction.position);
    }
    for (const int form : steering) ++useOf(program.module->forms[form]).steering;
    for (const int form : opaque) ++useOf(program.module->forms[form]).opaque;
  }

  std::map<std::string, Use> uses_;
  int kernels_ = 0;
};

}  // namespace
}  // namespace gpuadvise::ir

int main(int count, char** words) try {
  if (count < 2) throw gpuadvise::Error("usage: survey_forms PTX_FILE...");
  gpuadvise::ir::Survey survey;
  for (const char* path : std::span(words + 1, count - 1)) survey.add(path);
  survey.print();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
