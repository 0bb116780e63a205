// GPUs, kernels and calls that exist only as descriptions.
#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/warp/params.hpp"
#include "kernels/wgmma/params.hpp"
#include "runtime/heuristics/select.hpp"
#include "runtime/launch/device.hpp"
#include "runtime/support/error.hpp"
#include "tilewright/tilewright.hpp"

namespace tilewright::test::fake {

inline Device h100() {
  return {.ordinal = 0,
          .name = "H100",
          .capability = 90,
          .sm_count = 132,
          .shared_bytes = 227 << 10,
          .cache_bytes = 50 << 20,
          .cycles_per_microsecond = 1980,
          .memory_bytes_per_cycle = 1690,
          .clusters = {0, 132, 66, 39, 32, 22, 17, 15, 15},
          .starts_early = true};
}

// Like a consumer's card: 99 KiB of shared memory, and no clusters.
inline Device small_gpu(int capability) {
  Device device = h100();
  device.capability = capability;
  device.shared_bytes = 99 << 10;
  device.clusters = {0, device.sm_count};
  device.starts_early = capability >= 90;
  return device;
}

// All the kernels multiply bf16 in the layout tn.
constexpr KernelEntry simt_kernel(const char* name, int target, tw_shape tile, int shared_bytes,
                                  const warp::Policy* policy) {
  return {{.size = sizeof(tw_kernel),
           .name = name,
           .target = target,
           .math = TW_MATH_SIMT,
           .a_type = TW_BF16,
           .b_type = TW_BF16,
           .accumulator = TW_F32,
           .d_type = TW_BF16,
           .op_a = TW_OP_T,
           .op_b = TW_OP_N,
           .tile = tile,
           .cluster = {1, 1, 1},
           .warps = {2, 4, 1},
           .instruction = {1, 1, 1},
           .stages = 2,
           .threads = 256,
           .shared_bytes = shared_bytes,
           .alignment = 2,
           .least_tile = tile,
           .most_cluster = {1, 1, 1},
           .arithmetic = TW_ARITHMETIC_DEFAULT,
           .any_layout = 0,
           .has_ptx = 0,
           .grouped = 0,
           .epilogue = nullptr,
           .algorithm = TW_ALGORITHM_TILED,
           .reserved = 0},
          &warp::kFamily,
          policy,
          nullptr};
}

constexpr KernelEntry wgmma_kernel(const char* name, tw_shape tile, int cluster_m, int alignment,
                                   const wgmma::Policy* policy) {
  constexpr int kPipelineBytes = 192 << 10;
  KernelEntry entry = simt_kernel(name, 90, tile, 225 << 10, nullptr);
  tw_kernel& kernel = entry.description;
  kernel.math = TW_MATH_WGMMA;
  kernel.cluster.m = kernel.most_cluster.m = cluster_m;
  kernel.warps = {tile.m / 16, 1, 1};
  kernel.instruction = {64, tile.n, 16};
  kernel.stages = kPipelineBytes / (2 * tile.k * (tile.m + tile.n));
  kernel.threads = 2 * tile.m + 128;
  kernel.alignment = alignment;
  entry.family = &wgmma::kFamily;
  entry.policy = policy;
  return entry;
}

// The tile is a warp's if it is 16 high or more, and otherwise a thread's.
constexpr KernelEntry skinny_kernel(const char* name, tw_shape tile, int target = 90) {
  KernelEntry entry = simt_kernel(name, target, tile, 0, nullptr);
  tw_kernel& kernel = entry.description;
  if (tile.m >= 16) {
    kernel.math = TW_MATH_MMA;
    kernel.instruction = {16, 8, 16};
  }
  kernel.warps = {1, 1, 1};
  kernel.stages = 4;
  kernel.threads = 512;
  kernel.any_layout = 1;
  kernel.algorithm = TW_ALGORITHM_SKINNY;
  entry.family = nullptr;
  return entry;
}

constexpr wgmma::Policy wgmma_policy(bool splits_in_cluster) {
  wgmma::Policy policy{};
  policy.a_swizzle = policy.b_swizzle = 128;
  policy.depth = 64;
  policy.a_boxes = policy.b_boxes = 1;
  policy.narrowest_instruction = 64;
  policy.instruction_step = 8;
  policy.subtile_m = policy.subtile_n = 64;
  policy.subtile_swizzle = 128;
  policy.splits_in_cluster = splits_in_cluster;
  return policy;
}

inline constexpr warp::Policy kSimtPolicy{528, 0, 4224, 528, 0, 4224, 16, 4352, false, 2};
inline constexpr wgmma::Policy kAlone = wgmma_policy(true);
inline constexpr wgmma::Policy kPaired = wgmma_policy(false);

inline constexpr KernelEntry kWide = wgmma_kernel("wide", {128, 256, 64}, 2, 16, &kPaired);
inline constexpr KernelEntry kSmall = wgmma_kernel("small", {64, 64, 64}, 1, 16, &kAlone);
inline constexpr KernelEntry kDirect = wgmma_kernel("direct", {64, 64, 64}, 1, 2, &kAlone);
inline constexpr KernelEntry kPliant = [] {
  KernelEntry entry = wgmma_kernel("pliant", {128, 128, 64}, 1, 16, &kAlone);
  entry.description.least_tile.n = 8;
  entry.description.most_cluster = {8, 4, 1};
  return entry;
}();
inline constexpr KernelEntry kSimt = simt_kernel("simt", 90, {128, 128, 8}, 17 << 10, &kSimtPolicy);
inline constexpr KernelEntry kDot = skinny_kernel("dot", {1, 1, 8});
inline constexpr KernelEntry kThin = skinny_kernel("thin", {16, 8, 64});

// Never read through.
inline void* pointer(uintptr_t address) { return reinterpret_cast<void*>(address); }

// A packed product that those kernels serve, with matrices that lie far apart.
inline Gemm call(int64_t m, int64_t n, int64_t k, int64_t batches = 1) {
  Gemm args;
  args.m = m;
  args.n = n;
  args.k = k;
  args.op_a = TW_OP_T;
  args.a = {pointer(uintptr_t{1} << 56), TW_BF16, 0, m * k};
  args.b = {pointer(uintptr_t{2} << 56), TW_BF16, 0, k * n};
  args.c = {pointer(uintptr_t{3} << 56), TW_BF16, 0, m * n};
  args.d = {pointer(uintptr_t{4} << 56), TW_BF16, 0, m * n};
  args.batching = TW_BATCH_STRIDED;
  args.batch_count = batches;
  return args;
}

// With inputs of this type, and the output that it has by default.
inline Gemm typed(tw_type input, Gemm args) {
  args.a.type = args.b.type = input;
  args.c.type = args.d.type = TW_TYPE_DEFAULT;
  return args;
}

inline Gemm by_pointers(Gemm args) {
  args.batching = TW_BATCH_POINTERS;
  args.a.batch_stride = args.b.batch_stride = args.c.batch_stride = args.d.batch_stride = 0;
  return args;
}

// The row-major call that comes to the same problem.
inline Gemm by_rows(Gemm args) {
  args.order = TW_ROW_MAJOR;
  std::swap(args.m, args.n);
  std::swap(args.a, args.b);
  std::swap(args.op_a, args.op_b);
  return args;
}

inline Gemm with_scratch(size_t bytes, Gemm args) {
  args.scratch = TW_SCRATCH_CALLER;
  args.workspace_bytes = bytes;
  return args;
}

inline Problem problem_of(const Gemm& args) { return validate(args, Purpose::kPlanning); }

// For any library and GPU.
inline TiledPlan select_among(Registry library, const Problem& problem, const TiledPlan& wanted,
                              const Device& device = h100(),
                              std::vector<EstimatedPlan>* estimated = nullptr) {
  return select(problem, wanted, device, Candidates(Candidates::Key(problem), device, library),
                estimated)
      .plan;
}

// What a caller would be told, as "TW_NO_KERNEL: the message"; or "TW_SUCCESS".
template <class Call>
std::string outcome_of(Call attempt) {
  const tw_status status = at_api_boundary(attempt);
  return tw_status_name(status) + (status == TW_SUCCESS ? "" : concat(": ", tw_last_error()));
}

// Matches such an outcome.
template <class... Parts>
testing::Matcher<std::string> fails_with(tw_status status, const Parts&... parts) {
  return testing::AllOf(testing::StartsWith(tw_status_name(status)), testing::HasSubstr(parts)...);
}

}  // namespace tilewright::test::fake
