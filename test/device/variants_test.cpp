// Epilogues, gates, block scales and groups, in calls that leave the plan to the library.

#include <cmath>

#include "device/late_copy.hpp"
#include "device/support.hpp"
#include "testbed/case_parts.hpp"
#include "testbed/device_test.hpp"
#include "testbed/testbed.hpp"
#include "testbed/variants.hpp"
#include "tilewright/util/fill.hpp"

namespace tilewright::test {
namespace {

std::vector<const tw_kernel*> each_variant() {
  return one_of_each_kind(runnable_variants("kernel with variants", has_variants));
}

// All that can be on the device is. Each kernel takes what it can of it.
Case layer(int64_t features, int64_t tokens, int64_t k) {
  Case product = with(all_steps(TW_SILU), Case{.m = features, .n = tokens, .k = k}.with_c());
  product.inputs = {.scalars_on_device = true};
  product.automatic = true;
  return with_scalars_on_device(product);
}

void expect_replays_follow_the_device(const tw_kernel* kernel, Case product) {
  const Stream stream = make_stream();
  Testbed testbed(stream.get());
  product.ends = {10, 20, 30, 40};
  const Gemm args = testbed.prepare(kernel, product);
  const Graph graph(stream.get(), [&] { args.run(testbed.plan()); });
  const auto all = static_cast<int32_t>(product.tokens());
  const auto replay = [&](double alpha, double beta, const std::vector<int32_t>& ends) {
    product.alpha = alpha;
    product.beta = beta;
    product.ends = ends;
    ++product.seed;  // For other scales, biases and inputs too.
    testbed.prepare(kernel, product);
    graph.launch(stream.get());
    EXPECT_TRUE(testbed.verify()) << kernel->name;
  };
  replay(1, 0, {1, 2, 3, all});
  replay(-2, 1, {all, all, all, all});
  replay(0, 2, {all / 4, all / 2, all / 2, all - 1});
  replay(0.5, -1, {0, 0, 0, 0});
  replay(3, 0, {all / 2, -5, all / 3, all + 7});
}

// Each is NaN, or -1, until a kernel that has already let the product start writes it.
void expect_late_values_awaited(const tw_kernel* kernel, Case product) {
  const Stream stream = make_stream();
  Testbed testbed(stream.get());
  product.constant = TW_CONSTANT_BOTH;
  ASSERT_TRUE(testbed.run(kernel, product));  // Loading a kernel may wait for those that run.
  util::device_memory::allocation<std::byte> saved;
  for (size_t late = 0; late < testbed.extras().size(); ++late) {
    const Gemm args = testbed.prepare(kernel, product);
    const auto [place, bytes] = testbed.extras()[late];
    saved.resize(bytes);
    CHECK_CUDA(cudaMemcpyAsync(saved.get(), place, bytes, cudaMemcpyDeviceToDevice, stream.get()));
    CHECK_CUDA(cudaMemsetAsync(place, 0xff, bytes, stream.get()));
    copy_late(place, saved.get(), bytes, stream.get());
    args.run(testbed.plan());
    EXPECT_TRUE(testbed.verify()) << kernel->name << ", with value number " << late << " late";
  }
}

DEVICE_TEST(Variants, L1_every_one_is_served_at_every_size) {
  Testbed testbed;
  for (const tw_kernel* kernel : each_variant()) {
    for (const Case& product :
         {layer(1, 1, 1), layer(1536, 3, 4096).flipped(), layer(2176, 2500, 384).stored(kPacked),
          on_reals(layer(515, 389, 301).stored(kOdd)).flipped()}) {
      EXPECT_TRUE(testbed.run(kernel, product)) << "in the types of " << kernel->name;
    }
  }
}

// What the library learnt from the aligned call must not be applied to the others.
DEVICE_TEST(Variants, L1_values_move_after_an_aligned_call) {
  const Case aligned = layer(256, 128, 128);
  std::vector<Case> moved(5, aligned);
  moved[0].steps.weight_scale.storage.offset = 1;
  moved[1].steps.token_scale.storage.offset = 1;
  moved[2].steps.bias.storage.offset = 1;
  moved[3].inputs = {{.storage = {.offset = 1}}, true};
  moved[4].gate = Gate::kMisaligned;
  Testbed testbed;
  for (const tw_kernel* kernel : each_variant()) {
    EXPECT_TRUE(testbed.run(kernel, aligned)) << kernel->name;
    for (const Case& product : moved) EXPECT_TRUE(testbed.run(kernel, product)) << kernel->name;
  }
}

DEVICE_TEST(Variants, L2_offsets_past_32_bits) {
  constexpr Storage kFar{.gap = int64_t{1} << 32};
  Case near = in_batches(2, layer(130, 66, 144));
  near.steps = all_steps(TW_SILU, TW_BF16);
  near.ends = {30, 66};
  std::vector<Case> far(3, near);
  far[0].a = kFar;
  far[1].steps.weight_scale.storage = kFar;
  far[2].steps.bias.storage = kFar;
  require_memory(size_t{33} << 30);  // The f32 block scales of the weights, and of a gate.
  for (const tw_kernel* kernel : each_variant()) {
    for (const Case& product : far) EXPECT_TRUE(Testbed().run(kernel, product)) << kernel->name;
  }
}

DEVICE_TEST(Variants, L2_a_thousand_runs_are_alike) {
  const Case product = on_reals(layer(1300, 1100, 1400));
  Testbed first;
  Testbed again;
  for (const tw_kernel* kernel : each_variant()) {
    first.prepare(kernel, product).run();
    const Gemm args = again.prepare(kernel, product);
    const util::MatrixView d = again.operands().d;
    for (int run = 0; run < 1000; ++run) {
      util::fill(d, util::Distribution::constant(util::poison_of(d.layout.type)));
      args.run();
      ASSERT_TRUE(same_elements(d, first.operands().d)) << "run " << run << ", " << args.explain();
    }
    EXPECT_TRUE(again.verify()) << args.explain();
  }
}

DEVICE_TEST(Variants, L1_nan_stays_in_its_row_through_relu_and_clamp) {
  const auto can_hold_nan = [](const tw_kernel& k) {
    return has_steps(k) && !util::is_integer(k.a_type);
  };
  Testbed testbed;
  for (const tw_kernel* kernel : one_of_each_kind(runnable_variants("epilogue", can_hold_nan))) {
    for (const tw_activation activation : {TW_RELU, TW_CLAMP}) {
      Case product = layer(200, 90, 300);
      product.steps.activation = activation;
      const Gemm args = testbed.prepare(kernel, product);
      const util::Operands matrices = testbed.operands();
      util::fill(matrices.a.block(131, 70, 1, 1), util::Distribution::constant(NAN));
      args.run();
      EXPECT_TRUE(all_equal(matrices.d.block(131, 0, 1, product.n), NAN)) << args.explain();
      EXPECT_TRUE(testbed.verify()) << args.explain();
    }
  }
}

DEVICE_TEST(Variants, L1_no_groups_write_nothing) {
  Testbed testbed;
  for (const tw_kernel* kernel :
       one_of_each_kind(runnable_variants("grouped kernel", is_grouped))) {
    Gemm args = testbed.prepare(kernel, layer(70, 50, 128));
    args.groups.count = 0;
    args.groups.ends = nullptr;
    args.run();
    EXPECT_TRUE(testbed.untouched()) << kernel->name;
  }
}

DEVICE_TEST(Variants, L1_a_graph_follows_ends_scalars_and_scales) {
  for (const tw_kernel* kernel : each_variant()) {
    expect_replays_follow_the_device(kernel, layer(264, 300, 272).flipped());
  }
}

SPLIT_TEST(Variants, L1_a_graph_follows_device_scalars) {
  Case product = layer(264, 300, 4L * kernel->tile.k);
  product.automatic = false;
  expect_replays_follow_the_device(kernel, in_parts(2, split, *kernel, product));
}

DEVICE_TEST(Variants, L1_values_may_come_from_the_last_kernel) {
  for (const tw_kernel* kernel : each_variant()) {
    expect_late_values_awaited(kernel, layer(136, 40, 256));
  }
}

SPLIT_TEST(Variants, L1_scalars_may_come_from_the_last_kernel) {
  Case product = layer(136, 40, 2L * kernel->tile.k);
  product.automatic = false;
  expect_late_values_awaited(kernel, in_parts(2, split, *kernel, product));
}

}  // namespace
}  // namespace tilewright::test
