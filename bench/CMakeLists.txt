add_subdirectory(chip)

add_executable(survey_forms survey_forms.cpp)
gpuadvise_configure(survey_forms)
target_link_libraries(survey_forms PRIVATE gpuadvise_ir gpuadvise_support)

if(CUDA_INCLUDE_DIR)
  add_executable(record_forms record_forms.cpp)
  gpuadvise_configure(record_forms)
  target_include_directories(record_forms SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
  target_link_libraries(record_forms PRIVATE gpuadvise_chip)
endif()
