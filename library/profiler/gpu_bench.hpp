// Times many plans of one problem in turns far shorter than a Replay, and checks no result.
#pragma once

#include "bench.hpp"
#include "graph.hpp"
#include "operand_sets.hpp"

namespace tilewright::profiler {

class GpuBench : public Bench {
 public:
  GpuBench(const OperandSets& sets, const Gpu& gpu);

  [[nodiscard]] std::optional<Plan> complete(const Plan& wanted) const override;
  std::vector<std::vector<double>> time(const std::vector<Plan>& plans, int launches,
                                        int rounds) override;
  [[nodiscard]] int sm_count() const override { return sm_count_; }

  [[nodiscard]] Gemm product() const { return sets_.call(0, output_); }

 private:
  Graph capture_turn(const Plan& plan, int launches);

  const OperandSets& sets_;
  Output output_;
  int sm_count_;
  int64_t next_set_ = 0;
};

}  // namespace tilewright::profiler
