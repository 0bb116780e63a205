// Types, arithmetic and scalars at the API boundary.

#include <cmath>

#include "host/fakes.hpp"
#include "runtime/problem/signature.hpp"

namespace tilewright::test {
namespace {

using namespace fake;

Gemm call_of(tw_type input, tw_type output = TW_TYPE_DEFAULT) {
  Gemm args = typed(input, call(10, 20, 30));
  args.d.type = output;
  return args;
}

std::string validating(const Gemm& args) {
  return outcome_of([&] { problem_of(args); });
}

TEST(Precision, EveryInputHasItsDefaults) {
  for (const auto& [input, sums, output] : {std::tuple(TW_F64, TW_F64, TW_F64),
                                            {TW_F32, TW_F32, TW_F32},
                                            {TW_TF32, TW_F32, TW_F32},
                                            {TW_F16, TW_F32, TW_F16},
                                            {TW_BF16, TW_F32, TW_BF16},
                                            {TW_E4M3, TW_F32, TW_BF16},
                                            {TW_E5M2, TW_F32, TW_BF16},
                                            {TW_S8, TW_S32, TW_S32},
                                            {TW_U8, TW_S32, TW_S32},
                                            {TW_S4, TW_S32, TW_S32},
                                            {TW_U4, TW_S32, TW_S32},
                                            {TW_B1, TW_S32, TW_S32},
                                            {TW_CF32, TW_CF32, TW_CF32},
                                            {TW_CF64, TW_CF64, TW_CF64}}) {
    const Problem problem = problem_of(call_of(input));
    EXPECT_EQ(std::pair(problem.accumulator, problem.d.type), std::pair(sums, output))
        << tw_type_name(input);
  }
}

TEST(Precision, TypesThatDoNotGoTogetherAreNamedWithTheChoices) {
  EXPECT_THAT(validating(call_of(TW_S32)), fails_with(TW_UNSUPPORTED, "a.type is s32"));
  EXPECT_THAT(
      validating(call_of(TW_S8, TW_E4M3)),
      fails_with(TW_UNSUPPORTED, "d.type is e4m3, and must be f32, f16, bf16, s32, s8 or u8"));
  EXPECT_THAT(validating(call_of(TW_TF32, TW_TF32)), fails_with(TW_UNSUPPORTED, "d.type is tf32"));
  Gemm args = call_of(TW_E4M3);
  args.b.type = TW_S8;
  EXPECT_THAT(validating(args), fails_with(TW_UNSUPPORTED, "b.type is s8", "e4m3 or e5m2"));
  args = call_of(TW_BF16);
  args.accumulator = TW_F16;
  EXPECT_THAT(validating(args), fails_with(TW_UNSUPPORTED, "accumulator is f16, and must be f32"));
  args = typed(TW_F16, args);
  EXPECT_EQ(problem_of(args).accumulator, TW_F16);
  args.d.type = TW_F64;
  EXPECT_THAT(validating(args), fails_with(TW_UNSUPPORTED, "d.type is f64", "where a.type is f16"));
}

TEST(Precision, TheAccumulatorAloneDecidesTheOutputs) {
  for (const tw_type input : {TW_F32, TW_TF32, TW_F16, TW_BF16, TW_E4M3, TW_S8, TW_U4, TW_B1}) {
    for (const tw_type output : {TW_F32, TW_F16, TW_BF16}) {
      EXPECT_EQ(problem_of(call_of(input, output)).d.type, output) << tw_type_name(input);
    }
  }
}

TEST(Precision, TheOldestGpuIsThatOfTheOldestFamilyThatServesTheCall) {
  EXPECT_EQ(oldest_gpu_for(TW_BF16, TW_BF16, TW_F32, TW_ARITHMETIC_DEFAULT), 50);
  EXPECT_EQ(oldest_gpu_for(TW_F32, TW_F32, TW_F32, TW_ARITHMETIC_TF32X3), 50);
  EXPECT_EQ(oldest_gpu_for(TW_F16, TW_F16, TW_F16, TW_ARITHMETIC_DEFAULT), 60);
  EXPECT_EQ(oldest_gpu_for(TW_S8, TW_S8, TW_S32, TW_ARITHMETIC_DEFAULT), 61);
  EXPECT_EQ(oldest_gpu_for(TW_S8, TW_U8, TW_S32, TW_ARITHMETIC_DEFAULT), 75);
  EXPECT_EQ(oldest_gpu_for(TW_B1, TW_B1, TW_S32, TW_ARITHMETIC_DEFAULT), 75);
  EXPECT_EQ(oldest_gpu_for(TW_B1, TW_B1, TW_S32, TW_ARITHMETIC_AND), 80);
  EXPECT_EQ(oldest_gpu_for(TW_TF32, TW_TF32, TW_F32, TW_ARITHMETIC_DEFAULT), 80);
  EXPECT_EQ(oldest_gpu_for(TW_E5M2, TW_E4M3, TW_F32, TW_ARITHMETIC_FASTACC), 89);
  EXPECT_EQ(oldest_gpu_for(TW_E4M3, TW_E4M3, TW_F32, TW_ARITHMETIC_BLOCKSCALE), 90);
  EXPECT_EQ(oldest_gpu_for(TW_S8, TW_BF16, TW_F32, TW_ARITHMETIC_DEFAULT), 0);
}

TEST(Signature, IsInColumnMajorTermsWithEveryDefault) {
  Gemm args = call_of(TW_E4M3);
  args.b.type = TW_E5M2;
  args.op_a = TW_OP_C;
  args.op_b = TW_OP_CONJUGATE;
  EXPECT_EQ(signature_of(args).text(), "e4m3xe5m2_f32_bf16_tn");
  args.order = TW_ROW_MAJOR;
  EXPECT_EQ(signature_of(args).text(), "e5m2xe4m3_f32_bf16_nt");
}

TEST(Signature, NamesTheVariantsThatTheFieldsImply) {
  Gemm args = call_of(TW_E4M3);
  args.a_scale.span = TW_PER_128X128;
  args.b_scale.span = TW_PER_1X128;
  EXPECT_EQ(signature_of(args).variants(), "_blockscale");
  args.amax = static_cast<float*>(pointer(4096));
  EXPECT_EQ(signature_of(args).variants(), "_blockscale_epi_fused");
  args.gate.weights = args.groups.weights = TW_OPERAND_A;
  EXPECT_EQ(signature_of(args).variants(), "_blockscale_grouped_epi_gated");
}

TEST(Precision, AnArithmeticMustSuitTheInputs) {
  for (const auto& [arithmetic, input] : {std::pair(TW_ARITHMETIC_FASTACC, TW_E5M2),
                                          {TW_ARITHMETIC_TF32X3, TW_F32},
                                          {TW_ARITHMETIC_AND, TW_B1}}) {
    Gemm args = call_of(input);
    args.arithmetic = arithmetic;
    EXPECT_EQ(problem_of(by_rows(args)).arithmetic, arithmetic);
    EXPECT_THAT(validating(typed(TW_TF32, args)),
                fails_with(TW_INVALID_ARGUMENT, tw_arithmetic_name(arithmetic), "a.type is tf32"));
  }
  EXPECT_EQ(tw_arithmetic_name(static_cast<tw_arithmetic>(TW_ARITHMETIC_BLOCKSCALE + 1)), nullptr);
}

TEST(Scalars, OfAnS32ResultAreWholeAndExact) {
  Gemm args = call_of(TW_S8);
  for (const int32_t whole : {INT32_MIN, -1, (1 << 24) + 1, INT32_MAX}) {
    args.alpha = tw_real(whole);
    EXPECT_EQ(static_cast<int32_t>(problem_of(args).output().alpha), whole);
  }
  for (const double bad : {0.5, 0x1p31, -0x1p31 - 1, double{INFINITY}, double{NAN}}) {
    args.beta = tw_real(bad);
    EXPECT_THAT(validating(args), fails_with(TW_INVALID_ARGUMENT, "beta is ", "whole number"));
  }
}

TEST(Scalars, OfNarrowResultsAreF32) {
  Gemm half_sums = call_of(TW_F16);
  half_sums.accumulator = TW_F16;
  for (Gemm args : {call_of(TW_S8, TW_S8), call_of(TW_U4, TW_U8), half_sums}) {
    args.alpha = tw_real(0.1);
    EXPECT_EQ(static_cast<float>(problem_of(args).output().alpha), 0.1F);
  }
}

TEST(Scalars, AreComplexForComplexTypes) {
  Gemm args = call_of(TW_CF32);
  args.alpha = tw_complex(0, 0.1);
  args.beta = tw_complex(0, -2);
  const Problem narrow = problem_of(args);
  EXPECT_TRUE(narrow.multiplies() && narrow.c.data);
  EXPECT_EQ(static_cast<Complex<float>>(narrow.output().alpha), (Complex<float>{0, 0.1F}));
  EXPECT_EQ(static_cast<Complex<double>>(problem_of(typed(TW_CF64, args)).output().alpha),
            (Complex<double>{0, 0.1}));
  args.beta = tw_complex(1e-60, 1e-60);
  EXPECT_EQ(problem_of(args).c.data, nullptr);
}

TEST(SubByte, PackedLinesAreRoundedUpToWholeBytes) {
  for (const auto& [type, k, bytes] : {std::tuple(TW_S4, 31, 16), {TW_U4, 32, 16}, {TW_B1, 9, 2}}) {
    const Matrix a = problem_of(typed(type, call(10, 20, k))).a;
    EXPECT_EQ(a.view().ld, bytes);
    EXPECT_EQ(a.source().end, a.data + 10L * bytes);
    EXPECT_EQ(a.block({3, 1}, {0, k}, {0, 1}).data, a.data + 3L * bytes);
  }
}

TEST(SubByte, StridesAreWholeBytes) {
  Gemm args = call_of(TW_S4);
  args.b.ld = 31;
  EXPECT_THAT(validating(args), fails_with(TW_INVALID_ARGUMENT, "b.ld is 31", "multiple of 2"));
  EXPECT_THAT(validating(typed(TW_B1, call(10, 20, 30, 2))),
              fails_with(TW_INVALID_ARGUMENT, "a.batch_stride is 300", "multiple of 8"));
}

TEST(SubByte, LinesRunAlongK) {
  Gemm args = call_of(TW_U4);
  EXPECT_EQ(validating(by_rows(args)), "TW_SUCCESS");
  args.op_b = TW_OP_T;
  EXPECT_THAT(validating(args), fails_with(TW_INVALID_ARGUMENT, "must be TW_OP_T and TW_OP_N"));
  EXPECT_THAT(validating(by_rows(args)),
              fails_with(TW_INVALID_ARGUMENT, "must be TW_OP_N and TW_OP_T"));
}

TEST(SubByte, APartlyFilledByteBelongsToItsMatrix) {
  Gemm args = typed(TW_B1, call(1, 1, 33));
  args.d.data = pointer(4100);
  args.a.data = pointer(4096);
  EXPECT_THAT(validating(args), fails_with(TW_INVALID_ARGUMENT, "d shares an element with a"));
  args.k = 32;
  EXPECT_EQ(validating(args), "TW_SUCCESS");
}

}  // namespace
}  // namespace tilewright::test
