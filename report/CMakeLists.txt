gpuadvise_library(report LINKS gpuadvise_model HEADERS <fmt/format.h>)

add_subdirectory(formats)
add_subdirectory(adoption)
