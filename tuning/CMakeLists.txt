gpuadvise_library(tuning LINKS gpuadvise_compile HEADERS <clang/Tooling/Core/Replacement.h> <fmt/format.h>)

set(clang_parts ToolingCore Rewrite Lex Basic)
list(TRANSFORM clang_parts REPLACE ".+" "${LLVM_LIBRARY_DIR}/libclang\\0.a")
target_link_libraries(gpuadvise_tuning PRIVATE ${clang_parts} LLVMFrontendOpenMP LLVMTargetParser)
