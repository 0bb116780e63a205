#include "report/result_files.hpp"

#include <sys/resource.h>

#include <csignal>

#include "formats/html_report.hpp"
#include "host/temporary_folder.hpp"
#include "profiler/support.hpp"
#include "report/columns.hpp"

namespace tilewright::profiler {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Result wide_beside_peer(const std::string& label = "up") {
  Measurement ours = took("automatic", 0.01);
  Plan plan(&kWide);
  plan.split = TW_SPLIT_SERIAL;
  plan.split_count = 2;
  plan.raster = TW_RASTER_ALONG_N;
  plan.band_width = 8;
  plan.algorithm = TW_ALGORITHM_TILED;
  ours.plan = plan;
  return {7, problem_labelled(label), {ours}, peer_took(0.02)};
}

class ProfilerFiles : public testing::Test {
 protected:
  // Returns the file as it is before the run ends.
  std::string write(const Result& result, const Arguments& flags = {}) {
    const Options options = options_of(Arguments{"--output", folder_.path("x")} + flags);
    ResultFiles(options, {result.problem}).add(result);
    return folder_.read("x.gemm.csv");
  }

  test::TemporaryFolder folder_;
};

TEST_F(ProfilerFiles, ATagMayTakeThePlaceOfTheAlgorithm) {
  const std::string text = write(wide_beside_peer(), {"--tags=Algorithm:mine"});
  EXPECT_EQ(text.rfind("Algorithm"), 0U);
  EXPECT_THAT(text, testing::HasSubstr("\nmine,"));
}

TEST_F(ProfilerFiles, HaveCutlassColumnsAndFigures) {
  EXPECT_EQ(
      write(wide_beside_peer(), {"--tags=gpu:h100,run:1"}),
      "gpu,run,Problem,Provider,OperationKind,Operation,Disposition,Status,gemm_kind,m,n,k,A,B,"
      "C,D,alpha,beta,split_k_mode,split_k_slices,batch_count,raster_order,swizzle_size,"
      "op_class,accum,cta_m,cta_n,cta_k,cluster_m,cluster_n,cluster_k,stages,warps_m,warps_n,"
      "warps_k,inst_m,inst_n,inst_k,min_cc,max_cc,tile_width,lda,ldb,ldd,arithmetic,conjugate,"
      "batching,bias,activation,a_scale,b_scale,d_scale,amax,scalars,gate,groups,epilogue,Label,"
      "Request,Algorithm,Method,"
      "Bytes,Flops,Flops/Byte,Runtime,GB/s,GFLOPs,Error,Overhead,Ratio\n"
      "h100,1,7,tilewright,gemm,sm90_wgmma_bf16_tn_256,passed,success,universal,1000,2000,500,"
      "f16:row,f16:column,f16:column,f16:column,1,0,serial,2,1,along_n,8,tensorop,f32,128,256,"
      "64,2,1,1,4,8,1,1,64,256,16,90,90,0,,,,,,,,,,,,,,,,,up,automatic,tiled,,"
      "7000000,2004000000,286.286,0.01,"
      "651.926,200400,,,2\n"
      "h100,1,7,cuBLAS,gemm,cuBLASLt,passed,success,universal,1000,2000,500,f16:row,f16:column,"
      "f16:column,f16:column,1,0,,,1,,,,f32,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,up,cuBLASLt,,,"
      "7000000,2004000000,"
      "286.286,0.02,325.963,100200,,,\n");
}

TEST_F(ProfilerFiles, ShowThePlansCluster) {
  Result result = wide_beside_peer();
  result.ours[0].plan = in_clusters_of(4, 2);
  const Record row = records_of(write(result)).at(0);
  EXPECT_EQ(row.at("cluster_m") + row.at("cluster_n") + row.at("cluster_k"), "421");
}

TEST_F(ProfilerFiles, NameEveryWayToMultiplyAndCountItsWork) {
  const auto cells_of = [&](const std::string& row, const Fields& columns) {
    Result result = wide_beside_peer();
    result.problem = problems_in("m,n,k,type,layout,beta,arithmetic,batching\n" + row).at(0);
    result.ours[0].error = 1.5e-7;
    const Record record = records_of(write(result)).at(0);
    Fields cells;
    for (const std::string& column : columns) cells.push_back(record.at(column));
    return cells;
  };
  EXPECT_THAT(
      cells_of("2,3,4,cf32,cn,1-2i,,", {"A", "conjugate", "beta", "Flops", "Bytes", "Error"}),
      ElementsAre("cf32:row", "a", "1-2i", "240", "256", "1.5e-07"));
  EXPECT_THAT(
      cells_of("2,3,64,b1,tn,,and,pointers", {"accum", "arithmetic", "batching", "Flops", "Bytes"}),
      ElementsAre("s32", "and", "pointers", "780", "64"));
}

TEST_F(ProfilerFiles, NameTheEpilogueArgumentsAndWhatTheyCost) {
  Result result = wide_beside_peer();
  result.problem = problem_with("bias=row:f32 gate=true groups=8:skewed");
  result.plain = took("plain", 0.008);
  const std::vector<Record> rows = records_of(write(result));
  EXPECT_EQ(rows.at(0).at("bias") + rows[0].at("gate") + rows[0].at("groups"),
            "row:f32true8:skewed");
  EXPECT_EQ(rows.at(0).at("Overhead"), "25.00");
  EXPECT_EQ(rows.at(1).at("Overhead"), "");
}

TEST_F(ProfilerFiles, KeepLabelsAsText) {
  const auto label_after = [&](const std::string& label) {
    return records_of(write(wide_beside_peer(label))).at(0).at("Label");
  };
  EXPECT_EQ(label_after("a, \"b\""), "a, \"b\"");
  EXPECT_EQ(label_after("=1+1"), "'=1+1");
  EXPECT_EQ(label_after("@home"), "'@home");
  EXPECT_EQ(csv_line({"-0.5", "-x"}), "-0.5,'-x\n");
}

TEST_F(ProfilerFiles, RefuseATagThatIsAlsoAColumn) {
  EXPECT_THAT([&] { write(wide_beside_peer(), {"--tags=m:1"}); }, throws_saying("named \"m\""));
}

TEST_F(ProfilerFiles, AreReplacedOnlyOnceThereIsARow) {
  folder_.write("x.gemm.csv", "precious");
  Result skipped = {1, problem_labelled(""), {refused("ours", "too large")}};
  skipped.ours[0].status = TW_OUT_OF_MEMORY;
  EXPECT_EQ(write(skipped), "precious");
  const Record row = records_of(write(skipped, {"--report-not-run"})).at(0);
  EXPECT_EQ(row.at("Disposition"), "not_supported");
  EXPECT_EQ(row.at("Status"), "memory_allocation");
  EXPECT_EQ(row.at("Runtime"), "");
}

TEST_F(ProfilerFiles, AppendUnderOneHeader) {
  write(wide_beside_peer(), {"--append", "--tags=run:1"});
  const std::vector<Record> rows =
      records_of(write(wide_beside_peer(), {"--append", "--tags=run:2"}));
  ASSERT_EQ(rows.size(), 4);
  EXPECT_EQ(rows[1].at("run"), "1");
  EXPECT_EQ(rows[2].at("run"), "2");
}

TEST_F(ProfilerFiles, RefuseToAppendToOtherColumnsOrAHalfWrittenRow) {
  const std::string tagged = write(wide_beside_peer(), {"--tags=run:1"});
  EXPECT_THAT([&] { write(wide_beside_peer(), {"--append"}); },
              throws_saying("has a further column \"run\""));
  EXPECT_THAT([&] { write(wide_beside_peer(), {"--append", "--tags=run:2,gpu:x"}); },
              throws_saying("lacks the column \"gpu\""));
  EXPECT_EQ(folder_.read("x.gemm.csv"), tagged);
  folder_.write("x.gemm.csv", tagged + "2,1,tilew");
  EXPECT_THAT([&] { write(wide_beside_peer(), {"--append", "--tags=run:2"}); },
              throws_saying("x.gemm.csv:4: the header has"));
}

TEST_F(ProfilerFiles, AppendOnlyPlainRunsToAFileWithoutAMethod) {
  Fields columns = result_columns();
  std::erase(columns, "Method");
  folder_.write("x.gemm.csv", csv_line(columns));
  EXPECT_THAT([&] { write(wide_beside_peer(), {"--append", "--elementwise"}); },
              throws_saying("lacks the column \"Method\""));
  EXPECT_EQ(records_of(write(wide_beside_peer(), {"--append"})).at(0).at("Runtime"), "0.01");
}

TEST_F(ProfilerFiles, AppendInTheOrderThatASpreadsheetLeft) {
  folder_.write("a.csv", "\xEF\xBB\xBFsecond,first\r\n2,1");
  CsvFile file(folder_.path("a.csv"), {"first", "second"}, /*append=*/true);
  file.add({{"3", "4"}});
  file.add({{"5", "6"}});
  EXPECT_THAT(folder_.read("a.csv"), EndsWith("\r\n2,1\n4,3\n6,5\n"));
}

TEST_F(ProfilerFiles, KeepWholeRowsWhenTheDiskFills) {
  CsvFile file(folder_.path("a.csv"), {"x"}, /*append=*/false);
  file.add({{"1"}});
  rlimit former{};
  getrlimit(RLIMIT_FSIZE, &former);
  const rlimit small = {8, former.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  std::string message;
  try {
    file.add({{"longer than the room"}});
  } catch (const std::runtime_error& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &former);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(message, HasSubstr("cannot write"));
  EXPECT_EQ(folder_.read("a.csv"), "x\n1\n");
}

TEST_F(ProfilerFiles, EndWithThePageIfSomethingWasTimed) {
  const Options options = options_of({"--report", folder_.path("x.html")});
  try {
    require_html_report();
  } catch (const std::runtime_error& lack) {
    GTEST_SKIP() << lack.what();
  }
  const Roofline roofline = {.architecture = 90, .sm_count = 1, .clock_ghz = 1, .peak_gb_per_s = 9};
  ResultFiles files(options, {});
  files.add({1, problem_labelled(""), {refused("ours", "too large")}});
  EXPECT_THAT(files.finish("Some GPU", roofline), IsEmpty());
  files.add(wide_beside_peer("=label"));
  EXPECT_THAT(files.finish("Some GPU", roofline), ElementsAre(folder_.path("x.html")));
  const std::string page = folder_.read("x.html");
  for (const char* part : {"Some GPU", "--report", R"({"f16":4096)", R"("=label")"}) {
    EXPECT_NE(page.find(part), std::string::npos) << part;
  }
}

TEST(ProfilerJunit, HasACaseForEachSideAndSaysWhatWentWrong) {
  Measurement slower = took("slower", 2);
  slower.regression = "too slow";
  const std::string xml =
      to_junit({{1,
                 problem_labelled("up"),
                 {took("right", 1.5), slower, refused("other", "too wide"),
                  with_fault(took("wrong", 1), Disposition::kIncorrect, "NaN"),
                  with_fault(took("crash", 0), Disposition::kFailed, "illegal address")},
                 peer_took(1)}},
               {{"run", "1"}});
  for (const char* part :
       {R"(tests="6" failures="2" errors="1" skipped="1")",
        R"(<testcase classname="gemm.right" name="run:1 up 1000x2000x500 f16 tn" time="0.0015)",
        R"(<property name="Runtime" value="1.5"/>)", R"(<failure message="too slow"/>)",
        R"(<failure message="NaN"/>)", R"(<error message="illegal address"/>)",
        R"(<skipped message="too wide"/>)"}) {
    EXPECT_THAT(xml, HasSubstr(part));
  }
}

TEST(ProfilerJunit, StaysWellFormedWhateverTheLabel) {
  const std::string xml = to_junit({wide_beside_peer("<a&\"\\é\x01\xFF")}, {});
  EXPECT_THAT(xml, HasSubstr("name=\"&#60;a&#38;&#34;\\é\\u0001\uFFFD 1000x"));
  EXPECT_THAT(xml, Not(HasSubstr("\xFF")));
}

}  // namespace
}  // namespace tilewright::profiler
