// Queues one grid. Every launch of the library goes through here.
#pragma once

#include <cstdint>

#include "kernels/entry.hpp"
#include "kernels/scheduler/schedule.hpp"
#include "runtime/launch/device.hpp"

namespace tilewright {

// Where a call's grids go.
struct Queue {
  const Device* device;
  tw_stream stream;
  int64_t sm_limit;  // 0: all.
};

// All our kernels loop over their work, so any number of clusters computes the same result.
struct Grid {
  const void* function;
  int64_t useful_clusters;
  int threads;
  int cluster_size = 1;
  int shared_bytes = 0;
  bool persistent = false;  // Launch no more clusters than can run at once.
  bool awaits = true;  // Its code awaits the previous kernel wherever that of the helpers does.

  // If `shared_bytes` differ between launches, their one limit, which other threads rely on too.
  int allowed_shared_bytes = 0;
};

Grid grid_of(const KernelEntry& entry, int blocks_in_cluster, const Schedule& schedule);

// How many such clusters the stream's context holds. 0 if it cannot run the kernel.
int count_resident_clusters(const Grid& grid, tw_stream stream);

// `params` starts with the kernel's one argument.
void launch_grid(const Grid& grid, const Queue& queue, const void* params);

}  // namespace tilewright
