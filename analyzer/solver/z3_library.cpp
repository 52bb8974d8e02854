#include "analyzer/solver/z3_library.h"

#include <dlfcn.h>

#include <string>

#include "support/error.h"

namespace gpuadvise::solver {

const Z3Library& z3() {
  static const Z3Library kLibrary = [] {
    void* handle = dlopen("$ORIGIN/../lib/gpuadvise/libz3.so", RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) throw Error(std::string("the solver is missing from this installation: ") + dlerror());
#define GPUADVISE_LOAD(name) reinterpret_cast<decltype(&Z3_##name)>(dlsym(handle, "Z3_" #name)),
    return Z3Library{GPUADVISE_Z3_FUNCTIONS(GPUADVISE_LOAD)};
#undef GPUADVISE_LOAD
  }();
  return kLibrary;
}

}  // namespace gpuadvise::solver
