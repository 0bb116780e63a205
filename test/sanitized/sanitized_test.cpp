// The host half of the random test. test/generator/test_sanitizers.py builds and runs it.

#include <cmath>
#include <deque>
#include <future>
#include <iostream>
#include <map>

#include "sanitized/hostile.hpp"
#include "sanitized/launches.hpp"
#include "sanitized/made_up_gpus.hpp"
#include "testbed/environment.hpp"
#include "testbed/random/random_cases.hpp"
#include "testbed/random/random_run.hpp"
#include "testbed/watchdog.hpp"

namespace tilewright::test {
namespace {

class OnGpu : public testing::TestWithParam<int> {
  void SetUp() override { cudaSetDevice(GetParam()); }
  void TearDown() override { stop_watching(); }
};

INSTANTIATE_TEST_SUITE_P(MadeUp, OnGpu, testing::Range<int>(0, kGpus.size()),
                         [](const auto& gpu) { return kGpus.at(gpu.param).name; });

TEST_P(OnGpu, EveryKTileOfEveryTileIsTakenOnce) {
  run_random_cases([](Testbed& testbed, const Gemm& args, const Plan& plan) {
    const std::string fault = fault_in_launches(args, plan);
    if (fault.empty()) return testing::AssertionSuccess();
    return testing::AssertionFailure() << testbed.description() << "\n  " << fault;
  });
}

struct Call {
  const tw_kernel* kernel;
  Gemm args;
  Plan plan;
};

Call draw_call(Testbed& testbed, const tw_kernel& kernel, Dice& dice) {
  Case product = random_case(kernel, dice);
  product.workspace = false;  // Sizing it might be refused.
  Call call{&kernel, testbed.prepare(&kernel, product), testbed.plan()};
  if (dice.one_in(4)) testbed.lend_workspace(call.args, 16 * dice.of_bits(28));
  return call;
}

struct Answer {
  tw_status status;
  std::string text;

  bool operator==(const Answer&) const = default;
};

// Those of tw_explain(), tw_kernel_check() and tw_launch().
std::array<Answer, 3> answers_to(const Call& call) {
  // A huge product may have millions of panels. The first few must do.
  on_launch = [launches = 0](const Launch& launch) mutable {
    EXPECT_TRUE(ends_within_the_product(launch));
    return ++launches > 12 ? cudaErrorNotPermitted : cudaSuccess;
  };
  const char* text = "";
  const auto answer = [&](tw_status status) {
    const std::string message = status == TW_SUCCESS ? std::exchange(text, "") : tw_last_error();
    return message.ends_with("not permitted") ? Answer{TW_SUCCESS, ""} : Answer{status, message};
  };
  return {answer(tw_explain(&call.args, &call.plan, &text)),
          answer(tw_kernel_check(call.kernel, &call.args)),
          answer(tw_launch(&call.args, &call.plan))};
}

// Whether the matrix keeps the API's rules, worked out here in doubles, which do not overflow.
bool is_sound(const util::MatrixView& matrix) {
  const util::Layout& layout = matrix.layout;
  const auto span = [](int64_t count, int64_t stride) {
    return static_cast<double>(count - 1) * static_cast<double>(stride);
  };
  const int64_t length = layout.line_length();
  return matrix.data != nullptr && length > 0 && layout.line_count() > 0 && layout.batches > 0 &&
         (layout.ld == 0 || layout.ld >= length) && layout.batch_stride >= 0 &&
         span(length, 1) + span(layout.line_count(), std::max(layout.ld, length)) +
                 span(layout.batches, layout.batch_stride) <=
             0x1p52;
}

// Of a call that the library has taken.
bool touches_only_sound_matrices(const Gemm& args) {
  const auto counts = [](const tw_scalar& scalar) {
    return scalar.source == TW_SCALAR_DEVICE || std::hypot(scalar.real, scalar.imag) > 1e-30;
  };
  const auto [a, b, c, d] = util::operands_of(args);
  if (args.m == 0 || args.n == 0 || a.layout.batches == 0 || b.layout.batches == 0) return true;
  const bool multiplies = args.k != 0 && counts(args.alpha);
  return is_sound(d) && (!counts(args.beta) || is_sound(c)) &&
         (!multiplies || (is_sound(a) && is_sound(b)));
}

TEST_P(OnGpu, AHostileCallGetsAPlanOrAMessage) {
  const std::vector<const tw_kernel*> kernels = kernels_of_this_gpu();
  const uint64_t count = setting("TILEWRIGHT_TEST_CASES", 5000);
  std::map<tw_status, uint64_t> statuses;
  Testbed testbed;
  for (uint64_t index = 0; index < count && !HasFailure(); ++index) {
    const tw_kernel& kernel = *kernels[index % kernels.size()];
    const std::string ticket = ticket_of(kernel, index / kernels.size());
    SCOPED_TRACE(ticket);
    watch(ticket);
    Dice dice(ticket);
    Call call = draw_call(testbed, kernel, dice);
    make_hostile(call.args, call.plan, dice);
    const std::array answers = answers_to(call);
    for (const auto& [status, text] : answers) {
      EXPECT_NE(status, TW_CUDA_ERROR) << text;
      EXPECT_TRUE(status == TW_SUCCESS || !text.empty());
      for (const char* time : {"nan us", "inf us"}) EXPECT_EQ(text.find(time), text.npos) << text;
    }
    const auto& [explained, checked, launched] = answers;
    if (launched.status == TW_SUCCESS) {
      EXPECT_EQ(explained.status, TW_SUCCESS) << explained.text;
      EXPECT_TRUE(touches_only_sound_matrices(call.args));
    }
    ++statuses[launched.status];
  }
  for (const auto& [status, calls] : statuses) {
    std::cout << calls << " calls gave " << tw_status_name(status) << '\n';
  }
  if (HasFailure()) return;
  EXPECT_GE(statuses[TW_SUCCESS], count / 10);
  EXPECT_GE(statuses[TW_INVALID_ARGUMENT], count / 10);
}

// They all make the same calls, so they meet wherever something is set up, cached or recorded.
TEST(Threads, GetTheAnswersThatOneThreadGets) {
  std::deque<Testbed> testbeds;  // They hold what the calls point at.
  std::vector<Call> calls;
  for (size_t index = 0; index < tw_kernel_count(); ++index) {
    Dice dice(ticket_of(*tw_kernel_at(index), 0));
    Call call = draw_call(testbeds.emplace_back(), *tw_kernel_at(index), dice);
    if (!dice.one_in(4)) call.plan = Plan();  // Only such plans are cached.
    if (dice.one_in(4)) make_hostile(call.args, call.plan, dice);
    calls.push_back(call);
  }
  const auto make_calls = [&] {
    std::vector<std::array<Answer, 3>> answers;
    for (const Call& call : calls) {
      cudaSetDevice(static_cast<int>(answers.size() % kGpus.size()));
      answers.push_back(answers_to(call));
    }
    return answers;
  };
  std::array<std::shared_future<decltype(make_calls())>, 4> threads;
  for (auto& thread : threads) thread = std::async(std::launch::async, make_calls);
  for (const auto& thread : threads) thread.wait();
  const auto alone = make_calls();
  for (const auto& thread : threads) EXPECT_TRUE(thread.get() == alone);
}

}  // namespace
}  // namespace tilewright::test
