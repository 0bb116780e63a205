/* A program for release 0.1, linked with a library that has the kernel below. Never edit it. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tilewright/tilewright.h"

#define CHECK(holds) check(holds, #holds, __LINE__)

enum { kM = 40, kN = 24, kK = 64, kBatches = 2 };

static const char* const kName = "sm50_simt_f32_f32_f32_nn_32x32x8";

/* Column-major. The batches share A. */
typedef struct Matrices {
  float a[kK][kM];
  float b[kBatches][kN][kK];
  float d[kBatches][kN][kM];
} Matrices;

static int failures;

static void check(int holds, const char* text, int line) {
  if (holds) return;
  printf("line %d: %s is false; the last error is: %s\n", line, text, tw_last_error());
  ++failures;
}

static int equal(const char* one, const char* other) { return strcmp(one, other) == 0; }

/* D = 2 A B + D */
static tw_gemm_args product_of(Matrices* in) {
  const tw_gemm_args args = {.size = sizeof(tw_gemm_args),
                             .m = kM,
                             .n = kN,
                             .k = kK,
                             .a = {.data = in->a, .type = TW_F32},
                             .b = {.data = in->b, .batch_stride = (int64_t)kN * kK},
                             .c = {.data = in->d, .batch_stride = (int64_t)kN * kM},
                             .d = {.data = in->d, .batch_stride = (int64_t)kN * kM},
                             .alpha = tw_real(2),
                             .beta = tw_real(1),
                             .batch_count = kBatches,
                             .batching = TW_BATCH_STRIDED};
  return args;
}

static void check_names(void) {
  CHECK(equal(tw_status_name(TW_NO_KERNEL), "TW_NO_KERNEL"));
  CHECK(equal(tw_type_name(TW_BF16), "bf16") && tw_type_bits(TW_S4) == 4);
  CHECK(equal(tw_split_name(TW_SPLIT_STREAM), "stream"));
  CHECK(equal(tw_arithmetic_name(TW_ARITHMETIC_TF32X3), "tf32x3"));
  CHECK(equal(tw_activation_name(TW_GELU_TANH), "gelu_tanh"));
  CHECK(equal(tw_span_name(TW_PER_128X128), "128x128"));
  CHECK(strchr(tw_version(), '.') != NULL);
}

static void check_description(const tw_kernel* kernel) {
  CHECK(kernel->size >= sizeof(tw_kernel) && equal(kernel->name, kName));
  CHECK(kernel->math == TW_MATH_SIMT && kernel->d_type == TW_F32 && kernel->op_b == TW_OP_N);
  CHECK(kernel->tile.m == 32 && kernel->tile.k == 8 && kernel->cluster.n == 1);
  CHECK(kernel->epilogue == NULL && tw_epilogue_find("unheard_of") == NULL);
  CHECK(tw_kernel_at(0) != NULL && tw_kernel_at(tw_kernel_count()) == NULL);
}

/* Nothing here is launched, so the matrices may be on the host. */
static void check_refusals(void) {
  static Matrices matrices;
  tw_gemm_args args = product_of(&matrices);
  args.a.ld = kM - 1;
  CHECK(tw_gemm(&args) == TW_INVALID_ARGUMENT && strstr(tw_last_error(), "a.ld") != NULL);
  args = product_of(&matrices);
  args.input_count = 1; /* The last field is read. */
  CHECK(tw_gemm(&args) == TW_INVALID_ARGUMENT && strstr(tw_last_error(), "input") != NULL);
  CHECK(tw_sgemm('x', 'n', 1, 1, 1, 1, NULL, 1, NULL, 1, 0, NULL, 1, NULL) == TW_INVALID_ARGUMENT);
}

/* A newer library may neither read nor write what follows an older struct. */
static tw_status choose(const tw_kernel* kernel, Matrices* matrices, tw_plan* plan) {
  struct {
    tw_gemm_args args;
    int64_t after_args;
    tw_plan plan;
    int64_t after_plan;
  } fenced = {product_of(matrices), -1, {.size = sizeof(tw_plan)}, -1};
  const tw_plan wanted = {
      .size = sizeof(tw_plan), .kernel = kernel, .split = TW_SPLIT_SERIAL, .split_count = 2};
  const tw_status status = tw_select(&fenced.args, &wanted, &fenced.plan);
  CHECK(fenced.after_plan == -1 && fenced.plan.size == sizeof(tw_plan));
  *plan = fenced.plan;
  return status;
}

static void check_products(const tw_kernel* kernel, Matrices* in) {
  for (int i = 0; i < kK * kM; ++i) in->a[i / kM][i % kM] = (float)(i % 7 - 3);
  for (int i = 0; i < kBatches * kN * kK; ++i)
    in->b[i / kK / kN][i / kK % kN][i % kK] = (float)(i % 5);
  memset(in->d, 0, sizeof in->d);

  const tw_gemm_args args = product_of(in);
  const char* why = "";
  tw_plan plan;
  CHECK(tw_kernel_check(kernel, &args) == TW_SUCCESS);
  CHECK(choose(kernel, in, &plan) == TW_SUCCESS && plan.split_count == 2);
  CHECK(tw_explain(&args, &plan, &why) == TW_SUCCESS && strstr(why, kName) != NULL);
  CHECK(tw_launch(&args, &plan) == TW_SUCCESS);
  CHECK(tw_gemm(&args) == TW_SUCCESS);
  for (int batch = 0; batch < kBatches; ++batch) {
    CHECK(tw_sgemm('N', 'n', kM, kN, kK, 1, in->a[0], kM, in->b[batch][0], kK, 1, in->d[batch][0],
                   kM, NULL) == TW_SUCCESS);
  }
  CHECK(cudaDeviceSynchronize() == cudaSuccess);

  int wrong = 0;
  for (int i = 0; i < kBatches * kN * kM; ++i) {
    const int batch = i / kM / kN, column = i / kM % kN, row = i % kM;
    float sum = 0;
    for (int k = 0; k < kK; ++k) sum += in->a[k][row] * in->b[batch][column][k];
    wrong += in->d[batch][column][row] != (2 + 2 + 1) * sum;
  }
  CHECK(wrong == 0);
}

int main(void) {
  const tw_kernel* kernel = tw_kernel_find(kName);
  CHECK(kernel != NULL);
  if (kernel == NULL) return EXIT_FAILURE;
  check_names();
  check_description(kernel);
  check_refusals();

  void* matrices = NULL;
  if (cudaMallocManaged(&matrices, sizeof(Matrices), cudaMemAttachGlobal) == cudaSuccess) {
    check_products(kernel, matrices);
    puts("multiplied");
  } else {
    static Matrices unused;
    tw_plan plan;
    CHECK(choose(kernel, &unused, &plan) == TW_NO_DEVICE);
    puts("no GPU");
  }
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
