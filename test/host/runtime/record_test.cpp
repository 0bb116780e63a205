#include "runtime/api/record.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <thread>

#include "host/temporary_folder.hpp"
#include "runtime/support/error.hpp"
#include "tilewright/tilewright.hpp"

namespace tilewright {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string kOldHeader = "m,n,k,type,layout,output,beta,order,batches,lda,ldb,ldd";
const std::string kPlainHeader = kOldHeader + ",accumulator,arithmetic,batching";
const std::string kHeader =
    kPlainHeader + ",bias,activation,a_scale,b_scale,d_scale,amax,scalars,gate,groups,epilogue";
const std::string kNoEpilogueCells = ",,,,,,,,,,";
const std::string kPlainRow = "10,20,30,bf16,tn,bf16,0,column,1,,,,,," + kNoEpilogueCells;

Gemm plain_call() {
  Gemm args;
  args.m = 10;
  args.n = 20;
  args.k = 30;
  args.op_a = TW_OP_T;
  args.a.type = TW_BF16;
  return args;
}

// Why the call could not be recorded; empty if it was.
std::string add(const std::string& path, const Gemm& args) {
  try {
    RecordFile(path).add(row_of(args, validate(args, Purpose::kPlanning)));
    return "";
  } catch (const Failure& failure) {
    return failure.message;
  }
}

class Record : public testing::Test {
 protected:
  [[nodiscard]] std::string text() const { return folder_.read("calls.csv"); }

