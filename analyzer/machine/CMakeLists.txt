gpuadvise_library(machine LINKS gpuadvise_ir HEADERS <llvm/ADT/DenseMap.h> <llvm/ADT/STLExtras.h>)
