// Whether a kernel can serve a problem on a device, and why not.
#pragma once

#include "kernels/entry.hpp"
#include "runtime/launch/device.hpp"
#include "runtime/problem/problem.hpp"

namespace tilewright {

bool runs_on(const tw_kernel& kernel, const Device& device);

// Of two builds of one kernel, whether the first is the one to use on this device.
bool runs_better(const tw_kernel& one, const tw_kernel& other, const Device& device);

// Whether it has the types, the layout and the variants that such a problem needs.
bool can_implement(const tw_kernel& kernel, const Signature& signature);

// Whether it can split k among the blocks of a cluster of this size.
bool can_split_in_cluster(const KernelEntry& entry, int size, const Problem& problem,
                          const Device& device);

// Each fails with TW_UNSUPPORTED and the reason.
void require_runs_on(const tw_kernel& kernel, const Device& device);
void require_serves(const tw_kernel& kernel, const Problem& problem);
void require_room_for(tw_shape cluster, const Problem& problem, const Device& device);

}  // namespace tilewright
