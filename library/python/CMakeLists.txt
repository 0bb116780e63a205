# What pip builds: the extension module, and a copy of the sources from which kernels are built later.
cmake_minimum_required(VERSION 3.19...3.31)
project(tilewright_python LANGUAGES CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
get_filename_component(checkout ../.. ABSOLUTE)

# The schema's tables, as C++.
execute_process(COMMAND "${Python_EXECUTABLE}" -B -m generator.schema.cpp "${PROJECT_BINARY_DIR}"
                WORKING_DIRECTORY "${checkout}" COMMAND_ERROR_IS_FATAL ANY)
file(GLOB schema "${checkout}/generator/schema/*.py")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native NOMINSIZE NB_DOMAIN tilewright ${sources})
target_compile_features(_native PRIVATE cxx_std_20)
target_include_directories(_native PRIVATE "${checkout}/library/include" "${checkout}/library"
                                           "${PROJECT_BINARY_DIR}/emitted")
# The headers take far longer to compile than the sources do.
set_target_properties(_native PROPERTIES UNITY_BUILD ON)
install(TARGETS _native DESTINATION tilewright)

foreach(folder .ci docs generator library templates test)
  install(DIRECTORY "${checkout}/${folder}" DESTINATION tilewright/_source
          USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
endforeach()
foreach(file README.md build.ninja.in configure.py pyproject.toml)
  install(FILES "${checkout}/${file}" DESTINATION tilewright/_source)
endforeach()
