gpuadvise_library(formats LINKS gpuadvise_report gpuadvise_toolchain HEADERS <fmt/format.h>)

# The page's style and script are built into the binary.
file(READ page.css PAGE_STYLE)
file(READ page.js PAGE_SCRIPT)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.css page.js)
configure_file(page_assets.cpp.in page_assets.cpp @ONLY)
target_sources(gpuadvise_formats PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_assets.cpp)
