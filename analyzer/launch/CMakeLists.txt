gpuadvise_library(launch LINKS gpuadvise_warp gpuadvise_compile HEADERS <llvm/ADT/StringExtras.h>)
