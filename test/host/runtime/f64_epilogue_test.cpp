// The bias and the activation of f64 products: what is refused, and what the pass over D is given.
#include "runtime/launch/f64_epilogue.hpp"

#include "host/fakes.hpp"
#include "runtime/api/record.hpp"

namespace tilewright::test {
namespace {

using namespace fake;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::StartsWith;

Gemm with_bias(Gemm args, tw_span span) {
  args = typed(TW_F64, args);
  args.bias = {pointer(uintptr_t{5} << 56), TW_F64, span, 1000, 0, 0};
  return args;
}

helpers::F64EpilogueParams params_of(const Gemm& args) {
  return f64_epilogue_params(args, validate(args, Purpose::kLaunching));
}

TEST(F64Epilogue, LeavesTheProblemAndItsSignaturePlain) {
  const Gemm plain = typed(TW_F64, call(6, 9, 5, 3));
  Gemm args = with_bias(plain, TW_PER_ROW);
  args.activation = TW_GELU;
  EXPECT_TRUE(has_f64_epilogue(args));
  EXPECT_FALSE(has_f64_epilogue(plain));
  EXPECT_TRUE(validate(args, Purpose::kLaunching) == validate(plain, Purpose::kLaunching));
  EXPECT_EQ(signature_of(args).text(), "f64_f64_f64_tn");
  EXPECT_THAT(row_of(args, validate(args, Purpose::kPlanning)), HasSubstr(",row:f64,gelu,"));
  args.bias = {};
  EXPECT_TRUE(has_f64_epilogue(args));
  EXPECT_FALSE(has_f64_epilogue(typed(TW_F32, args)));
}

TEST(F64Epilogue, FindsTheBiasOfTheCallersRowsAndColumns) {
  const auto index = [](const Gemm& args, tw_span span) {
    return params_of(with_bias(args, span)).bias.index(4, 7, 2);
  };
  const Gemm by_columns = call(6, 9, 5, 3);
  EXPECT_EQ(index(by_columns, TW_PER_ROW), 2004);
  EXPECT_EQ(index(by_columns, TW_PER_COLUMN), 2007);
  EXPECT_EQ(index(by_columns, TW_PER_TENSOR), 2000);
  EXPECT_EQ(index(by_rows(by_columns), TW_PER_ROW), 2007);
  EXPECT_EQ(index(by_rows(by_columns), TW_PER_COLUMN), 2004);
}

TEST(F64Epilogue, HasAVectorMoreWhereAColumnMayStartWithinOne) {
  const auto shape = [](const Gemm& args) {
    const helpers::F64EpilogueParams params = params_of(with_bias(args, TW_PER_ROW));
    return std::tuple(params.m, params.vectors_in_column, params.vectors());
  };
  EXPECT_THAT(shape(call(6, 9, 5, 3)), FieldsAre(6, 3, 81));
  EXPECT_THAT(shape(by_rows(call(6, 9, 5, 3))), FieldsAre(6, 3, 81));
  EXPECT_THAT(shape(by_pointers(call(6, 9, 5, 3))), FieldsAre(6, 4, 108));
  EXPECT_THAT(shape(call(7, 9, 5)), FieldsAre(7, 4, 36));
  constexpr int64_t kLong = int64_t{1} << 33;
  EXPECT_THAT(shape(call(kLong, 2, 1)), FieldsAre(kLong, kLong / 2, kLong));
}

TEST(F64Epilogue, NamesWhatItRefuses) {
  const auto outcome_with = [](void (*change)(Gemm&)) {
    Gemm args = with_bias(call(6, 9, 5), TW_PER_TENSOR);
    change(args);
    return outcome_of([&] { validate(args, Purpose::kLaunching); });
  };
  const std::pair<const char*, void (*)(Gemm&)> cases[] = {
      {"TW_SUCCESS", [](Gemm&) {}},
      {"TW_INVALID_ARGUMENT: bias.type is f32, and must be f64",
       [](Gemm& args) { args.bias.type = TW_F32; }},
      {"TW_INVALID_ARGUMENT: bias.type is required",
       [](Gemm& args) { args.bias.type = TW_TYPE_DEFAULT; }},
      {"TW_INVALID_ARGUMENT: bias.data is null", [](Gemm& args) { args.bias.data = nullptr; }},
      {"TW_INVALID_ARGUMENT: bias.data is not aligned to its values of 8",
       [](Gemm& args) { args.bias.data = pointer(4); }},
      {"TW_INVALID_ARGUMENT: bias.span is per element",
       [](Gemm& args) { args.bias.span = TW_PER_ELEMENT; }},
      {"TW_INVALID_ARGUMENT: d shares an element with bias",
       [](Gemm& args) { args.bias.data = args.d.data; }},
      {"TW_INVALID_ARGUMENT: activation is 6",
       [](Gemm& args) { args.activation = static_cast<tw_activation>(6); }},
      {"TW_UNSUPPORTED: d_scale is set, but an f64 product takes only",
       [](Gemm& args) { args.d_scale.data = args.bias.data; }},
      {"TW_UNSUPPORTED: gate is set, but an f64 product takes only",
       [](Gemm& args) { args.gate = {TW_OPERAND_A, args.a.data, nullptr, args.bias.data}; }},
      {"TW_UNSUPPORTED: epilogue is set, but an f64 product takes only",
       [](Gemm& args) {
         args.bias = {};
         args.epilogue = "own";
       }},
      {"TW_UNSUPPORTED: an f64 product with groups takes no bias", [](Gemm& args) {
         args.batching = TW_BATCH_NONE;
         args.b.batch_stride = args.c.batch_stride = args.d.batch_stride = 0;
         args.groups = {TW_OPERAND_A, 2, static_cast<int32_t*>(pointer(64))};
       }}};
  for (const auto& [start, change] : cases) EXPECT_THAT(outcome_with(change), StartsWith(start));
}

}  // namespace
}  // namespace tilewright::test
