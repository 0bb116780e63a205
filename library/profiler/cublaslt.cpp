#include "cublaslt.hpp"

#ifdef TILEWRIGHT_HAS_CUBLASLT

#include <cublasLt.h>
#include <cuda_fp16.h>
#include <fmt/format.h>

#include <cstdint>
#include <utility>

#include "owned.hpp"
#include "tilewright/util/matrix.hpp"

namespace tilewright::profiler {
namespace {

using Matrix = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;
using Operation = Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy>;
using Preference = Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy>;

// What it sums in, and the type of alpha and beta.
struct Compute {
  cublasComputeType_t sums;
  tw_type scalars;
};

struct Matmul {
  tw_type scalars = TW_F32;
  Operation operation;
  Matrix a;
  Matrix b;
  Matrix d;
  cublasLtMatmulHeuristicResult_t choice{};
};

void check_cublas(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const tw_status own = status == CUBLAS_STATUS_ALLOC_FAILED    ? TW_OUT_OF_MEMORY
                        : status == CUBLAS_STATUS_NOT_SUPPORTED ? TW_UNSUPPORTED
                                                                : TW_CUDA_ERROR;
  throw Error(own, fmt::format("{}: {}", call, cublasLtGetStatusString(status)));
}

cudaDataType data_type(tw_type type) {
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
Compute compute_of(const tw_gemm_args& args) {
  const tw_type sums = util::accumulator_of(args);
  switch (util::part_of(sums)) {
    case TW_F64: return {CUBLAS_COMPUTE_64F, sums};
    case TW_F16: return {CUBLAS_COMPUTE_16F, sums};
    case TW_S32: return {CUBLAS_COMPUTE_32I, args.d.type == TW_S32 ? TW_S32 : TW_F32};
    default:
      return {args.a.type == TW_TF32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, sums};
  }
}

// Its heuristic never sees the scalars, and so cannot refuse them.
bool takes_scalar(tw_type type, const tw_scalar& scalar) {
  if (scalar.imag != 0) return util::is_complex(type);
  return type != TW_S32 || scalar.real == 0 || scalar.real == 1;
}

// cuBLAS's callers run a row-major product as its transpose, which has the better kernels.
tw_gemm_args column_major(tw_gemm_args args) {
  if (args.order == TW_ROW_MAJOR) {
    args.order = TW_COLUMN_MAJOR;
    std::swap(args.m, args.n);
    std::swap(args.op_a, args.op_b);
    std::swap(args.a, args.b);
  }
  return args;
}

// X as it is stored, from the layout of op(X).
Matrix make_matrix(const util::MatrixView& view) {
  const util::Layout& layout = view.layout;
  cublasLtMatrixLayout_t created = nullptr;
  check_cublas(cublasLtMatrixLayoutCreate(&created, data_type(layout.type), layout.line_length(),
                                          layout.line_count(), layout.line_stride()),
               "cublasLtMatrixLayoutCreate");
  Matrix matrix(created);
  const auto set = [&](cublasLtMatrixLayoutAttribute_t attribute, auto value) {
    check_cublas(cublasLtMatrixLayoutSetAttribute(created, attribute, &value, sizeof(value)),
                 "cublasLtMatrixLayoutSetAttribute");
  };
  if (layout.batches > 1) {
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int32_t>(layout.batches));
    set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, layout.batch_stride);
  }
  if (view.indirect) {
#if CUBLAS_VERSION >= 120900
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_MODE, uint32_t{CUBLASLT_BATCH_MODE_POINTER_ARRAY});
#else
    throw Error(TW_UNSUPPORTED, "no peer for arrays of pointers");
#endif
  }
  return matrix;
}

int32_t operation_of(tw_op op) {
  if (op == TW_OP_CONJUGATE) throw Error(TW_UNSUPPORTED, "no peer for conjugation alone");
  return op == TW_OP_N ? CUBLAS_OP_N : op == TW_OP_T ? CUBLAS_OP_T : CUBLAS_OP_C;
}

Operation make_operation(const tw_gemm_args& args, const Compute& compute) {
  cublasLtMatmulDesc_t created = nullptr;
  check_cublas(cublasLtMatmulDescCreate(&created, compute.sums, data_type(compute.scalars)),
               "cublasLtMatmulDescCreate");
  Operation operation(created);
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
    check_cublas(cublasLtMatmulDescSetAttribute(created, attribute, &value, sizeof(value)),
                 "cublasLtMatmulDescSetAttribute");
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, operation_of(args.op_a));
  set(CUBLASLT_MATMUL_DESC_TRANSB, operation_of(args.op_b));
  if (args.arithmetic == TW_ARITHMETIC_FASTACC) set(CUBLASLT_MATMUL_DESC_FAST_ACCUM, int8_t{1});
  return operation;
}

