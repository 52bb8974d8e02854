# The program finds its files from its own place, so these folders are fixed and an installation can be moved.
include(CMakePackageConfigHelpers)

set_target_properties(gpuadvise_occupancy PROPERTIES EXPORT_NAME occupancy POSITION_INDEPENDENT_CODE ON)

if(SKBUILD)
  set(program_dir ${SKBUILD_SCRIPTS_DIR})
  set(private_dir ${SKBUILD_DATA_DIR}/lib/gpuadvise)
else()
  set(program_dir bin)
  set(private_dir lib/gpuadvise)
endif()

target_sources(gpuadvise PRIVATE packaging/arc4random.cpp)
install(TARGETS gpuadvise EXPORT gpuadvise RUNTIME DESTINATION ${program_dir})
file(REAL_PATH ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include clang_headers)
install(DIRECTORY ${clang_headers}/ DESTINATION ${private_dir}/clang/include)
install(FILES ${Z3_WHEEL_DIR}/lib/libz3.so DESTINATION ${private_dir})
if(TARGET gpuadvise_recorder)
  target_sources(gpuadvise_recorder PRIVATE packaging/arc4random.cpp)
  install(TARGETS gpuadvise_recorder LIBRARY DESTINATION ${private_dir})
endif()
if(SKBUILD)
  return()
endif()

target_compile_features(gpuadvise_occupancy INTERFACE cxx_std_20)
install(TARGETS gpuadvise_occupancy EXPORT gpuadvise ARCHIVE DESTINATION lib INCLUDES DESTINATION include/gpuadvise)
install(DIRECTORY occupancy DESTINATION include/gpuadvise FILES_MATCHING PATTERN "*.h")
install(FILES LICENSE NOTICE DESTINATION share/doc/gpuadvise)

write_basic_package_version_file(gpuadviseConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT gpuadvise NAMESPACE gpuadvise:: FILE gpuadviseTargets.cmake DESTINATION lib/cmake/gpuadvise)
install(FILES packaging/gpuadviseConfig.cmake packaging/gpuadviseCommands.cmake
              ${PROJECT_BINARY_DIR}/gpuadviseConfigVersion.cmake DESTINATION lib/cmake/gpuadvise)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TXZ)
  set(CPACK_PACKAGE_FILE_NAME gpuadvise-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_THREADS 0)
  include(CPack)
endif()
