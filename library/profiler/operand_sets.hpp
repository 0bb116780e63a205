// Enough sets of a problem's operands that a launch never finds its own in the L2 cache.
#pragma once

#include <cstdint>

#include "gpu.hpp"
#include "problem.hpp"
#include "tilewright/util/matrix.hpp"

namespace tilewright::profiler {

// A graph holds a launch for every set, and even the shortest launches take a microsecond.
constexpr int64_t kMaxLaunches = 4096;

// The fewest sets that exceed twice the cache, but at most kMaxLaunches.
int64_t count_sets(double set_bytes, double cache_bytes);

// The call, with no pointer and no stream. Throws TW_OUT_OF_MEMORY if the GPU is too small for it.
Gemm arguments_of(const Problem& problem, const GpuInfo& gpu);

// What the operand, which has this type, is filled with.
util::Distribution distribution_for(tw_type operand, const Problem& problem);

// One of A, B, C and D, of every set.
struct SetMatrix : util::DeviceMatrix {
  SetMatrix(const util::Layout& shape, tw_batching batching, const util::Margins& margins = {});

  util::device_memory::allocation<void*> pointers;  // To each matrix, if calls take them so.
};

// The sets of each matrix lie in one long batch, so that one launch fills or checks them all.
// Every matrix of it starts on a multiple of 256 bytes.
class OperandSets {
 public:
  // Fills A, B and C. Throws TW_OUT_OF_MEMORY if they do not fit.
  OperandSets(const Problem& problem, const Gpu& gpu, int64_t most_sets = kMaxLaunches);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] tw_stream stream() const { return args_.stream; }

  // D of every set, between guard bytes. Each contender writes its own.
  [[nodiscard]] SetMatrix make_output() const;

  // What a contender is given.
  [[nodiscard]] Gemm call(int64_t set, const SetMatrix& output) const;

  // For references: the same products as strided batches, whatever the problem's batching.
  [[nodiscard]] Gemm product(int64_t set, const util::MatrixView& output) const;
  [[nodiscard]] Gemm all_products(const util::MatrixView& output) const;

 private:
  [[nodiscard]] util::Layout of_all_sets(util::Layout layout) const;

  Problem problem_;
  Gemm args_;  // Strided, and without the pointers.
  int64_t count_;
  SetMatrix a_;
  SetMatrix b_;
  SetMatrix c_;  // Empty if beta is 0.
};

}  // namespace tilewright::profiler
