#include "analyzer/model/variable_key.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Demangle/Demangle.h>

#include "analyzer/model/kernel_name.h"

namespace gpuadvise {

std::string variableKey(std::string_view mangled) {
  // nvcc numbers the variables of one name in a function: `count_$_0`.
  const llvm::StringRef name = llvm::StringRef(mangled).split("_$_").first;
  std::string key = llvm::demangle(stableKernelName(name));
  const std::string_view internal = "_INTERNAL::";
  for (std::size_t at = key.find(internal); at != std::string::npos; at = key.find(internal))
    key.erase(at, internal.size());
  return key;
}

}  // namespace gpuadvise
