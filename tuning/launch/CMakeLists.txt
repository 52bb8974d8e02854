gpuadvise_library(advice LINKS gpuadvise_cost gpuadvise_launch HEADERS <fmt/format.h>)
