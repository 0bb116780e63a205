// The checks at the API boundary, and the one form that passes them.

#include <cmath>

#include "host/fakes.hpp"
#include "runtime/algorithms/tiled/plan.hpp"

namespace tilewright::test {
namespace {

using namespace fake;

Gemm valid_call() {
  Gemm args = call(10, 20, 30, 2);
  args.beta = tw_real(1);
  return args;
}

std::string launching(const Gemm& args) {
  return outcome_of([&] { validate(args, Purpose::kLaunching); });
}

void expect_invalid(const std::string& start, void (*spoil)(Gemm&)) {
  Gemm args = valid_call();
  spoil(args);
  EXPECT_THAT(launching(args), testing::StartsWith("TW_INVALID_ARGUMENT: " + start));
}

template <class Enum>
void set_beyond(Enum& field, Enum last) {
  field = static_cast<Enum>(last + 1);
}

TEST(Validate, NamesANegativeCount) {
  expect_invalid("m is -1", [](Gemm& args) { args.m = -1; });
  expect_invalid("n is -1", [](Gemm& args) { args.n = -1; });
  expect_invalid("k is -1", [](Gemm& args) { args.k = -1; });
  expect_invalid("batch_count is -1", [](Gemm& args) { args.batch_count = -1; });
  expect_invalid("sm_limit is -1", [](Gemm& args) { args.sm_limit = -1; });
  expect_invalid("a.ld is -1", [](Gemm& args) { args.a.ld = -1; });
  expect_invalid("b.batch_stride is -1", [](Gemm& args) { args.b.batch_stride = -1; });
}

TEST(Validate, NamesAValueThatIsNotInItsEnum) {
  expect_invalid("order", [](Gemm& args) { set_beyond(args.order, TW_ROW_MAJOR); });
  expect_invalid("op_a", [](Gemm& args) { set_beyond(args.op_a, TW_OP_CONJUGATE); });
  expect_invalid("op_b", [](Gemm& args) { args.op_b = static_cast<tw_op>(-1); });
  expect_invalid("batching", [](Gemm& args) { set_beyond(args.batching, TW_BATCH_POINTERS); });
  expect_invalid("arithmetic",
                 [](Gemm& args) { set_beyond(args.arithmetic, TW_ARITHMETIC_BLOCKSCALE); });
  expect_invalid("scratch", [](Gemm& args) { set_beyond(args.scratch, TW_SCRATCH_NONE); });
  expect_invalid("constant", [](Gemm& args) { set_beyond(args.constant, TW_CONSTANT_BOTH); });
  expect_invalid("determinism",
                 [](Gemm& args) { set_beyond(args.determinism, TW_BATCH_INVARIANT); });
  expect_invalid("d.type", [](Gemm& args) { set_beyond(args.d.type, TW_CF64); });
  expect_invalid("beta.source", [](Gemm& args) { set_beyond(args.beta.source, TW_SCALAR_DEVICE); });
}

TEST(Validate, NamesAFieldThatWasHalfSet) {
  expect_invalid("a.type is required", [](Gemm& args) { args.a.type = TW_TYPE_DEFAULT; });
  expect_invalid("c.type must be", [](Gemm& args) { args.c.type = TW_F32; });
  expect_invalid("alpha has a value but no source", [](Gemm& args) { args.alpha.real = 2; });
  expect_invalid("beta.imag", [](Gemm& args) { args.beta.imag = 1; });
  expect_invalid("batch_count is 2, but", [](Gemm& args) { args.batching = TW_BATCH_NONE; });
  expect_invalid("allocator.context", [](Gemm& args) { args.allocator.context = &args; });
  expect_invalid("workspace is null", [](Gemm& args) { args = with_scratch(16, args); });
}

TEST(Validate, NamesAMatrixThatCannotBeThere) {
  expect_invalid("a.ld is 29", [](Gemm& args) { args.a.ld = 29; });
  expect_invalid("c.ld is 9", [](Gemm& args) { args.c.ld = 9; });
  expect_invalid("b.data is null", [](Gemm& args) { args.b.data = nullptr; });
  expect_invalid("d.data is not aligned", [](Gemm& args) { args.d.data = pointer(4097); });
  expect_invalid("workspace is not aligned", [](Gemm& args) { args.workspace = pointer(4104); });
  expect_invalid("a spans", [](Gemm& args) { args.a.ld = INT64_MAX; });
  expect_invalid("a spans", [](Gemm& args) {
    args = call(1 << 20, 1, 1 << 20, 1 << 20);
    args.a.batch_stride = 8;
  });
}

TEST(Validate, KeepsDApartFromWhatIsRead) {
  expect_invalid("d shares an element with a", [](Gemm& args) { args.a.data = args.d.data; });
  expect_invalid("d shares an element with b", [](Gemm& args) { args.b.data = args.d.data; });
  expect_invalid("d shares an element with c",
                 [](Gemm& args) { args.c = {args.d.data, TW_BF16, 11, 300}; });
  expect_invalid("d.batch_stride is 0", [](Gemm& args) { args.d.batch_stride = 0; });
  expect_invalid("d.batch_stride is 199", [](Gemm& args) { args.d.batch_stride = 199; });

  Gemm in_place = valid_call();
  in_place.c.data = in_place.d.data;
  EXPECT_EQ(launching(in_place), "TW_SUCCESS");
  Gemm interleaved = valid_call();  // As the heads of attention are.
  interleaved.d.ld = 20;
  interleaved.d.batch_stride = 10;
  EXPECT_EQ(launching(interleaved), "TW_SUCCESS");
}

TEST(Validate, KeepsTheWorkspaceApartFromTheMatrices) {
  const auto outcome_before = [](const void* matrix, size_t bytes) {
    Gemm args = valid_call();
    args.workspace = pointer(reinterpret_cast<uintptr_t>(matrix) - 64);
    args.workspace_bytes = bytes;
    return launching(args);
  };
  const Gemm args = valid_call();
  for (const auto& [name, matrix] :
       {std::pair("a", args.a.data), {"b", args.b.data}, {"c", args.c.data}, {"d", args.d.data}}) {
    EXPECT_EQ(outcome_before(matrix, 64), "TW_SUCCESS");
    for (const size_t bytes : {size_t{65}, SIZE_MAX}) {
      EXPECT_EQ(outcome_before(matrix, bytes),
                concat("TW_INVALID_ARGUMENT: workspace shares an element with ", name));
    }
  }
}

TEST(Validate, SpeaksOfARowMajorCallInItsOwnTerms) {
  Gemm args = by_rows(valid_call());
  args.a.ld = 29;
  EXPECT_THAT(launching(args), fails_with(TW_INVALID_ARGUMENT, "a.ld is 29", "30 elements"));
}

TEST(Validate, AsksOnlyForTheMatricesThatAreUsed) {
  Gemm args = call(10, 20, 30);
  args.c = {};
  EXPECT_EQ(launching(args), "TW_SUCCESS");
  args.a.data = args.b.data = nullptr;
  EXPECT_TRUE(problem_of(args).multiplies());  // Planning needs no memory.
  args.alpha = tw_real(0);
  EXPECT_EQ(launching(args), "TW_SUCCESS");
  args.d.data = nullptr;
  args.n = 0;
  EXPECT_EQ(launching(args), "TW_SUCCESS");
}

TEST(Validate, FillsInTheDefaults) {
  Gemm args;
  args.m = 10;
  args.n = 20;
  args.k = 30;
  args.a.type = TW_F16;
  const Problem problem = problem_of(args);
  EXPECT_EQ(std::tuple(problem.b.type, problem.d.type, problem.accumulator),
            std::tuple(TW_F16, TW_F16, TW_F32));
  EXPECT_EQ(std::tuple(problem.a.ld, problem.b.ld, problem.d.ld), std::tuple(10, 30, 10));
  EXPECT_EQ(std::tuple(problem.alpha.real, problem.beta.real, problem.batches()),
            std::tuple(1.0, 0.0, 1));
  EXPECT_EQ(problem.resources.scratch_limit, std::nullopt);
  args.a.type = TW_F64;
  EXPECT_EQ(problem_of(args).accumulator, TW_F64);
}

TEST(Validate, ScalarsAreWhatTheKernelWillSee) {
  Gemm args = call(10, 20, 30);
  args.beta = tw_real(1e-60);
  EXPECT_EQ(problem_of(args).c.data, nullptr);
  args.k = 0;
  args.alpha = tw_real(NAN);
  EXPECT_FALSE(problem_of(args).multiplies());
}

TEST(Validate, AStrideThatIsNeverUsedDoesNotSpoilAlignment) {
  const Problem problem = problem_of(call(2, 1, 33));
  EXPECT_FALSE(problem.a.aligned_to(16));
  EXPECT_TRUE(problem.b.aligned_to(16));
}

TEST(Validate, ScratchIsLimitedOnlyOnRequest) {
  Gemm args = call(10, 20, 30);
  args.workspace = pointer(4096);
  args.workspace_bytes = 100;
  EXPECT_EQ(problem_of(args).resources.scratch_limit, 100U);
  args.scratch = TW_SCRATCH_NONE;
  EXPECT_EQ(problem_of(args).resources.scratch_limit, 0U);
}

TEST(Flip, ARowMajorCallIsItsColumnMajorTranspose) {
  Gemm columns = valid_call();
  columns.a.type = TW_E4M3;
  columns.b.type = TW_E5M2;
  columns.a.ld = 31;
  columns.constant = TW_CONSTANT_A;
  Gemm rows = by_rows(columns);
  rows.constant = TW_CONSTANT_B;
  const Problem plain = problem_of(columns);
  const Problem flipped = problem_of(rows);
  EXPECT_TRUE(plain.a.constant && !plain.b.constant);
  EXPECT_TRUE(flipped.flipped && !plain.flipped);
  for (const auto matrix : {&Problem::a, &Problem::b, &Problem::c, &Problem::d}) {
    EXPECT_TRUE(flipped.*matrix == plain.*matrix);
    EXPECT_TRUE(flip(flip(plain)).*matrix == plain.*matrix);
  }
}

TEST(Flip, ConjugationStaysWithItsOperand) {
  for (const tw_op op : {TW_OP_N, TW_OP_T, TW_OP_C, TW_OP_CONJUGATE}) {
    Gemm args = typed(TW_CF32, call(10, 20, 30));
    args.op_a = op;
    for (const Problem& problem : {problem_of(args), problem_of(by_rows(args))}) {
      EXPECT_EQ(problem.a.conjugated, op == TW_OP_C || op == TW_OP_CONJUGATE);
      EXPECT_EQ(problem.a.row_major, op == TW_OP_T || op == TW_OP_C);
      EXPECT_FALSE(problem.b.conjugated);
      EXPECT_EQ(problem.part({2, 3}, {4, 5}, {0, 1}).a.conjugated, problem.a.conjugated);
    }
    EXPECT_FALSE(problem_of(typed(TW_F32, args)).a.conjugated);
  }
}

TEST(Flip, ARasterKeepsTheCallersDirection) {
  const Problem problem = problem_of(by_rows(valid_call()));
  Plan given;
  given.raster = TW_RASTER_ALONG_M;
  const TiledPlan wanted = validate_tiled_plan(given, problem, {});
  EXPECT_EQ(wanted.raster, TW_RASTER_ALONG_N);
  EXPECT_EQ(to_api_plan(wanted, problem).raster, TW_RASTER_ALONG_M);
}

TEST(Validate, AnEmptyPlanIsAutomaticUnderBatchInvarianceToo) {
  Gemm args = valid_call();
  args.determinism = TW_BATCH_INVARIANT;
  const Problem problem = problem_of(args);
  Plan given;
  EXPECT_TRUE(validate_tiled_plan(given, problem, {}).is_automatic(problem));
  given.band_width = 2;
  EXPECT_FALSE(validate_tiled_plan(given, problem, {}).is_automatic(problem));
}

TEST(Validate, NamesWhatIsWrongWithAPlan) {
  const auto expect_invalid_plan = [](const char* part, void (*spoil)(Plan&)) {
    Plan plan;
    spoil(plan);
    EXPECT_THAT(
        outcome_of([&] { validate_tiled_plan(plan, problem_of(valid_call()), built_kernels()); }),
        fails_with(TW_INVALID_ARGUMENT, part));
  };
  expect_invalid_plan("split is 6", [](Plan& plan) { set_beyond(plan.split, TW_SPLIT_CLUSTER); });
  expect_invalid_plan("split_count is -1", [](Plan& plan) { plan.split_count = -1; });
  expect_invalid_plan("raster is 3",
                      [](Plan& plan) { set_beyond(plan.raster, TW_RASTER_ALONG_N); });
  expect_invalid_plan("band_width is -1", [](Plan& plan) { plan.band_width = -1; });
  expect_invalid_plan("kernel is not from", [](Plan& plan) { plan.kernel = &kSimt.description; });
  expect_invalid_plan("but split is TW_SPLIT_NONE", [](Plan& plan) {
    plan.split = TW_SPLIT_NONE;
    plan.split_count = 2;
  });
}

}  // namespace
}  // namespace tilewright::test
