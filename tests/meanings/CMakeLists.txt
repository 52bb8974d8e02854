gpuadvise_test(meanings LINKS gpuadvise_chip gpuadvise_machine)
target_compile_options(meanings_tests PRIVATE -O1)  # it compares millions of values
target_compile_definitions(meanings_tests PRIVATE SURVEY_FORMS="$<TARGET_FILE:survey_forms>")
add_dependencies(meanings_tests survey_forms)
