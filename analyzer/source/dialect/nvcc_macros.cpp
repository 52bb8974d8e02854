#include "analyzer/source/dialect/nvcc_macros.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/source/dialect/compiler.h"
#include "analyzer/toolchain/flags.h"
#include "occupancy/architecture.h"

namespace gpuadvise::source {
namespace {

constexpr int kFirstWithAtomicBuiltIns = 12080;
constexpr int kFirstWithFamilies = 12090;

/// Clang's own describe the target that it compiles for, which may only be near the one that was asked for.
void addTargetMacros(const std::string& target, int toolkitVersion, bool hostSide,
                     std::vector<std::string>& arguments) {
  const int compiled = findArchitecture(clangTarget(target))->capability;
  const int capability = std::max(findArchitecture(target)->capability, compiled);  // the headers have no older ones
  arguments.push_back(fmt::format("-D__CUDA_ARCH_LIST__={}0", capability));
  if (hostSide) return;
  arguments.push_back(fmt::format("-D__CUDA_ARCH__={}0", capability));
  arguments.emplace_back("-DCUDA_DOUBLE_MATH_FUNCTIONS");
  arguments.push_back(fmt::format("-U__CUDA_ARCH_FEAT_SM{}_ALL", compiled));
  const bool specific = target.ends_with('a');
  if (specific) arguments.push_back(fmt::format("-D__CUDA_ARCH_FEAT_SM{}_ALL", capability));
  if (toolkitVersion < kFirstWithFamilies) return;
  if (specific) arguments.push_back(fmt::format("-D__CUDA_ARCH_SPECIFIC__={}0", capability));
  if (specific || target.ends_with('f'))
    arguments.push_back(fmt::format("-D__CUDA_ARCH_FAMILY_SPECIFIC__={}0", capability));
}

}  // namespace

std::vector<std::string> nvccMacros(const SourceRequest& request, bool hostSide) {
  const CompileFlags& flags = request.job.flags;
  const int version = request.toolkit.version;
  std::vector<std::string> arguments{"-D__NVCC__", "-D__NVCC_DIAG_PRAGMA_SUPPORT__", "-D__CUDACC_VER_BUILD__=0",
                                     "-D__CUDACC_EXTENDED_LAMBDA__", "-D__CUDACC_RELAXED_CONSTEXPR__"};
  for (const char* prefix : {"__CUDACC_VER", "__CUDA_API_VER"}) {
    arguments.push_back(fmt::format("-D{}_MAJOR__={}", prefix, version / 1000));
    arguments.push_back(fmt::format("-D{}_MINOR__={}", prefix, version % 1000 / 10));
  }
  if (version >= kFirstWithAtomicBuiltIns) arguments.emplace_back("-D__CUDACC_DEVICE_ATOMIC_BUILTINS__");
  if (flags.relocatable) arguments.emplace_back("-D__CUDACC_RDC__");
  if (llvm::is_contained(flags.nvccSwitches, "--extensible-whole-program")) arguments.emplace_back("-D__CUDACC_EWP__");
  addTargetMacros(ptxTarget(flags, request.arch), version, hostSide, arguments);
  return arguments;
}

const std::map<std::string, std::string>& compilerDetectionShims() {
  static const auto kShims = [] {
    std::map<std::string, std::string> shims;
    // The second is where the first releases of CUDA 12 look.
    for (const char* name : {"cuda/std/__cccl/compiler.h", "cuda/std/detail/__config"}) {
      shims[name] = fmt::format(R"(#pragma clang system_header
#pragma push_macro("__NVCC__")
#undef __NVCC__
#include_next <{}>
#pragma pop_macro("__NVCC__")
)",
                                name);
    }
    return shims;
  }();
  return kShims;
}

}  // namespace gpuadvise::source
