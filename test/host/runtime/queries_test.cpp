// What a client can ask the C API without a GPU.
#include <string>

#include "host/fakes.hpp"

namespace tilewright::test {
namespace {

using namespace fake;

std::string signature(const Gemm& args) {
  const char* text = nullptr;
  if (tw_signature(&args, &text) != TW_SUCCESS) return tw_last_error();
  EXPECT_EQ(signature_of(args).text(), text);  // Which is what the Python module works out.
  return text;
}

TEST(Queries, ASignatureIsInColumnMajorTermsAndHasTheDefaults) {
  Gemm args = typed(TW_E4M3, call(64, 32, 128));
  args.b.type = TW_E5M2;
  EXPECT_EQ(signature(args), "e4m3xe5m2_f32_bf16_tn");
  EXPECT_EQ(signature(by_rows(args)), "e4m3xe5m2_f32_bf16_tn");
  args.arithmetic = TW_ARITHMETIC_FASTACC;
  args.activation = TW_RELU;
  EXPECT_EQ(signature(args), "e4m3xe5m2_f32_bf16_tn_fastacc_epi_fused");
  args.m = -1;
  EXPECT_THAT(signature(args), testing::HasSubstr("m is -1"));
}

TEST(Queries, AKernelServesOnlyItsOwnTypes) {
  const tw_kernel* kernel = tw_kernel_at(0);
  const Gemm other = typed(kernel->a_type == TW_F64 ? TW_F32 : TW_F64, call(64, 64, 64));
  EXPECT_EQ(tw_kernel_serves(kernel, &other), TW_UNSUPPORTED);
  EXPECT_THAT(tw_last_error(), testing::HasSubstr(signature(other)));
  EXPECT_EQ(tw_kernel_serves(nullptr, &other), TW_INVALID_ARGUMENT);
  EXPECT_EQ(tw_kernel_serves(kernel, nullptr), TW_INVALID_ARGUMENT);
}

TEST(Queries, EveryTypeIsDescribed) {
  EXPECT_EQ(tw_type_describe(TW_TYPE_DEFAULT), nullptr);
  int type = 1;
  for (; const tw_type_info* info = tw_type_describe(static_cast<tw_type>(type)); ++type) {
    EXPECT_STREQ(info->name, tw_type_name(static_cast<tw_type>(type)));
    EXPECT_LE(info->exponent_bits + info->fraction_bits, info->bits - 1);
  }
  EXPECT_GT(type, TW_CF64);
}

// So a client that knows only the table can use every one of them.
TEST(Queries, SettingARolesFieldAsksForTheFusedEpilogue) {
  size_t index = 0;
  for (; const tw_role* role = tw_role_at(index); ++index) {
    Gemm args = call(64, 64, 64);
    void* field = reinterpret_cast<char*>(static_cast<tw_gemm_args*>(&args)) + role->offset;
    if (role->effect == TW_RECEIVES) {
      *static_cast<float**>(field) = static_cast<float*>(pointer(64));
    } else {
      *static_cast<tw_values*>(field) = {pointer(64), TW_F32, TW_PER_TENSOR, 0, 0, 0};
    }
    EXPECT_EQ(signature(args), "bf16_f32_bf16_tn_epi_fused") << role->name;
  }
  EXPECT_GE(index, 5U);
}

}  // namespace
}  // namespace tilewright::test
