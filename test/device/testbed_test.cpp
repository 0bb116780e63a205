// A check that cannot fail proves nothing: each of these plants a fault that the testbed must find.

#include "testbed/testbed.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "device/support/support.hpp"
#include "testbed/device_test.hpp"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/reference.hpp"

namespace tilewright::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using util::MatrixView;

const Case kProduct{.m = 70, .n = 40, .k = 20, .beta = 1};

// What the testbed says about a kernel that does `work`; empty if it passes.
std::string complaint(const Case& product, void (*work)(Gemm& args, const MatrixView& d),
                      tw_type input = TW_F32, tw_type output = TW_TYPE_DEFAULT) {
  tw_kernel types{};
  types.a_type = types.b_type = input;
  types.d_type = output != TW_TYPE_DEFAULT ? output : util::default_output(input);
  types.op_a = util::is_integer(input) ? TW_OP_T : TW_OP_N;
  Testbed testbed;
  Gemm args = testbed.prepare(&types, product);
  work(args, testbed.operands().d);
  const testing::AssertionResult result = testbed.verify();
  return result ? "" : result.message();
}

void set(const MatrixView& part, double value) {
  util::fill(part, util::Distribution::constant(value));
}

template <int64_t kElement>
void write_also_at(Gemm& args, const MatrixView& d) {
  util::reference_gemm(args);
  set({static_cast<float*>(d.data) + kElement, {TW_F32, 1, 1}}, 0);
}

DEVICE_TEST(Testbed, L0_passes_a_right_kernel) {
  Case product = kProduct;
  const auto right = [](Gemm& args, const MatrixView&) { util::reference_gemm(args); };
  EXPECT_EQ(complaint(product, right), "");
  product.in_place = true;
  product.data = Data::kReals;
  EXPECT_EQ(complaint(product, right), "");
}

DEVICE_TEST(Testbed, L0_fails_a_kernel_that_writes_nothing) {
  Case product = kProduct;
  const auto idle = [](Gemm&, const MatrixView&) {};
  EXPECT_THAT(complaint(product, idle), AllOf(HasSubstr("70x40x20"), HasSubstr("2800 elements")));
  product.in_place = true;
  EXPECT_THAT(complaint(product, idle), HasSubstr("elements are wrong"));
}

DEVICE_TEST(Testbed, L0_fails_a_kernel_that_writes_nan) {
  Case product = kProduct;
  product.data = Data::kReals;
  const auto one_nan = [](Gemm& args, const MatrixView& d) {
    util::reference_gemm(args);
    set(d.block(69, 39, 1, 1), NAN);
  };
  EXPECT_THAT(complaint(product, one_nan),
              AllOf(HasSubstr("1 element is wrong, at row 69, column 39"), HasSubstr("nan")));
}

DEVICE_TEST(Testbed, L0_fails_a_kernel_that_skips_a_tile) {
  const auto first_tile_only = [](Gemm& args, const MatrixView&) {
    args.m = 64;
    util::reference_gemm(args);
  };
  EXPECT_THAT(complaint(kProduct, first_tile_only),
              HasSubstr("240 elements are wrong; the first at row 64, column 0"));
}

DEVICE_TEST(Testbed, L0_fails_a_kernel_that_writes_outside_d) {
  EXPECT_THAT(complaint(kProduct, write_also_at<-1>), HasSubstr("outside D, at byte -4 "));
  EXPECT_THAT(complaint(kProduct, write_also_at<72 + 70>), HasSubstr("row 70, column 1,"));
  EXPECT_THAT(complaint(kProduct, write_also_at<72L * 40>), HasSubstr("row 0, column 40,"));
}

DEVICE_TEST(Testbed, L0_fails_a_kernel_that_reads_padding) {
  const auto one_term_more = [](Gemm& args, const MatrixView&) {
    ++args.k;
    util::reference_gemm(args);
  };
  EXPECT_THAT(complaint(kProduct, one_term_more), HasSubstr("2800 elements"));
}

DEVICE_TEST(Testbed, L0_fails_a_kernel_that_reads_c_when_beta_is_0) {
  Case product = kProduct;
  product.beta = 0;
  const auto reads_c = [](Gemm& args, const MatrixView&) {
    args.beta = tw_real(1e-30);
    util::reference_gemm(args);
  };
  EXPECT_THAT(complaint(product, reads_c), HasSubstr("2800 elements"));
}

DEVICE_TEST(Testbed, L0_fails_a_kernel_that_loses_precision) {
  Case product = kProduct;
  product.data = Data::kReals;
  const auto as_coarse_as_tf32 = [](Gemm& args, const MatrixView&) {
    args.alpha = tw_real(1 + 0x1p-11);
    util::reference_gemm(args);
  };
  EXPECT_THAT(complaint(product, as_coarse_as_tf32), HasSubstr("elements are wrong"));
}

DEVICE_TEST(Testbed, L0_fails_planted_kernels_of_every_type) {
  const auto right = [](Gemm& args, const MatrixView&) { util::reference_gemm(args); };
  const auto idle = [](Gemm&, const MatrixView&) {};
  const auto deeper = [](Gemm& args, const MatrixView&) {
    ++args.k;
    util::reference_gemm(args);
  };
  const auto higher = [](Gemm& args, const MatrixView&) {
    ++args.m;
    util::reference_gemm(args);
  };
  const auto expect_for = [&](tw_type input, tw_type output) {
    SCOPED_TRACE(tw_type_name(input));
    const Case product{.m = 70, .n = 40, .k = 21};
    EXPECT_EQ(complaint(product, right, input, output), "");
    EXPECT_THAT(complaint(product, idle, input, output), HasSubstr("elements are wrong"));
    EXPECT_THAT(complaint(product, deeper, input, output), HasSubstr("elements are wrong"));
    EXPECT_THAT(complaint(product, higher, input, output), HasSubstr("outside D"));
  };
  for (const tw_type input : kAllTypes) {
    if (input != TW_S32) expect_for(input, TW_TYPE_DEFAULT);
  }
  expect_for(TW_S8, TW_S8);
  expect_for(TW_U8, TW_U8);
}

DEVICE_TEST(Testbed, L0_fails_a_kernel_that_does_not_round_tf32) {
  const auto as_f32 = [](Gemm& args, const MatrixView&) {
    args.a.type = args.b.type = TW_F32;
    util::reference_gemm(args);
  };
  EXPECT_THAT(complaint(kProduct, as_f32, TW_TF32), HasSubstr("elements are wrong"));
}

DEVICE_TEST(Testbed, L0_fails_a_kernel_that_does_not_conjugate) {
  Case product = kProduct;
  product.b.conjugated = true;
  const auto plain = [](Gemm& args, const MatrixView&) {
    args.op_b = TW_OP_N;
    util::reference_gemm(args);
  };
  EXPECT_THAT(complaint(product, plain, TW_CF32), HasSubstr("elements are wrong"));
}

}  // namespace
}  // namespace tilewright::test
