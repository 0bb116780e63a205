// What nvcc's headers declare and Clang's do not, for clang-tidy.
#pragma once

template <class T>
__device__ void __stwb(T* to, T value);  // NOLINT
