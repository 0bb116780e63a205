// For what the library does only once in a process.
#pragma once

#include <gmock/gmock.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>

#include <unistd.h>

namespace tilewright::test {

// Starts this program anew, repeats the current test up to this call, and runs `body` there.
// `printed` must match all that it writes to stdout and stderr.
inline void expect_in_new_process(
    const std::function<testing::AssertionResult()>& body,
    const testing::Matcher<const std::string&>& printed = testing::_) {
  const auto run_and_exit = [&] {
    std::fflush(stdout);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    const testing::AssertionResult result = body();
    if (!result) std::fputs(result.message(), stderr);
    std::fflush(stdout);
    std::_Exit(result ? EXIT_SUCCESS : EXIT_FAILURE);
  };
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_EXIT(run_and_exit(), testing::ExitedWithCode(EXIT_SUCCESS), printed);
}

}  // namespace tilewright::test
