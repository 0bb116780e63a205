// Chooses the tile scheduler, for both kernels.
#pragma once

#include <type_traits>

#include "kernels/scheduler/dense_scheduler.cuh"
#include "kernels/scheduler/grouped_scheduler.cuh"

namespace tilewright {

template <class T>
using SchedulerOf =
    std::conditional_t<T::kKernel.grouped != 0, GroupedScheduler<T>, DenseScheduler<T>>;

}  // namespace tilewright
