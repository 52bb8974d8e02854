gpuadvise_library(model LINKS gpuadvise_occupancy nlohmann_json::nlohmann_json HEADERS <fmt/format.h>)
target_include_directories(gpuadvise_model SYSTEM PUBLIC ${FMT_INCLUDE_DIR})
target_link_libraries(gpuadvise_model PRIVATE gpuadvise_llvm_support)
