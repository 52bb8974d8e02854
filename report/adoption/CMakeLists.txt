gpuadvise_library(adoption LINKS gpuadvise_formats HEADERS <fmt/format.h>)
