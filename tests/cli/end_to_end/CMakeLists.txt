gpuadvise_test(end_to_end LINKS gpuadvise_toolchain gpuadvise_report)
target_compile_definitions(end_to_end_tests PRIVATE GPUADVISE_BINARY="$<TARGET_FILE:gpuadvise>")
add_dependencies(end_to_end_tests gpuadvise)
