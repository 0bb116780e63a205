/* The C API of release 0.1, as the programs that were compiled then know it. Never edit it. */
#ifndef TILEWRIGHT_TILEWRIGHT_H
#define TILEWRIGHT_TILEWRIGHT_H

/* NOLINTBEGIN(modernize-*,performance-*) */
#include <stddef.h>
#include <stdint.h>

#define TW_VERSION_MAJOR 0
#define TW_VERSION_MINOR 1
#define TW_VERSION_PATCH 0

#define TW_API __attribute__((visibility("default")))

typedef enum tw_status {
  TW_SUCCESS = 0,
  TW_INVALID_ARGUMENT = 1,
  TW_NO_KERNEL = 2,
  TW_UNSUPPORTED = 3,
  TW_WORKSPACE_TOO_SMALL = 4,
  TW_NO_DEVICE = 5,
  TW_OUT_OF_MEMORY = 6,
  TW_CUDA_ERROR = 7
} tw_status;

typedef enum tw_type {
  TW_TYPE_DEFAULT = 0,
  TW_F64 = 1,
  TW_F32 = 2,
  TW_TF32 = 3,
  TW_F16 = 4,
  TW_BF16 = 5,
  TW_E4M3 = 6,
  TW_E5M2 = 7,
  TW_S32 = 8,
  TW_S8 = 9,
  TW_U8 = 10,
  TW_S4 = 11,
  TW_U4 = 12,
  TW_B1 = 13,
  TW_CF32 = 14,
  TW_CF64 = 15
} tw_type;

typedef enum tw_order { TW_COLUMN_MAJOR = 0, TW_ROW_MAJOR = 1 } tw_order;

typedef enum tw_op { TW_OP_N = 0, TW_OP_T = 1, TW_OP_C = 2, TW_OP_CONJUGATE = 3 } tw_op;

typedef enum tw_arithmetic {
  TW_ARITHMETIC_DEFAULT = 0,
  TW_ARITHMETIC_FASTACC = 1,
  TW_ARITHMETIC_TF32X3 = 2,
  TW_ARITHMETIC_AND = 3,
  TW_ARITHMETIC_BLOCKSCALE = 4
} tw_arithmetic;

typedef struct CUstream_st* tw_stream;

typedef struct tw_const_matrix {
  const void* data;
  tw_type type;
  int64_t ld;
  int64_t batch_stride;
} tw_const_matrix;

typedef struct tw_matrix {
  void* data;
  tw_type type;
  int64_t ld;
  int64_t batch_stride;
} tw_matrix;

typedef enum tw_scalar_source {
  TW_SCALAR_DEFAULT = 0,
  TW_SCALAR_VALUE = 1,
  TW_SCALAR_DEVICE = 2
} tw_scalar_source;

typedef struct tw_scalar {
  tw_scalar_source source;
  double real;
  double imag;
  const void* device;
} tw_scalar;

static inline tw_scalar tw_real(double value) {
  const tw_scalar scalar = {TW_SCALAR_VALUE, value, 0.0, 0};
  return scalar;
}

static inline tw_scalar tw_complex(double real, double imag) {
  const tw_scalar scalar = {TW_SCALAR_VALUE, real, imag, 0};
  return scalar;
}

static inline tw_scalar tw_on_device(const void* address) {
  const tw_scalar scalar = {TW_SCALAR_DEVICE, 0.0, 0.0, address};
  return scalar;
}

typedef enum tw_batching {
  TW_BATCH_NONE = 0,
  TW_BATCH_STRIDED = 1,
  TW_BATCH_POINTERS = 2
} tw_batching;

typedef enum tw_scratch {
  TW_SCRATCH_DEFAULT = 0,
  TW_SCRATCH_CALLER = 1,
  TW_SCRATCH_NONE = 2
} tw_scratch;

typedef enum tw_constant {
  TW_CONSTANT_NONE = 0,
  TW_CONSTANT_A = 1,
  TW_CONSTANT_B = 2,
  TW_CONSTANT_BOTH = 3
} tw_constant;

typedef enum tw_determinism { TW_REPEATABLE = 0, TW_BATCH_INVARIANT = 1 } tw_determinism;

typedef enum tw_span {
  TW_SPAN_DEFAULT = 0,
  TW_PER_TENSOR = 1,
  TW_PER_ROW = 2,
  TW_PER_COLUMN = 3,
  TW_PER_ELEMENT = 4,
  TW_PER_1X128 = 5,
  TW_PER_128X128 = 6
} tw_span;

typedef struct tw_values {
  const void* data;
  tw_type type;
  tw_span span;
  int64_t batch_stride;
  int64_t ld;
  int64_t k_stride;
} tw_values;

typedef enum tw_activation {
  TW_ACTIVATION_NONE = 0,
  TW_RELU = 1,
  TW_GELU = 2,
  TW_GELU_TANH = 3,
  TW_SILU = 4,
  TW_CLAMP = 5
} tw_activation;

typedef enum tw_operand { TW_OPERAND_NONE = 0, TW_OPERAND_A = 1, TW_OPERAND_B = 2 } tw_operand;

typedef struct tw_gate {
  tw_operand weights;
  const void* data;
  const void* scale;
  const void* bias;
} tw_gate;

typedef struct tw_groups {
  tw_operand weights;
  int32_t count;
  const int32_t* ends;
} tw_groups;

typedef struct tw_input {
  const char* name;
  tw_values values;
  double value;
} tw_input;

