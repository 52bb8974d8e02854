gpuadvise_library(cost LINKS gpuadvise_machine HEADERS <llvm/ADT/DenseMap.h> <llvm/ADT/STLExtras.h>)
