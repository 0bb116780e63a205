// Whole runs on the GPU, with whichever kernels were built.
#include "host/temporary_folder.hpp"
#include "measure/cublaslt.hpp"
#include "profiler/support.hpp"
#include "testbed/device_test.hpp"

namespace tilewright::profiler {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const Arguments kMiddling = {"--m=1024", "--n=768", "--k=512"};
const Arguments kSmallAndUntimed = {"--m=136", "--n=72", "--k=200", "--profiling-enabled=false"};
const Arguments kAlignedAndUntimed = {"--m=144", "--n=80", "--k=272", "--profiling-enabled=false"};

Arguments naming(const tw_kernel* kernel) { return {"--kernels", kernel->name, "--rounds=2"}; }

Arguments operands_like(const tw_kernel* kernel) {
  const auto operand = [](tw_type type, tw_op op) {
    return std::string(tw_type_name(type)) + (op == TW_OP_N ? ":column" : ":row");
  };
  return {"--A",          operand(kernel->a_type, kernel->op_a),
          "--B",          operand(kernel->b_type, kernel->op_b),
          "--D",          tw_type_name(kernel->d_type),
          "--arithmetic", tw_arithmetic_name(kernel->arithmetic)};
}

std::string output_of(const Arguments& arguments) {
  const Transcript run = run_profiler(arguments);
  EXPECT_TRUE(run.succeeded) << run.out << run.err;
  return run.out;
}

// Kernels that differ only in their accumulator make a problem each.
void expect_all_pass(const Arguments& arguments) {
  const std::string out = output_of(arguments);
  EXPECT_THAT(out, ContainsRegex("[1-9][0-9]* passed, 0 failed, 0 skipped\n"));
  EXPECT_THAT(out, ContainsRegex("geometric mean|cuBLASLt has no |built without cuBLASLt"));
}

// Neither is 0 or 1, and the kernel takes both.
Arguments scalars_for(const tw_kernel* kernel) {
  if (util::is_complex(kernel->d_type)) return {"--alpha=0.3-1i", "--beta=-0.5+2i"};
  if (util::is_integer(kernel->d_type)) return {"--alpha=2", "--beta=-3"};
  return {"--alpha=0.3", "--beta=-0.5"};
}

const tw_kernel* any_kernel() { return test::runnable_kernels().front(); }

FAMILY_TEST(Profiler, L0_SweepsANamedKernel) {
  expect_all_pass(naming(kernel) + kMiddling + Arguments{"--swizzle_size=0,2"});
}

FAMILY_TEST(Profiler, L1_SustainsAutomaticSelectionBetweenElementwiseKernels) {
  expect_all_pass(operands_like(kernel) + kMiddling + Arguments{"--elementwise", "--sustain=0.01"});
}

FAMILY_TEST(Profiler, L1_SplitsBatchesThatReadC) {
  const char* modes = test::is_tiled(*kernel) ? "serial,parallel" : "parallel";
  expect_all_pass(naming(kernel) + kMiddling + scalars_for(kernel) +
                  Arguments{"--batch_count=3", "--split_k_mode", modes});
}

// Most of these matrices start within a vector, and so do most of the sets.
FAMILY_TEST(Profiler, L1_PacksBatchesOfTinyMatrices) {
  EXPECT_THAT(output_of(naming(kernel) + Arguments{"--m=3", "--n=3", "--k=3", "--batch_count=20001",
                                                   "--batching=strided,pointers",
                                                   "--profiling-enabled=false"}),
              ContainsRegex("[1-9][0-9]* passed, 0 failed, 0 skipped\n"));
}

FAMILY_TEST(Profiler, L1_RunsOnAFewSms) {
  expect_all_pass(naming(kernel) + kMiddling + Arguments{"--sm-count=8"});
}

FAMILY_TEST(Profiler, L1_WritesARowMajorResult) {
  expect_all_pass(naming(kernel) + kMiddling + Arguments{"--D=*:row"});
}

FAMILY_TEST(Profiler, L0_EveryReferenceAcceptsEveryDistribution) {
  for (const char* distribution :
       {"gaussian,stddev:1,scale:-1", "gaussian,mean:1,stddev:1,scale:-1", "gaussian,scale:2",
        "uniform,min:0,max:3,scale:-1", "uniform,min:0,max:3", "identity",
        "sequential,start:0,delta:0.0001"}) {
    const Arguments flags = {"--verification-providers=*", "--batch_count=2", "--dist",
                             distribution};
    EXPECT_THAT(output_of(naming(kernel) + kSmallAndUntimed + scalars_for(kernel) + flags),
                HasSubstr(kernel->accumulator == TW_F16 ? "0 failed, 0 skipped" : "1 passed"));
  }
}

FAMILY_TEST(Profiler, L0_AProductThatOverflowsIsNotCalledPassed) {
  if (util::is_integer(kernel->a_type) || kernel->a_type == TW_E4M3)
    test::skip("its inputs saturate");
  const Arguments flags = {"--dist=sequential,start:1e200", "--verification-providers=*"};
  const std::string out = output_of(naming(kernel) + kSmallAndUntimed + flags);
  EXPECT_THAT(out, HasSubstr("not checked: the product overflows"));
  EXPECT_THAT(out, HasSubstr("0 passed, 0 failed, 0 skipped, 1 not checked"));
}

DEVICE_TEST(Profiler, L0_ChecksOnTheDeviceWhatIsTooLargeForTheHost) {
  const std::string out =
      output_of(naming(any_kernel()) + Arguments{"--verification-providers=host,device"});
  EXPECT_THAT(out, HasSubstr("the host's reference is left out"));
  EXPECT_THAT(out, HasSubstr("1 passed, 0 failed, 0 skipped"));
}

FAMILY_TEST(Profiler, L1_SmallIntegersAreExact) {
  const Arguments flags = {"--dist=uniform,min:-2,max:2,scale:0", "--epsilon=0",
                           "--verification-providers=device,host"};
  EXPECT_THAT(output_of(naming(kernel) + kSmallAndUntimed + flags), HasSubstr("1 passed"));
}

PRECISION_TEST(Profiler, L1_ChecksEveryKindOfCallBesideItsPeer) {
  const Arguments calls = {"--batch_count=3", "--batching=strided,pointers",
                           "--conjugate=none,a,both"};
  EXPECT_THAT(output_of(naming(kernel) + kAlignedAndUntimed + scalars_for(kernel) + calls),
              HasSubstr("passed, 0 failed, 0 skipped\n"));
}

PRECISION_TEST(Profiler, L1_MeasuresErrorsOnDataOfEitherSignAndOfOne) {
  for (const char* data : {"--seed=1", "--dist=uniform,min:0,max:1,scale:-1"}) {
    const std::string out =
        output_of(naming(kernel) + kAlignedAndUntimed + Arguments{"--errors", data});
    if (util::is_integer(kernel->a_type)) {
      EXPECT_THAT(out, Not(HasSubstr("error of")));
    } else {
      // A short sum of fp8 products can be exact in f32.
      const bool may_be_exact = tw_type_bits(kernel->a_type) == 8 && kernel->d_type == TW_F32;
      const std::string small =
          util::is_fp8(kernel->d_type) ? "[1-9][.0-9]*e-0[1-3]" : "[1-9][.0-9]*e-(0[3-9]|1)";
      const std::string error = may_be_exact ? "(0\\.00e|" + small + ")" : small;
      EXPECT_THAT(out, ContainsRegex("error of sm[^\n]*: " + error));
    }
  }
}

FAMILY_TEST(Profiler, L1_TimesTheHost) {
  const std::string out = output_of(operands_like(kernel) + kMiddling + Arguments{"--host-time"});
  EXPECT_THAT(out, HasSubstr("first result: ours"));
  EXPECT_THAT(out, ContainsRegex("\n +[0-9.]+ +[-0-9.]+ +[0-9.]+ +[-0-9.]+  1024x"));
}

FAMILY_TEST(Profiler, L1_TunesAProblem) {
  const test::TemporaryFolder folder;
  const Arguments flags = {"--m=4096", "--n=768", "--k=512", "--tune", folder.path("mine.json")};
  EXPECT_THAT(output_of(naming(kernel) + flags),
              HasSubstr("automatic speed / best: geometric mean"));
  EXPECT_THAT(folder.read("mine.json"), HasSubstr(std::string(R"("kernel": ")") + kernel->name));
}

DEVICE_TEST(Profiler, L0_GoesOnAfterAProblemLargerThanTheGpu) {
  const Arguments huge = naming(any_kernel()) + Arguments{"--n=4096", "--k=64", "--m=2000000000"};
  const Transcript alone = run_profiler(huge);
  EXPECT_FALSE(alone.succeeded);
  EXPECT_THAT(alone.err, ContainsRegex("nothing ran.*the operands take"));
  EXPECT_THAT(output_of(huge + Arguments{"--m=256"}), HasSubstr("1 passed, 0 failed, 1 skipped"));
}

DEVICE_TEST(Profiler, L0_GatesOnItsOwnEarlierOutput) {
  const test::TemporaryFolder folder;
  const Arguments run = naming(any_kernel()) + kMiddling +
                        Arguments{"--warmup-iterations=1", "--profiling-iterations=1"};
  output_of(run + Arguments{"--output", folder.path("old")});
  Record row = records_of(folder.read("old.gemm.csv")).at(0);
  EXPECT_EQ(row.at("Disposition"), "passed");
  const Arguments gate = {"--baseline", folder.path("old.gemm.csv"), "--margin=900"};
  EXPECT_THAT(output_of(run + gate), HasSubstr("1 compared, 0 worse"));

  row["Runtime"] = "1e-6";
  Fields header;
  Fields cells;
  for (const auto& [column, cell] : row) {
    header.push_back(column);
    cells.push_back(cell);
  }
  folder.write("old.gemm.csv", csv_line(header) + csv_line(cells));
  const Transcript slower = run_profiler(run + gate);
  EXPECT_FALSE(slower.succeeded);
  EXPECT_THAT(slower.err, HasSubstr("1 regression"));
}

DEVICE_TEST(Profiler, L0_RanksAndShowsProgressOnATerminal) {
  const Transcript run =
      run_profiler(naming(any_kernel()) + kMiddling + Arguments{"--m=512"}, true);
  EXPECT_TRUE(run.succeeded) << run.err;
  EXPECT_THAT(run.out, ContainsRegex("Problem 2: 512x768x512[^\n]*\nrank[^\n]*\n +1 "));
  EXPECT_THAT(run.err, ContainsRegex("1/2, [0-9:]+ left"));
}

DEVICE_TEST(Profiler, L0_DescribesTheGpu) {
  EXPECT_THAT(output_of({"--device-info"}), ContainsRegex("GPU 0: .* [1-9][0-9]+ GB/s"));
}

DEVICE_TEST(Profiler, L0_ADryRunCompletesThePlans) {
  EXPECT_THAT(
      output_of(operands_like(any_kernel()) + Arguments{"--mode=dry_run", "--kernels=auto"}),
      ContainsRegex("  sm[0-9]+_[^\n]* split=.*1 to be run"));
}

}  // namespace
}  // namespace tilewright::profiler
