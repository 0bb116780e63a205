// The validation of epilogues, scales, gates and groups, and where it puts their values.

#include <array>
#include <cmath>
#include <functional>

#include "host/fakes.hpp"

namespace tilewright::test {
namespace {

using namespace fake;
using epilogue::Input;

constexpr int64_t kFeatures = 384;
constexpr int64_t kTokens = 20;
constexpr int64_t kDepth = 500;  // Four blocks of scales.

constexpr tw_declared_input kDeclared[] = {{"per_row", TW_PER_ROW},
                                           {"per_column", TW_PER_COLUMN},
                                           {"residual", TW_PER_ELEMENT},
                                           {"cap", TW_PER_TENSOR}};
constexpr tw_epilogue kOwn{sizeof(tw_epilogue), "own", "a formula", "", kDeclared, 4};
constexpr KernelEntry kPlain{};
constexpr KernelEntry kWithOwn = [] {
  KernelEntry entry{};
  entry.description.epilogue = &kOwn;
  return entry;
}();
constexpr const KernelEntry* kLibrary[] = {&kPlain, &kWithOwn};

// Far from the matrices and from each other.
template <class T = void>
T* place(int number, int bytes = 0) {
  return static_cast<T*>(pointer((uintptr_t{5} << 56) + (uintptr_t{1} << 40) * number + bytes));
}

tw_values values_at(int number, tw_span span, tw_type type = TW_F32, int64_t batch_stride = 0) {
  return {place(number), type, span, batch_stride, 0, 0};
}

// A linear layer's call in either order, so that a test can speak of weights and tokens.
struct Layer : Gemm {
  explicit Layer(tw_order wanted, int64_t batches = 1)
      : Gemm(call(kFeatures, kTokens, kDepth, batches)) {
    if (wanted == TW_ROW_MAJOR) static_cast<Gemm&>(*this) = by_rows(*this);
  }

  [[nodiscard]] bool by_row() const { return order == TW_ROW_MAJOR; }
  [[nodiscard]] tw_operand weights_side() const { return by_row() ? TW_OPERAND_B : TW_OPERAND_A; }
  [[nodiscard]] tw_operand tokens_side() const { return by_row() ? TW_OPERAND_A : TW_OPERAND_B; }
  [[nodiscard]] tw_span per_feature() const { return by_row() ? TW_PER_COLUMN : TW_PER_ROW; }
  [[nodiscard]] tw_span per_token() const { return by_row() ? TW_PER_ROW : TW_PER_COLUMN; }
  tw_const_matrix& weights() { return by_row() ? b : a; }
  tw_const_matrix& tokens() { return by_row() ? a : b; }
  tw_values& weights_scale() { return by_row() ? b_scale : a_scale; }
  tw_values& tokens_scale() { return by_row() ? a_scale : b_scale; }

  void add_standard() {
    weights_scale() = values_at(1, per_feature(), TW_F32, 1000);
    tokens_scale() = values_at(2, per_token(), TW_F32, 2000);
    bias = values_at(3, per_feature(), TW_BF16, 3000);
    d_scale = values_at(4, TW_SPAN_DEFAULT, TW_TYPE_DEFAULT, 1);
  }

  void add_blocks() {
    a.type = b.type = TW_E4M3;
    weights_scale() = values_at(1, TW_PER_128X128, TW_F32, 1000);
    tokens_scale() = values_at(2, TW_PER_1X128, TW_TYPE_DEFAULT, 2000);
  }

  void add_gate() {
    gate = {weights_side(), place(5), weights_scale().data ? place(6) : nullptr,
            bias.data ? place(7) : nullptr};
  }

  void add_groups() {
    batching = TW_BATCH_NONE;
    tokens().batch_stride = c.batch_stride = d.batch_stride = 0;
    groups = {weights_side(), 8, place<int32_t>(8)};
  }

  void add_own() {
    named = {{{"cap", {}, 30},
              {"residual", values_at(9, TW_SPAN_DEFAULT, TW_BF16, 9000), 0},
              {"per_column", values_at(10, TW_PER_COLUMN, TW_F16), 0},
              {"per_row", values_at(11, TW_SPAN_DEFAULT), 0}}};
    epilogue = "own";
    inputs = named.data();
    input_count = named.size();
  }

