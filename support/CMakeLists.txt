gpuadvise_library(support LINKS gpuadvise_llvm_support HEADERS <fmt/format.h> <llvm/ADT/StringRef.h>)
target_include_directories(gpuadvise_support SYSTEM PUBLIC ${FMT_INCLUDE_DIR})
