// Takes the place of CUDA, so that all of the library's host code runs where there is no GPU. It
// refuses what CUDA's manuals forbid. Its memory is only addresses, so a read of it faults.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <functional>
#include <span>

#include "kernels/entry.hpp"

namespace tilewright::test {

struct MadeUpGpu {
  const char* name;
  int capability;
  int sm_count;
  int sms_in_gpc;
  int shared_kib;
  int cache_mib;
  int memory_megahertz;
  bool has_memory_pools = true;
};

// By their ordinals.
inline constexpr auto kGpus = std::to_array<MadeUpGpu>({
    {"H100", 90, 132, 16, 227, 50, 2619},
    {"H100_of_three_SMs_and_no_cache", 90, 3, 3, 227, 0, 2619},
    {"virtual_A100", 80, 108, 16, 163, 40, 1593, false},
    {"RTX_4090", 89, 128, 12, 99, 72, 10501},
    {"T4", 75, 40, 8, 64, 4, 5001},
    {"future_GPU_with_no_memory_clock", 120, 48, 12, 99, 24, 0},
});

struct Launch {
  const KernelEntry* entry;  // Null for a helper kernel.
  int64_t blocks;
  int cluster_size;
  const void* params;
};

// Is shown each launch of this thread that CUDA would accept, and gives its result.
inline thread_local std::function<cudaError_t(const Launch&)> on_launch;

// What this thread last copied to that address.
std::span<const std::byte> copied_to(const void* address);

// What this thread last took from a memory pool.
std::span<const std::byte> pooled_memory();

}  // namespace tilewright::test
