gpuadvise_library(matching LINKS gpuadvise_ir gpuadvise_source HEADERS <llvm/ADT/STLExtras.h>)
