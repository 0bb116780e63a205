// The references' finishing arithmetic, against values worked out by other means.

#include <cmath>
#include <random>

#include "host/throws.hpp"
#include "util/reference/call.hpp"
#include "util/reference/epilogue.hpp"

namespace tilewright::test {
namespace {

using testing::FieldsAre;
using testing::IsNan;
using util::Estimate;
using util::exactly;
using util::Operation;

Estimate formula_at(const char* postfix, const Estimate& acc, float first = 0, float second = 0) {
  return util::evaluate(util::parse_formula(postfix), acc,
                        [&](int index) { return exactly(index == 0 ? first : second); });
}

auto is_exactly(float value) { return FieldsAre(value, value, value, false); }
auto is_nan() { return FieldsAre(IsNan(), IsNan(), IsNan(), true); }

bool accepts(const Estimate& result, tw_type output, double got) {
  return util::compare_result(got, result, output, {}).passed();
}

// The values of `args` are on the host.
util::Finished finished(const Gemm& args, const util::Place& at, double sum, double c = 0,
                        double sum_of_gate = 0) {
  const auto sum_of = [&](int branch) { return exactly(branch == 0 ? sum : sum_of_gate); };
  return util::finish_element(util::epilogue_of(args, util::scalars_of(args)), sum_of, c, at);
}

Gemm two_by_three() {
  Gemm args;
  args.m = 2;
  args.n = 3;
  args.k = 1;
  args.a.type = TW_BF16;
  return args;
}

TEST(Estimate, FunctionsHaveTheirKnownValues) {
  for (const auto& [postfix, expected] :
       {std::pair("acc exp", 0.22313016014842982), std::pair("acc abs log", 0.4054651081081644),
        std::pair("acc neg sqrt", 1.224744871391589), std::pair("acc tanh", -0.9051482536448664),
        std::pair("acc erf", -0.9661051464753108), std::pair("acc sigmoid", 0.18242552380635635),
        std::pair("acc silu", -0.2736382857095345), std::pair("acc gelu", -0.10021080190328713),
        std::pair("acc gelu_tanh", -0.10042842301976707)}) {
    SCOPED_TRACE(postfix);
    const Estimate result = formula_at(postfix, exactly(-1.5));
    const std::string_view text = postfix;
    const bool is_activation = text.find("lu") != std::string_view::npos;
    const double allowed = 0x1p-20 * (is_activation ? 1.5 : std::abs(expected));
    EXPECT_NEAR(result.value, expected, 1e-15);
    EXPECT_NEAR(result.low, expected - allowed, allowed / 8);
    EXPECT_NEAR(result.high, expected + allowed, allowed / 8);
  }
}

TEST(Estimate, TheStepsOfAnF64ProductAreInF64) {
  const double bias[] = {0x1p-40, -2.5, -INFINITY};
  Gemm args = two_by_three();
  args.a.type = TW_F64;
  args.bias = values(bias, TW_PER_COLUMN);
  const auto finish = [&](tw_activation activation, int64_t column, const util::InF64& product) {
    args.activation = activation;
    const util::Epilogue epilogue = util::epilogue_of(args, util::scalars_of(args));
    EXPECT_TRUE(epilogue.applies_in_f64 && !epilogue.applies);
    return util::finish_in_f64(epilogue, product, {1, column, 0});
  };
  using testing::DoubleNear;
  EXPECT_THAT(finish(TW_RELU, 0, {1, 0}), FieldsAre(1 + 0x1p-40, 0));
  EXPECT_THAT(finish(TW_RELU, 0, {NAN, 0}), FieldsAre(IsNan(), 0));
  EXPECT_THAT(finish(TW_ACTIVATION_NONE, 1, {1, 0x1p-50}),
              FieldsAre(-1.5, 0x1p-50 + 2.5 * 0x1p-52));
  EXPECT_THAT(finish(TW_GELU, 1, {1, 0}),
              FieldsAre(DoubleNear(-0.10021080190328713, 1e-16), 1.5 * 0x1p-49));
  EXPECT_THAT(finish(TW_SILU, 2, {1, 0x1p-50}), FieldsAre(0, 0));
  args.clamp_low = -1;
  EXPECT_THAT(finish(TW_CLAMP, 1, {1, 0}), FieldsAre(-1, 0));
  EXPECT_THAT(finish(TW_CLAMP, 1, {1e300, 0}), FieldsAre(0, 0));
}

TEST(Estimate, ExactStepsStayExactAndOthersRoundOnce) {
  EXPECT_THAT(formula_at("acc $0 sub $1 mul #0.5 mul #1e1 add", exactly(7), 1, 0.25),
              is_exactly(10.75));
  EXPECT_THAT(formula_at("acc #-1 $0 clamp acc relu min #-9 max", exactly(7), 5), is_exactly(5));
  EXPECT_THAT(formula_at("acc #1 add", exactly(0x1p24)),
              FieldsAre(0x1p24 + 1, 0x1p24, 0x1p24 + 2, false));
  EXPECT_THAT(formula_at("acc #4 div", exactly(4)), FieldsAre(1, 1 - 0x1p-22, 1 + 0x1p-22, false));
}

TEST(Estimate, ConditionsChooseOneSideOrAllowBoth) {
  for (const auto& [word, below, equal, above] :
       {std::tuple("lt", 3, 5, 5), std::tuple("le", 3, 3, 5), std::tuple("gt", 5, 5, 3),
        std::tuple("ge", 5, 3, 3), std::tuple("eq", 5, 3, 5), std::tuple("ne", 3, 5, 3)}) {
    const std::string postfix = std::string("acc #1 ") + word + " $0 $1 select";
    SCOPED_TRACE(postfix);
    const auto at = [&](const Estimate& acc) { return formula_at(postfix.c_str(), acc, 3, 5); };
    EXPECT_THAT(at(util::within(0.5, 0)), is_exactly(below));
    EXPECT_THAT(at(exactly(1)), is_exactly(equal));
    EXPECT_THAT(at(util::within(0.5, 2)), is_exactly(above));
    EXPECT_THAT(at(util::within(0.5, 1)), FieldsAre(equal, 3, 5, false));
    EXPECT_THAT(at(exactly(NAN)), is_exactly(word[0] == 'n' ? 3 : 5));
  }
}

TEST(Estimate, KeepsNanAndKnowsInfinities) {
  for (const char* postfix : {"acc relu", "acc #0 #1 clamp", "acc #0 min", "#0 acc min",
                              "acc #0 max", "#0 acc max", "acc gelu", "acc #0 div"}) {
    EXPECT_THAT(formula_at(postfix, exactly(NAN)), is_nan()) << postfix;
  }
  for (const Operation smooth : {Operation::kSilu, Operation::kGelu, Operation::kGeluTanh}) {
    EXPECT_THAT(util::apply(smooth, exactly(-INFINITY)), is_exactly(0));
    EXPECT_THAT(util::apply(smooth, exactly(INFINITY)), is_exactly(INFINITY));
  }
  EXPECT_THAT(formula_at("acc #0 mul", exactly(INFINITY)), is_nan());
  EXPECT_TRUE(formula_at("acc log", util::within(2, 1)).may_be_nan);
}

TEST(Estimate, HoldsTheResultOfEveryOperandInItsIntervals) {
  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  const auto draw = [&] { return static_cast<double>(engine() % 2049) / 256 - 4; };
  for (int number = 0; number <= static_cast<int>(Operation::kGeluTanh); ++number) {
    const auto operation = static_cast<Operation>(number);
    for (int trial = 0; trial < 2000; ++trial) {
      const Estimate x = util::within(1, draw());
      const Estimate y = util::within(0.5, draw());
      const Estimate result = util::apply(operation, x, y);
      const double one = util::true_result(operation, x.value + draw() / 4, y.value + draw() / 8);
      ASSERT_TRUE(std::isnan(one) ? result.may_be_nan : result.low <= one && one <= result.high)
          << "operation " << number << " near " << x.value << " and " << y.value;
    }
  }
}

TEST(Estimate, AMalformedFormulaIsRefused) {
  const auto parsing = [](const std::string& text) { return [=] { util::parse_formula(text); }; };
  EXPECT_THAT(parsing("acc cosh"), throws(TW_UNSUPPORTED, "'cosh'"));
  EXPECT_THAT(parsing("acc add"), throws(TW_INVALID_ARGUMENT, "lacks an operand"));
  EXPECT_THAT(parsing("acc $0"), throws(TW_INVALID_ARGUMENT, "one value"));
  std::string deep = "acc";
  for (int i = 0; i < util::Formula::kMostDepth; ++i) deep += " acc";
  EXPECT_THAT(parsing(deep), throws(TW_UNSUPPORTED, "pending operands"));
}

TEST(Estimate, TheStandardEpilogueIsTheOneWorkedByHand) {
  const std::array<float, 4> of_rows = {2, 4, 8, 16};
  const std::array<uint16_t, 3> of_columns = {0x3c00, 0x3800, 0xb400};  // 1, 0.5 and -0.25 in f16.
  const std::array<uint16_t, 3> bias = {0, 0x3f80, 0x4040};             // 0, 1 and 3 in bf16.
  const float eighth = 0.125;
  Gemm args = two_by_three();
  args.alpha = tw_real(3);
  args.beta = tw_real(-2);
  args.a_scale = values(of_rows.data(), TW_PER_ROW, 2);
  args.b_scale = {of_columns.data(), TW_F16, TW_PER_COLUMN, 0, 0, 0};
  args.bias = {bias.data(), TW_BF16, TW_PER_COLUMN, 0, 0, 0};
  args.d_scale = values(&eighth);
  for (const tw_order order : {TW_COLUMN_MAJOR, TW_ROW_MAJOR}) {
    args.order = order;  // 3 * 5 * 16 * -0.25 - 2 * 7 + 3
    EXPECT_THAT(finished(args, {1, 2, 1}, 5, 7), FieldsAre(is_exactly(71), is_exactly(-8.875)));
  }
  args.activation = TW_CLAMP;
  args.clamp_low = -6;
  args.clamp_high = 2;
  EXPECT_THAT(finished(args, {1, 2, 1}, 5, 7), FieldsAre(is_exactly(6), is_exactly(-0.75)));
  args.k = 0;
  args.a_scale.data = args.b_scale.data = nullptr;
  EXPECT_THAT(finished(args, {1, 1, 1}, 0, 2).result, is_exactly(-0.375));
}

TEST(Estimate, OnlyTheGateIsActivatedAndItHasItsOwnValues) {
  const std::array<float, 4> numbers = {2, 4, 1, -3};
  Gemm args = two_by_three();
  args.a_scale = values(numbers.data());
  args.bias = values(&numbers[2], TW_PER_TENSOR);
  args.gate = {TW_OPERAND_A, nullptr, &numbers[1], &numbers[3]};
  args.activation = TW_RELU;
  EXPECT_THAT(finished(args, {}, -5, 0, 2).result, is_exactly((4 * 2 - 3) * (2 * -5 + 1)));
  EXPECT_THAT(finished(args, {}, 5, 0, -2).result, is_exactly(0));
}

TEST(Estimate, ResultsAreJudgedInTheirType) {
  EXPECT_TRUE(accepts(exactly(259), TW_BF16, 260));
  EXPECT_FALSE(accepts(exactly(259), TW_BF16, 258));
  EXPECT_TRUE(accepts(util::within(0.5, 259), TW_BF16, 258));
  EXPECT_FALSE(accepts(util::within(0.5, 259), TW_BF16, 262));
  EXPECT_TRUE(accepts(exactly(-INFINITY), TW_E5M2, -57344));
  EXPECT_FALSE(accepts(exactly(1e6), TW_E5M2, INFINITY));
  EXPECT_FALSE(accepts(exactly(1e6), TW_E4M3, NAN));
  EXPECT_TRUE(accepts(exactly(NAN), TW_E4M3, NAN));
  EXPECT_FALSE(accepts(exactly(NAN), TW_E4M3, 0));
  EXPECT_TRUE(accepts(exactly(NAN), TW_S8, 0));
  EXPECT_FALSE(accepts(exactly(NAN), TW_S8, 1));
}

TEST(Estimate, AmaxIsOnlyRaisedAndNanIsItsTop) {
  const util::AmaxBounds bounds{2, 3};
  EXPECT_TRUE(bounds.admit(2.5));
  EXPECT_TRUE(bounds.admit(7, 7));
  EXPECT_TRUE(bounds.admit(NAN, NAN));
  for (const float wrong : {1.5F, 3.5F, -2.5F, NAN}) EXPECT_FALSE(bounds.admit(wrong)) << wrong;
  EXPECT_FALSE(bounds.admit(2.5, 7));
  EXPECT_TRUE((util::AmaxBounds{NAN, NAN}.admit(-NAN)));
  EXPECT_FALSE((util::AmaxBounds{NAN, NAN}.admit(INFINITY)));
}

}  // namespace
}  // namespace tilewright::test
