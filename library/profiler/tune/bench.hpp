// The library and the GPU, as a search sees them.
#pragma once

#include <optional>
#include <vector>

#include "measure/measure.hpp"
#include "sweep/plans.hpp"
#include "tilewright/util/gpu_timer.hpp"
#include "tilewright/util/graph.hpp"
#include "tune/search.hpp"

namespace tilewright::profiler {

// Its samples are far shorter than a Replay, and it checks no result.
class GpuBench : public Bench {
 public:
  GpuBench(const OperandSets& sets, const Gpu& gpu)
      : sets_(sets), output_(sets.make_output()), sm_count_(gpu.properties.multiProcessorCount) {}

  [[nodiscard]] std::optional<Plan> complete(const Plan& wanted) const override {
    try {
      return product().select(wanted);
    } catch (const Error& error) {
      if (!is_refusal(error)) throw;
      return std::nullopt;
    }
  }

  std::vector<std::vector<double>> time(const std::vector<Plan>& plans, int launches,
                                        int rounds) override {
    struct Sample {
      size_t plan;
      util::Graph graph;
      util::GpuTimer timer;
    };
    // Every sample has a graph of its own, which continues the rotation through the sets.
    const util::Graph lead_in = capture_sample(plans.front(), launches);
    std::vector<Sample> samples;
    for (const std::vector<size_t>& order : interleaved_orders(plans.size(), rounds)) {
      for (const size_t i : order) samples.push_back({i, capture_sample(plans[i], launches), {}});
    }

    tw_stream stream = sets_.stream();
    // Untimed samples let the host get ahead, so that no timer includes its delay.
    constexpr int kLeadInSamples = 2;
    for (int i = 0; i < kLeadInSamples; ++i) lead_in.launch(stream);
    for (Sample& sample : samples) {
      sample.timer.start(stream);
      sample.graph.launch(stream);
      sample.timer.stop(stream);
    }
    std::vector<std::vector<double>> times(plans.size());
    for (const Sample& sample : samples)
      times[sample.plan].push_back(sample.timer.duration(launches));
    return times;
  }

  [[nodiscard]] int sm_count() const override { return sm_count_; }

  [[nodiscard]] Gemm product() const { return sets_.call(0, output_); }

 private:
  util::Graph capture_sample(const Plan& plan, int launches) {
    try {
      util::Graph graph(sets_.stream(), [&] {
        for (int i = 0; i < launches; ++i) {
          sets_.call(next_set_++ % sets_.count(), output_).run(plan);
        }
      });
      graph.keep_only_instance();
      graph.upload(sets_.stream());
      return graph;
    } catch (const Error& error) {
      throw Error(error.status(), describe(plan) + ": " + error.what());
    }
  }

  const OperandSets& sets_;
  Output output_;
  int sm_count_;
  int64_t next_set_ = 0;
};

}  // namespace tilewright::profiler
