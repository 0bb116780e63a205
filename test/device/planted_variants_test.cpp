// Faults in epilogues, gates, block scales and groups that the testbed must find.

#include <gmock/gmock.h>

#include <functional>
#include <utility>

#include "testbed/cases/case_parts.hpp"
#include "testbed/device_test.hpp"
#include "testbed/testbed.hpp"
#include "testbed/variants.hpp"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/reference.hpp"

namespace tilewright::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// What the testbed says about a kernel that works as if `spoil` had changed its arguments; empty if
// it passes.
std::string complaint(const tw_kernel& types, const Case& product,
                      const std::function<void(Gemm&)>& spoil) {
  Testbed testbed;
  Gemm args = testbed.prepare(&types, product);
  spoil(args);
  util::reference_gemm(args);
  const testing::AssertionResult result = testbed.verify();
  return result ? "" : result.message();
}

// Each fault must show in the elements, with exact data and with reals. None at all must pass.
void expect_found(const tw_kernel& types, const Case& product,
                  const std::vector<std::function<void(Gemm&)>>& faults) {
  for (const Case& each : {product, on_reals(product)}) {
    EXPECT_EQ(complaint(types, each, [](Gemm&) {}), "");
    for (size_t i = 0; i < faults.size(); ++i) {
      EXPECT_THAT(complaint(types, each, faults[i]), HasSubstr("elements are wrong"))
          << "fault " << i << " with " << tw_type_name(types.a_type) << " to "
          << tw_type_name(types.d_type);
    }
  }
}

// Square, so that values on the wrong side stay within their buffers.
const Case kSquare = with(all_steps(TW_GELU), Case{.m = 40, .n = 40, .k = 32}.with_c());

DEVICE_TEST(Testbed, L0_fails_a_step_that_is_missing_misplaced_or_repeated) {
  for (const auto& [input, output] : {std::pair(TW_BF16, TW_BF16), std::pair(TW_E4M3, TW_E5M2),
                                      std::pair(TW_S8, TW_F16), std::pair(TW_S8, TW_S8)}) {
    expect_found(imagined_kernel(input, output, "fused"), kSquare,
                 {[](Gemm& args) { args.a_scale = {}; }, [](Gemm& args) { args.b_scale = {}; },
                  [](Gemm& args) { args.bias = {}; }, [](Gemm& args) { args.d_scale = {}; },
                  [](Gemm& args) { args.activation = TW_SILU; },
                  [](Gemm& args) { args.bias.span = TW_PER_COLUMN; },
                  [](Gemm& args) { std::swap(args.a_scale.data, args.b_scale.data); },
                  [](Gemm& args) { args.alpha.real *= args.alpha.real; }});
  }
}

DEVICE_TEST(Testbed, L0_tells_the_two_gelus_apart) {
  expect_found(imagined_kernel(TW_BF16, TW_F32, "fused"), kSquare,
               {[](Gemm& args) { args.activation = TW_GELU_TANH; }});
}

DEVICE_TEST(Testbed, L0_fails_a_wrong_amax) {
  const tw_kernel types = imagined_kernel(TW_BF16, TW_BF16, "fused");
  const auto only_amax = AllOf(HasSubstr("amax is"), Not(HasSubstr("wrong")));
  const auto setting_it_to = [](double value) {
    return [=](Gemm& args) {
      util::fill({args.amax, {TW_F32, 1, 1}}, util::Distribution::constant(value));
    };
  };
  EXPECT_THAT(complaint(types, kSquare, [](Gemm& args) { args.amax = nullptr; }), only_amax);
  EXPECT_THAT(complaint(types, kSquare, setting_it_to(1000)), only_amax);
  Case raised = kSquare;
  raised.steps.amax = 1000.0F;
  EXPECT_THAT(complaint(types, raised, setting_it_to(0)), only_amax);
}

DEVICE_TEST(Testbed, L0_fails_a_kernel_that_ignores_device_scalars) {
  const tw_kernel types = imagined_kernel(TW_F32, TW_F32);
  const auto as_if_1 = [](tw_scalar Gemm::* scalar) {
    return [=](Gemm& args) { args.*scalar = tw_real(1); };
  };
  expect_found(types, with_scalars_on_device(kSquare),
               {as_if_1(&Gemm::alpha), as_if_1(&Gemm::beta)});
}

DEVICE_TEST(Testbed, L0_fails_a_gate_that_takes_the_other_products_part) {
  for (const Gate gate : {Gate::kApart, Gate::kAfter, Gate::kInterleaved}) {
    Case product = kSquare;
    product.gate = gate;
    expect_found(
        imagined_kernel(TW_BF16, TW_BF16, "gated"), product,
        {[](Gemm& args) { std::swap(args.gate.data, args.a.data); },
         [](Gemm& args) { args.gate.scale = args.a_scale.data; },
         [](Gemm& args) { args.gate.bias = args.bias.data; }, [](Gemm& args) { args.gate = {}; }});
  }
}

DEVICE_TEST(Testbed, L0_fails_block_scales_from_the_wrong_place) {
  tw_kernel types = imagined_kernel(TW_E4M3, TW_BF16);
  types.arithmetic = TW_ARITHMETIC_BLOCKSCALE;
  const Values packed{.storage = kPacked};
  expect_found(types, with({packed, packed}, {.m = 260, .n = 3, .k = 300}),
               {[](Gemm& args) { args.a_scale.k_stride = 3; },
                [](Gemm& args) { args.b_scale.k_stride = 3; }});
}

DEVICE_TEST(Testbed, L0_fails_a_kernel_that_mixes_up_groups) {
  tw_kernel types = imagined_kernel(TW_BF16, TW_BF16, "fused");
  types.grouped = 1;
  const Case product = in_groups({7, 7, 30}, kSquare);
  const util::DeviceMatrix other_ends({TW_S32, 3, 1});
  const auto ending_at = [&](const std::vector<double>& ends) {
    return [&other_ends, ends](Gemm& args) {
      util::upload(other_ends, {3, 1, 1, ends});
      args.groups.ends = static_cast<const int32_t*>(other_ends.data);
    };
  };
  expect_found(types, product,
               {ending_at({8, 8, 30}), ending_at({7, 7, 29}), ending_at({7, 30, 30}),
                [](Gemm& args) { args.bias.batch_stride = 0; }});
  EXPECT_THAT(complaint(types, product, ending_at({7, 7, 31})),
              AllOf(HasSubstr("3 groups, ending at 7 7 30"), HasSubstr("row 0, column 30,")));
}

DEVICE_TEST(Testbed, L0_fails_a_formula_that_is_given_other_values) {
  const auto has_inputs = [](const tw_kernel& k) {
    return has_formula(k) && k.epilogue->input_count != 0;
  };
  const tw_kernel& types = *runnable_variants("formula with inputs", has_inputs).front();
  const util::DeviceMatrix other({TW_F32, kSquare.m, kSquare.n});
  util::fill(other, util::Distribution::uniform(-9, -5));
  std::vector<tw_input> changed;
  const auto other_inputs = [&](Gemm& args) {
    changed.assign(args.inputs, args.inputs + args.input_count);
    for (tw_input& input : changed) input.values = values(static_cast<const float*>(other.data));
    args.inputs = changed.data();
  };
  expect_found(types, kSquare, {other_inputs, [](Gemm& args) { args.epilogue = nullptr; }});
}

}  // namespace
}  // namespace tilewright::test
