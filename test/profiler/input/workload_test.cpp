#include "problem/workload.hpp"

#include <gmock/gmock.h>

#include <stdexcept>

#include "profiler/support.hpp"
#include "report/columns.hpp"

namespace tilewright::profiler {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(ProfilerWorkload, ReadsOrdinaryFilesAlike) {
  const Problem expected = {"qkv", 6144, 8, 4096, TW_BF16, TW_BF16, TW_BF16, TW_OP_T, TW_OP_N};
  for (const char* text : {
           "label,m,n,k,type,layout\nqkv,6144,8,4096,bf16,tn\n",
           "label,m,n,k,type,layout\r\nqkv,6144,8,4096,bf16,tn",
           "\xEF\xBB\xBFlabel,m,n,k,type,layout\nqkv,6144,8,4096,bf16,tn\n",
           "\nlabel,m,n,k,type,layout\n \r\n,,,,,\nqkv,6144,8,4096,bf16,tn\n\n",
           "label, m, n, k, type, layout\n qkv ,\t6144 , 8, 4096, bf16, tn \n",
           "label,m,n,k,type,layout\rqkv,6144,8,4096,bf16,tn\r",
           "label,m,n,k,type,layout\nqkv,6144.0,8.00,4096,bf16,tn\n",
           "label,m,n,k,type,layout\nqkv,6144,8,4096,bf16,tn,\n",
           "label,m,n,k,type,layout,\nqkv,6144,8,4096,bf16,tn\n",
           ",label,m,n,k,,type,layout,,\n,qkv,6144,8,4096,,bf16,tn,,\n",
           "label;m;n;k;type;layout\nqkv;6144;8;4096;bf16;tn\n;;;;;\n",
           "beta\tlabel\tm\tn\tk\ttype\tlayout\tlda\n\tqkv\t6144\t8\t4096\tbf16\ttn\t\n",
           "label,\tm,\tn,k,type,layout,Notes\nqkv,\t6144,\t8,4096,bf16,tn,slow; why?\n",
           "Shapes of our model\nlabel,m,n,k,type,layout\nqkv,6144,8,4096,bf16,tn\n",
           "5\" disk,,,,,\nSizes m, n, k\n\nlabel;m;n;k;type;layout\nqkv;6144;8;4096;bf16;tn\n",
           "sep=;\r\nlabel;m;n;k;type;layout\r\nqkv;6144;8;4096;bf16;tn\r\n",
           "\xEF\xBB\xBFsep=,\nlabel,m,n,k,type,layout\nqkv,6144,8,4096,bf16,tn\n",
           "sep=|\nlabel|m|n|k|type|layout\nqkv|6144|8|4096|bf16|tn\n",
           "label,m,n,k,type,layout\nlabel,m,n,k,type,layout\nqkv,6144,8,4096,bf16,tn\n",
           "Label,M,N,K,Type,LAYOUT\nqkv,6144,8,4096,BF16,TN\n",
           "layout,k,type,n,m,label\ntn,4096,bf16,8,6144,qkv\n",
           "\"label\",m,n,k,type,layout\n\"qkv\",\"6144\",8,4096,bf16,tn\n",
       }) {
    EXPECT_THAT(problems_in(text), ElementsAre(expected)) << text;
  }
}

TEST(ProfilerWorkload, KeepsCommasAndQuotesInALabel) {
  EXPECT_EQ(problems_in("label,m,n,k,type,layout\n\"a, \"\"b\"\"\",1,2,3,f32,nn").at(0).label,
            "a, \"b\"");
}

TEST(ProfilerWorkload, OutputFollowsTheInputUnlessGiven) {
  std::vector<tw_type> outputs;
  for (const Problem& problem : problems_in(
           "m,n,k,type,layout,output\n1,1,1,f16,nn,\n1,1,1,f16,nn,f32\n"
           "1,1,1,e4m3,tn,\n1,1,1,s8,tn,\n1,1,1,tf32,nn,\n1,1,1,b1,tn,\n1,1,1,cf64,nn,\n")) {
    outputs.push_back(problem.d_type);
  }
  EXPECT_THAT(outputs, ElementsAre(TW_F16, TW_F32, TW_BF16, TW_S32, TW_F32, TW_S32, TW_CF64));
}

TEST(ProfilerWorkload, ReadsTheOptionalColumns) {
  const std::vector<Problem> problems = problems_in(
      "m,n,k,type,layout,beta,order,batches,lda,ldb,ldd\n"
      "8,16,32,f16xbf16,nt,-0.5,Row,3,40,48,24\n8,16,32,f16,nt,,,,,,\n");
  EXPECT_EQ(problems.at(0).in_words(),
            "8x16x32 f16xbf16 nt order=row beta=-0.5 batches=3 lda=40 ldb=48 ldd=24");

  EXPECT_EQ(problems.at(1).in_words(), "8x16x32 f16 nt");
}

TEST(ProfilerWorkload, ReadsWhatTheLibraryRecords) {
  EXPECT_EQ(problems_in("m,n,k,type,layout,output,beta,order,batches,lda,ldb,ldd\n"
                        "10,20,30,e4m3xe5m2,tn,f32,1,row,5,16,,24\n")
                .at(0)
                .in_words(),
            "10x20x30 e4m3xe5m2>f32 tn order=row beta=1 batches=5 lda=16 ldd=24");
}

TEST(ProfilerWorkload, ReadsEveryWayToMultiply) {
  std::vector<std::string> found;
  for (const Problem& problem : problems_in("m,n,k,type,layout,output,beta,order,batches,lda,ldb,"
                                            "ldd,accumulator,arithmetic,batching\n"
                                            "1,2,3,f16,tn,,,,,,,,F16,,\n"
                                            "1,2,3,f16,cr,,,,,,,,f32,default,strided\n"
                                            "1,2,3,e5m2,tn,,,,,,,,,fastacc,\n"
                                            "1,2,3,b1,tn,,,,4,16,,,s32,and,pointers\n"
                                            "1,2,3,cf32,CR,,-1-2i,,,,,,,,\n")) {
    found.push_back(problem.in_words());
  }
  EXPECT_THAT(found,
              ElementsAre("1x2x3 f16 tn accumulator=f16", "1x2x3 f16 tn",
                          "1x2x3 e5m2>bf16 tn arithmetic=fastacc",
                          "1x2x3 b1>s32 tn arithmetic=and batches=4 batching=pointers lda=16",
                          "1x2x3 cf32 cr beta=-1-2i"));
}

TEST(ProfilerWorkload, AResultFileGivesTheProblemsThatItHasResultsOf) {
  std::vector<Problem> problems;
  for (const char* cells :
       {"label=qkv", "label=qkv", "type=f16 accumulator=f16 layout=nt output=f16",
        "type=e4m3xe5m2 output=f32 order=row layout=nt lda=656 ldb=672 ldd=16 arithmetic=fastacc",
        "type=cf32 layout=cr beta=1+2i batches=3 batching=pointers", "type=cf64 layout=tc",
        "bias=row:f32 activation=relu a_scale=row b_scale=column amax=true scalars=device",
        "gate=true groups=8:skewed a_scale=block:k", "type=bf16 epilogue=mine"}) {
    problems.push_back(problem_with(cells));
  }
  // Both are written with an apostrophe.
  problems.at(4).alpha = {-1, 2};
  problems.at(4).label = "-x";
  const std::vector<Tag> tags = {{"type", "nightly"}};
  std::string results = csv_line(result_columns(tags));
  int number = 0;
  for (const Problem& problem : problems) {
    const Result result = {++number, problem, {took("a", 1), refused("b", "why")}, peer_took(2)};
    for (const Measurement& side : result.sides()) {
      results += csv_line(result_cells(result, side, tags));
    }
  }
  EXPECT_EQ(problems_in(results), problems);
  EXPECT_EQ(problems_in(results + results), problems);
}

TEST(ProfilerWorkload, NamesTheLineAndTheCause) {
  const std::string header = "m,n,k,type,layout\n\n";
  const std::pair<std::string, const char*> cases[] = {
      {"", "w.csv:1: the file ends before its first problem"},
      {"m,n,type,layout\n", "w.csv:1: the header lacks column 'k'"},
      {"A title\nm,n,type,layout\n", "w.csv:2: the header lacks column 'k'"},
      {"A title\n" + header + "0,2,3,f32,nn", "w.csv:4: m is \"0\""},
      {"1,2,3,f32,nn\n" + header + "4,5,6,f32,nn", "w.csv:1: unknown column \"1\""},
      {header + std::string(1'000'001, ','), "w.csv:3: the line is too long: the limit is"},
      {"m,n,k,M,type,layout\n", "w.csv:1: column 'm' appears twice"},
      {"m,n,k,type,layout,batch\n", "w.csv:1: unknown column \"batch\""},
      {"m;n;k;type;layout;beta\n1;2;3;f32;nn;0,5", "w.csv:2: beta is \"0,5\""},
      {"m;n;k;type;layout\n1,2,3,f32,nn", "w.csv:2: the header has 5 fields, but this row has 1"},
      {header + R"(1,2,3,"f"3"2",nn)", "w.csv:3: quotes must enclose a whole field"},
      {header + "1,2,3,f32", "w.csv:3: the header has 5 fields, but this row has 4"},
      {header + "0,2,3,f32,nn", "w.csv:3: m is \"0\""},
      {header + "1,4.096,3,f32,nn", "w.csv:3: n is \"4.096\""},
      {header + "1,4.000,3,f32,nn", "w.csv:3: n is \"4.000\""},
      {header + "1,2,3,f32,nn,x", "w.csv:3: the header has 5 fields, but this row has 6"},
      {"m,,n,k,type,layout\r\r1,x,2,3,f32,nn", "w.csv:3: field 2 is \"x\", but must be empty"},
      {"m,n,k,type,layout\r\n\r\n0,2,3,f32,nn\r\n", "w.csv:3: m is \"0\""},
      {header + "1,2\u00A0,3,f32,nn", R"(w.csv:3: n is "2\u00a0")"},
      {header + "1,2,3,f32,\xE2\x82", R"(w.csv:3: layout is "\ufffd")"},
      {header + "1,,3,f32,nn", "w.csv:3: n is \"\""},
      {header + "1,2,99999999999999999999,f32,nn", "w.csv:3: k is \"99999999999999999999\""},
      {header + "9223372036854775807,2,3,f32,nn", "from 1 to 9007199254740992"},
      {header + "1,2,3,half,nn", "w.csv:3: type is \"half\", but must be one of f64 f32"},
      {header + "1,2,3,f32,nx", "w.csv:3: layout is \"nx\""},
      {"m,n,k,type,layout,beta\n1,2,3,f32,nn,nan", "w.csv:2: beta is \"nan\""},
      {"m,n,k,type,layout,order\n1,2,3,f32,nn,c", "w.csv:2: order is \"c\""},
      {"m,n,k,type,layout,batches\n1,2,3,f32,nn,0", "w.csv:2: batches is \"0\""},
      {"m,n,k,type,layout,lda\n1,2,3,f32,tn,2", "w.csv:2: lda is \"2\", but must be empty, or"},
      {"m,n,k,type,layout,lda\n1,2,3,b1,tn,12",
       "w.csv:2: lda is \"12\", but must be a multiple of 8"},
      {"m,n,k,type,layout,beta\n1,2,3,f32,nn,2i", "w.csv:2: beta is \"0+2i\", but must be real"},
      {"m,n,k,type,layout,arithmetic\n1,2,3,f16,nn,and", "w.csv:2: arithmetic is \"and\""},
      {"m,n,k,type,layout,batching\n1,2,3,f16,nn,array", "w.csv:2: batching is \"array\""},
      {header + "1,2,3,\"f32,nn", "w.csv:3: a quote is not closed"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { problems_in(bad.first); },
                ThrowsMessage<std::runtime_error>(HasSubstr(bad.second)));
  }
}

TEST(ProfilerWorkload, NamesAFileThatCannotBeRead) {
  EXPECT_THAT([] { read_workload("no/such.csv"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("no/such.csv: No such file")));
  EXPECT_THAT([] { read_workload("."); },
              ThrowsMessage<std::runtime_error>(HasSubstr("directory")));
}

}  // namespace
}  // namespace tilewright::profiler
