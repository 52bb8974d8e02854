# docs/performance.md says how to build and run this.
if(GPUADVISE_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(ptx_fuzzer ptx_fuzzer.cpp)
  target_link_options(ptx_fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(ptx_fuzzer OBJECT ptx_fuzzer.cpp)
endif()
target_link_libraries(ptx_fuzzer PRIVATE gpuadvise_cost)
