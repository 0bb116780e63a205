// Enough sets of a problem's operands that a launch never finds its own in the L2 cache.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "operands/gpu.hpp"
#include "problem/call.hpp"
#include "problem/problem.hpp"
#include "util/harness/harness.hpp"

namespace tilewright::profiler {

// A graph holds a launch for every set, and even the shortest launches take a microsecond.
constexpr int64_t kMaxLaunches = 4096;

// The fewest sets that exceed twice the cache, but at most kMaxLaunches.
int64_t count_sets(double set_bytes, double cache_bytes);

// The same problem, none of whose sizes can then overflow; or throws TW_OUT_OF_MEMORY.
Problem within_memory(const Problem& problem, const GpuInfo& gpu);

// All that one candidate writes, in every set.
using Output = harness::Harness;

inline const harness::Operand& d_of(const Output& output) { return output.operands().front(); }

// The sets of a batched problem lie in one long packed batch. All else starts on 256 bytes.
class OperandSets {
 public:
  // Fills all that is read. Throws TW_OUT_OF_MEMORY if they do not fit.
  OperandSets(const Problem& problem, const Gpu& gpu, int64_t most_sets = kMaxLaunches);
  OperandSets(const OperandSets&) = delete;  // The calls point into it.
  OperandSets& operator=(const OperandSets&) = delete;

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] tw_stream stream() const { return call_.stream; }

  // D of every set, between guard bytes. Each candidate writes its own.
  [[nodiscard]] Output make_output() const;

  // What a candidate is given.
  [[nodiscard]] Gemm call(int64_t set, const Output& output) const;

  // For references: the same products as strided batches, whatever the problem's batching.
  [[nodiscard]] Gemm product(int64_t set, const Output& output) const;

  // All the sets in order, in as few such calls as can describe them.
  [[nodiscard]] std::vector<Gemm> all_products(const Output& output) const;

  [[nodiscard]] std::span<const harness::Operand> inputs() const { return inputs_.operands(); }

 private:
  harness::Operand& add(harness::Harness& to, harness::Tensor tensor) const;

  Problem problem_;
  PlanningCall call_;  // As strided batches.
  int64_t count_;
  harness::Harness inputs_;
  std::vector<std::vector<tw_input>> formula_inputs_;  // Of each set.
  std::vector<Gemm> products_;  // Likewise, without the addresses of an Output.
};

}  // namespace tilewright::profiler
