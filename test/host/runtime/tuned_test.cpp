#include "runtime/algorithms/tuned.hpp"

#include <gtest/gtest.h>

#include <array>

#include "host/fakes.hpp"
#include "kernels/warp/params.hpp"
#include "runtime/families/family.hpp"
#include "tilewright/tilewright.hpp"

namespace tilewright {
namespace {

// A table's choices are told apart by their band widths.
class TunedLookUp : public testing::Test {
 protected:
  TunedLookUp() {
    family_ = warp::kFamily;
    policy_.blocks_per_sm = 1;
    family_.splits_in_cluster = [](const KernelEntry&) { return true; };
    device_.name = "Some GPU";
    device_.capability = 90;
    device_.sm_count = 132;
    device_.shared_bytes = 200'000;
    device_.memory_bytes_per_cycle = 1000;
    device_.clusters = {0, 132, 66, 42, 32, 24, 18, 16, 16};
  }

  [[nodiscard]] KernelEntry entry(tw_type type) const {
    KernelEntry made{};
    made.family = &family_;
    made.policy = &policy_;
    tw_kernel& kernel = made.description;
    kernel.name = "planted";
    kernel.target = 90;
    kernel.a_type = kernel.b_type = kernel.d_type = type;
    kernel.accumulator = TW_F32;
    kernel.op_a = TW_OP_T;
    kernel.tile = kernel.least_tile = {128, 64, 64};
    kernel.cluster = {1, 1, 1};
    kernel.most_cluster = {4, 2, 1};
    kernel.shared_bytes = 100'000;
    kernel.alignment = 16;
    kernel.algorithm = TW_ALGORITHM_TILED;
    return made;
  }

  static Gemm call(int64_t m, int64_t n, int64_t k) {
    Gemm args;
    args.m = m;
    args.n = n;
    args.k = k;
    args.op_a = TW_OP_T;
    args.a.type = TW_BF16;
    return args;
  }

  [[nodiscard]] std::optional<TiledPlan> plan_for(const Gemm& args) const {
    return look_up({"Some GPU", 132, choices_}, validate(args, Purpose::kPlanning), device_);
  }

  [[nodiscard]] int choice_for(const Gemm& args) const {
    return plan_for(args).value_or(TiledPlan{}).band_width;
  }

  static constexpr Split kWhole = {TW_SPLIT_NONE, 1};
  static constexpr tw_raster kAlongN = TW_RASTER_ALONG_N;

