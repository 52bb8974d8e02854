#include "analyzer/toolchain/library_folders.h"

#include <llvm/ADT/STLExtras.h>

#include "support/files.h"

namespace gpuadvise {
namespace {

bool isInPythonPackage(llvm::StringRef path) {
  return path.contains("/site-packages/") || path.contains("/dist-packages/");
}

bool isOfToolkit(const std::string& folder) {
  return isFile((folder.ends_with("/cccl") ? parentOf(folder) : folder) + "/cuda_runtime_api.h");
}

}  // namespace

void demoteLibraryFolders(CompileFlags& flags, const Toolkit& toolkit, const std::string& source) {
  std::vector<std::string> foreign;
  const auto takeIfToolkit = [&](const std::string& folder) {
    if (!isOfToolkit(folder)) return false;
    const auto same = [real = realPath(folder)](const std::string& ours) { return realPath(ours) == real; };
    // The compilers search /usr/include last in any case, and break if it comes earlier.
    if (folder != "/usr/include" && llvm::none_of(toolkit.includeDirs, same)) foreign.push_back(folder);
    return true;
  };
  std::erase_if(flags.includeDirs, takeIfToolkit);
  std::erase_if(flags.systemIncludeDirs, takeIfToolkit);

  std::vector<std::string>& system = flags.systemIncludeDirs;
  if (!isInPythonPackage(source)) {
    llvm::copy_if(flags.includeDirs, std::inserter(system, system.begin()), isInPythonPackage);
    std::erase_if(flags.includeDirs, isInPythonPackage);
  }
  if (foreign.empty()) return;
  llvm::copy_if(toolkit.includeDirs, std::back_inserter(system), [](auto& ours) { return ours != "/usr/include"; });
  llvm::append_range(system, foreign);  // still searched, for the libraries that only they have
}

}  // namespace gpuadvise
