// All that a search asks of the library and the GPU, so that it can be tested without either.
#pragma once

#include <optional>
#include <vector>

#include "operands/operand_sets.hpp"
#include "tilewright/tilewright.hpp"
#include "tilewright/util/graph.hpp"

namespace tilewright::profiler {

class Bench {
 public:
  virtual ~Bench() = default;

  // The plan with all its choices made; nothing if it cannot serve the problem.
  [[nodiscard]] virtual std::optional<Plan> complete(const Plan& wanted) const = 0;

  // For each plan, the milliseconds of one launch in each round. A sample holds `launches`.
  virtual std::vector<std::vector<double>> time(const std::vector<Plan>& plans, int launches,
                                                int rounds) = 0;

  [[nodiscard]] virtual int sm_count() const = 0;
};

// Its samples are far shorter than a Replay, and it checks no result.
class GpuBench : public Bench {
 public:
  GpuBench(const OperandSets& sets, const Gpu& gpu);

  [[nodiscard]] std::optional<Plan> complete(const Plan& wanted) const override;
  std::vector<std::vector<double>> time(const std::vector<Plan>& plans, int launches,
                                        int rounds) override;
  [[nodiscard]] int sm_count() const override { return sm_count_; }

  [[nodiscard]] Gemm product() const { return sets_.call(0, output_); }

 private:
  util::Graph capture_sample(const Plan& plan, int launches);

  const OperandSets& sets_;
  Output output_;
  int sm_count_;
  int64_t next_set_ = 0;
};

}  // namespace tilewright::profiler