  test::TemporaryFolder folder_;
  std::string path_ = folder_.path("calls.csv");
};

TEST_F(Record, WritesAHeaderAndEachDistinctCallOnce) {
  Gemm spelled_out = plain_call();
  spelled_out.a.ld = 30;
  spelled_out.op_a = TW_OP_C;
  spelled_out.alpha = tw_real(2);
  for (const Gemm& args : {plain_call(), plain_call(), spelled_out})
    EXPECT_EQ(add(path_, args), "");
  EXPECT_EQ(text(), kHeader + "\n" + kPlainRow + "\n");
}

TEST_F(Record, KeepsTheCallersTerms) {
  Gemm args = plain_call();
  args.order = TW_ROW_MAJOR;
  args.a = {nullptr, TW_E4M3, 16, 0};
  args.b.type = TW_E5M2;
  args.d = {nullptr, TW_F32, 24, 240};
  args.batching = TW_BATCH_STRIDED;
  args.batch_count = 5;
  for (const double beta : {0.5, -3.0}) {
    args.beta = tw_real(beta);
    EXPECT_EQ(add(path_, args), "");
  }
  EXPECT_EQ(text(),
            kHeader + "\n10,20,30,e4m3xe5m2,tn,f32,1,row,5,16,,24,,," + kNoEpilogueCells + "\n");
}

TEST_F(Record, NamesWhatElseSetsACallApart) {
  const auto add_changed = [&](tw_type type, void (*change)(Gemm&)) {
    Gemm args = plain_call();
    args.a.type = type;
    change(args);
    EXPECT_EQ(add(path_, args), "");
  };
  add_changed(TW_F16, [](Gemm& args) { args.accumulator = TW_F16; });
  add_changed(TW_B1, [](Gemm& args) { args.arithmetic = TW_ARITHMETIC_AND; });
  add_changed(TW_CF32, [](Gemm& args) {
    args.op_a = TW_OP_C;
    args.op_b = TW_OP_CONJUGATE;
    args.batching = TW_BATCH_POINTERS;
    args.batch_count = 2;
  });
  EXPECT_EQ(text(), kHeader + "\n10,20,30,f16,tn,f16,0,column,1,,,,f16,," + kNoEpilogueCells +
                        "\n10,20,30,b1,tn,s32,0,column,1,,,,,and," + kNoEpilogueCells +
                        "\n10,20,30,cf32,cr,cf32,0,column,2,,,,,,pointers" + kNoEpilogueCells +
                        "\n");
}

TEST_F(Record, NamesTheEpilogueArgumentsInTheCallersTerms) {
  static float word = 0;  // Never read.
  Gemm fused = plain_call();
  fused.bias = {&word, TW_F32, TW_PER_COLUMN, 0, 0, 0};
  fused.activation = TW_GELU_TANH;
  fused.a_scale = {&word, TW_BF16, TW_PER_ROW, 0, 0, 0};
  fused.b_scale.data = fused.d_scale.data = fused.amax = &word;
  fused.beta = tw_on_device(&word);

  Gemm experts = plain_call();
  experts.order = TW_ROW_MAJOR;
  experts.op_a = TW_OP_N;
  experts.op_b = TW_OP_T;
  experts.a.type = TW_E4M3;
  experts.b.batch_stride = experts.n * experts.k;
  experts.a_scale.span = TW_PER_1X128;
  experts.b_scale.span = TW_PER_128X128;
  experts.gate.weights = TW_OPERAND_B;
  experts.groups = {TW_OPERAND_B, 7, nullptr};
  for (const Gemm& args : {fused, experts}) EXPECT_EQ(add(path_, args), "");
  EXPECT_EQ(text(),
            kHeader +
                "\n10,20,30,bf16,tn,bf16,1,column,1,,,,,,,"
                "column:f32,gelu_tanh,row:bf16,tensor,tensor,true,device,,,"
                "\n10,20,30,e4m3,nt,bf16,0,row,1,,,,,blockscale,,,,block:k,block,,,,true,7,\n");
}

TEST_F(Record, ContinuesAFileWithoutTheEpilogueArgumentsForPlainCalls) {
  folder_.write("calls.csv", kPlainHeader + "\n");
  Gemm args = plain_call();
  EXPECT_EQ(add(path_, args), "");
  args.activation = TW_RELU;
  EXPECT_THAT(add(path_, args), HasSubstr("lacks the columns bias,activation,"));
  EXPECT_EQ(text(), kPlainHeader + "\n10,20,30,bf16,tn,bf16,0,column,1,,,,,,\n");
}

TEST_F(Record, ContinuesAFileWithFewerColumnsWhileTheyAreEnough) {
  folder_.write("calls.csv", kOldHeader + "\n");
  Gemm args = plain_call();
  EXPECT_EQ(add(path_, args), "");
  args.batching = TW_BATCH_POINTERS;
  args.batch_count = 2;
  EXPECT_THAT(add(path_, args), HasSubstr("lacks the columns accumulator,"));
  EXPECT_EQ(text(), kOldHeader + "\n10,20,30,bf16,tn,bf16,0,column,1,,,\n");
}

TEST_F(Record, ContinuesAFileThatAnEditorSaved) {
  const std::string saved = "\xEF\xBB\xBF" + kHeader + "\r\n" + kPlainRow;
  folder_.write("calls.csv", saved);
  EXPECT_EQ(add(path_, plain_call()), "");
  EXPECT_EQ(text(), saved);
  Gemm other = plain_call();
  other.m = 1;
  EXPECT_EQ(add(path_, other), "");
  EXPECT_EQ(text(), saved + "\n1,20,30,bf16,tn,bf16,0,column,1,,,,,," + kNoEpilogueCells + "\n");
}

TEST_F(Record, LeavesAnotherFileAlone) {
  folder_.write("calls.csv", "my notes\n");
  EXPECT_THAT(add(path_, plain_call()), AllOf(HasSubstr(path_), HasSubstr("line 1")));
  EXPECT_EQ(text(), "my notes\n");
}

TEST_F(Record, NamesAPathThatCannotBeWritten) {
  EXPECT_THAT(add(folder_.path("no/calls.csv"), plain_call()),
              AllOf(HasSubstr("TILEWRIGHT_RECORD="), HasSubstr("No such file")));
  EXPECT_THAT(add(folder_.path(), plain_call()), HasSubstr("directory"));
}

TEST_F(Record, LeavesNoHalfRowWhenTheDiskFills) {
  folder_.write("calls.csv", kHeader + "\n");
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit tight = {kHeader.size() + 9, usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);
  const std::string cause = add(path_, plain_call());
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
  EXPECT_THAT(cause, HasSubstr("no room"));
  EXPECT_EQ(text(), kHeader + "\n");
}

int64_t bytes_read_by_this_process() {
  std::ifstream counters("/proc/self/io");
  std::string name;
  int64_t bytes = -1;
  counters >> name >> bytes;
  return bytes;
}

TEST_F(Record, ReadsEachLineOfTheFileOnce) {
  RecordFile one(path_);
  RecordFile other(path_);
  const int64_t before = bytes_read_by_this_process();
  if (before < 0) GTEST_SKIP() << "the system does not count what a process reads";
  constexpr int kRows = 2000;
  for (int row = 0; row < kRows; ++row) {
    for (RecordFile* file : {&one, &other}) file->add(std::to_string(row) + kPlainRow);
  }
  const int64_t read = bytes_read_by_this_process() - before;
  EXPECT_EQ(std::ranges::count(text(), '\n'), 1 + kRows);
  EXPECT_LT(read, 3 * std::ssize(text()));
}

TEST_F(Record, StartsAgainInAFileThatWasEmptiedOrRemoved) {
  RecordFile file(path_);
  for (const char* row : {"1", "2", "3"}) file.add(row + kPlainRow);
  folder_.write("calls.csv", "");
  file.add("4" + kPlainRow);
  EXPECT_EQ(text(), kHeader + "\n4" + kPlainRow + "\n");
  file.add("5" + kPlainRow);
  std::filesystem::remove(path_);
  file.add("6" + kPlainRow);
  EXPECT_EQ(text(), kHeader + "\n6" + kPlainRow + "\n");
}

TEST_F(Record, IsSharedByManyWriters) {
  constexpr int kRows = 50;
  std::vector<std::jthread> writers(8);
  for (std::jthread& writer : writers) {
    writer = std::jthread([&] {
      Gemm args = plain_call();
      for (args.m = 1; args.m <= kRows; ++args.m) EXPECT_EQ(add(path_, args), "");
    });
  }
  writers.clear();
  EXPECT_EQ(std::ranges::count(text(), '\n'), 1 + kRows);
}

}  // namespace
}  // namespace tilewright
