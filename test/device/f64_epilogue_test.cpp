// The bias and the activation of f64 products, which are a pass over D after a plain kernel.

#include <map>
#include <ranges>

#include "device/support/support.hpp"
#include "testbed/device_test.hpp"
#include "testbed/testbed.hpp"
#include "tilewright/util/fill.hpp"

namespace tilewright::test {
namespace {

constexpr std::array kActivations = {TW_ACTIVATION_NONE, TW_RELU, TW_GELU,
                                     TW_GELU_TANH,       TW_SILU, TW_CLAMP};
constexpr std::array kSpans = {Span::kTensor, Span::kFeatures, Span::kTokens};

std::vector<const tw_kernel*> f64_kernels() {
  return runnable_kernels("f64 kernel", [](const tw_kernel& k) { return k.d_type == TW_F64; });
}

Steps steps_of(Span bias, tw_activation activation) {
  return {.bias = {bias, TW_F64}, .activation = activation};
}

// The testbed gives a case its steps only for a kernel that is described as fused.
Gemm prepare(Testbed& testbed, const tw_kernel* kernel, const Case& product) {
  tw_kernel described = *kernel;
  described.epilogue = imagined_kernel(TW_F64, TW_F64, "fused").epilogue;
  return testbed.prepare(&described, product);
}

testing::AssertionResult run(Testbed& testbed, const tw_kernel* kernel, const Case& product) {
  prepare(testbed, kernel, product).run(plan_of(kernel, product));
  return testbed.verify();
}

// The case is run in both orders, with the library's own plan.
void expect_right(Testbed& testbed, const tw_kernel* kernel, Case product) {
  product.automatic = true;
  EXPECT_TRUE(run(testbed, kernel, product));
  EXPECT_TRUE(run(testbed, kernel, product.flipped()));
}

DEVICE_TEST(F64Epilogue, L0_every_activation_and_span_in_every_layout) {
  Testbed testbed;
  for (const tw_kernel* kernel : one_of_each_signature(f64_kernels())) {
    for (const tw_activation activation : kActivations) {
      Case product{.m = 67, .n = 45, .k = 33, .steps = steps_of(Span::kNone, activation)};
      expect_right(testbed, kernel, product);
      for (const Span span : kSpans) {
        product.steps = steps_of(span, activation);
        product.data = Data::kIntegers;
        expect_right(testbed, kernel, product);
        product.data = Data::kReals;
        expect_right(testbed, kernel, product.with_c());
      }
    }
  }
}

DEVICE_TEST(F64Epilogue, L1_columns_may_start_and_end_within_a_vector) {
  const tw_kernel* kernel = f64_kernels().front();
  Testbed testbed;
  for (const int64_t m : {1, 2, 3, 4, 513, 514}) {
    for (Storage d : {kPacked, kAligned, kOdd}) {
      for (d.offset = 0; d.offset < 2; ++d.offset) {
        expect_right(testbed, kernel,
                     {.m = m, .n = 5, .k = 7, .d = d, .steps = steps_of(Span::kFeatures, TW_SILU)});
      }
    }
  }
}

DEVICE_TEST(F64Epilogue, L1_batches_have_their_own_bias_or_share_one) {
  const tw_kernel* kernel = f64_kernels().front();
  Testbed testbed;
  for (const Span span : kSpans) {
    for (const Storage& storage : {kPacked, kOdd}) {
      for (const bool shares_bias : {false, true}) {
        Case product =
            Case{.m = 6, .n = 9, .k = 5, .batches = 7, .steps = steps_of(span, TW_GELU)}.stored(
                storage);
        product.steps.bias.storage.shared = shares_bias;
        expect_right(testbed, kernel, product);
        product.a.shared = true;  // The batch may then run as one larger product.
        expect_right(testbed, kernel, product);
        product.a.shared = false;
        product.pointers = true;
        expect_right(testbed, kernel, product);
      }
    }
  }
}

DEVICE_TEST(F64Epilogue, L1_follows_every_split_once) {
  std::map<std::string, const tw_kernel*> of_each_family;
  for (const tw_kernel* kernel : f64_kernels()) of_each_family[family_of(*kernel)] = kernel;
  Testbed testbed;
  for (const tw_kernel* kernel : std::views::values(of_each_family)) {
    const Case whole{.m = 301,
                     .n = 203,
                     .k = 64L * tile_of(*kernel).k + 5,
                     .steps = steps_of(Span::kTokens, TW_GELU_TANH)};
    for (const tw_split split :
         {TW_SPLIT_NONE, TW_SPLIT_SERIAL, TW_SPLIT_PARALLEL, TW_SPLIT_STREAM}) {
      if (!has_split(*kernel, split)) continue;
      EXPECT_TRUE(run(testbed, kernel, in_parts(3, split, *kernel, whole.with_c())));
    }
  }
}

DEVICE_TEST(F64Epilogue, L1_applies_in_place_and_with_nothing_to_multiply) {
  const tw_kernel* kernel = f64_kernels().front();
  Testbed testbed;
  for (const auto& [k, alpha] : {std::pair(0, 1.0), std::pair(9, 0.0), std::pair(9, 1.0)}) {
    for (const double beta : {0.0, 1.0, -2.0}) {
      expect_right(testbed, kernel,
                   {.m = 35,
                    .n = 18,
                    .k = k,
                    .alpha = alpha,
                    .beta = beta,
                    .in_place = beta != 0,
                    .steps = steps_of(Span::kFeatures, TW_CLAMP)});
    }
  }
}

DEVICE_TEST(F64Epilogue, L1_keeps_nan_and_takes_infinities) {
  const tw_kernel* kernel = f64_kernels().front();
  Testbed testbed;
  for (const tw_activation activation : kActivations) {
    Case product{.m = 21, .n = 10, .k = 8, .steps = steps_of(Span::kFeatures, activation)};
    product.steps.bias.has_specials = true;
    expect_right(testbed, kernel, product);
  }
}

DEVICE_TEST(F64Epilogue, L1_has_the_range_and_the_precision_of_f64) {
  const tw_kernel* kernel = f64_kernels().front();
  Testbed testbed;
  for (const tw_activation activation : kActivations) {
    Case product{.m = 21, .n = 10, .k = 8, .steps = steps_of(Span::kTokens, activation)};
    product.steps.bias.factor = 0x1p-40;  // f32 would lose it beside the sums.
    expect_right(testbed, kernel, product);
    for (const double size : {0x1p-700, 0x1p700}) {
      product.alpha = product.steps.bias.factor = size;
      expect_right(testbed, kernel, product);
    }
  }
}

DEVICE_TEST(F64Epilogue, L1_keeps_to_sm_limit_and_replays_from_a_graph) {
  const tw_kernel* kernel = f64_kernels().front();
  const Stream stream = make_stream();
  Testbed testbed(stream.get());
  for (const int64_t sm_limit : {0, 3}) {
    const Gemm args = prepare(testbed, kernel,
                              {.m = 301,
                               .n = 203,
                               .k = 16,
                               .sm_limit = sm_limit,
                               .steps = steps_of(Span::kFeatures, TW_GELU)});
    const Graph graph(stream.get(), [&] { args.run(); });
    EXPECT_TRUE(sm_limit == 0 || std::ranges::max(block_counts(graph)) <= sm_limit);
    graph.launch(stream.get());
    EXPECT_TRUE(testbed.verify());
  }
}

DEVICE_TEST(F64Epilogue, L2_a_side_may_pass_2_to_the_31) {
  constexpr int64_t kLong = (int64_t{1} << 31) + 3;
  require_memory(2 * kLong * sizeof(double));
  const util::DeviceMatrix bias({TW_F64, kLong, 1});
  const util::DeviceMatrix d({TW_F64, kLong, 1});
  util::fill(bias, util::Distribution::sequential());
  const double* none = nullptr;
  for (const tw_span span : {TW_PER_ROW, TW_PER_COLUMN}) {
    Gemm args(span == TW_PER_ROW ? kLong : 1, span == TW_PER_ROW ? 1 : kLong, 0, none, none,
              static_cast<double*>(d.data));
    args.bias = values(static_cast<const double*>(bias.data), span);
    args.run();
    EXPECT_TRUE(same_elements(d, bias));
  }
}

}  // namespace
}  // namespace tilewright::test
