// Times thousands of plans a second, in samples far shorter than the profiler's, unchecked.
#include <cuda_runtime_api.h>

#include <cstdio>
#include <span>
#include <stdexcept>
#include <vector>

#include "fit/trial.hpp"
#include "measure/cublaslt.hpp"
#include "runtime/algorithms/skinny/skinny_plan.hpp"
#include "runtime/support/error.hpp"
#include "tilewright/util/cuda_error.hpp"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/graph.hpp"

namespace tilewright::fit {
namespace {

using util::check_cuda;

// Hands out memory in a circle, so that no launch finds its matrices in the cache.
class Circle {
 public:
  Circle() { util::fill(memory_, util::Distribution::normal()); }

  void* take(tw_type type, int64_t count) {
    const int64_t elements = count * tw_type_bits(type) / 16;
    const int64_t length = (elements + kAlignment - 1) / kAlignment * kAlignment;
    if (next_ + length > kSide * kSide) next_ = 0;
    return static_cast<uint16_t*>(memory_.data) + (next_ += length) - length;
  }

 private:
  static constexpr int64_t kSide = 32768;
  static constexpr int64_t kAlignment = 128;

  util::DeviceMatrix memory_{{.type = TW_BF16, .rows = kSide, .columns = kSide}};
  int64_t next_ = 0;
};

class Timer {
 public:
  Timer() {
    check_cuda(cudaDeviceSynchronize(), "filling");
    check_cuda(cudaStreamCreate(&stream_), "cudaStreamCreate");
  }

  void time(std::span<Trial> trials) {
    while (events_.size() <= trials.size()) {
      check_cuda(cudaEventCreate(&events_.emplace_back()), "cudaEventCreate");
    }
    const auto mark = [&](size_t i) {
      check_cuda(cudaEventRecordWithFlags(events_[i], stream_, cudaEventRecordExternal), "marking");
    };
    const util::Graph graph(stream_, [&] {
      // The clock rises meanwhile. A trial that followed itself would seem 1% faster.
      queue_sample(trials.back());
      mark(0);
      for (size_t i = 0; i < trials.size(); ++i) {
        queue_sample(trials[i]);
        mark(i + 1);
      }
    });
    graph.upload(stream_);
    graph.launch(stream_);
    check_cuda(cudaStreamSynchronize(stream_), "running");
    for (size_t i = 0; i < trials.size(); ++i) {
      float milliseconds = 0;
      check_cuda(cudaEventElapsedTime(&milliseconds, events_[i], events_[i + 1]), "reading");
      trials[i].microseconds = 1000 * milliseconds;
    }
  }

 private:
  void queue_sample(const Trial& trial) {
    Gemm args = trial.product();
    args.stream = stream_;
    args.workspace = workspace_.get();
    const auto peer = trial.kernel <= Trial::kPeer ? peer_.candidate(args) : std::nullopt;
    if (trial.kernel <= Trial::kPeer && !peer) throw std::runtime_error("cuBLASLt has no kernel");
    for (int i = 0; i < trial.launches; ++i) {
      args.a.data = a_.take(args.a.type, args.m * args.k * trial.batches);
      args.b.data = b_.take(args.b.type, args.k * args.n * trial.batches);
      args.d.data = d_.take(args.d.type, args.m * args.n * trial.batches);
      if (peer) {
        peer->launch(args);
      } else if (trial.threads == 0) {
        args.run(trial.plan());
      } else {
        const Problem problem = validate(args, Purpose::kLaunching);
        const auto design = trial.design(problem);
        if (!design) throw std::runtime_error("the trial has no design");
        skinny::make_plan(*design, problem, 0)
            ->run(problem, Arena(workspace_.get()), {&current_device(stream_), stream_, 0});
      }
    }
  }

  Circle a_;
  Circle b_;
  Circle d_;
  util::device_memory::allocation<std::byte> workspace_{Trial{}.product().workspace_bytes};
  profiler::CublasLt peer_;
  cudaStream_t stream_ = nullptr;
  std::vector<cudaEvent_t> events_;
};

}  // namespace

// Gives each trial the time of all its launches. False after an error, which it prints.
FIT_API bool fit_time(Trial* trials, size_t count) {
  try {
    static Timer& timer = *new Timer;
    timer.time({trials, count});
    return true;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return false;
  }
}

}  // namespace tilewright::fit
