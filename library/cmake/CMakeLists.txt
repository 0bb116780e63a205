# For add_subdirectory(), or FetchContent with SOURCE_SUBDIR. It builds nothing by itself.
include("${CMAKE_CURRENT_LIST_DIR}/tilewright-config.cmake")
