/* BLAS's ZGEMM from C99: C = alpha * conjugate(transpose(A)) * B + beta * C, in managed memory.
 * Kernels: cf64_cf64_cf64_tn
 *
 *   cc zgemm.c -I$CUDA_HOME/include $(pkg-config --cflags --libs --static tilewright)
 *   cc zgemm.c -I$CUDA_HOME/include $(pkg-config --cflags --libs tilewright) \
 *       -L$CUDA_HOME/lib64 -lcudart
 */
#include <complex.h>
#include <cuda_runtime_api.h>
#include <stdio.h>

#include "tilewright/tilewright.h"

enum { M = 48, N = 32, K = 100 };

typedef struct {
  double complex a[M][K], b[N][K], c[N][M]; /* Column-major, so the column's index is first. */
} matrices;

static int fail(const char* call, const char* cause) {
  fprintf(stderr, "%s: %s\n", call, cause);
  return 1;
}

int main(void) {
  void* memory = NULL;
  cudaError_t result = cudaMallocManaged(&memory, sizeof(matrices), cudaMemAttachGlobal);
  if (result != cudaSuccess) return fail("cudaMallocManaged", cudaGetErrorString(result));
  matrices* x = memory;
  for (int i = 0; i < M; ++i) {
    for (int j = 0; j < N; ++j) x->c[j][i] = i + j * I;
  }
  for (int l = 0; l < K; ++l) {
    for (int i = 0; i < M; ++i) x->a[i][l] = (i + l) % 5 + (i - l) * I;
    for (int j = 0; j < N; ++j) x->b[j][l] = (j - l) + (j + l) % 3 * I;
  }

  const double complex alpha = 2 - I, beta = I;
  if (tw_zgemm('c', 'n', M, N, K, &alpha, x->a, K, x->b, K, &beta, x->c, M, NULL) != TW_SUCCESS) {
    return fail("tw_zgemm", tw_last_error());
  }
  result = cudaDeviceSynchronize();
  if (result != cudaSuccess) return fail("cudaDeviceSynchronize", cudaGetErrorString(result));

  int right = 0; /* Sums of whole numbers are exact. */
  for (int i = 0; i < M; ++i) {
    for (int j = 0; j < N; ++j) {
      double complex sum = 0;
      for (int l = 0; l < K; ++l) sum += conj(x->a[i][l]) * x->b[j][l];
      right += x->c[j][i] == alpha * sum + beta * (i + j * I);
    }
  }
  printf("%d of %d elements are right\n", right, M * N);
  return right == M * N ? 0 : 1;
}
