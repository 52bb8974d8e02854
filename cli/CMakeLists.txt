add_subdirectory(output)
add_subdirectory(adoption)

gpuadvise_library(cli LINKS gpuadvise_adoption gpuadvise_tuning HEADERS <fmt/format.h> <llvm/ADT/StringExtras.h>)

add_subdirectory(commands)
if(TARGET gpuadvise_rules)
  add_subdirectory(main)
endif()
