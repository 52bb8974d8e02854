gpuadvise_test(analysis LINKS gpuadvise_engine)
target_compile_definitions(analysis_tests PRIVATE GPUADVISE_TEST_CACHE="${CMAKE_CURRENT_BINARY_DIR}/cache")
