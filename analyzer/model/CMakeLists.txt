gpuadvise_library(model LINKS gpuadvise_occupancy gpuadvise_support nlohmann_json::nlohmann_json HEADERS <fmt/format.h>)
