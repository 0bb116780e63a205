get_filename_component(here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
include("${here}/../../../share/tilewright/source/library/cmake/tilewright-config-version.cmake")
