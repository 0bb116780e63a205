// Calls while the process exits, and loading and unloading the shared library.

#include "host/fakes.hpp"
#include "testbed/shared_library.hpp"

namespace tilewright::test {
namespace {

using namespace fake;

// Both texts are too long for a std::string to hold without memory of its own.
void fail_and_explain() {
  const Gemm empty = call(0, 0, 0);
  const Gemm negative = call(-1, 0, 0);
  const char* text = "";
  const tw_status explained = tw_explain(&empty, nullptr, &text);
  const tw_status launched = tw_gemm(&negative);
  std::fprintf(stderr, "%d %d %s %s; %s", explained, launched, tw_version(), tw_last_error(), text);
}

TEST(Process, AnExitHandlerGetsStatusesAndMessages) {
  const auto call_and_exit = [] {
    std::atexit(fail_and_explain);
    fail_and_explain();
    std::exit(EXIT_SUCCESS);
  };
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  const std::string once =
      concat("0 1 ", tw_version(), " m is -1, and must not be negative; ",
             "0x0x0, as bf16_f32_bf16_tn: scale, because there is nothing to multiply\n");
  EXPECT_EXIT(call_and_exit(), testing::ExitedWithCode(EXIT_SUCCESS), testing::Eq(once + once));
}

TEST(Process, AVeryLongMessageKeepsBothItsEnds) {
  const std::string name(100'000, 'x');
  EXPECT_EQ(tw_epilogue_find(name.c_str()), nullptr);
  EXPECT_THAT(tw_last_error(), testing::MatchesRegex("this library has no .* 'x+\\.\\.\\.x+'"));
}

TEST(Process, ALibraryThatHasGivenMessagesCanBeUnloaded) {
  if (!SharedLibrary::exists()) GTEST_SKIP() << "the shared library was not built";
  {
    const SharedLibrary library;
    const Gemm empty = call(0, 0, 0);
    const char* text = "";
    EXPECT_EQ(library.find<decltype(tw_explain)>("tw_explain")(&empty, nullptr, &text), TW_SUCCESS);
    EXPECT_EQ(library.find<decltype(tw_gemm)>("tw_gemm")(nullptr), TW_INVALID_ARGUMENT);
    EXPECT_TRUE(SharedLibrary::is_loaded());
  }
  EXPECT_FALSE(SharedLibrary::is_loaded());
}

}  // namespace
}  // namespace tilewright::test
