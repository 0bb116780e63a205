// Epilogues, gates, block scales and groups, in calls that leave the plan to the library.

#include "testbed/variants.hpp"
#include "device/support/support.hpp"
#include "testbed/cases/case_parts.hpp"
#include "testbed/device_test.hpp"
#include "testbed/testbed.hpp"

namespace tilewright::test {
namespace {

std::vector<const tw_kernel*> each_variant() {
  return one_of_each_signature(runnable_variants("kernel with variants", has_variants));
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

DEVICE_TEST(Variants, L2_values_lie_past_32_bits) {
  constexpr Storage kFar{.gap = int64_t{1} << 32};
  Case near = in_batches(2, layer(130, 66, 144));
  near.steps = all_steps(TW_SILU, TW_BF16);
  near.ends = {30, 66};
  std::vector<Case> far(4, near);
  far[0].steps.weight_scale.storage = kFar;
  far[1].steps.token_scale.storage = kFar;
  far[2].steps.bias.storage = kFar;
  far[3].inputs = {{.type = TW_F16, .storage = kFar}};
  for (const tw_kernel* kernel : each_variant()) {
    // As f32, the block scales of the weights and of a gate, or each input of a formula.
    require_memory((16 * (has_formula(*kernel) ? kernel->epilogue->input_count : 2) + 1) << 30);
    for (const Case& product : far) EXPECT_TRUE(Testbed().run(kernel, product)) << kernel->name;
  }
}

DEVICE_TEST(Variants, L1_a_graph_follows_ends_scalars_and_scales) {
  for (const tw_kernel* kernel : each_variant()) {
    expect_replays_follow_the_device(kernel, layer(264, 300, 272).flipped());
  }
}

SPLIT_TEST(Variants, L1_a_graph_follows_device_scalars) {
  Case product = layer(264, 300, 4L * tile_of(*kernel).k);
  product.automatic = false;
  expect_replays_follow_the_device(kernel, in_parts(2, split, *kernel, product));
}

DEVICE_TEST(Variants, L1_tokens_in_no_group_become_zeros_on_request) {
  const auto kernels = runnable_variants("grouped kernel", is_grouped);
  Testbed testbed;
  for (const tw_kernel* kernel : {kernels.front(), kernels.back()}) {
    for (const Storage& storage : {kAligned, kOdd}) {
      const Case product{.m = 136, .n = 64, .k = 128, .d = storage, .ends = {16, 48, 20}};
      for (const auto& [groups, k] : {std::pair(3, 128), {3, 0}, {0, 128}}) {
        Gemm args = testbed.prepare(kernel, with(all_steps(TW_SILU), product));
        args.groups.count = groups;
        args.k = k;
        const int64_t element = tw_type_bits(kernel->d_type) / 8;
        const auto bytes_after_run = [&] {
          args.run();
          std::vector<char> bytes(args.d.ld * args.n * element);
          CHECK_CUDA(cudaMemcpy(bytes.data(), args.d.data, bytes.size(), cudaMemcpyDeviceToHost));
          return bytes;
        };
        std::vector<char> expected = bytes_after_run();
        for (int64_t token = groups > 0 ? 48 : 0; token < args.n; ++token) {
          std::fill_n(&expected[token * args.d.ld * element], args.m * element, 0);
        }
        args.ungrouped = TW_UNGROUPED_ZERO;
        EXPECT_TRUE(bytes_after_run() == expected) << kernel->name << ' ' << groups << ' ' << k;
      }
    }
  }
}

}  // namespace
}  // namespace tilewright::test
