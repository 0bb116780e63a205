// A product in the terms that cuBLASLt and the routines of cuBLAS share.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <utility>

#include "tilewright/tilewright.hpp"
#include "tilewright/util/types.hpp"

#ifdef TILEWRIGHT_HAS_CUBLASLT
#include <cublasLt.h>
#include <cuda_fp16.h>
#endif

namespace tilewright::profiler {

// cuBLAS's callers run a row-major product as its transpose, which has the better kernels.
inline tw_gemm_args column_major(tw_gemm_args args) {
  if (args.order != TW_ROW_MAJOR) return args;
  args.order = TW_COLUMN_MAJOR;
  std::swap(args.m, args.n);
  std::swap(args.op_a, args.op_b);
  std::swap(args.a, args.b);
  std::swap(args.a_scale, args.b_scale);
  for (tw_span* span : {&args.a_scale.span, &args.b_scale.span, &args.bias.span}) {
    *span = *span == TW_PER_ROW ? TW_PER_COLUMN : *span == TW_PER_COLUMN ? TW_PER_ROW : *span;
  }
  return args;
}

#ifdef TILEWRIGHT_HAS_CUBLASLT

// What it sums in, and the type of alpha and beta.
struct Compute {
  cublasComputeType_t sums;
  tw_type scalars;
};

inline void check_cublas(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const tw_status own = status == CUBLAS_STATUS_ALLOC_FAILED    ? TW_OUT_OF_MEMORY
                        : status == CUBLAS_STATUS_NOT_SUPPORTED ? TW_UNSUPPORTED
                                                                : TW_CUDA_ERROR;
  throw Error(own, fmt::format("{}: {}", call, cublasLtGetStatusString(status)));
}

inline cudaDataType data_type(tw_type type) {
  switch (type) {
    case TW_F64: return CUDA_R_64F;
    case TW_F32:
    case TW_TF32: return CUDA_R_32F;
    case TW_F16: return CUDA_R_16F;
    case TW_BF16: return CUDA_R_16BF;
    case TW_E4M3: return CUDA_R_8F_E4M3;
    case TW_E5M2: return CUDA_R_8F_E5M2;
    case TW_S32: return CUDA_R_32I;
    case TW_S8: return CUDA_R_8I;
    case TW_CF32: return CUDA_C_32F;
    case TW_CF64: return CUDA_C_64F;
    default: throw Error(TW_UNSUPPORTED, fmt::format("no peer for type {}", tw_type_name(type)));
  }
}

// Unlike its "fast" relatives, CUBLAS_COMPUTE_32F never rounds f32 inputs to tf32. So the peer of
// tf32x3 is plain SGEMM.
inline Compute compute_of(const tw_gemm_args& args) {
  const tw_type sums = util::accumulator_of(args);
  switch (util::part_of(sums)) {
    case TW_F64: return {CUBLAS_COMPUTE_64F, sums};
    case TW_F16: return {CUBLAS_COMPUTE_16F, sums};
    case TW_S32: return {CUBLAS_COMPUTE_32I, args.d.type == TW_S32 ? TW_S32 : TW_F32};
    default:
      return {args.a.type == TW_TF32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, sums};
  }
}

// cuBLASLt's heuristic never sees the scalars, and so cannot refuse them.
inline bool takes_scalar(tw_type type, const tw_scalar& scalar) {
  if (scalar.device != nullptr) return type != TW_S32 && type != TW_F16;
  if (scalar.imag != 0) return util::is_complex(type);
  return type != TW_S32 || scalar.real == 0 || scalar.real == 1;
}

inline cublasOperation_t operation_of(tw_op op) {
  if (op == TW_OP_CONJUGATE) throw Error(TW_UNSUPPORTED, "no peer for conjugation alone");
  return op == TW_OP_N ? CUBLAS_OP_N : op == TW_OP_T ? CUBLAS_OP_T : CUBLAS_OP_C;
}

// Alpha or beta in the given type. A real scalar is the first part alone.
class HostScalar {
 public:
  HostScalar(tw_type type, const tw_scalar& value) {
    switch (util::part_of(type)) {
      case TW_F64: store<double>(value); break;
      case TW_F16: store<__half>(value); break;
      case TW_S32: store<int32_t>(value); break;
      default: store<float>(value);
    }
  }

  [[nodiscard]] const void* data() const { return bytes_.data(); }

 private:
  template <class Part>
  void store(const tw_scalar& value) {
    const Part parts[] = {static_cast<Part>(value.real), static_cast<Part>(value.imag)};
    std::memcpy(bytes_.data(), parts, sizeof(parts));
  }

  alignas(cuDoubleComplex) std::array<std::byte, sizeof(cuDoubleComplex)> bytes_{};
};

#endif

}  // namespace tilewright::profiler
