// Enough sets of a problem's operands that a launch never finds its own in the L2 cache.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "operands/gpu.hpp"
#include "problem/call.hpp"
#include "problem/problem.hpp"
#include "tilewright/util/matrix.hpp"

namespace tilewright::profiler {

using NamedViews = std::vector<std::pair<std::string, util::MatrixView>>;

// A graph holds a launch for every set, and even the shortest launches take a microsecond.
constexpr int64_t kMaxLaunches = 4096;

// The fewest sets that exceed twice the cache, but at most kMaxLaunches.
int64_t count_sets(double set_bytes, double cache_bytes);

// The same problem, none of whose sizes can then overflow; or throws TW_OUT_OF_MEMORY.
Problem within_memory(const Problem& problem, const GpuInfo& gpu);

// One of A, B, C and D, of every set.
struct SetMatrix : util::DeviceMatrix {
  SetMatrix(const util::Layout& shape, tw_batching batching, const util::Margins& margins = {});

  util::device_memory::allocation<void*> pointers;  // To each matrix, if calls take them so.
};

// All that one candidate writes.
struct Output : SetMatrix {
  // For each role that the call writes, a float for each set.
  std::vector<std::pair<const tw_role*, util::DeviceMatrix>> received;

  // Queues poison for D and its guard bytes, and zeros for the others.
  void erase(tw_stream stream) const;
};

// The sets of each matrix lie in one long batch, so that one launch fills or checks them all.
// Every matrix of it starts on a multiple of 256 bytes.
class OperandSets {
 public:
  // Fills all that is read. Throws TW_OUT_OF_MEMORY if they do not fit.
  OperandSets(const Problem& problem, const Gpu& gpu, int64_t most_sets = kMaxLaunches);
  OperandSets(const OperandSets&) = delete;  // The calls point into it.
  OperandSets& operator=(const OperandSets&) = delete;

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] tw_stream stream() const { return args_.stream; }

  // D of every set, between guard bytes. Each candidate writes its own.
  [[nodiscard]] Output make_output() const;

  // What a candidate is given.
  [[nodiscard]] Gemm call(int64_t set, const Output& output) const;

  // For references: the same products as strided batches, whatever the problem's batching.
  [[nodiscard]] Gemm product(int64_t set, const Output& output) const;

  // All the sets in order, in as few such calls as can describe them.
  [[nodiscard]] std::vector<Gemm> all_products(const Output& output) const;

  [[nodiscard]] NamedViews inputs(int64_t set) const;

 private:
  [[nodiscard]] util::Layout of_all_sets(tw_operand operand) const;  // Of D, if it is neither.
  [[nodiscard]] util::MatrixView one_set(const util::MatrixView& matrix, int64_t set) const;
  [[nodiscard]] Gemm without_output(int64_t set);

  Problem problem_;
  Gemm args_;  // Strided, and without the pointers and the epilogue arguments.
  int64_t count_;
  SetMatrix a_;
  SetMatrix b_;
  SetMatrix c_;  // Empty if beta is 0.
  SetMatrix gate_;
  std::vector<AuxiliaryTensor> tensors_;
  std::vector<util::DeviceMatrix> tensor_memory_;  // For each of those, of every set.
  util::DeviceMatrix scalars_{util::Layout{}};     // Alpha and beta, as a batch of two.
  util::DeviceMatrix group_ends_{util::Layout{}};
  std::vector<std::vector<tw_input>> formula_inputs_;  // Of each set.
  std::vector<Gemm> products_;  // Likewise, without the addresses of an Output.
};

}  // namespace tilewright::profiler
