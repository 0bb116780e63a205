// Files as release 0.1 wrote them, which every later one must open whole.
#include "host/temporary_folder.hpp"
#include "profiler/support.hpp"
#include "report/baseline.hpp"
#include "report/result_files.hpp"

namespace tilewright::profiler {
namespace {

using testing::HasSubstr;

constexpr const char* kEarlierWorkload =
    "m,n,k,type,layout,output,beta,order,batches,lda,ldb,ldd\n"
    "1000,2000,500,f16,tn,f16,0,column,1,,,\n"
    "100,200,300,f32,nt,f32,1,row,5,304,,208\n"
    "64,64,64,f64,nn,f64,0,column,1,,,\n";

// Of that workload. Only the rows with a kernel have an `accum`.
constexpr const char* kEarlierResults =
    "Problem,Provider,OperationKind,Operation,Disposition,Status,gemm_kind,m,n,k,A,B,C,D,alpha,"
    "beta,split_k_mode,split_k_slices,batch_count,raster_order,swizzle_size,op_class,accum,cta_m,"
    "cta_n,cta_k,cluster_m,cluster_n,cluster_k,stages,warps_m,warps_n,warps_k,inst_m,inst_n,"
    "inst_k,min_cc,max_cc,tile_width,lda,ldb,ldd,Label,Request,Method,Bytes,Flops,Flops/Byte,"
    "Runtime,GB/s,GFLOPs\n"
    "1,tilewright,gemm,sm90_wgmma_f16_f32_f16_tn_128x256x64,passed,success,universal,1000,2000,"
    "500,f16:row,f16:column,f16:column,f16:column,1,0,serial,2,1,along_n,8,tensorop,f32,128,256,"
    "64,2,1,1,4,8,1,1,64,256,16,90,90,0,,,,,automatic,,7000000,2004000000,286.286,0.01,651.926,"
    "200400\n"
    "1,cuBLAS,gemm,cuBLASLt,passed,success,universal,1000,2000,500,f16:row,f16:column,f16:column,"
    "f16:column,1,0,,,1,,,,,,,,,,,,,,,,,,,,,,,,,cuBLASLt,,7000000,2004000000,286.286,0.02,325.963,"
    "100200\n"
    "2,tilewright,gemm,sm50_simt_f32_f32_f32_tn_32x32x8,passed,success,universal,100,200,300,"
    "f32:row,f32:column,f32:row,f32:row,1,1,none,1,5,along_m,4,simt,f32,32,32,8,1,1,1,2,2,1,1,1,1,"
    "1,50,1024,0,304,,208,,automatic,,2600000,60200000,23.1538,0.02,121.072,3010\n"
    "3,tilewright,gemm,sm50_simt_f64_f64_f64_nn_32x32x8,passed,success,universal,64,64,64,"
    "f64:column,f64:column,f64:column,f64:column,1,0,none,1,1,along_m,2,simt,f64,32,32,8,1,1,1,2,"
    "2,1,1,1,1,1,50,1024,0,,,,,automatic,,98304,532480,5.41667,0.005,18.3105,106.496\n";

class ProfilerEarlierFiles : public testing::Test {
 protected:
  ProfilerEarlierFiles() { folder_.write("x.gemm.csv", kEarlierResults); }

  void append(const Problem& problem, const Arguments& flags = {}) {
    const Options options =
        options_of(flags + Arguments{"--append", "--output", folder_.path("x")});
    ResultFiles(options, {problem}).add({1, problem, {took("automatic", 7)}});
  }

  test::TemporaryFolder folder_;
  std::vector<Problem> problems_ = problems_in(kEarlierWorkload);
};

TEST_F(ProfilerEarlierFiles, EveryRowOfTheResultsMeetsItsRowOfTheWorkload) {
  Baseline baseline(folder_.path("x.gemm.csv"), /*margin_percent=*/5);
  for (const Problem& problem : problems_) {
    Result result = {1, problem, {took("automatic", 0.01)}};
    baseline.judge(result);
  }
  EXPECT_THAT(baseline.summary(),
              HasSubstr("3 compared, 1 worse by over 5%, 0 only in this run, 0 only in"));
}

TEST_F(ProfilerEarlierFiles, TheResultsAreAWorkloadToo) {
  EXPECT_EQ(problems_in(kEarlierResults), problems_);
}

TEST_F(ProfilerEarlierFiles, NoRowMeetsAProblemWithAnEpilogue) {
  Baseline baseline(folder_.path("x.gemm.csv"), /*margin_percent=*/5);
  Result result = {1, problems_[0], {took("automatic", 0.01)}};
  result.problem.epilogue_args.activation = TW_RELU;
  baseline.judge(result);
  EXPECT_THAT(baseline.summary(), HasSubstr("0 compared, 0 worse by over 5%, 1 only in this run"));
  EXPECT_THAT([&] { append(result.problem); }, throws_saying("lacks the column \"activation\""));
  EXPECT_THAT([&] { append(problems_[0], {"--overhead"}); }, throws_saying("\"Overhead\""));
}

TEST_F(ProfilerEarlierFiles, ResultsTakeTheRowsThatTheirColumnsCanDescribe) {
  Problem permitted = problems_[1];
  permitted.arithmetic = TW_ARITHMETIC_TF32X3;
  EXPECT_THAT([&] { append(permitted); }, throws_saying("lacks the column \"arithmetic\""));
  EXPECT_THAT([&] { append(problems_[1], {"--errors"}); }, throws_saying("column \"Error\""));
  append(problems_[1]);
  const std::string text = folder_.read("x.gemm.csv");
  EXPECT_THAT(text, testing::StartsWith(kEarlierResults));
  EXPECT_EQ(records_of(text).at(4).at("Runtime"), "7");
}

}  // namespace
}  // namespace tilewright::profiler
