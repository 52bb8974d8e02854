#include "analyzer/source/dialect/nvcc_switches.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/toolchain/flags.h"

namespace gpuadvise::source {
namespace {

// Clang counts more kinds of nesting than nvcc does, so its own limit is never lowered.
constexpr int kClangTemplateDepth = 1024;

}  // namespace

std::vector<std::string> clangSwitches(const CompileFlags& flags) {
  std::vector<std::string> arguments;
  if (flags.fastMath) arguments = {"-fgpu-approx-transcendentals", "-fapprox-func"};
  if (isSwitchedOn(flags, "--ftz", flags.fastMath)) arguments.emplace_back("-fgpu-flush-denormals-to-zero");
  if (!fusesMultiplies(flags)) arguments.emplace_back("-ffp-contract=off");
  if (flags.relocatable) arguments.emplace_back("-fgpu-rdc");
  if (const int depth = flags.templateDepth.value_or(0); depth > kClangTemplateDepth)
    arguments.push_back(fmt::format("-ftemplate-depth={}", depth));
  return arguments;
}

std::vector<std::string> switchesClangLacks(const CompileFlags& flags) {
  std::vector<std::string> lacking = flags.nvccSwitches;
  std::erase_if(lacking, [&](llvm::StringRef option) {
    const auto [name, value] = option.split('=');
    if (name == "--prec-div" || name == "--prec-sqrt") return (value == "false") == flags.fastMath;
    // The last two are ptxas's work.
    return llvm::is_contained({"--fmad", "--ftz", "--extensible-whole-program", "--device-stack-protector"}, name);
  });
  return lacking;
}

bool fusesMultiplies(const CompileFlags& flags) { return isSwitchedOn(flags, "--fmad", true); }

}  // namespace gpuadvise::source