  [[nodiscard]] Problem validated() const { return validate(*this, Purpose::kLaunching, kLibrary); }

  [[nodiscard]] std::string outcome(Purpose purpose = Purpose::kLaunching) const {
    return outcome_of([&] { validate(*this, purpose, kLibrary); });
  }

  std::array<tw_input, 4> named{};
};

// What a kernel reads for an element of its own D.
const void* value_for(const Input& input, int64_t m, int64_t n, int64_t batch) {
  return static_cast<const char*>(input.data) +
         input.index(m, n, batch) * (input.is_wide() ? 4 : 2);
}

const float* scale_for(const BlockScales& scales, int64_t line, int64_t block, int64_t batch) {
  return scales.data + line * scales.ld + block * scales.k_stride + batch * scales.batch_stride;
}

class ValidateEpilogue : public testing::TestWithParam<tw_order> {
 protected:
  using Change = std::function<void(Layer&)>;

  // What the tests of refusals spoil. It must be validated as it is.
  void start_from(Change valid) {
    valid_ = std::move(valid);
    ASSERT_EQ(outcome_with([](Layer&) {}), "TW_SUCCESS");
  }

  [[nodiscard]] std::string outcome_with(const Change& change) const {
    Layer layer(GetParam());
    valid_(layer);
    change(layer);
    return layer.outcome();
  }

  void expect_invalid(const std::string& start, const Change& spoil) const {
    EXPECT_THAT(outcome_with(spoil), testing::StartsWith("TW_INVALID_ARGUMENT: " + start));
  }

  void expect_unsupported(const std::string& start, const Change& spoil) const {
    EXPECT_THAT(outcome_with(spoil), testing::StartsWith("TW_UNSUPPORTED: " + start));
  }

  // The caller's names for those operands.
  static std::string weights() { return GetParam() == TW_ROW_MAJOR ? "b" : "a"; }
  static std::string tokens() { return GetParam() == TW_ROW_MAJOR ? "a" : "b"; }

