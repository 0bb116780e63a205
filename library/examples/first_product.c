/* A first product, in C99: D = A * B, of row-major floats.
 * Kernels: f32_f32_f32_nn
 */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#include "tilewright/tilewright.h"

static void check_cuda(cudaError_t result, const char* call) {
  if (result == cudaSuccess) return;
  fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(result));
  exit(1);
}

static void* on_device(const void* host, size_t bytes) {
  void* device = NULL;
  check_cuda(cudaMalloc(&device, bytes), "cudaMalloc");
  check_cuda(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice), "cudaMemcpy");
  return device;
}

int main(void) {
  const float a[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const float b[3][2] = {{1, 0}, {0, 1}, {10, 100}};
  float d[2][2] = {{0}};

  const tw_gemm_args args = {
      .size = sizeof(args), /* Every field that is left out takes its default. */
      .m = 2,
      .n = 2,
      .k = 3,
      .order = TW_ROW_MAJOR,
      .a = {.data = on_device(a, sizeof(a)), .type = TW_F32},
      .b = {.data = on_device(b, sizeof(b))},
      .d = {.data = on_device(d, sizeof(d))},
  };
  if (tw_gemm(&args) != TW_SUCCESS) {
    fprintf(stderr, "%s\n", tw_last_error());
    return 1;
  }
  check_cuda(cudaMemcpy(d, args.d.data, sizeof(d), cudaMemcpyDeviceToHost), "cudaMemcpy");

  printf("%g %g\n%g %g\n", d[0][0], d[0][1], d[1][0], d[1][1]);
  return d[0][0] == 31 && d[0][1] == 302 && d[1][0] == 64 && d[1][1] == 605 ? 0 : 1;
}
