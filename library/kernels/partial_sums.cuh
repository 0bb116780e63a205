// How the slices of a split tile come together, in every family.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/scheduler/schedule.hpp"

namespace tilewright {

// A team's sums in memory, in the order of its registers, so that every access is coalesced.
template <class Sum, int kSums, int kThreads>
struct Spill {
  static constexpr int kWidth = lesser<int>(16 / sizeof(Sum), kSums & -kSums);
  static constexpr int kBytesInFlight = 256;
  static constexpr int kVectors = kSums / kWidth * kThreads;

  struct alignas(kWidth * sizeof(Sum)) Vector {
    Sum values[kWidth];
  };

  // `mine` is the team's first vector plus the thread's place in the team.
  static __device__ void write(Vector* mine, const Sum (&sums)[kSums]) {
#pragma unroll
    for (int start = 0; start < kSums; start += kWidth) {
      Vector vector;
#pragma unroll
      for (int i = 0; i < kWidth; ++i) vector.values[i] = sums[start + i];
      mine[start / kWidth * kThreads] = vector;
    }
  }

  static __device__ void add(const Vector* mine, Sum (&sums)[kSums], int begin = 0,
                             int end = kSums) {
#pragma unroll
    for (int start = begin; start < end; start += kWidth) {
      const Vector vector = mine[start / kWidth * kThreads];
#pragma unroll
      for (int i = 0; i < kWidth; ++i) sums[start + i] += vector.values[i];
      // ptxas would otherwise start all the loads at once, and spill to find them registers. It
      // moves nothing across an event of the performance counters, which costs one instruction.
      if ((start + kWidth - begin) * sizeof(Sum) % kBytesInFlight == 0) {
        asm volatile("pmevent 0;" ::: "memory");
      }
    }
  }

  // Only negative zero leaves every number that is added to it as it was.
  static __device__ void clear(Sum (&sums)[kSums]) {
#pragma unroll
    for (int i = 0; i < kSums; ++i) sums[i] = -Sum{};
  }
};

// Serial and stream splits: true for the last team to arrive, whose `sums` then hold the total.
// A Team has kThreads, count() (in a cluster), index(), thread() and any(), which is also a
// barrier.
template <class Team, class Sum, int kSums>
__device__ bool meet_in_memory(const Partials& partials, const Slice& slice, const Team& team,
                               Sum (&sums)[kSums]) {
  using Memory = Spill<Sum, kSums, Team::kThreads>;
  const auto slot = [&](uint32_t index) {
    const int64_t part = int64_t{slice.first_slot + index} * team.count() + team.index();
    return static_cast<typename Memory::Vector*>(partials.sums.data) + part * Memory::kVectors +
           team.thread();
  };
  // One thread counts for its team. The barriers and fences on either side put the team's stores
  // before the count, and its loads after.
  const auto others_have_arrived = [&](uint32_t arrivals) {
    bool all = false;
    if (team.thread() == 0) {
      if (arrivals > 0) __threadfence();
      uint32_t* counter = partials.arrivals + int64_t{slice.tile} * team.count() + team.index();
      all = atomicAdd(counter, arrivals) == slice.count - 1;
      if (all) __threadfence();
    }
    return team.any(all);
  };

  // In a stream, slice 0 ends its share and so is nearly always last. It then stores nothing.
  if (slice.index != 0 || !others_have_arrived(0)) {
    Memory::write(slot(slice.index), sums);
    team.any(false);
    if (!others_have_arrived(1)) return false;
  }

  // The first addition commutes, so slices 0 and 1 can start from their registers.
  const bool keeps_own = slice.index < 2;
  if (!keeps_own) Memory::clear(sums);
#pragma unroll 1
  for (uint32_t index = 0; index < slice.count; ++index) {
    if (!keeps_own || index != slice.index) Memory::add(slot(index), sums);
  }
  return true;
}

// Parallel splits: where a slice's sum for one element of D goes.
template <class Sum>
__device__ Sum* partial_at(const Partials& partials, const Work& work, Position place) {
  const int64_t matrix = int64_t{work.tile.batch} * work.slice.count + work.slice.index;
  return partials.sums.at<Sum>(place.m, place.n, matrix);
}

}  // namespace tilewright
