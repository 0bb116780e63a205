// The selector on GPUs that are known only by their published properties.

#include <algorithm>
#include <array>

#include "host/fakes.hpp"
#include "runtime/algorithms/plan_cache.hpp"

namespace tilewright::test {
namespace {

using namespace fake;

Device a100() {
  return {.ordinal = 0,
          .name = "A100",
          .capability = 80,
          .sm_count = 108,
          .shared_bytes = 163 << 10,
          .cache_bytes = 40 << 20,
          .cycles_per_microsecond = 1410,
          .memory_bytes_per_cycle = 1446,
          .clusters = {0, 108}};
}

Device rtx4090() {
  return {.ordinal = 0,
          .name = "RTX 4090",
          .capability = 89,
          .sm_count = 128,
          .shared_bytes = 99 << 10,
          .cache_bytes = 72 << 20,
          .cycles_per_microsecond = 2520,
          .memory_bytes_per_cycle = 400,
          .clusters = {0, 128}};
}

// Each line of a tile takes 64 bytes in a stage.
constexpr KernelEntry mma_kernel(const char* name, int target, tw_type input, Position tile,
                                 int stages) {
  const int bits = facts_of(input).bits;
  KernelEntry entry = kSimt;
  tw_kernel& kernel = entry.description;
  kernel.name = name;
  kernel.target = target;
  kernel.math = TW_MATH_MMA;
  kernel.a_type = kernel.b_type = input;
  kernel.accumulator = facts_of(input).accumulator;
  kernel.d_type = facts_of(input).output;
  kernel.tile = kernel.least_tile = {tile.m, tile.n, 512 / bits};
  kernel.warps = {2, std::max(tile.n / 64, 2), 1};
  kernel.instruction = {16, 8, 256 / bits};
  kernel.stages = stages;
  kernel.threads = 64 * kernel.warps.n;
  kernel.shared_bytes = stages * 64 * (tile.m + tile.n);
  kernel.alignment = 16;
  kernel.any_layout = bits == 8 ? 1 : 0;
  return entry;
}

// A build for sm_80, sm_89 and sm_90.
constexpr KernelEntry kFp8 = mma_kernel("fp8", 89, TW_E4M3, {128, 128}, 4);
constexpr KernelEntry kLarge80 = mma_kernel("large", 80, TW_BF16, {128, 256}, 6);
constexpr KernelEntry kLarge89 = mma_kernel("large", 89, TW_BF16, {128, 256}, 4);
constexpr KernelEntry kLittle80 = mma_kernel("little", 80, TW_BF16, {64, 64}, 6);
constexpr KernelEntry kLittle89 = mma_kernel("little", 89, TW_BF16, {64, 64}, 6);
constexpr KernelEntry kPlain = [] {
  KernelEntry entry = kSimt;
  entry.description.target = 80;
  return entry;
}();
constexpr std::array kBuild = {&kFp8,      &kLarge80, &kLarge89, &kLittle80,
                               &kLittle89, &kPlain,   &kWide};

TiledPlan plan_on(const Device& device, const Gemm& args) {
  return select_among(kBuild, plan_key(problem_of(args), device), {}, device);
}

TEST(OtherGpus, ALargeProductTakesTheLargeTileThatWasBuiltForTheGpu) {
  const Gemm args = call(8192, 8192, 8192);
  EXPECT_EQ(plan_on(a100(), args).entry, &kLarge80);
  EXPECT_EQ(plan_on(rtx4090(), args).entry, &kLarge89);
}

TEST(OtherGpus, AnRtx4090RunsWhatFitsItOfAnA100sBuild) {
  const std::array build = {&kLarge80, &kLittle80, &kPlain};
  EXPECT_EQ(select_among(build, problem_of(call(8192, 8192, 8192)), {}, rtx4090()).entry,
            &kLittle80);
}

TEST(OtherGpus, CodeForATegraRunsOnlyOnThatChip) {
  for (const auto& [desktop, tegra, later] :
       {std::array{80, 87, 89}, {70, 72, 75}, {100, 101, 103}}) {
    const KernelEntry of_desktop = mma_kernel("one", desktop, TW_BF16, {64, 64}, 3);
    KernelEntry of_tegra = mma_kernel("one", tegra, TW_BF16, {64, 64}, 3);
    const auto entry_on = [&](int capability) {
      const std::array<const KernelEntry*, 2> build{&of_desktop, &of_tegra};
      return select_among(build, problem_of(call(64, 64, 64)), {}, small_gpu(capability)).entry;
    };
    EXPECT_EQ(entry_on(tegra), &of_tegra);
    EXPECT_EQ(entry_on(later), &of_desktop);
    EXPECT_FALSE(runs_on(of_tegra.description, small_gpu(later)));
    of_tegra.description.has_ptx = 1;
    EXPECT_EQ(entry_on(later), &of_desktop);
    EXPECT_TRUE(runs_on(of_tegra.description, small_gpu(later)));
  }
}

TEST(OtherGpus, EveryPlanFitsTheGpu) {
  for (const Device& device : {a100(), rtx4090()}) {
    for (const int64_t m : {1, 100, 4096, 50257}) {
      for (const int64_t n : {1, 64, 8192}) {
        for (const int64_t k : {1, 1001, 65536}) {
          const TiledPlan plan = plan_on(device, call(m, n, k));
          const tw_kernel& kernel = plan.entry->description;
          ASSERT_TRUE(kernel.target <= device.capability &&
                      kernel.shared_bytes <= device.shared_bytes &&
                      blocks_in(plan.blocking.cluster) == 1 && plan.split.mode != TW_SPLIT_CLUSTER)
              << device.name << ' ' << m << 'x' << n << 'x' << k;
        }
      }
    }
  }
}

TEST(OtherGpus, ADeepProductIsSplitAmongMostOfTheSms) {
  for (const Device& device : {a100(), rtx4090()}) {
    const TiledPlan plan = plan_on(device, call(64, 64, 1 << 20));
    EXPECT_STREQ(plan.entry->description.name, "little") << device.name;
    EXPECT_GT(plan.split.count, device.sm_count / 2) << device.name;
  }
}

TEST(OtherGpus, AStreamHasAShareForEachBlockThatAnSmHoldsUnlessTheProductIsSmall) {
  static constexpr warp::Policy kThreeBlocks = [] {
    warp::Policy policy{};
    policy.blocks_per_sm = 3;
    return policy;
  }();
  KernelEntry kernel = kLittle80;
  kernel.policy = &kThreeBlocks;
  TiledPlan streamed;
  streamed.split.mode = TW_SPLIT_STREAM;
  const auto shares = [&](const Gemm& args) {
    return select(problem_of(args), streamed, a100(), Candidates({&kernel}, a100()))
        .plan.split.count;
  };
  EXPECT_EQ(shares(call(4096, 4096, 4096)), 3 * a100().sm_count);
  EXPECT_EQ(shares(call(512, 512, 4096)), 3 * a100().sm_count);
  EXPECT_EQ(shares(call(256, 256, 4096)), a100().sm_count);
}

TEST(OtherGpus, WithoutMemoryPoolsOnlyTheCallerGivesScratch) {
  Device device = a100();
  device.has_memory_pools = false;
  Gemm deep = call(64, 64, 1 << 20);
  EXPECT_EQ(plan_on(device, deep).scratch_bytes(), 0U);
  EXPECT_GT(plan_on(device, with_scratch(1 << 30, deep)).split.count, 1);
  deep.allocator.allocate = [](void* context, size_t) { return context; };
  EXPECT_GT(plan_on(device, deep).split.count, 1);
}

TEST(OtherGpus, UnalignedOperandsStayOnTheTensorCoresIfThereIsScratch) {
  const Gemm args = call(4096, 4096, 4095);
  for (const Device& device : {a100(), rtx4090()}) {
    EXPECT_EQ(plan_on(device, args).entry->description.math, TW_MATH_MMA) << device.name;
    EXPECT_EQ(plan_on(device, with_scratch(0, args)).entry, &kPlain) << device.name;
  }
}

TEST(OtherGpus, WithoutScratchTheFilterNamesAnUnalignedMmaKernel) {
  const std::array build = {&kFp8, &kLarge89};
  const auto outcome = [&](const Gemm& args) {
    return outcome_of(
        [&] { select_among(build, problem_of(with_scratch(0, args)), {}, rtx4090()); });
  };
  const Gemm odd = call(512, 512, 511);
  EXPECT_THAT(outcome(odd), fails_with(TW_NO_KERNEL, "'*_bf16_f32_bf16_tn_*_unaligned*'"));
  EXPECT_THAT(outcome(typed(TW_E4M3, odd)),
              fails_with(TW_NO_KERNEL, "'*_e4m3_f32_bf16_tn_*_unaligned*'"));
}

TEST(OtherGpus, OnlyTheRtx4090HasFp8) {
  Gemm args = typed(TW_E4M3, call(1024, 1024, 1024));
  args.op_a = TW_OP_N;
  const TiledPlan plan = plan_on(rtx4090(), args);
  EXPECT_EQ(std::pair(plan.entry, plan.panel.scratch_bytes()), std::pair(&kFp8, size_t{1} << 20));
  EXPECT_THAT(outcome_of([&] { plan_on(a100(), args); }), fails_with(TW_NO_KERNEL, "needs sm_89"));
}

}  // namespace
}  // namespace tilewright::test
