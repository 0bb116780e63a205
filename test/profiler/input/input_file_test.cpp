// What holds for every file that the profiler reads.
#include <unistd.h>

#include "host/temporary_folder.hpp"
#include "profiler/support.hpp"
#include "report/baseline.hpp"

namespace tilewright::profiler {
namespace {

using testing::HasSubstr;

constexpr const char* kFileFlags[] = {"--kernels-file", "--workload", "--baseline"};

Transcript dry_run_with(const std::string& flag, const std::string& path) {
  return run_profiler({"--mode=dry_run", flag, path});
}

TEST(ProfilerInputFile, AnEndlessOneIsToldTheLimit) {
  for (const char* flag : kFileFlags) {
    EXPECT_THAT(dry_run_with(flag, "/dev/zero").err, HasSubstr("is too long: the limit is"));
  }
}

TEST(ProfilerInputFile, Utf16IsNamed) {
  using std::string_literals::operator""s;
  const test::TemporaryFolder folder;
  for (const std::string& text : {"\xFF\xFEm\0,\0n\0"s, "\xFE\xFF\0m\0,\0n"s, "m\0,\0n\0"s}) {
    folder.write("mine", text);
    for (const char* flag : kFileFlags) {
      EXPECT_THAT(dry_run_with(flag, folder.path("mine")).err,
                  HasSubstr("mine is not UTF-8 text: it is UTF-16"));
    }
  }
}

TEST(ProfilerInputFile, ItMayBeAPipe) {
  const std::string text = "A title\nm,n,k,type,layout\n1,2,3,f32,nn\n";
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  ASSERT_EQ(write(ends[1], text.data(), text.size()), std::ssize(text));
  close(ends[1]);
  EXPECT_EQ(read_workload("/dev/fd/" + std::to_string(ends[0])).at(0).in_words(), "1x2x3 f32 nn");
  close(ends[0]);
}

TEST(ProfilerInputFile, ABaselineMayHaveATitle) {
  const test::TemporaryFolder folder;
  folder.write("mine", "sep=,\nOperation,m,n,k,A,B,D,Runtime\nx,1,2,3,f16:row,f16:row,f16:row,1\n");
  EXPECT_THAT(Baseline(folder.path("mine"), /*margin_percent=*/5).summary(),
              HasSubstr("1 only in"));
}

}  // namespace
}  // namespace tilewright::profiler
