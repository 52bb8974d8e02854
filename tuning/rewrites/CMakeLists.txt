gpuadvise_library(rewrites LINKS gpuadvise_report gpuadvise_toolchain HEADERS <clang/Tooling/Core/Replacement.h> <fmt/format.h>)

set(clang_parts ToolingCore Rewrite Lex Basic)
list(TRANSFORM clang_parts REPLACE ".+" "${LLVM_LIBRARY_DIR}/libclang\\0.a")
target_link_libraries(gpuadvise_rewrites PRIVATE ${clang_parts} LLVMFrontendOpenMP LLVMTargetParser)
