# The package of an installed prefix, which may be moved: its libraries, and the function that
# builds a trimmed copy from its sources.
get_filename_component(_tilewright_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_tilewright_prefix "${_tilewright_prefix}/../../.." ABSOLUTE)
include("${_tilewright_prefix}/share/tilewright/source/library/cmake/tilewright-config.cmake")

if(NOT TARGET tilewright::tilewright)
  _tilewright_import(SHARED tilewright::tilewright tilewright::util
                     "${_tilewright_prefix}/lib" "${_tilewright_prefix}/include")
  _tilewright_import(STATIC tilewright::tilewright_static tilewright::util_static
                     "${_tilewright_prefix}/lib" "${_tilewright_prefix}/include")
endif()
unset(_tilewright_prefix)