  Family family_{};
  warp::Policy policy_{};
  Device device_{};
  KernelEntry bf16_ = entry(TW_BF16);
  KernelEntry f16_ = entry(TW_F16);
  std::array<TunedChoice, 8> choices_ = {{
      {{512, 64, 4096}, &bf16_, {TW_SPLIT_CLUSTER, 4}, kAlongN, 1},
      {{512, 64, 8192}, &bf16_, {TW_SPLIT_SERIAL, 8}, kAlongN, 2},
      {{1024, 32, 256}, &f16_, kWhole, kAlongN, 3},
      {{1024, 32, 256}, &bf16_, kWhole, kAlongN, 4},
      {{.m = 1024, .n = 32, .k = 256, .reads_c = true}, &bf16_, kWhole, kAlongN, 5},
      {{.m = 1024, .n = 32, .k = 256, .batches = 3}, &bf16_, kWhole, kAlongN, 6},
      {{.m = 1024, .n = 32, .k = 256, .unaligned_a = true}, &bf16_, kWhole, kAlongN, 7},
      {{1024, 64, 128}, &bf16_, kWhole, kAlongN, 8},
  }};
};

TEST_F(TunedLookUp, GivesTheWholeChoice) {
  const TiledPlan plan = plan_for(call(512, 64, 4096)).value_or(TiledPlan{});
  EXPECT_EQ(plan.entry, &bf16_);
  EXPECT_EQ(plan.split.mode, TW_SPLIT_CLUSTER);
  EXPECT_EQ(plan.split.count, 4);
  EXPECT_EQ(plan.raster, TW_RASTER_ALONG_N);
}

TEST_F(TunedLookUp, NeedsTheExactSizes) {
  EXPECT_EQ(choice_for(call(1024, 64, 128)), 8);
  for (const Gemm& args : {call(8, 8, 8), call(512, 72, 4096), call(512, 64, 6144),
                           call(64, 512, 4096), call(2048, 64, 128)}) {
    EXPECT_FALSE(plan_for(args)) << args.m << 'x' << args.n << 'x' << args.k;
  }
}

TEST_F(TunedLookUp, TellsApartCallsOfOneSize) {
  const auto changed = [&](auto change) {
    Gemm args = call(1024, 32, 256);
    change(args);
    return choice_for(args);
  };
  EXPECT_EQ(changed([](Gemm& args) { args.a.type = TW_F16; }), 3);
  EXPECT_EQ(changed([](Gemm& args) { args.a.ld = 264; }), 4);
  EXPECT_EQ(changed([](Gemm& args) { args.beta = tw_real(-2); }), 5);
  EXPECT_EQ(changed([](Gemm& args) {
              args.batching = TW_BATCH_STRIDED;
              args.batch_count = 3;
              args.d.batch_stride = args.m * args.n;
            }),
            6);
  EXPECT_EQ(changed([](Gemm& args) { args.a.ld = 257; }), 7);
  EXPECT_EQ(changed([](Gemm& args) { args.b.ld = 257; }), 0);
  EXPECT_EQ(changed([](Gemm& args) { args.d.data = reinterpret_cast<void*>(0x10000002); }), 0);
  EXPECT_EQ(changed([](Gemm& args) { args.op_b = TW_OP_T; }), 0);
  EXPECT_EQ(changed([](Gemm& args) { args.d.type = TW_F32; }), 0);
  EXPECT_EQ(changed([](Gemm& args) { args.sm_limit = 100; }), 0);
  EXPECT_EQ(changed([](Gemm& args) { args.determinism = TW_BATCH_INVARIANT; }), 0);
}

TEST_F(TunedLookUp, TellsApartTheCallsThatOneKernelServes) {
  KernelEntry any = entry(TW_E4M3);
  any.description.d_type = TW_BF16;
  any.description.any_layout = 1;
  choices_.back().entry = &any;
  Gemm args = call(1024, 64, 128);
  args.a.type = TW_E4M3;
  EXPECT_FALSE(plan_for(args));
  args.op_a = TW_OP_N;
  EXPECT_TRUE(plan_for(args));
  EXPECT_FALSE(plan_for(test::fake::with_scratch(0, args)));  // A must be transposed.
  args.arithmetic = TW_ARITHMETIC_FASTACC;
  EXPECT_FALSE(plan_for(args));
  choices_.back().problem.arithmetic = TW_ARITHMETIC_FASTACC;
  EXPECT_TRUE(plan_for(args));
}

TEST_F(TunedLookUp, TellsApartTheVariantsOfOneShape) {
  KernelEntry fused = entry(TW_E4M3);
  fused.description.d_type = TW_BF16;
  fused.description.epilogue = &epilogue::kFused;
  KernelEntry gated = fused, grouped = fused, blocks = fused;
  gated.description.epilogue = &epilogue::kGated;
  grouped.description.grouped = 1;
  blocks.description.arithmetic = TW_ARITHMETIC_BLOCKSCALE;
  int number = 0;
  const auto choice = [&](const KernelEntry& kernel, int groups, bool has_epilogue) {
    return TunedChoice{{.m = 256,
                        .n = 32,
                        .k = 128,
                        .arithmetic = kernel.description.arithmetic,
                        .groups = groups,
                        .has_epilogue = has_epilogue},
                       &kernel,
                       kWhole,
                       kAlongN,
                       ++number};
  };
  choices_ = {choice(fused, 0, false),   choice(fused, 0, true),    choice(gated, 0, true),
              choice(grouped, 4, false), choice(grouped, 8, false), choice(grouped, 8, true),
              choice(blocks, 0, false),  choice(blocks, 0, true)};
  Gemm plain = call(256, 32, 128);
  plain.a = {nullptr, TW_E4M3, 0, plain.m * plain.k};
  const auto choices_without_and_with_relu = [&](auto change) {
    Gemm args = plain;
    change(args);
    const int without = choice_for(args);
    args.activation = TW_RELU;
    return std::pair(without, choice_for(args));
  };
  const auto in_groups = [](int count) {
    return [count](Gemm& args) { args.groups = {TW_OPERAND_A, count, nullptr}; };
  };
  EXPECT_EQ(choices_without_and_with_relu([](Gemm&) {}), std::pair(1, 2));
  EXPECT_EQ(choices_without_and_with_relu([](Gemm& args) { args.gate.weights = TW_OPERAND_A; }),
            std::pair(3, 3));
  EXPECT_EQ(choices_without_and_with_relu(in_groups(4)), std::pair(4, 0));
  EXPECT_EQ(choices_without_and_with_relu(in_groups(8)), std::pair(5, 6));
  EXPECT_EQ(choices_without_and_with_relu(in_groups(1)), std::pair(0, 0));
  EXPECT_EQ(choices_without_and_with_relu([](Gemm& args) {
              args.a_scale.span = TW_PER_128X128;
              args.b_scale.span = TW_PER_1X128;
            }),
            std::pair(7, 8));
  plain.gate = {TW_OPERAND_A, reinterpret_cast<void*>(0x10000001), nullptr, nullptr};
  EXPECT_EQ(choice_for(plain), 0);
}

TEST_F(TunedLookUp, CountsTheScratchOfBothProductsOfAGate) {
  bf16_.description.epilogue = &epilogue::kGated;
  choices_[1].problem.has_epilogue = true;
  Gemm args = call(512, 64, 8192);
  args.gate.weights = TW_OPERAND_A;
  constexpr size_t kSumsOfOneProduct = size_t{8} * 512 * 64 * sizeof(float);
  EXPECT_FALSE(plan_for(test::fake::with_scratch(2 * kSumsOfOneProduct - 1, args)));
  EXPECT_TRUE(plan_for(test::fake::with_scratch(3 * kSumsOfOneProduct, args)));
}

TEST_F(TunedLookUp, FindsARowMajorCallAsItsTranspose) {
  Gemm args = call(64, 512, 4096);
  args.order = TW_ROW_MAJOR;
  args.op_a = TW_OP_N;
  args.op_b = TW_OP_T;
  EXPECT_EQ(choice_for(args), 1);
}

TEST_F(TunedLookUp, LeavesAnotherDeviceToTheModel) {
  const Device tuned_on = device_;
  for (const auto change : {
           +[](Device& device) { device.name = "Some GPU 2"; },
           +[](Device& device) { device.sm_count = 114; },
           +[](Device& device) { device.shared_bytes = 99'000; },
           +[](Device& device) { device.clusters.at(4) = 0; },
       }) {
    device_ = tuned_on;
    change(device_);
    EXPECT_FALSE(plan_for(call(512, 64, 4096)));
  }
}

TEST_F(TunedLookUp, LeavesAClusterThatTheDeviceCannotPlaceToTheModel) {
  choices_.back().blocking.cluster = {4, 2, 1};
  EXPECT_TRUE(plan_for(call(1024, 64, 128)));
  device_.clusters.at(8) = 0;
  EXPECT_FALSE(plan_for(call(1024, 64, 128)));
}

TEST_F(TunedLookUp, AsksForExactlyTheScratchThatThePlanUses) {
  Gemm repacked = call(1024, 32, 256);
  repacked.a.ld = 257;
  for (Gemm args : {call(512, 64, 8192), repacked}) {
    const TiledPlan wanted = plan_for(args).value_or(TiledPlan{});
    const size_t need =
        test::fake::select_among({}, validate(args, Purpose::kPlanning), wanted, device_)
            .scratch_bytes();
    ASSERT_GT(need, 0);
    args.scratch = TW_SCRATCH_CALLER;
    args.workspace_bytes = need;
    EXPECT_TRUE(plan_for(args));
    args.workspace_bytes = need - 1;
    EXPECT_FALSE(plan_for(args));
  }
}

TEST_F(TunedLookUp, LeavesASplitOfTooManyPartsToTheModelWhereScratchIsLimited) {
  Gemm args = call(1024, 64, 128);
  args.scratch = TW_SCRATCH_CALLER;
  args.workspace_bytes = 1 << 30;
  choices_.back().split = {TW_SPLIT_STREAM, 16};
  EXPECT_TRUE(plan_for(args));
  choices_.back().split.count = 17;
  EXPECT_FALSE(plan_for(args));
}

TEST_F(TunedLookUp, KeepsAPlanThatNeedsNoScratchWhereThereIsNone) {
  Gemm args = call(512, 64, 4096);
  args.scratch = TW_SCRATCH_NONE;
  EXPECT_EQ(choice_for(args), 1);
}

}  // namespace
}  // namespace tilewright