Preference make_preference(const tw_gemm_args& args) {
  cublasLtMatmulPreference_t created = nullptr;
  check_cublas(cublasLtMatmulPreferenceCreate(&created), "cublasLtMatmulPreferenceCreate");
  Preference preference(created);
  const auto set = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    check_cublas(cublasLtMatmulPreferenceSetAttribute(created, attribute, &value, sizeof(value)),
                 "cublasLtMatmulPreferenceSetAttribute");
  };
  set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{args.workspace_bytes});
  if (tw_type_bits(args.d.type) < 32) {  // The other schemes round partial sums to D's type.
    set(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
        uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  }
  return preference;
}

// Throws TW_UNSUPPORTED if cuBLASLt has nothing for the product.
Matmul make_matmul(cublasLtHandle_t handle, const tw_gemm_args& args) {
  const Compute compute = compute_of(args);
  if (!takes_scalar(compute.scalars, args.alpha) || !takes_scalar(compute.scalars, args.beta)) {
    throw Error(TW_UNSUPPORTED, "no peer for these scalars");
  }
  const util::Operands operands = util::operands_of(args);
  Matmul matmul = {compute.scalars, make_operation(args, compute), make_matrix(operands.a),
                   make_matrix(operands.b), make_matrix(operands.d)};
  int found = 0;
  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      handle, matmul.operation.get(), matmul.a.get(), matmul.b.get(), matmul.d.get(),
      matmul.d.get(), make_preference(args).get(), 1, &matmul.choice, &found);
  // Some combinations of types are invalid to it, rather than unsupported.
  if (status != CUBLAS_STATUS_INVALID_VALUE) check_cublas(status, "cublasLtMatmulAlgoGetHeuristic");
  if (found == 0) throw Error(TW_UNSUPPORTED, "no peer kernel");
  return matmul;
}

// A real scalar is the first part alone.
template <class Part>
void multiply(cublasLtHandle_t handle, const Matmul& matmul, const tw_gemm_args& args) {
  struct alignas(2 * sizeof(Part)) Parts {
    Part real;
    Part imag;
  };
  const Parts alpha = {static_cast<Part>(args.alpha.real), static_cast<Part>(args.alpha.imag)};
  const Parts beta = {static_cast<Part>(args.beta.real), static_cast<Part>(args.beta.imag)};
  const void* c = args.beta.real != 0 || args.beta.imag != 0 ? args.c.data : args.d.data;
  check_cublas(cublasLtMatmul(handle, matmul.operation.get(), &alpha, args.a.data, matmul.a.get(),
                              args.b.data, matmul.b.get(), &beta, c, matmul.d.get(), args.d.data,
                              matmul.d.get(), &matmul.choice.algo, args.workspace,
                              args.workspace_bytes, args.stream),
               "cublasLtMatmul");
}

auto multiply_for(tw_type scalars) {
  switch (util::part_of(scalars)) {
    case TW_F64: return multiply<double>;
    case TW_F16: return multiply<__half>;
    case TW_S32: return multiply<int32_t>;
    default: return multiply<float>;
  }
}

}  // namespace

CublasLt::CublasLt() {
  cublasLtHandle_t created = nullptr;
  check_cublas(cublasLtCreate(&created), "cublasLtCreate");
  handle_.reset(created, cublasLtDestroy);
}

bool CublasLt::is_built() { return true; }

std::string CublasLt::description() {
  const size_t version = cublasLtGetVersion();
  return fmt::format("beside cuBLASLt {}.{}.{}", version / 10000, version / 100 % 100,
                     version % 100);
}

std::optional<Contender> CublasLt::contender(const tw_gemm_args& like) const {
  try {
    const auto matmul = std::make_shared<Matmul>(make_matmul(handle_.get(), column_major(like)));
    const auto launch = [handle = handle_, matmul](const tw_gemm_args& product) {
      multiply_for(matmul->scalars)(handle.get(), *matmul, column_major(product));
    };
    return Contender{kPeerName, kPeerName, launch};
  } catch (const Error& error) {
    if (error.status() != TW_UNSUPPORTED) throw;
    return std::nullopt;
  }
}

}  // namespace tilewright::profiler

#else

namespace tilewright::profiler {

CublasLt::CublasLt() = default;

bool CublasLt::is_built() { return false; }

std::string CublasLt::description() { return "built without cuBLASLt, so there are no ratios"; }

std::optional<Contender> CublasLt::contender(const tw_gemm_args& /*like*/) const {
  return std::nullopt;
}

}  // namespace tilewright::profiler

#endif

namespace tilewright::profiler {

std::optional<Contender> CublasLt::tried_contender(const tw_gemm_args& product) const {
  std::optional<Contender> peer = contender(product);
  try {
    if (peer) peer->launch(product);
  } catch (const Error& error) {
    if (error.status() != TW_UNSUPPORTED) throw;
    peer.reset();
  }
  return peer;
}

}  // namespace tilewright::profiler
