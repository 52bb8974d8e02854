gpuadvise_library(solver LINKS gpuadvise_launch HEADERS <fmt/format.h> <llvm/ADT/STLExtras.h>)
target_include_directories(gpuadvise_solver SYSTEM PRIVATE ${Z3_WHEEL_DIR}/include)

# Where an installation has it, seen from the program.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gpuadvise)
file(CREATE_LINK ${Z3_WHEEL_DIR}/lib/libz3.so ${PROJECT_BINARY_DIR}/lib/gpuadvise/libz3.so SYMBOLIC)
