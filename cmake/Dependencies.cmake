find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_path(FMT_INCLUDE_DIR fmt/format-inl.h REQUIRED)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
# Z3 is taken from its makers' wheel, which scripts/setup installs. A distribution's is too old.
find_path(Z3_WHEEL_DIR include/z3.h HINTS ${PROJECT_SOURCE_DIR}/.z3/z3 ENV Z3_WHEEL_DIR NO_DEFAULT_PATH REQUIRED)
find_library(ZSTD_STATIC_LIBRARY libzstd.a REQUIRED)
find_library(ZLIB_STATIC_LIBRARY libz.a REQUIRED)

# Debian's LLVMSupport asks for shared Z3, zlib and zstd. The binary should need none of them at run time.
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES
  "LLVMDemangle;${ZLIB_STATIC_LIBRARY};${ZSTD_STATIC_LIBRARY};Threads::Threads;${CMAKE_DL_LIBS};m")

add_library(gpuadvise_llvm_support INTERFACE)
target_include_directories(gpuadvise_llvm_support SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(gpuadvise_llvm_support INTERFACE LLVMSupport)

find_package(Clang REQUIRED CONFIG HINTS ${LLVM_DIR}/../clang)

# Debian's packages point at the shared LLVM. The archives start faster, and make one binary that can be shipped.
set(clang_parts Tooling CodeGen Frontend Driver Options Parse Serialization Sema APINotes Edit Support
    Analysis AnalysisLifetimeSafety ASTMatchers AST Lex Basic)
list(TRANSFORM clang_parts REPLACE ".+" "${LLVM_LIBRARY_DIR}/libclang\\0.a")
llvm_map_components_to_libnames(llvm_parts NVPTXCodeGen NVPTXDesc NVPTXInfo Passes Coverage LTO Option WindowsDriver
                                FrontendDriver FrontendHLSL FrontendOpenMP Extensions Plugins)
add_library(gpuadvise_clang INTERFACE)
target_link_libraries(gpuadvise_clang INTERFACE "$<LINK_GROUP:RESCAN,${clang_parts}>" ${llvm_parts})