typedef struct tw_gemm_args {
  size_t size;
  int64_t m;
  int64_t n;
  int64_t k;
  tw_order order;
  tw_op op_a;
  tw_op op_b;
  tw_type accumulator;
  tw_const_matrix a;
  tw_const_matrix b;
  tw_const_matrix c;
  tw_matrix d;
  tw_scalar alpha;
  tw_scalar beta;
  int64_t batch_count;
  tw_batching batching;
  tw_scratch scratch;
  void* workspace;
  size_t workspace_bytes;
  int64_t sm_limit;
  tw_stream stream;
  tw_constant constant;
  tw_determinism determinism;
  tw_arithmetic arithmetic;
  tw_activation activation;
  float clamp_low;
  float clamp_high;
  tw_values a_scale;
  tw_values b_scale;
  tw_values bias;
  tw_values d_scale;
  float* amax;
  tw_gate gate;
  tw_groups groups;
  const char* epilogue;
  const tw_input* inputs;
  size_t input_count;
} tw_gemm_args;

typedef struct tw_shape {
  int32_t m;
  int32_t n;
  int32_t k;
} tw_shape;

typedef enum tw_math {
  TW_MATH_SIMT = 1,
  TW_MATH_WMMA = 2,
  TW_MATH_MMA = 3,
  TW_MATH_WGMMA = 4
} tw_math;

typedef struct tw_declared_input {
  const char* name;
  tw_span span;
} tw_declared_input;

typedef struct tw_epilogue {
  size_t size;
  const char* name;
  const char* formula;
  const char* postfix;
  const tw_declared_input* inputs;
  size_t input_count;
} tw_epilogue;

typedef struct tw_kernel {
  size_t size;
  const char* name;
  int32_t target;
  tw_math math;
  tw_type a_type;
  tw_type b_type;
  tw_type accumulator;
  tw_type d_type;
  tw_op op_a;
  tw_op op_b;
  tw_shape tile;
  tw_shape cluster;
  tw_shape warps;
  tw_shape instruction;
  int32_t stages;
  int32_t threads;
  int32_t shared_bytes;
  int32_t alignment;
  tw_shape least_tile;
  tw_shape most_cluster;
  tw_arithmetic arithmetic;
  int32_t any_layout;
  int32_t has_ptx;
  int32_t grouped;
  const tw_epilogue* epilogue;
} tw_kernel;

typedef enum tw_raster {
  TW_RASTER_AUTO = 0,
  TW_RASTER_ALONG_M = 1,
  TW_RASTER_ALONG_N = 2
} tw_raster;

typedef enum tw_split {
  TW_SPLIT_AUTO = 0,
  TW_SPLIT_NONE = 1,
  TW_SPLIT_SERIAL = 2,
  TW_SPLIT_PARALLEL = 3,
  TW_SPLIT_STREAM = 4,
  TW_SPLIT_CLUSTER = 5
} tw_split;

typedef struct tw_plan {
  size_t size;
  const tw_kernel* kernel;
  tw_split split;
  int32_t split_count;
  tw_raster raster;
  int32_t band_width;
  size_t workspace_bytes;
  int32_t tile_width;
  tw_shape cluster;
} tw_plan;
TW_API tw_status tw_gemm(const tw_gemm_args* args);
TW_API tw_status tw_select(const tw_gemm_args* args, const tw_plan* wanted, tw_plan* chosen);
TW_API tw_status tw_launch(const tw_gemm_args* args, const tw_plan* plan);
TW_API tw_status tw_explain(const tw_gemm_args* args, const tw_plan* wanted, const char** text);
TW_API tw_status tw_sgemm(char transa, char transb, int64_t m, int64_t n, int64_t k, float alpha,
                          const float* a, int64_t lda, const float* b, int64_t ldb, float beta,
                          float* c, int64_t ldc, tw_stream stream);
TW_API tw_status tw_dgemm(char transa, char transb, int64_t m, int64_t n, int64_t k, double alpha,
                          const double* a, int64_t lda, const double* b, int64_t ldb, double beta,
                          double* c, int64_t ldc, tw_stream stream);
TW_API tw_status tw_cgemm(char transa, char transb, int64_t m, int64_t n, int64_t k,
                          const void* alpha, const void* a, int64_t lda, const void* b, int64_t ldb,
                          const void* beta, void* c, int64_t ldc, tw_stream stream);
TW_API tw_status tw_zgemm(char transa, char transb, int64_t m, int64_t n, int64_t k,
                          const void* alpha, const void* a, int64_t lda, const void* b, int64_t ldb,
                          const void* beta, void* c, int64_t ldc, tw_stream stream);
TW_API size_t tw_kernel_count(void);
TW_API const tw_kernel* tw_kernel_at(size_t index);
TW_API const tw_kernel* tw_kernel_find(const char* name);
TW_API const tw_epilogue* tw_epilogue_find(const char* name);
TW_API tw_status tw_kernel_check(const tw_kernel* kernel, const tw_gemm_args* args);
TW_API const char* tw_last_error(void);
TW_API const char* tw_status_name(tw_status status);
TW_API const char* tw_split_name(tw_split split);
TW_API const char* tw_arithmetic_name(tw_arithmetic arithmetic);
TW_API const char* tw_activation_name(tw_activation activation);
TW_API const char* tw_span_name(tw_span span);
TW_API const char* tw_type_name(tw_type type);
TW_API int32_t tw_type_bits(tw_type type);
TW_API const char* tw_version(void);
/* NOLINTEND(modernize-*,performance-*) */

#endif
