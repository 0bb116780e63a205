#include "formats/files.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "host/temporary_folder.hpp"

namespace tilewright::profiler {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class ProfilerAtomicFile : public testing::Test {
 protected:
  ProfilerAtomicFile() { folder_.write("mine.json", "old"); }

  [[nodiscard]] auto count_files() const {
    return std::distance(std::filesystem::directory_iterator(folder_.path()), {});
  }

  test::TemporaryFolder folder_;
};

TEST_F(ProfilerAtomicFile, ChangesNothingUntilItIsWritten) {
  const AtomicFile file(folder_.path("mine.json"));
  EXPECT_EQ(folder_.read("mine.json"), "old");
  EXPECT_EQ(count_files(), 1);
  file.write("new");
  EXPECT_EQ(folder_.read("mine.json"), "new");
  EXPECT_EQ(count_files(), 1);
}

TEST_F(ProfilerAtomicFile, WritesThroughALink) {
  std::filesystem::create_symlink("mine.json", folder_.path("link"));
  AtomicFile(folder_.path("link")).write("new");
  EXPECT_EQ(folder_.read("mine.json"), "new");
}

TEST_F(ProfilerAtomicFile, RefusesABadPathAtOnce) {
  const auto refusal = [](const char* cause) {
    return ThrowsMessage<std::runtime_error>(HasSubstr(cause));
  };
  EXPECT_THAT([&] { AtomicFile(folder_.path("no/mine.json")); }, refusal("json\": No such file"));
  EXPECT_THAT([&] { AtomicFile(folder_.path()); }, refusal("not a regular file"));
  EXPECT_THAT([] { AtomicFile(""); }, refusal("cannot write \"\""));
}

TEST_F(ProfilerAtomicFile, AFullDiskLeavesTheOldFile) {
  const AtomicFile file(folder_.path("mine.json"));
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit tight = {10, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);
  EXPECT_THROW(file.write(std::string(100, 'x')), std::runtime_error);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(folder_.read("mine.json"), "old");
  EXPECT_EQ(count_files(), 1);
}

}  // namespace
}  // namespace tilewright::profiler
