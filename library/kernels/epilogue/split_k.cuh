// The split-K and stream-K reduction through global memory, for both kernels.
#pragma once

#include "kernels/arch/memory.cuh"
#include "kernels/arguments.hpp"
#include "kernels/scheduler/schedule.hpp"

namespace tilewright {

// A team's accumulators in memory, in the order of its registers, so that every access is
// coalesced.
template <class Accumulator, int kAccumulators, int kThreads>
struct PartialTile {
  static constexpr int kWidth =
      lesser<int>(16 / sizeof(Accumulator), kAccumulators & -kAccumulators);
  static constexpr int kBytesInFlight = 256;
  static constexpr int kVectors = kAccumulators / kWidth * kThreads;

  using Vector = tilewright::Vector<Accumulator, kWidth>;

  // `mine` is the team's first vector plus the thread's place in the team.
  static __device__ void write(Vector* mine, const Accumulator (&acc)[kAccumulators]) {
#pragma unroll
    for (int start = 0; start < kAccumulators; start += kWidth) {
      Vector vector;
#pragma unroll
      for (int i = 0; i < kWidth; ++i) vector.values[i] = acc[start + i];
      mine[start / kWidth * kThreads] = vector;
    }
  }

  static __device__ void add(const Vector* mine, Accumulator (&acc)[kAccumulators], int begin = 0,
                             int end = kAccumulators) {
#pragma unroll
    for (int start = begin; start < end; start += kWidth) {
      const Vector vector = mine[start / kWidth * kThreads];
#pragma unroll
      for (int i = 0; i < kWidth; ++i) acc[start + i] += vector.values[i];
      // ptxas would otherwise start all the loads at once, and spill to find them registers. It
      // moves nothing across a performance-counter event, which costs one instruction.
      if ((start + kWidth - begin) * sizeof(Accumulator) % kBytesInFlight == 0) {
        asm volatile("pmevent 0;" ::: "memory");
      }
    }
  }

  // Only negative zero leaves every number that is added to it as it was.
  static __device__ void clear(Accumulator (&acc)[kAccumulators]) {
#pragma unroll
    for (int i = 0; i < kAccumulators; ++i) acc[i] = -Accumulator{};
  }
};

// Serial split-K and stream-K. Returns true in the last team to arrive, whose `acc` then holds the
// total. A Team has kThreads, count() (in a cluster), index(), thread() and any(), which is a vote
// and a barrier.
template <class Team, class Accumulator, int kAccumulators>
__device__ bool reduce_in_memory(const Partials& partials, const Slice& slice, const Team& team,
                                 Accumulator (&acc)[kAccumulators]) {
  using Memory = PartialTile<Accumulator, kAccumulators, Team::kThreads>;
  const auto slot = [&](uint32_t index) {
    const int64_t part = int64_t{slice.first_slot + index} * team.count() + team.index();
    return static_cast<typename Memory::Vector*>(partials.sums.data) + part * Memory::kVectors +
           team.thread();
  };
  // One thread increments the counter for its team. The barriers and fences on either side order
  // the team's stores before the increment, and its loads after it.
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

  // In stream-K, slice 0 is the last work of its share, so it nearly always arrives last. It checks
  // that first, and then need not store its accumulators.
  if (slice.index != 0 || !others_have_arrived(0)) {
    Memory::write(slot(slice.index), acc);
    team.any(false);
    if (!others_have_arrived(1)) return false;
  }

  // Slices are added in order. The first addition commutes, so slices 0 and 1 can start from their
  // own registers.
  const bool keeps_own = slice.index < 2;
  if (!keeps_own) Memory::clear(acc);
#pragma unroll 1
  for (uint32_t index = 0; index < slice.count; ++index) {
    if (!keeps_own || index != slice.index) Memory::add(slot(index), acc);
  }
  return true;
}

// Parallel split-K: where a slice's accumulator for one element of D goes.
template <class Accumulator>
__device__ Accumulator* partial_at(const Partials& partials, const Work& work, Position place) {
  const int64_t matrix = int64_t{work.tile.batch} * work.slice.count + work.slice.index;
  return partials.sums.at<Accumulator>(place.m, place.n, matrix);
}

}  // namespace tilewright
