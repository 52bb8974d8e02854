gpuadvise_test(rules LINKS gpuadvise_engine)
target_compile_definitions(rules_tests PRIVATE GPUADVISE_TEST_CACHE="${CMAKE_CURRENT_BINARY_DIR}/cache")
