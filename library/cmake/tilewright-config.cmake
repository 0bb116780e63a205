# Defines tilewright_add_library(), which builds a trimmed copy from the sources round this file.
cmake_policy(VERSION 3.19...3.31)

# Makes the target <name> and, for programs that also use the utilities, <name>_util.
#
#   tilewright_add_library(<name> [STATIC | SHARED]
#                          [KERNELS <pattern>...] [KERNELS_FILE <file>...] [EXCLUDE <pattern>...]
#                          [MANIFEST <file>...] [TUNED <file>] [ARCH <architecture>...])
#
# Each keyword is the flag of configure.py. With a manifest and no filter, the library holds the
# manifest's own kernels.
function(tilewright_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg
                        "STATIC;SHARED" TUNED "KERNELS;KERNELS_FILE;EXCLUDE;MANIFEST;ARCH")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${name}: unknown argument '${arg_UNPARSED_ARGUMENTS}'")
  elseif(arg_STATIC AND arg_SHARED)
    message(FATAL_ERROR "${name}: it cannot be both STATIC and SHARED")
  endif()
  set(kind STATIC)
  if(arg_SHARED OR (BUILD_SHARED_LIBS AND NOT arg_STATIC))
    set(kind SHARED)
  endif()

  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  get_filename_component(checkout "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" REALPATH)
  get_filename_component(checkout "${checkout}/../.." ABSOLUTE)
  set(top "${CMAKE_CURRENT_BINARY_DIR}/tilewright-${name}")

  foreach(keyword KERNELS KERNELS_FILE EXCLUDE MANIFEST TUNED ARCH)
    if(keyword IN_LIST ARGN AND "${arg_${keyword}}" STREQUAL "")
      message(FATAL_ERROR "${name}: ${keyword} has no value")
    endif()
    string(TOLOWER "--${keyword}=" flag)
    string(REPLACE _ - flag "${flag}")
    list(TRANSFORM arg_${keyword} PREPEND "${flag}" OUTPUT_VARIABLE flags_${keyword})
  endforeach()
  string(JOIN ";" filter ${flags_KERNELS} ${flags_KERNELS_FILE} ${flags_TUNED})
  if(flags_MANIFEST AND NOT filter)
    set(filter --kernels=own)
  endif()

  list(JOIN CMAKE_CXX_COMPILER_LAUNCHER "' '" launcher)
  if(launcher)
    set(launcher "--launcher='${launcher}'")
  endif()
  list(TRANSFORM TILEWRIGHT_FLAGS REPLACE "^--setup$" --setup=library)  # Only that is built.
  _tilewright_configure(summary "--build-dir=${top}" ${filter} ${flags_EXCLUDE} ${flags_MANIFEST}
                        ${flags_ARCH} ${launcher} ${TILEWRIGHT_FLAGS})
  string(REGEX MATCH "Architecture:[^\n]*\nKernels:[^\n]*" summary "${summary}")
  string(REPLACE "\n" "\n     " summary "${name}\n${summary}")
  message(STATUS "Configured ${summary}")

  # Ninja knows what is out of date, and configures again when a manifest or a filter has changed.
  get_filename_component(beside_python "${Python3_EXECUTABLE}" DIRECTORY)
  find_program(TILEWRIGHT_NINJA ninja REQUIRED
               PATHS "${checkout}/.venv/bin" "${top}/.venv/bin" "${beside_python}")
  _tilewright_import(${kind} ${name} ${name}_util "${top}/lib" "${checkout}/library/include" GLOBAL)
  set(runtime "${top}/lib/tilewright/libcudart_static.a")
  _tilewright_build(${name} library "${runtime}")
  _tilewright_build(${name}_util lib/libtilewright_util.a)
  add_dependencies(${name}_util_build ${name}_build)  # One Ninja at a time in a folder.
endfunction()

# Declares a library and its utilities, whose files are in the folder `lib`.
function(_tilewright_import kind library util lib include)
  set(runtime "${lib}/tilewright/libcudart_static.a")
  if(TILEWRIGHT_CUDA_RUNTIME)
    set(runtime ${TILEWRIGHT_CUDA_RUNTIME})
  endif()
  list(APPEND runtime dl rt pthread)

  add_library(${library} ${kind} IMPORTED ${ARGN})
  target_include_directories(${library} INTERFACE "${include}")
  if(kind STREQUAL "SHARED")
    include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/tilewright-config-version.cmake")
    set_target_properties(${library} PROPERTIES
                          IMPORTED_LOCATION "${lib}/libtilewright.so.${PACKAGE_VERSION}"
                          IMPORTED_SONAME libtilewright.so.${major})
  else()
    set_target_properties(${library} PROPERTIES IMPORTED_LOCATION "${lib}/libtilewright.a")
    target_link_libraries(${library} INTERFACE ${runtime} $<$<NOT:$<LINK_LANGUAGE:CXX>>:stdc++> m)
  endif()

  add_library(${util} STATIC IMPORTED ${ARGN})
  set_target_properties(${util} PROPERTIES IMPORTED_LOCATION "${lib}/libtilewright_util.a")
  target_link_libraries(${util} INTERFACE ${library} ${runtime})
  target_compile_features(${util} INTERFACE cxx_std_20)
endfunction()

# The rest read the variables of tilewright_add_library().

# Has Ninja make `goal` for what links `target`. Further arguments are other files that it makes.
function(_tilewright_build target goal)
  get_target_property(file ${target} IMPORTED_LOCATION)
  add_custom_target(${target}_build COMMAND "${TILEWRIGHT_NINJA}" ${goal}
                    WORKING_DIRECTORY "${top}" BYPRODUCTS "${file}" ${ARGN}
                    COMMENT "Building ${target}" USES_TERMINAL VERBATIM)
  add_dependencies(${target} ${target}_build)
endfunction()

# Runs configure.py with the project's compilers, and gives what it printed.
function(_tilewright_configure result)
  set(compilers "")
  if(CMAKE_CXX_COMPILER)
    list(APPEND compilers "CXX=${CMAKE_CXX_COMPILER}")
  endif()
  if(CMAKE_CUDA_COMPILER)
    list(APPEND compilers "CUDACXX=${CMAKE_CUDA_COMPILER}")
  elseif(CUDAToolkit_NVCC_EXECUTABLE)
    list(APPEND compilers "CUDACXX=${CUDAToolkit_NVCC_EXECUTABLE}")
  endif()
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env ${compilers}
                          "${Python3_EXECUTABLE}" "${checkout}/configure.py" ${ARGN}
                  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
                  RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE errors)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${name}: configure.py failed:\n ${errors}")
  endif()
  set(${result} "${output}" PARENT_SCOPE)
endfunction()
