gpuadvise_library(compile LINKS gpuadvise_model gpuadvise_llvm_support HEADERS <fmt/format.h> <llvm/ADT/StringRef.h>)
target_link_libraries(gpuadvise_compile PRIVATE gpuadvise_clang)
set_source_files_properties(toolkit.cpp PROPERTIES COMPILE_DEFINITIONS
  GPUADVISE_CLANG_RESOURCE_DIR="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
