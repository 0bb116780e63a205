# A project of your own that uses tilewright:
#   cmake -S library/examples -B consumer -DCMAKE_PREFIX_PATH=PREFIX && cmake --build consumer
cmake_minimum_required(VERSION 3.19)
project(consumer CXX)

find_package(tilewright 0.1 REQUIRED)

# With the installed library, which takes no nvcc. Without the utilities: tilewright::tilewright.
add_executable(batches batches.cpp)
target_link_libraries(batches PRIVATE tilewright::util)

# With a copy that holds only the kernels of a manifest. Without the utilities: my_gemm.
tilewright_add_library(my_gemm MANIFEST own_epilogue.py)
add_executable(own_epilogue own_epilogue.cpp)
target_link_libraries(own_epilogue PRIVATE my_gemm_util)
