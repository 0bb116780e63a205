// BLAS's rules for bad and degenerate arguments. No call here gets as far as a GPU.

#include <gmock/gmock.h>

#include <array>
#include <complex>
#include <string>
#include <vector>

#include "tilewright/tilewright.h"

namespace tilewright::test {
namespace {

struct BlasCall {
  char transa = 'n';
  char transb = 'c';
  int64_t m = 2;
  int64_t n = 3;
  int64_t k = 4;
  float alpha = 1;
  int64_t lda = 2;
  int64_t ldb = 3;
  float beta = 1;
  int64_t ldc = 2;
};

// Of all four calls, whose matrices are null: the message, or nothing after a success.
std::vector<std::string> messages_of(const BlasCall& call) {
  std::vector<std::string> messages;
  const auto run = [&](auto gemm, auto alpha, auto beta) {
    const tw_status status = gemm(call.transa, call.transb, call.m, call.n, call.k, alpha, nullptr,
                                  call.lda, nullptr, call.ldb, beta, nullptr, call.ldc, nullptr);
    EXPECT_THAT(status, testing::AnyOf(TW_SUCCESS, TW_INVALID_ARGUMENT));
    messages.emplace_back(status == TW_SUCCESS ? "" : tw_last_error());
  };
  const std::array<std::complex<float>, 2> narrow = {call.alpha, call.beta};
  const std::array<std::complex<double>, 2> wide = {call.alpha, call.beta};
  run(tw_sgemm, call.alpha, call.beta);
  run(tw_dgemm, call.alpha, call.beta);
  run(tw_cgemm, &narrow.front(), &narrow.back());
  run(tw_zgemm, &wide.front(), &wide.back());
  return messages;
}

auto all_start_with(const char* text) { return testing::Each(testing::StartsWith(text)); }

TEST(BlasRules, TheFirstBadArgumentIsNamed) {
  EXPECT_THAT(messages_of({.transa = 'x', .m = -1}), all_start_with("transa is"));
  EXPECT_THAT(messages_of({.transb = 0, .m = -1}), all_start_with("transb is"));
  EXPECT_THAT(messages_of({.m = -1, .n = -1, .lda = 0}), all_start_with("m is -1"));
  EXPECT_THAT(messages_of({.n = -1, .k = -1}), all_start_with("n is -1"));
  EXPECT_THAT(messages_of({.k = -1, .ldc = 0}), all_start_with("k is -1"));
  EXPECT_THAT(messages_of({.transa = 'T', .lda = 3, .ldb = 0}), all_start_with("lda is 3"));
  EXPECT_THAT(messages_of({.ldb = 2, .ldc = 0}), all_start_with("ldb is 2"));
  EXPECT_THAT(messages_of({.ldc = 1}), all_start_with("ldc is 1"));
}

TEST(BlasRules, LeadingDimensionsAreCheckedEvenIfUnused) {
  EXPECT_THAT(messages_of({.m = 0, .lda = 0}), all_start_with("lda is 0"));
  EXPECT_THAT(messages_of({.alpha = 0, .ldb = 2}), all_start_with("ldb is 2"));
}

TEST(BlasRules, NothingIsTouchedWhereCWouldNotChange) {
  for (const BlasCall& call : {BlasCall{.m = 0, .beta = 2}, {.n = 0}, {.k = 0}, {.alpha = 0}}) {
    EXPECT_THAT(messages_of(call), testing::Each(""));
  }
  EXPECT_THAT(messages_of({.alpha = 0, .beta = 2}), all_start_with("c.data is null"));
}

TEST(BlasRules, ComplexScalarsAreReadWhole) {
  const std::complex<float> zero;
  const std::complex<float> one(1, 0);
  const std::complex<float> turned(0, 1);
  const auto refusal = [](const void* alpha, const void* beta) {
    EXPECT_EQ(tw_cgemm('n', 'n', 1, 1, 1, alpha, nullptr, 1, nullptr, 1, beta, nullptr, 1, nullptr),
              TW_INVALID_ARGUMENT);
    return std::string(tw_last_error());
  };
  EXPECT_EQ(refusal(&turned, &one), "a.data is null");
  EXPECT_EQ(refusal(&zero, &turned), "c.data is null");
  EXPECT_EQ(refusal(nullptr, &one), "alpha is null");
  EXPECT_EQ(refusal(&one, nullptr), "beta is null");
}

}  // namespace
}  // namespace tilewright::test
