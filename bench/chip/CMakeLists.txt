gpuadvise_library(chip LINKS gpuadvise_ir gpuadvise_support HEADERS <fmt/format.h> <llvm/ADT/STLExtras.h>)
