// The tile scheduler of plain and batched products, with split-K and stream-K.
#pragma once

#include "kernels/scheduler/schedule.hpp"

namespace tilewright {

// The host has worked out the Schedule. This only places its tiles in D.
template <class T>
class DenseScheduler {
 public:
  static constexpr bool kSplitsK = true;
  static constexpr bool kSearches = false;

  __device__ explicit DenseScheduler(const typename T::KernelParams& params) : params_(params) {}

  [[nodiscard]] __device__ uint32_t size() const { return params_.schedule.size(); }

  __device__ WorkTile operator[](uint32_t index) const {
    const Work work = params_.schedule[index];
    return {work,
            {T::origin_of(params_, work.tile.cluster), work.tile.batch, params_.output.n},
            params_.output.m};
  }

 private:
  const typename T::KernelParams& params_;
};

}  // namespace tilewright
