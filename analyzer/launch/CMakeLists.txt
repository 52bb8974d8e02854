gpuadvise_library(launch LINKS gpuadvise_machine gpuadvise_toolchain HEADERS <llvm/ADT/StringExtras.h>)
