// Which batches become one product, and that it reads and writes what they would have.
#include "runtime/problem/fold.hpp"

#include <array>
#include <set>

#include "host/fakes.hpp"
#include "runtime/api/folding.hpp"
#include "runtime/api/record.hpp"
#include "testbed/random/dice.hpp"

namespace tilewright::test {
namespace {

using namespace fake;
using testing::ElementsAre;

constexpr tw_declared_input kDeclared[] = {{"matrix", TW_PER_ELEMENT}, {"row", TW_PER_ROW}};
constexpr tw_epilogue kOwn{sizeof(tw_epilogue), "own", "a formula", "", kDeclared, 2};
constexpr KernelEntry kWithOwn = [] {
  KernelEntry entry{};
  entry.description.epilogue = &kOwn;
  return entry;
}();
constexpr const KernelEntry* kLibrary[] = {&kWithOwn};

tw_values values(uintptr_t number, tw_span span, int64_t batch_stride = 0, int64_t ld = 0) {
  return {pointer((5 + number) << 56), TW_F32, span, batch_stride, ld, 0};
}

Gemm sharing_a(Gemm args) {
  args.a.batch_stride = 0;
  return args;
}

// The batches of C and D lie one below the other.
Gemm sharing_b(Gemm args) {
  args.b.batch_stride = 0;
  args.c.ld = args.d.ld = args.m * args.batch_count;
  args.c.batch_stride = args.d.batch_stride = args.m;
  return args;
}

bool folds(const Gemm& args) { return fold_batches(problem_of(args)).has_value(); }

// `one` may have any batch strides, because it has one batch.
void expect_folds_to(const Gemm& batch, const Gemm& one) {
  EXPECT_TRUE(fold_batches(problem_of(batch)) == problem_of(one))
      << row_of(batch, problem_of(batch));
}

Gemm resized(int64_t m, int64_t n, Gemm args) {
  args.m = m;
  args.n = n;
  args.batch_count = 1;
  return args;
}

TEST(Fold, ASharedAGivesMoreColumnsAndASharedBMoreRows) {
  for (const double beta : {0, 1}) {
    Gemm args = call(24, 10, 16, 3);
    args.beta = tw_real(beta);
    args.constant = TW_CONSTANT_BOTH;
    args.determinism = TW_BATCH_INVARIANT;
    expect_folds_to(sharing_a(args), resized(24, 30, args));
    expect_folds_to(sharing_b(args), resized(72, 10, args));
    expect_folds_to(by_rows(sharing_a(args)), by_rows(resized(24, 30, args)));
    expect_folds_to(by_rows(sharing_b(args)), by_rows(resized(72, 10, args)));
  }
}

TEST(Fold, TheBatchStrideOfVectorsBecomesTheLeadingDimension) {
  Gemm args = sharing_a(call(24, 1, 16, 7));
  Gemm one = resized(24, 7, args);
  one.b.ld = args.b.batch_stride = 19;
  one.d.ld = args.d.batch_stride = 40;
  expect_folds_to(args, one);
  args.b.batch_stride = 15;  // Its columns would overlap.
  EXPECT_FALSE(folds(args));
}

TEST(Fold, BatchesMayBeInterleaved) {
  Gemm args = sharing_a(call(24, 10, 16, 3));
  args.op_b = TW_OP_T;
  EXPECT_FALSE(folds(args));
  args.b.ld = 32;
  args.b.batch_stride = 10;
  expect_folds_to(args, resized(24, 30, args));

  args = sharing_a(call(24, 10, 16, 3));
  const Gemm one = resized(24, 30, args);
  args.b.ld = 3 * (args.b.batch_stride = 16);
  EXPECT_FALSE(folds(args));  // D has its columns in another order.
  args.d.ld = 3 * (args.d.batch_stride = 24);
  expect_folds_to(args, one);
}

TEST(Fold, LeavesOtherCallsAlone) {
  const Gemm args = sharing_a(call(24, 10, 16, 3));
  const auto folds_with = [&](void (*change)(Gemm&)) {
    Gemm changed = args;
    change(changed);
    return folds(changed);
  };
  EXPECT_FALSE(folds(call(24, 10, 16, 3)));
  EXPECT_FALSE(folds(by_pointers(args)));
  EXPECT_FALSE(folds_with([](Gemm& its) { its.batch_count = 1; }));
  EXPECT_FALSE(folds_with([](Gemm& its) { its.batch_count = 0; }));
  EXPECT_FALSE(folds_with([](Gemm& its) { its.k = 0; }));
  EXPECT_FALSE(folds_with([](Gemm& its) { its.b.batch_stride = 0; }));
  EXPECT_FALSE(folds_with([](Gemm& its) { ++its.d.batch_stride; }));
  EXPECT_TRUE(folds_with([](Gemm& its) { ++its.c.batch_stride; }));  // It is not read.

  Gemm grouped = call(24, 10, 16);
  grouped.batching = TW_BATCH_NONE;
  grouped.b.batch_stride = grouped.c.batch_stride = grouped.d.batch_stride = 0;
  grouped.groups = {TW_OPERAND_A, 3, nullptr};
  EXPECT_FALSE(folds(grouped));
}

TEST(Fold, TakesTheEpilogueAndTheGateAlong) {
  Gemm args = call(24, 10, 16, 3);
  args.gate = {TW_OPERAND_A, pointer(uintptr_t{20} << 56), values(0, TW_PER_ROW).data,
               values(1, TW_PER_ROW).data};
  args.activation = TW_SILU;
  args.amax = static_cast<float*>(pointer(uintptr_t{21} << 56));
  args.a_scale = values(2, TW_PER_ROW);
  args.b_scale = values(3, TW_PER_COLUMN, 10);
  args.bias = values(4, TW_PER_ROW);
  args.d_scale = values(5, TW_PER_TENSOR);
  expect_folds_to(sharing_a(args), resized(24, 30, args));
  EXPECT_FALSE(folds(sharing_b(args)));

  args.a_scale.batch_stride = args.bias.batch_stride = 24;
  args.b_scale.batch_stride = 0;
  expect_folds_to(sharing_b(args), resized(72, 10, args));
  EXPECT_FALSE(folds(sharing_a(args)));
  args.d_scale.batch_stride = 1;
  EXPECT_FALSE(folds(sharing_b(args)));
}

TEST(Fold, BlockScalesFoldAlongTheTokensOnly) {
  Gemm args = typed(TW_E4M3, call(192, 10, 256, 3));
  args.a_scale = values(0, TW_PER_128X128);
  args.b_scale = values(1, TW_PER_1X128, 20);
  expect_folds_to(sharing_a(args), resized(192, 30, args));
  args.b_scale.k_stride = 30;
  EXPECT_FALSE(folds(sharing_a(args)));
  args.b_scale.batch_stride = 10;
  expect_folds_to(sharing_a(args), resized(192, 30, args));
  args.a_scale.batch_stride = 4;
  EXPECT_FALSE(folds(sharing_a(args)));
  args.b_scale.batch_stride = 0;
  EXPECT_FALSE(folds(sharing_b(args)));
}

// For each element of D, the index of everything that goes into it.
std::multiset<std::vector<int64_t>> accesses_of(const Problem& problem) {
  std::multiset<std::vector<int64_t>> accesses;
  for (int64_t i = 0; i < problem.m() * problem.n() * problem.batches(); ++i) {
    const int64_t m = i % problem.m();
    const int64_t n = i / problem.m() % problem.n();
    const int64_t batch = i / problem.m() / problem.n();
    const auto index = [&](const Matrix& matrix, int64_t row, int64_t column) {
      return matrix.block({row, 1}, {column, 1}, {batch, 1}).data - matrix.data;
    };
    std::vector<int64_t> indices{index(problem.d, m, n), index(problem.c, m, n)};
    for (int64_t k = 0; k < problem.k(); ++k) {
      indices.insert(indices.end(), {index(problem.a, m, k), index(problem.b, k, n)});
    }
    for (const epilogue::Input& input : problem.epilogue_args.inputs) {
      indices.push_back(input.index(m, n, batch));
    }
    accesses.insert(indices);
  }
  return accesses;
}

TEST(Fold, KeepsEveryAccessTheSignatureAndTheAlignmentWhateverTheStrides) {
  Dice dice("fold");
  const auto one_of = [&](std::initializer_list<int64_t> choices) { return dice.one_of(choices); };
  std::array<int, 2> folded_into{};
  for (int trial = 0; trial < 100'000; ++trial) {
    const int64_t batches = one_of({2, 3});
    Gemm args = call(one_of({1, 2, 8}), one_of({1, 2, 8}), one_of({1, 2, 8}), batches);
    args.order = static_cast<tw_order>(one_of({TW_COLUMN_MAJOR, TW_ROW_MAJOR}));
    args.op_a = static_cast<tw_op>(one_of({TW_OP_N, TW_OP_T}));
    args.op_b = static_cast<tw_op>(one_of({TW_OP_N, TW_OP_T}));
    args.beta = tw_real(one_of({0, 0, 1}) != 0 ? 1 : 0);
    const auto lay_out = [&](auto& matrix, int64_t rows, int64_t columns, tw_op op) {
      if ((args.order == TW_ROW_MAJOR) != (op == TW_OP_T)) std::swap(rows, columns);
      matrix.ld = rows * one_of({1, batches}) + one_of({0, 0, 0, 1});
      matrix.batch_stride = one_of({rows, matrix.ld * columns}) + one_of({0, 0, 0, 0, 0, -1, 1});
    };
    lay_out(args.a, args.m, args.k, args.op_a);
    lay_out(args.b, args.k, args.n, args.op_b);
    lay_out(args.c, args.m, args.n, TW_OP_N);
    lay_out(args.d, args.m, args.n, TW_OP_N);
    (one_of({0, 1}) != 0 ? args.a : args.b).batch_stride = 0;
    const auto vector = [&](int64_t span) {
      return values(1, static_cast<tw_span>(span), one_of({0, 0, 1, args.m, args.n}));
    };
    std::array<tw_input, 2> inputs{
        {{"matrix", values(0, TW_PER_ELEMENT), 0}, {"row", vector(TW_PER_ROW), 0}}};
    lay_out(inputs[0].values, args.m, args.n, TW_OP_N);
    if (trial % 2 == 0) {
      args.bias = vector(one_of({TW_PER_TENSOR, TW_PER_ROW, TW_PER_COLUMN}));
    } else {
      args.epilogue = "own";
      args.inputs = inputs.data();
      args.input_count = inputs.size();
    }

    Problem given{};
    // The batches of D may have come to overlap.
    const auto validate_it = [&] { given = validate(args, Purpose::kLaunching, kLibrary); };
    if (at_api_boundary(validate_it) != TW_SUCCESS) continue;
    const std::optional<Problem> folded = fold_batches(given);
    if (!folded) continue;
    ++folded_into.at(folded->n() > given.n() ? 1 : 0);
    ASSERT_EQ(folded->batches(), 1) << trial;
    ASSERT_EQ(accesses_of(*folded), accesses_of(given)) << trial;
    ASSERT_EQ(folded->signature(), given.signature()) << trial;
    for (const auto member : {&Problem::a, &Problem::b, &Problem::c, &Problem::d}) {
      const Matrix& matrix = *folded.*member;
      ASSERT_TRUE(!matrix.data || matrix.line_count() == 1 || matrix.ld >= matrix.line_length());
      ASSERT_GE(matrix.aligned_to(16), (given.*member).aligned_to(16)) << trial;
    }
  }
  EXPECT_THAT(folded_into, testing::Each(testing::Gt(200)));
}

TEST(Fold, TheRecordedRowIsThatOfTheOneProduct) {
  Gemm args = sharing_a(call(24, 1, 16, 7));
  args.d.batch_stride = 40;
  const auto row = [](const Gemm& batch) {
    return row_of(batch, fold_batches(problem_of(batch)).value_or(problem_of(batch)));
  };
  EXPECT_THAT(row(args), testing::StartsWith("24,7,16,bf16,tn,bf16,0,column,1,,,40,"));
  EXPECT_THAT(row(by_rows(args)), testing::StartsWith("7,24,16,bf16,nt,bf16,0,row,1,,,40,"));
}

// The batches of each form that is planned. The last of them must be the one that is returned.
std::vector<int64_t> forms_planned(const Gemm& args, decltype(&tuned_plan) tuned = tuned_plan) {
  constexpr const KernelEntry* kOnlyAligned[] = {&kSmall};
  std::vector<int64_t> batches;
  const auto plan = [&](const Problem& form) {
    batches.push_back(form.batches());
    select_among(kOnlyAligned, form, {});
  };
  const bool is_folded = plan_with_folding(problem_of(args), h100(), plan, tuned).has_value();
  EXPECT_EQ(is_folded, batches.back() < args.batch_count);
  return batches;
}

TEST(Fold, GivesWayWhereOnlyTheBatchFitsTheWorkspace) {
  Gemm args = sharing_a(call(64, 1, 64, 100));
  args.b.batch_stride = 65;  // B must be repacked, at the least one column or one tile of them.
  EXPECT_THAT(forms_planned(with_scratch(64 * 128, args)), ElementsAre(1));
  EXPECT_THAT(forms_planned(with_scratch(128, args)), ElementsAre(1, 100));
  EXPECT_THAT(outcome_of([&] { forms_planned(with_scratch(0, args)); }),
              fails_with(TW_NO_KERNEL, "at least 128 bytes"));
}

template <int64_t... kBatches>
std::optional<TiledPlan> tuned_for(const Problem& problem, const Device& /*device*/) {
  return ((problem.batches() == kBatches) || ...) ? std::optional(TiledPlan{}) : std::nullopt;
}

TEST(Fold, GivesWayToATuningFileThatHasOnlyTheBatch) {
  const Gemm args = sharing_a(call(64, 8, 64, 5));
  EXPECT_THAT(forms_planned(args, tuned_for<5>), ElementsAre(5));
  EXPECT_THAT(forms_planned(args, tuned_for<1>), ElementsAre(1));
  EXPECT_THAT(forms_planned(args, tuned_for<1, 5>), ElementsAre(1));
  EXPECT_THAT(forms_planned(args, tuned_for<4>), ElementsAre(1));
}

}  // namespace
}  // namespace tilewright::test
