gpuadvise_library(ir FOLDERS meanings LINKS gpuadvise_model HEADERS <llvm/ADT/STLExtras.h> <llvm/ADT/StringMap.h>)
