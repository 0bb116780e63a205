// The BLAS entry points and the C++ wrapper.

#include <gmock/gmock.h>

#include <cmath>
#include <complex>

#include "device/support/support.hpp"
#include "testbed/device_test.hpp"
#include "testbed/testbed.hpp"

namespace tilewright::test {
namespace {

using testing::StartsWith;

// One of the four calls, on the matrices and scalars of `args`.
tw_status call_blas(char transa, char transb, const Gemm& args) {
  const auto call = [&]<class T>(auto gemm, auto alpha, auto beta, T*) {
    return gemm(transa, transb, args.m, args.n, args.k, alpha, static_cast<const T*>(args.a.data),
                args.a.ld, static_cast<const T*>(args.b.data), args.b.ld, beta,
                static_cast<T*>(args.d.data), args.d.ld, args.stream);
  };
  std::complex<double> wide[] = {{args.alpha.real, args.alpha.imag},
                                 {args.beta.real, args.beta.imag}};
  std::complex<float> narrow[] = {std::complex<float>(wide[0]), std::complex<float>(wide[1])};
  switch (args.a.type) {
    case TW_F32:
      return call(tw_sgemm, narrow[0].real(), narrow[1].real(), static_cast<float*>(nullptr));
    case TW_F64:
      return call(tw_dgemm, wide[0].real(), wide[1].real(), static_cast<double*>(nullptr));
    case TW_CF32: return call(tw_cgemm, &narrow[0], &narrow[1], narrow);
    default: return call(tw_zgemm, &wide[0], &wide[1], wide);
  }
}

char letter_of(tw_op op, bool capital) { return (capital ? "NTC" : "ntc")[op]; }

tw_status call_blas(const Gemm& args, bool capitals = false) {
  return call_blas(letter_of(args.op_a, capitals), letter_of(args.op_b, capitals), args);
}

const Case kBlasProduct{.m = 75, .n = 41, .k = 29, .in_place = true};

void expect_every_letter_works(const tw_kernel* kernel) {
  const Stream stream = make_stream();
  Testbed testbed(stream.get());
  for (int spelling = 0; spelling < 4; ++spelling) {
    Case product = kBlasProduct.with_c();
    product.a.conjugated = kernel->op_a == TW_OP_T && spelling % 2 == 1;
    product.b.conjugated = kernel->op_b == TW_OP_T && spelling / 2 == 1;
    check(call_blas(testbed.prepare(kernel, product), spelling % 3 == 0));
    EXPECT_TRUE(testbed.verify()) << kernel->name;
  }
}

// C starts as NaN if beta is 0, and A and B are null if there is nothing to multiply.
void expect_degenerate_calls_work(const tw_kernel* kernel) {
  Testbed testbed;
  for (const auto& [k, alpha] :
       {std::pair(29, 1.0), std::pair(29, 0.0), std::pair(0, double{NAN})}) {
    for (const double beta : {0, 1, 2}) {
      Case product = kBlasProduct;
      product.k = k;
      product.alpha = alpha;
      product.beta = beta;
      Gemm args = testbed.prepare(kernel, product);
      if (k == 0 || alpha == 0) args.a.data = args.b.data = nullptr;
      if ((k == 0 || alpha == 0) && beta == 1) args.d.data = nullptr;  // BLAS returns at once.
      check(call_blas(args));
      EXPECT_TRUE(testbed.verify()) << kernel->name;
    }
  }
}

void expect_empty_and_bad_calls_write_nothing(const tw_kernel* kernel) {
  Testbed testbed;
  const Gemm good = testbed.prepare(kernel, kBlasProduct);
  const auto complaint = [&](void (*change)(Gemm&)) {
    Gemm args = good;
    change(args);
    return std::string(call_blas(args) == TW_SUCCESS ? "" : tw_last_error());
  };
  EXPECT_EQ(complaint([](Gemm& args) { args.m = 0; }), "");
  EXPECT_EQ(complaint([](Gemm& args) { args.n = 0; }), "");
  EXPECT_THAT(complaint([](Gemm& args) { args.k = -1; }), StartsWith("k "));
  EXPECT_THAT(complaint([](Gemm& args) { args.a.ld = 28; }), StartsWith("lda "));
  EXPECT_THAT(complaint([](Gemm& args) { args.b.ld = 0; }), StartsWith("ldb "));
  EXPECT_THAT(complaint([](Gemm& args) { args.m = args.d.ld = 0; }), StartsWith("ldc "));
  EXPECT_EQ(call_blas('n', 'x', good), TW_INVALID_ARGUMENT);
  EXPECT_THAT(tw_last_error(), StartsWith("transb "));
  EXPECT_TRUE(testbed.untouched());
}

void expect_blas_works(tw_type type) {
  const auto of_type = [&](const tw_kernel& k) {
    return k.a_type == type && k.d_type == type && k.arithmetic == TW_ARITHMETIC_DEFAULT;
  };
  const auto found = runnable_kernels(std::string(tw_type_name(type)) + " kernel", of_type);
  for (const tw_kernel* kernel : found) expect_every_letter_works(kernel);
  expect_degenerate_calls_work(found.front());
  expect_empty_and_bad_calls_write_nothing(found.front());
}

DEVICE_TEST(Blas, L0_sgemm) { expect_blas_works(TW_F32); }

DEVICE_TEST(Blas, L0_dgemm) { expect_blas_works(TW_F64); }

DEVICE_TEST(Blas, L0_cgemm) { expect_blas_works(TW_CF32); }

DEVICE_TEST(Blas, L0_zgemm) { expect_blas_works(TW_CF64); }

// The matrix as the C++ wrapper describes a pointer to its element type.
tw_matrix deduced(const util::MatrixView& matrix) {
  void* data = matrix.data;
  switch (matrix.layout.type) {
    case TW_F64: return output(static_cast<double*>(data));
    case TW_F32: return output(static_cast<float*>(data));
    case TW_F16: return output(static_cast<__half*>(data));
    case TW_BF16: return output(static_cast<__nv_bfloat16*>(data));
    case TW_E4M3: return output(static_cast<__nv_fp8_e4m3*>(data));
    case TW_E5M2: return output(static_cast<__nv_fp8_e5m2*>(data));
    case TW_S32: return output(static_cast<int32_t*>(data));
    case TW_S8: return output(static_cast<int8_t*>(data));
    case TW_U8: return output(static_cast<uint8_t*>(data));
    case TW_CF32: return output(static_cast<std::complex<float>*>(data));
    case TW_CF64: return output(static_cast<double2*>(data));
    default: skip("C++ has no type for " + std::string(tw_type_name(matrix.layout.type)));
  }
}

PRECISION_TEST(CppWrapper, L0_deduces_types_and_throws) {
  Testbed testbed;
  const Gemm prepared = testbed.prepare(kernel, Case{.m = 72, .n = 40, .k = 24}.stored(kPacked));
  const auto [a, b, c, d] = testbed.operands();
  Gemm gemm(72, 40, 24, static_cast<float*>(a.data), static_cast<float*>(b.data),
            static_cast<float*>(d.data));
  gemm.a.type = deduced(a).type;
  gemm.b.type = deduced(b).type;
  gemm.d = deduced(d);
  gemm.alpha = prepared.alpha;
  gemm.accumulator = kernel->accumulator;
  gemm.arithmetic = kernel->arithmetic;
  gemm.op_a = kernel->op_a;
  gemm.op_b = kernel->op_b;
  EXPECT_EQ(gemm.select(Plan(tilewright::kernel(kernel->name))).kernel, kernel);
  gemm.run();
  EXPECT_TRUE(testbed.verify());

  gemm.k = -1;
  EXPECT_THAT([&] { gemm.run(); },
              testing::Throws<Error>(testing::Property(&Error::status, TW_INVALID_ARGUMENT)));
}

}  // namespace
}  // namespace tilewright::test
