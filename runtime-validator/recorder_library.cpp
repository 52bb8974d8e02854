#include "runtime-validator/recorder_library.h"

#include <dlfcn.h>

#include <filesystem>

#include "analyzer/toolchain/toolkit.h"
#include "support/error.h"

namespace gpuadvise {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLibraryName = "libgpuadvise_recorder.so";

std::vector<fs::path> cuptiFolders(const std::string& toolkitRoot) {
  try {
    const fs::path root = findToolkit(toolkitRoot).root;
    return {root / "extras/CUPTI/lib64", root / "lib64", root / "lib", root / "../cuda_cupti/lib"};
  } catch (const Error&) {
    if (!toolkitRoot.empty()) throw;
    return {};  // a program that is already built needs no toolkit, and may bring its own CUPTI
  }
}

}  // namespace

RecorderLibrary::RecorderLibrary(const std::string& toolkitRoot) {
  const std::string library = parentOf(parentOf(executablePath())) + "/lib/gpuadvise/" + kLibraryName;
  if (!isFile(library)) {
    throw Error("cannot record: '" + library + "' is missing; build gpuadvise where CUPTI 12.6 or later is installed");
  }
  fs::create_symlink(library, path());
  for (const fs::path& folder : cuptiFolders(toolkitRoot)) {
    std::error_code ignored;  // a folder may be absent, and the first link of a name stands
    for (const fs::path& file : fs::directory_iterator(folder, ignored)) {
      const std::string name = file.filename();
      if (name.starts_with("libcupti.so") || name.starts_with("libnvperf_")) {
        fs::create_symlink(file, folder_.file(name), ignored);
      }
    }
  }
}

std::string RecorderLibrary::path() const { return folder_.file(kLibraryName); }

std::string RecorderLibrary::loadError() const { return dlopen(path().c_str(), RTLD_NOW) ? "" : dlerror(); }

}  // namespace gpuadvise
