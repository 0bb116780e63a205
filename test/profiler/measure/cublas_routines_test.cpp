#include "measure/cublas_routines.hpp"

#include "measure/measure.hpp"
#include "problem/call.hpp"
#include "profiler/support.hpp"
#include "testbed/device_test.hpp"

namespace tilewright::profiler {
namespace {

// gemv's own arguments: trans, m, n, lda, incx and incy.
std::string gemv_arguments(const std::string& cells) {
  const std::optional<Gemv> gemv = as_gemv(PlanningCall(problem_with("type=cf32 k=7 " + cells)));
  if (!gemv) return "none";
  const util::Layout& matrix = gemv->matrix.layout;
  return fmt::format("{} {} {} {} {} {}", kOpLetters[gemv->op], matrix.line_length(),
                     matrix.line_count(), matrix.line_stride(), gemv->x_step, gemv->y_step);
}

TEST(ProfilerRoutines, AColumnOfDIsATimesAVector) {
  EXPECT_EQ(gemv_arguments("m=5 n=1 layout=nn"), "n 5 7 5 1 1");
  EXPECT_EQ(gemv_arguments("m=5 n=1 layout=ct lda=9 ldb=3"), "c 7 5 9 3 1");
}

TEST(ProfilerRoutines, ARowOfDIsBTransposedTimesAVector) {
  EXPECT_EQ(gemv_arguments("m=1 n=5 layout=nn lda=2 ldd=3"), "t 7 5 7 2 3");
  EXPECT_EQ(gemv_arguments("m=1 n=5 layout=tt"), "n 5 7 5 1 1");
  EXPECT_EQ(gemv_arguments("m=1 n=5 layout=nn order=row"), "n 5 7 5 1 1");
}

TEST(ProfilerRoutines, GemvConjugatesOnlyAMatrixThatItTransposes) {
  for (const char* cells :
       {"m=5 n=1 layout=nc", "m=5 n=1 layout=rn", "m=1 n=5 layout=nc", "m=2 n=2"}) {
    EXPECT_EQ(gemv_arguments(cells), "none") << cells;
  }
}

TEST(ProfilerRoutines, OneIsThePeerOnlyIfItIsRightAndFaster) {
  const auto peer_among = [](std::optional<Measurement> peer, const Measurement& routine) {
    keep_faster_peer(peer, routine);
    return peer ? peer->name : "none";
  };
  const Measurement gemv = {"gemv", "gemv", 2};
  const auto wrong = [](const Measurement& side) {
    return with_fault(side, Disposition::kIncorrect, "NaN");
  };
  EXPECT_EQ(peer_among(peer_took(3), gemv), "gemv");
  EXPECT_EQ(peer_among(std::nullopt, gemv), "gemv");
  EXPECT_EQ(peer_among(peer_took(1), gemv), kPeerName);
  EXPECT_EQ(peer_among(peer_took(3), wrong(gemv)), kPeerName);
  EXPECT_EQ(peer_among(wrong(peer_took(3)), gemv), kPeerName);
  EXPECT_EQ(peer_among(std::nullopt, wrong(gemv)), "none");
}

DEVICE_TEST(ProfilerRoutinesOnGpu, L1_EachComputesItsProductsFromAGraph) {
  if (!CublasLt::is_built()) GTEST_SKIP() << CublasLt::description();
  const std::pair<const char*, const char*> cases[] = {
      {"type=f32 m=1 n=1", "cublasDotEx cublasSgemv"},
      {"type=cf32 m=1 n=1 layout=tc", "cublasDotcEx"},
      {"type=f64 m=1 layout=nt beta=2", "cublasDgemv"},
      {"type=cf64 k=1 layout=nc beta=1", "cublasZgerc"},
      {"type=f32 k=1", ""},
      {"type=f16 n=1", "cublasHSHgemvStridedBatched"},
      {"type=f32 n=1 batches=3", "cublasSgemvStridedBatched cublasGemmStridedBatchedEx"},
      {"type=f32 n=1 batches=3 batching=pointers", "cublasSgemvBatched cublasGemmBatchedEx"}};
  const Gpu gpu(0);
  for (const auto& [cells, expected] : cases) {
    const OperandSets sets(problem_with(cells), gpu, /*most_sets=*/2);
    const Output output = sets.make_output();
    const auto routines = CublasRoutines().tried_candidates(sets.call(0, output));
    std::string names;
    for (const Measurement& side :
         routines.empty() ? std::vector<Measurement>() : measure(routines, sets, {.rounds = 1})) {
      EXPECT_EQ(side.disposition, Disposition::kPassed) << side.name << ": " << side.fault;
      names += " " + side.name;
    }
    EXPECT_EQ(trimmed(names), expected) << cells;
  }
}

}  // namespace
}  // namespace tilewright::profiler
