// The API's calls with BLAS's arguments.
#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "runtime/support/error.hpp"

namespace tilewright {
namespace {

tw_op validate_letter(const char* name, char letter) {
  if (letter == 'n' || letter == 'N') return TW_OP_N;
  if (letter == 't' || letter == 'T') return TW_OP_T;
  if (letter == 'c' || letter == 'C') return TW_OP_C;
  fail(TW_INVALID_ARGUMENT, name, " is character ", int{letter}, ", not 'n', 't' or 'c'");
}

// Unlike ours, BLAS's leading dimensions have no default, and are checked even if unused.
void require_leading(const char* name, int64_t ld, int64_t rows) {
  const int64_t least = std::max<int64_t>(rows, 1);
  require(ld >= least, name, " is ", ld, ", and must be at least ", least);
}

// Nothing if the pointer is null.
template <class Real>
std::optional<tw_scalar> complex_at(const void* scalar) {
  if (!scalar) return std::nullopt;
  std::array<Real, 2> parts{};
  std::memcpy(parts.data(), scalar, sizeof(parts));
  return tw_complex(parts[0], parts[1]);
}

bool equals(tw_scalar scalar, double value) { return scalar.real == value && scalar.imag == 0; }

// Arguments are checked in BLAS's order. C is not touched if it would keep its values.
tw_status blas_gemm(tw_type type, char transa, char transb, int64_t m, int64_t n, int64_t k,
                    std::optional<tw_scalar> alpha, const void* a, int64_t lda, const void* b,
                    int64_t ldb, std::optional<tw_scalar> beta, void* c, int64_t ldc,
                    tw_stream stream) {
  tw_gemm_args args{};
  args.size = sizeof(args);
  args.m = m;
  args.n = n;
  args.k = k;
  args.a = {a, type, lda, 0};
  args.b = {b, type, ldb, 0};
  args.c = {c, type, ldc, 0};
  args.d = {c, type, ldc, 0};
  args.stream = stream;
  const tw_status status = at_api_boundary([&] {
    args.op_a = validate_letter("transa", transa);
    args.op_b = validate_letter("transb", transb);
    require_count("m", m);
    require_count("n", n);
    require_count("k", k);
    require_leading("lda", lda, args.op_a == TW_OP_N ? m : k);
    require_leading("ldb", ldb, args.op_b == TW_OP_N ? k : n);
    require_leading("ldc", ldc, m);
    if (!alpha || !beta) fail(TW_INVALID_ARGUMENT, alpha ? "beta" : "alpha", " is null");
    args.alpha = *alpha;
    args.beta = *beta;
  });
  const bool keeps_c = (k == 0 || equals(args.alpha, 0)) && equals(args.beta, 1);
  return status != TW_SUCCESS || keeps_c ? status : tw_gemm(&args);
}

}  // namespace
}  // namespace tilewright

tw_status tw_sgemm(char transa, char transb, int64_t m, int64_t n, int64_t k, float alpha,
                   const float* a, int64_t lda, const float* b, int64_t ldb, float beta, float* c,
                   int64_t ldc, tw_stream stream) {
  return tilewright::blas_gemm(TW_F32, transa, transb, m, n, k, tw_real(alpha), a, lda, b, ldb,
                               tw_real(beta), c, ldc, stream);
}

tw_status tw_dgemm(char transa, char transb, int64_t m, int64_t n, int64_t k, double alpha,
                   const double* a, int64_t lda, const double* b, int64_t ldb, double beta,
                   double* c, int64_t ldc, tw_stream stream) {
  return tilewright::blas_gemm(TW_F64, transa, transb, m, n, k, tw_real(alpha), a, lda, b, ldb,
                               tw_real(beta), c, ldc, stream);
}

tw_status tw_cgemm(char transa, char transb, int64_t m, int64_t n, int64_t k, const void* alpha,
                   const void* a, int64_t lda, const void* b, int64_t ldb, const void* beta,
                   void* c, int64_t ldc, tw_stream stream) {
  using namespace tilewright;
  return blas_gemm(TW_CF32, transa, transb, m, n, k, complex_at<float>(alpha), a, lda, b, ldb,
                   complex_at<float>(beta), c, ldc, stream);
}

tw_status tw_zgemm(char transa, char transb, int64_t m, int64_t n, int64_t k, const void* alpha,
                   const void* a, int64_t lda, const void* b, int64_t ldb, const void* beta,
                   void* c, int64_t ldc, tw_stream stream) {
  using namespace tilewright;
  return blas_gemm(TW_CF64, transa, transb, m, n, k, complex_at<double>(alpha), a, lda, b, ldb,
                   complex_at<double>(beta), c, ldc, stream);
}