 private:
  Change valid_;
};

INSTANTIATE_TEST_SUITE_P(Orders, ValidateEpilogue, testing::Values(TW_COLUMN_MAJOR, TW_ROW_MAJOR),
                         [](const auto& one) { return one.param ? "RowMajor" : "ColumnMajor"; });

TEST_P(ValidateEpilogue, LeavesAPlainProductPlain) {
  const Problem problem = Layer(GetParam()).validated();
  EXPECT_EQ(problem.epilogue, nullptr);
  EXPECT_EQ(problem.epilogue_args, epilogue::Arguments{});
  EXPECT_FALSE(problem.grouped);
  EXPECT_TRUE(problem.may_split());
}

TEST_P(ValidateEpilogue, TakesAnyOneStandardFieldForTheFusedEpilogueAndNamesItWhereThatCannotBe) {
  const std::pair<std::string, Change> fields[] = {
      {"a_scale", [](Layer& one) { one.a_scale.data = place(1); }},
      {"b_scale", [](Layer& one) { one.b_scale.data = place(1); }},
      {"d_scale", [](Layer& one) { one.d_scale.data = place(1); }},
      {"bias", [](Layer& one) { one.bias = values_at(1, TW_PER_ROW); }},
      {"activation", [](Layer& one) { one.activation = TW_RELU; }},
      {"amax", [](Layer& one) { one.amax = place<float>(1); }}};
  for (const auto& [name, set] : fields) {
    Layer layer(GetParam());
    set(layer);
    EXPECT_EQ(layer.validated().epilogue, &epilogue::kFused) << name;
    EXPECT_TRUE(layer.validated().epilogue_args.any) << name;
    start_from(set);
    expect_invalid(name + " is set, but an epilogue from", &Layer::add_own);
    for (const tw_type type : {TW_CF32, TW_CF64, TW_S8}) {
      expect_unsupported(name + " is set, but an epilogue is f32", [&](Layer& one) {
        one.a.type = one.b.type = type;
        one.d.type = TW_TYPE_DEFAULT;
      });
    }
    if (name == "bias" || name == "activation") continue;
    expect_unsupported(name + " is set, but an f64 product takes only",
                       [](Layer& one) { one.a.type = one.b.type = one.d.type = TW_F64; });
  }
}

TEST_P(ValidateEpilogue, PutsEachStandardValueOnItsSide) {
  Layer layer(GetParam(), 3);
  layer.add_standard();
  layer.add_gate();
  layer.activation = TW_CLAMP;
  layer.clamp_low = -1;
  layer.clamp_high = 6;
  layer.amax = place<float>(12);
  const Problem problem = layer.validated();
  const auto read = [&](epilogue::Slot slot) {
    return value_for(problem.epilogue_args.inputs[slot], 7, 5, 2);
  };
  EXPECT_EQ(read(epilogue::kScaleOfA), place(1, 4 * 2007));
  EXPECT_EQ(read(epilogue::kScaleOfB), place(2, 4 * 4005));
  EXPECT_EQ(read(epilogue::kBias), place(3, 2 * 6007));
  EXPECT_EQ(read(epilogue::kScaleOfD), place(4, 4 * 2));
  EXPECT_EQ(read(epilogue::kScaleOfGate), place(6, 4 * 2007));
  EXPECT_EQ(read(epilogue::kBiasOfGate), place(7, 2 * 6007));
  const epilogue::Arguments& epilogue_args = problem.epilogue_args;
  EXPECT_EQ(std::tie(epilogue_args.activation, epilogue_args.clamp_low, epilogue_args.clamp_high,
                     epilogue_args.amax),
            std::tuple(TW_CLAMP, -1, 6, layer.amax));
}

TEST_P(ValidateEpilogue, TakesABiasForEachTokenOrForAll) {
  Layer layer(GetParam());
  for (const auto& [span, index] : {std::pair(layer.per_token(), 5), {TW_PER_TENSOR, 0}}) {
    layer.bias = values_at(3, span);
    EXPECT_EQ(value_for(layer.validated().epilogue_args.inputs[epilogue::kBias], 7, 5, 0),
              place(3, 4 * index));
  }
}

TEST_P(ValidateEpilogue, NamesABadStandardField) {
  start_from(&Layer::add_standard);
  expect_invalid("a_scale.span is per column", [](Layer& l) { l.a_scale.span = TW_PER_COLUMN; });
  expect_invalid("b_scale.span is per row", [](Layer& l) { l.b_scale.span = TW_PER_ROW; });
  expect_invalid("d_scale.span is per row", [](Layer& l) { l.d_scale.span = TW_PER_ROW; });
  expect_invalid("a_scale.span is 99", [](Layer& l) { l.a_scale.span = static_cast<tw_span>(99); });
  expect_invalid("bias.span is not set", [](Layer& l) { l.bias.span = TW_SPAN_DEFAULT; });
  expect_invalid("bias.span is per element", [](Layer& l) { l.bias.span = TW_PER_ELEMENT; });
  expect_invalid("bias.type is required", [](Layer& l) { l.bias.type = TW_TYPE_DEFAULT; });
  expect_invalid("bias.type is f64", [](Layer& l) { l.bias.type = TW_F64; });
  expect_invalid("bias.type is -1", [](Layer& l) { l.bias.type = static_cast<tw_type>(-1); });
  expect_invalid("bias.data is null", [](Layer& l) { l.bias.data = nullptr; });
  expect_invalid("a_scale.data is not aligned", [](Layer& l) { l.a_scale.data = place(1, 2); });
  expect_invalid("bias.batch_stride is -1", [](Layer& l) { l.bias.batch_stride = -1; });
  expect_invalid("bias.batch_stride is 9223372036854775807, which spans", [](Layer& l) {
    l.batch_count = 2;
    l.bias.batch_stride = INT64_MAX;
  });
  expect_invalid("bias.ld is only", [](Layer& l) { l.bias.ld = 1000; });
  expect_invalid("b_scale.k_stride is only", [](Layer& l) { l.b_scale.k_stride = 1; });
  expect_invalid("d shares an element with bias", [](Layer& l) { l.bias.data = l.d.data; });
  expect_invalid("amax is not aligned", [](Layer& l) { l.amax = place<float>(12, 2); });
  expect_invalid("activation is 6", [](Layer& l) { l.activation = static_cast<tw_activation>(6); });
  expect_invalid("clamp_low or clamp_high is set", [](Layer& l) { l.clamp_high = 6; });
  for (const float low : {1.0F, NAN}) {
    expect_invalid("clamp_low is", [&](Layer& l) {
      l.activation = TW_CLAMP;
      l.clamp_low = low;
    });
  }
}

TEST_P(ValidateEpilogue, PlansWithoutMemory) {
  Layer layer(GetParam());
  layer.add_standard();
  layer.add_groups();
  layer.gate.weights = layer.weights_side();
  layer.a_scale.data = layer.b_scale.data = layer.bias.data = layer.groups.ends = nullptr;
  const Problem problem = problem_of(layer);
  EXPECT_TRUE(problem.gated() && problem.grouped);
  EXPECT_TRUE(problem.epilogue_args.inputs[epilogue::kBiasOfGate].exists());
}

TEST_P(ValidateEpilogue, ReadsNoScalesOrWeightsWhereNothingIsMultiplied) {
  for (const bool has_depth : {false, true}) {
    Layer layer(GetParam());
    layer.add_standard();
    layer.add_gate();
    layer.k = has_depth ? kDepth : 0;
    layer.alpha = tw_real(has_depth ? 0 : 1);
    layer.a_scale.data = layer.b_scale.data = layer.gate.scale = layer.gate.data = nullptr;
    const Problem problem = layer.validated();
    for (const auto slot : {epilogue::kScaleOfA, epilogue::kScaleOfB, epilogue::kScaleOfGate}) {
      EXPECT_FALSE(problem.epilogue_args.inputs[slot].exists());
    }
    EXPECT_EQ(problem.epilogue_args.inputs[epilogue::kBiasOfGate].data, place(7));
  }
}

TEST_P(ValidateEpilogue, LaysAGateOutLikeTheWeightsAndPlansThemStacked) {
  Layer layer(GetParam(), 2);
  layer.weights().ld = 512;
  layer.weights().batch_stride = 512 * kFeatures;
  layer.add_gate();
  const Problem problem = layer.validated();
  Matrix expected = problem.a;
  expected.data = place<std::byte>(5);
  EXPECT_EQ(problem.a.data, layer.weights().data);
  EXPECT_EQ(problem.gate, expected);
  EXPECT_EQ(problem.m(), kFeatures);
  EXPECT_EQ(problem.stacked().m(), 2 * kFeatures);
  EXPECT_TRUE(problem.stacked().a.aligned_to(16));
  layer.gate.data = place(5, 2);
  EXPECT_FALSE(layer.validated().stacked().a.aligned_to(16));
}

TEST_P(ValidateEpilogue, NamesABadGate) {
  start_from([](Layer& l) {
    l.add_standard();
    l.add_gate();
  });
  expect_unsupported("gate.weights puts the weights in " + tokens(),
                     [](Layer& l) { l.gate.weights = l.tokens_side(); });
  expect_invalid("gate.weights is 0", [](Layer& l) { l.gate.weights = TW_OPERAND_NONE; });
  expect_invalid("gate.data is null", [](Layer& l) { l.gate.data = nullptr; });
  expect_invalid("gate.data is not aligned", [](Layer& l) { l.gate.data = place(5, 1); });
  expect_invalid("d shares an element with gate", [](Layer& l) { l.gate.data = l.d.data; });
  expect_invalid("beta must be 0", [](Layer& l) { l.beta = tw_real(1); });
  expect_invalid("beta must be 0", [](Layer& l) { l.beta = tw_on_device(place(12)); });
  expect_invalid("gate.bias is set, but bias is not", [](Layer& l) { l.bias = {}; });
  expect_invalid("bias is set, so the gate", [](Layer& l) { l.gate.bias = nullptr; });
  expect_invalid("gate.bias is not aligned", [](Layer& l) { l.gate.bias = place(7, 1); });
  expect_invalid("gate.scale is set, but " + weights() + "_scale is not",
                 [](Layer& l) { l.weights_scale() = {}; });
  expect_invalid(weights() + "_scale is set, so", [](Layer& l) { l.gate.scale = nullptr; });
  expect_invalid("gate is set, but an epilogue from", &Layer::add_own);
}

TEST_P(ValidateEpilogue, FindsBlockScalesAlongKOrAlongTheTokens) {
  Layer layer(GetParam(), 3);
  layer.add_blocks();
  Problem problem = layer.validated();
  EXPECT_EQ(problem.arithmetic, TW_ARITHMETIC_BLOCKSCALE);
  EXPECT_EQ(problem.epilogue, nullptr);
  EXPECT_EQ(scale_for(problem.a_blocks, 2, 3, 1), place<float>(1) + 1000 + 2 * 4 + 3);
  EXPECT_EQ(scale_for(problem.b_blocks, 7, 3, 1), place<float>(2) + 2000 + 7 * 4 + 3);

  layer.weights_scale().ld = 6;
  layer.tokens_scale().k_stride = 24;
  layer.add_gate();
  problem = layer.validated();
  EXPECT_EQ(scale_for(problem.a_blocks, 2, 3, 1), place<float>(1) + 1000 + 2 * 6 + 3);
  EXPECT_EQ(scale_for(problem.gate_blocks, 2, 3, 1), place<float>(6) + 1000 + 2 * 6 + 3);
  EXPECT_EQ(scale_for(problem.b_blocks, 7, 3, 1), place<float>(2) + 2000 + 7 + 3 * 24);
  for (const Input& input : problem.epilogue_args.inputs) EXPECT_FALSE(input.exists());
}

TEST_P(ValidateEpilogue, NamesBadBlockScales) {
  start_from(&Layer::add_blocks);
  expect_unsupported("the scale per 128x128 puts the weights in " + tokens(),
                     [](Layer& l) { std::swap(l.a_scale, l.b_scale); });
  expect_invalid("a_scale.span is not set and b_scale.span", [](Layer& l) { l.a_scale = {}; });
  expect_invalid("a_scale.span is per 1x128 and b_scale.span is per 1x128",
                 [](Layer& l) { l.weights_scale().span = TW_PER_1X128; });
  expect_invalid("block scales are for 8-bit floats",
                 [](Layer& l) { l.a.type = l.b.type = TW_BF16; });
  expect_invalid("a_scale.type must be f32", [](Layer& l) { l.a_scale.type = TW_BF16; });
  expect_invalid("b_scale.data is null", [](Layer& l) { l.b_scale.data = nullptr; });
  expect_invalid("a_scale.ld is -1", [](Layer& l) { l.a_scale.ld = -1; });
  expect_invalid("b_scale.k_stride is -1", [](Layer& l) { l.b_scale.k_stride = -1; });
  expect_invalid("arithmetic is blockscale, but", [](Layer& l) {
    l.a_scale = l.b_scale = {};
    l.arithmetic = TW_ARITHMETIC_BLOCKSCALE;
  });
  EXPECT_EQ(outcome_with(&Layer::add_own), "TW_SUCCESS");
}

TEST_P(ValidateEpilogue, GivesTheWeightsAndTheValuesABatchForEachGroup) {
  Layer layer(GetParam());
  layer.add_standard();
  layer.add_gate();
  layer.add_groups();
  const Problem problem = layer.validated();
  EXPECT_EQ(problem.groups, (Groups{layer.groups.ends, 8, 0}));
  EXPECT_FALSE(problem.may_split());
  for (const Matrix& matrix : {problem.a, problem.gate}) {
    EXPECT_EQ(matrix.batches, 8);
    EXPECT_EQ(matrix.batch_stride, kFeatures * kDepth);
  }
  EXPECT_EQ(std::tuple(problem.b.batches, problem.batches(), problem.n()),
            std::tuple(1, 1, kTokens));
  EXPECT_EQ(value_for(problem.epilogue_args.inputs[epilogue::kBias], 7, 5, 6), place(3, 2 * 18007));

  layer.groups = {layer.weights_side(), 0, nullptr};
  EXPECT_TRUE(layer.validated().d.empty());
}

TEST_P(ValidateEpilogue, NamesBadGroups) {
  start_from(&Layer::add_groups);
  expect_unsupported("groups.weights puts the weights in " + tokens(),
                     [](Layer& l) { l.groups.weights = l.tokens_side(); });
  expect_invalid("groups.weights is 0", [](Layer& l) { l.groups.weights = TW_OPERAND_NONE; });
  expect_invalid("groups.count is -1", [](Layer& l) { l.groups.count = -1; });
  expect_invalid("groups.ends is null", [](Layer& l) { l.groups.ends = nullptr; });
  expect_invalid("groups.ends is not", [](Layer& l) { l.groups.ends = place<int32_t>(8, 2); });
  expect_invalid("batching must be", [](Layer& l) { l.batching = TW_BATCH_STRIDED; });
  expect_invalid(weights() + ".batch_stride is 0", [](Layer& l) { l.weights().batch_stride = 0; });
  const std::string only = "with groups, the tokens lie end to end, so only " + weights() + " has";
  expect_invalid(only, [](Layer& l) { l.tokens().batch_stride = 8; });
  expect_invalid(only, [](Layer& l) { l.d.batch_stride = 8; });
  expect_unsupported("op_" + tokens() + " transposes", [](Layer& l) { l.op_a = l.op_b = TW_OP_T; });
  expect_unsupported("there are 20 tokens in 2147483647 groups",
                     [](Layer& l) { l.groups.count = INT32_MAX; });
  expect_unsupported("there are 2147483648 tokens",
                     [](Layer& l) { (l.by_row() ? l.m : l.n) = int64_t{1} << 31; });
  expect_invalid("d shares an element with " + weights(), [](Layer& l) {
    l.d.data = static_cast<char*>(const_cast<void*>(l.weights().data)) + 14 * kFeatures * kDepth;
  });
}

TEST_P(ValidateEpilogue, PutsNamedInputsInTheManifestsOrderAndOnTheCallersSides) {
  Layer layer(GetParam(), 3);
  layer.add_own();
  layer.named[1].values.ld = 400;
  const Problem problem = layer.validated();
  const auto& inputs = problem.epilogue_args.inputs;
  const auto [row, column] = layer.by_row() ? std::pair(5, 7) : std::pair(7, 5);
  EXPECT_EQ(problem.epilogue, &kOwn);
  EXPECT_EQ(value_for(inputs[0], 7, 5, 2), place(11, 4 * row));
  EXPECT_EQ(value_for(inputs[1], 7, 5, 2), place(10, 2 * column));
  EXPECT_EQ(value_for(inputs[2], 7, 5, 2), place(9, 2 * (18000 + 5 * 400 + 7)));
  EXPECT_EQ(inputs[3], (Input{nullptr, 0, 0, 0, TW_F32, 30}));

  layer.named[0] = {"cap", values_at(12, TW_SPAN_DEFAULT, TW_TYPE_DEFAULT, 1), 0};
  EXPECT_EQ(value_for(layer.validated().epilogue_args.inputs[3], 7, 5, 2), place(12, 4 * 2));
}

TEST_P(ValidateEpilogue, NamesABadNamedInput) {
  start_from(&Layer::add_own);
  EXPECT_THAT(outcome_with([](Layer& l) { l.epilogue = "other"; }),
              fails_with(TW_NO_KERNEL, "no epilogue 'other'", "--kernels '*_epi_other'"));
  expect_invalid("epilogue is 'fused'", [](Layer& l) { l.epilogue = "fused"; });
  expect_invalid("there are inputs, but", [](Layer& l) { l.epilogue = nullptr; });
  expect_invalid("inputs is null", [](Layer& l) { l.inputs = nullptr; });
  expect_invalid("an input's name is null", [](Layer& l) { l.named[2].name = nullptr; });
  expect_invalid("there is no input 'cup'; the inputs of own are per_row per_column residual cap",
                 [](Layer& l) { l.named[0].name = "cup"; });
  expect_invalid("the input 'per_row' is missing", [](Layer& l) { l.input_count = 3; });
  expect_invalid("the input 'cap' is given twice", [](Layer& l) { l.named[3] = l.named[0]; });
  expect_invalid("per_row.span is per column, but the manifest has it per row",
                 [](Layer& l) { l.named[3].values.span = TW_PER_COLUMN; });
  expect_invalid("residual.value is 2", [](Layer& l) { l.named[1].value = 2; });
  expect_invalid("residual.data is null", [](Layer& l) { l.named[1].values.data = nullptr; });
  expect_invalid("residual.type is required",
                 [](Layer& l) { l.named[1].values.type = TW_TYPE_DEFAULT; });
  expect_invalid("residual.ld is 383", [](Layer& l) { l.named[1].values.ld = kFeatures - 1; });
}

TEST_P(ValidateEpilogue, LetsANamedMatrixBeDButNotAPartOfIt) {
  start_from([](Layer& l) {
    l.add_own();
    l.named[1].values.data = l.d.data;
  });
  const std::string shares = "d shares an element with residual";
  expect_invalid(shares, [](Layer& l) { l.named[1].values.ld = 400; });
  expect_invalid(shares, [](Layer& l) { l.named[1].values.type = TW_F32; });
  expect_invalid(shares, [](Layer& l) { l.d.data = static_cast<char*>(l.d.data) + 2; });
}

// D has no padding, so `before` and `after` are the nearest places that are free.
TEST_P(ValidateEpilogue, KeepsEverySmallValueOutOfD) {
  const auto expect_outside = [&](const std::string& name, int64_t bytes, auto move) {
    const auto to = [&](int64_t offset) {
      return [=](Layer& l) { move(l, static_cast<char*>(l.d.data) + offset); };
    };
    const int64_t before = -bytes;
    const int64_t after = 2 * kFeatures * kTokens;
    EXPECT_EQ(outcome_with(to(before)), "TW_SUCCESS") << name;
    EXPECT_EQ(outcome_with(to(after)), "TW_SUCCESS") << name;
    expect_invalid("d shares an element with " + name, to(before + 4));
    expect_invalid("d shares an element with " + name, to(after - 4));
  };
  start_from(&Layer::add_standard);
  expect_outside("amax", 4, [](Layer& l, void* at) { l.amax = static_cast<float*>(at); });
  expect_outside("alpha.device", 4, [](Layer& l, void* at) { l.alpha = tw_on_device(at); });
  expect_outside("beta.device", 4, [](Layer& l, void* at) { l.beta = tw_on_device(at); });
  expect_outside("d_scale", 4, [](Layer& l, void* at) { l.d_scale.data = at; });

  start_from([](Layer& l) {
    l.add_standard();
    l.add_groups();
  });
  expect_outside("groups.ends", 4L * 8,
                 [](Layer& l, void* at) { l.groups.ends = static_cast<int32_t*>(at); });
  expect_outside("bias", 2 * (7L * 3000 + kFeatures), [](Layer& l, void* at) { l.bias.data = at; });

  for (const int64_t k_stride : {0, 24}) {
    start_from([=](Layer& l) {
      l.add_blocks();
      l.add_gate();
      l.tokens_scale().k_stride = k_stride;
    });
    expect_outside(weights() + "_scale", 4L * 3 * 4,
                   [](Layer& l, void* at) { l.weights_scale().data = at; });
    expect_outside("gate.scale", 4L * 3 * 4, [](Layer& l, void* at) { l.gate.scale = at; });
    expect_outside(tokens() + "_scale", 4 * (kTokens + 3 * std::max(k_stride, kTokens)),
                   [](Layer& l, void* at) { l.tokens_scale().data = at; });
  }
}

TEST_P(ValidateEpilogue, LetsBlockScalesLieInThePaddingOfD) {
  start_from([](Layer& l) {
    l.add_blocks();
    l.d.ld = kFeatures + 8;
    l.tokens_scale().data = static_cast<char*>(l.d.data) + 2 * kFeatures;
    l.tokens_scale().ld = l.d.ld / 2;
  });
  expect_invalid("d shares an element with " + tokens() + "_scale",
                 [](Layer& l) { ++l.tokens_scale().ld; });
}

TEST_P(ValidateEpilogue, TakesScalarsFromTheDevice) {
  Layer layer(GetParam());
  layer.alpha = tw_on_device(place(1));
  layer.beta = tw_on_device(place(2));
  const Problem problem = layer.validated();
  EXPECT_EQ(problem.epilogue, nullptr);
  EXPECT_TRUE(problem.multiplies());
  EXPECT_EQ(problem.c.data, layer.c.data);
  EXPECT_EQ(problem.output().alpha_on_device, place(1));
  EXPECT_EQ(problem.output().beta_on_device, place(2));
  layer.k = 0;  // A NaN in alpha must not reach D.
  EXPECT_EQ(layer.validated().output().alpha_on_device, nullptr);
}

TEST_P(ValidateEpilogue, NamesABadScalarOnTheDevice) {
  start_from([](Layer& l) { l.alpha = l.beta = tw_on_device(place(1, 4)); });
  expect_invalid("alpha.device is null", [](Layer& l) { l.alpha.device = nullptr; });
  expect_invalid("beta.device is not aligned", [](Layer& l) { l.beta.device = place(1, 2); });
  expect_invalid("alpha.device is not aligned to its f64",
                 [](Layer& l) { l.a.type = l.b.type = l.c.type = l.d.type = TW_F64; });
  expect_invalid("beta has a value, but", [](Layer& l) { l.beta.real = 1; });
  expect_invalid("beta.device is set, but", [](Layer& l) { l.beta.source = TW_SCALAR_VALUE; });
  expect_invalid("c.data is null", [](Layer& l) { l.c.data = nullptr; });
}

// Between them, they set every field.
std::vector<Problem> full_problems(tw_order order) {
  Layer standard(order, 3);
  standard.add_standard();
  standard.add_gate();
  Layer blocks(order, 3);
  blocks.add_blocks();
  blocks.add_gate();
  Layer own(order, 3);
  own.add_own();
  return {standard.validated(), blocks.validated(), own.validated()};
}

TEST_P(ValidateEpilogue, FlipsBackToTheSameProblem) {
  for (const Problem& problem : full_problems(GetParam())) {
    EXPECT_NE(flip(problem), problem);
    EXPECT_EQ(flip(flip(problem)), problem);
  }
}

TEST_P(ValidateEpilogue, GivesAPartTheValuesThatTheWholeHasThere) {
  for (const Problem& whole : full_problems(GetParam())) {
    const Problem part = whole.part({256, 128}, {8, 12}, {1, 2});
    for (int slot = 0; slot < epilogue::kMostInputs; ++slot) {
      const Input& before = whole.epilogue_args.inputs[slot];
      const Input& after = part.epilogue_args.inputs[slot];
      if (before.data) {
        EXPECT_EQ(value_for(after, 3, 4, 1), value_for(before, 259, 12, 2)) << slot;
      } else {
        EXPECT_EQ(after, before) << slot;
      }
    }
    if (whole.gated()) {
      EXPECT_EQ(part.gate.data - whole.gate.data, part.a.data - whole.a.data);
      EXPECT_EQ(std::pair(part.gate.rows, part.gate.batches), std::pair(128L, 2L));
    }
    if (whole.arithmetic == TW_ARITHMETIC_BLOCKSCALE) {
      EXPECT_EQ(scale_for(part.a_blocks, 0, 3, 1), scale_for(whole.a_blocks, 2, 3, 2));
      EXPECT_EQ(scale_for(part.gate_blocks, 0, 3, 1), scale_for(whole.gate_blocks, 2, 3, 2));
      EXPECT_EQ(scale_for(part.b_blocks, 4, 3, 1), scale_for(whole.b_blocks, 12, 3, 2));
    }
  }
}

TEST_P(ValidateEpilogue, GivesAPartItsGroupsAndItsFirstToken) {
  Layer layer(GetParam());
  layer.add_gate();
  layer.add_groups();
  const Problem part =
      layer.validated().part({128, 256}, {8, 12}, {0, 8}).part({0, 128}, {3, 4}, {0, 8});
  EXPECT_EQ(part.groups, (Groups{layer.groups.ends, 8, 11}));
  EXPECT_EQ(std::pair(part.a.batches, part.gate.batches), std::pair(8L, 8L));
  EXPECT_EQ(part.gate.data, place(5, 2 * 128 * kDepth));

  const Problem later = part.part({0, 128}, {0, 4}, {2, 5}).part({0, 128}, {0, 4}, {1, 3});
  EXPECT_EQ(later.groups, (Groups{layer.groups.ends, 6, 11, 3}));
  EXPECT_EQ(later.gate.data, part.gate.data + part.gate.bytes(3 * part.gate.batch_stride));
  EXPECT_EQ(std::pair(later.b, later.d), std::pair(part.b, part.d));
}

}  // namespace
}  // namespace tilewright::test
