#include "testbed/random/random_run.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <future>
#include <iostream>
#include <mutex>
#include <utility>

#include "testbed/device_test.hpp"
#include "testbed/environment.hpp"
#include "testbed/excuses.hpp"
#include "testbed/random/random_cases.hpp"
#include "testbed/random/tally.hpp"
#include "testbed/watchdog.hpp"
#include "tilewright/util/cuda_error.hpp"

namespace tilewright::test {
namespace {

constexpr int kThreads = 4;  // More are no faster, because they take turns with the reference.
constexpr int kMostFailures = 20;

std::string command_for(const std::string& ticket) {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  return "TILEWRIGHT_TEST_CASE=" + ticket + " " + program_invocation_name +
         " --gtest_also_run_disabled_tests --gtest_filter=" + test.test_suite_name() + "." +
         test.name();
}

class RandomRun {
 public:
  RandomRun(const std::vector<const tw_kernel*>& kernels, Trial trial)
      : kernels_(kernels), trial_(trial) {
    cudaDeviceProp properties{};
    util::check_cuda(cudaGetDevice(&device_), "cudaGetDevice");
    util::check_cuda(cudaGetDeviceProperties(&properties, device_), "cudaGetDeviceProperties");
    gpu_.largest_cluster = std::min<int64_t>(gpu_.largest_cluster, properties.multiProcessorCount);
    gpu_.has_memory_pools = properties.memoryPoolsSupported != 0;
  }

  void run_one(const std::string& ticket) {
    watch(ticket);
    Testbed testbed;
    attempt(testbed, *kernel(ticket.substr(0, ticket.find(':'))), ticket);
    std::cout << testbed.description() << '\n';
  }

  void run_many(uint64_t count) {
    // A schedule that only one kernel of a large build has may take longer to turn up.
    constexpr int kMostRounds = 10;
    for (int round = 1; round <= kMostRounds && failures_ == 0; ++round) {
      run_until(round * count);
      if (tally_.reached_all(kernels_)) break;
    }
    tally_.print(std::cout, kernels_);
    if (failures_ == 0) {
      EXPECT_TRUE(tally_.reached_all(kernels_));
    }
  }

 private:
  static constexpr uint64_t kDone = UINT64_MAX;

  void run_until(uint64_t passes) {
    std::array<std::future<void>, kThreads> threads;
    for (int thread = 0; thread < kThreads; ++thread) {
      threads.at(thread) = std::async(std::launch::async, &RandomRun::work, this, thread, passes);
    }
    for (std::future<void>& thread : threads) {
      while (thread.wait_for(std::chrono::seconds(1)) != std::future_status::ready) watch_oldest();
      thread.get();
    }
  }

  [[nodiscard]] const tw_kernel& kernel_at(uint64_t index) const {
    return *kernels_[index % kernels_.size()];
  }

  [[nodiscard]] std::string ticket_at(uint64_t index) const {
    return ticket_of(kernel_at(index), index / kernels_.size());
  }

  void work(int thread, uint64_t passes) {
    util::check_cuda(cudaSetDevice(device_), "cudaSetDevice");
    Testbed testbed(cudaStreamPerThread);
    while (passes_ < passes && failures_ < kMostFailures) {
      const uint64_t index = in_progress_.at(thread) = next_++;
      attempt(testbed, kernel_at(index), ticket_at(index));
    }
    in_progress_.at(thread) = kDone;
  }

  // A case that hangs soon becomes the oldest.
  void watch_oldest() {
    const uint64_t oldest = *std::ranges::min_element(in_progress_);
    if (std::exchange(watched_, oldest) != oldest) watch(command_for(ticket_at(oldest)));
  }

  void attempt(Testbed& testbed, const tw_kernel& kernel, const std::string& ticket) {
    Dice dice(ticket);
    const Case product = random_case(kernel, dice);
    testing::AssertionResult result = testing::AssertionSuccess();
    Gemm args;
    Plan chosen;
    try {
      args = testbed.prepare(&kernel, product);
      chosen = args.select(testbed.plan());
      result = trial_(testbed, args, dice.one_in(4) ? chosen : testbed.plan());
      if (result) {
        const std::scoped_lock lock(mutex_);
        tally_.add(product, args, chosen);
        ++passes_;
      }
    } catch (const Error& error) {
      // Launching must not refuse what tw_select() has accepted.
      if (chosen.split == TW_SPLIT_AUTO && excused(error, kernel, product, args)) return;
      result = testing::AssertionFailure()
               << testbed.description() << "\n  " << tw_status_name(error.status()) << ": "
               << error.what();
      if (error.status() == TW_CUDA_ERROR) failures_ += kMostFailures;  // All would now fail.
    }
    if (result) return;
    ++failures_;
    ADD_FAILURE() << command_for(ticket) << "\n  " << result.message() << "\n  "
                  << describe(chosen);
  }

  bool excused(const Error& error, const tw_kernel& kernel, const Case& product, const Gemm& args) {
    // A selector that is free to choose must find a plan wherever the case's own kernel has one.
    const bool is_free =
        product.automatic && !forces_split(product) && product.determinism == TW_REPEATABLE;
    if (is_free && tw_kernel_check(&kernel, &args) == TW_SUCCESS) return false;
    for (const auto& [reason, status, words] : excuses_for(kernel, product, gpu_)) {
      if (status != error.status() || std::strstr(error.what(), words) == nullptr) continue;
      const std::scoped_lock lock(mutex_);
      tally_.add_refusal(reason);
      return true;
    }
    return false;
  }

  const std::vector<const tw_kernel*>& kernels_;
  Trial trial_;
  int device_ = 0;
  Amenities gpu_;
  std::atomic<uint64_t> next_ = 0;
  std::atomic<uint64_t> passes_ = 0;
  std::atomic<int> failures_ = 0;
  std::array<std::atomic<uint64_t>, kThreads> in_progress_{};
  uint64_t watched_ = kDone;
  std::mutex mutex_;  // For the tally.
  Tally tally_;
};

}  // namespace

std::vector<const tw_kernel*> kernels_of_this_gpu() {
  return runnable_variants("kernel", [](const tw_kernel& k) { return &k == kernel(k.name); });
}

void run_random_cases(Trial trial) {
  const std::vector<const tw_kernel*> kernels = kernels_of_this_gpu();
  RandomRun run(kernels, trial);
  const std::string ticket = setting("TILEWRIGHT_TEST_CASE");
  if (!ticket.empty()) return run.run_one(ticket);
  run.run_many(setting("TILEWRIGHT_TEST_CASES", 2000 + 12 * kernels.size()));
}

}  // namespace tilewright::test
