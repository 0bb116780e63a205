// Every design of a skinny kernel is right, and not only those that today's cost model chooses.

#include "runtime/algorithms/skinny/skinny_plan.hpp"
#include "testbed/device_test.hpp"
#include "testbed/random/random_cases.hpp"
#include "testbed/testbed.hpp"
#include "tilewright/util/device_memory.hpp"

namespace tilewright::test {
namespace {

constexpr int kDesignsOfKernel = 120;
constexpr size_t kScratchBytes = size_t{64} << 20;

std::optional<skinny::Design> draw_design(const KernelEntry& entry, const Problem& problem,
                                          Dice& dice) {
  const int threads = dice.one_of({32, 64, 128, 256, 512});
  const int teams = threads / skinny::team_threads(entry.description);
  const skinny::Choice choice{threads, dice.one_in(2) ? 1 : std::min(1 << (dice.up_to(8)), teams),
                              256 << dice.up_to(7), dice.one_of({1, 1, 3})};
  const skinny::Operands operands(problem);
  const auto whole = skinny::Design::of(entry, problem, operands, choice);
  if (!whole) return std::nullopt;
  const bool in_cluster =
      entry.description.target >= 90 && problem.resources.sm_limit == 0 && dice.one_in(2);
  return whole->in_parts(dice.of_bits(in_cluster ? 3 : 6),
                         in_cluster ? TW_SPLIT_CLUSTER : TW_SPLIT_PARALLEL, problem, operands);
}

DEVICE_TEST(Skinny, L1_any_design_equals_the_reference) {
  Testbed testbed;
  const util::device_memory::allocation<std::byte> scratch(kScratchBytes);
  for (const tw_kernel* kernel : runnable_variants("skinny kernel", is_skinny)) {
    const KernelEntry& entry = validate_kernel("kernel", kernel, built_kernels());
    for (int number = 0, designs = 0; designs < kDesignsOfKernel; ++number) {
      Dice dice(ticket_of(*kernel, number));
      Case product = random_case(*kernel, dice);
      product.workspace = false;
      const Problem problem = validate(testbed.prepare(kernel, product), Purpose::kLaunching);
      if (!problem.multiplies()) continue;
      const Device& device = current_device();
      const auto design = draw_design(entry, problem, dice);
      if (!design || design->shared_bytes() > device.shared_bytes ||
          design->scratch_bytes() > kScratchBytes)
        continue;
      ++designs;
      skinny::make_plan(*design, problem, 0)
          ->run(problem, Arena(scratch.get()), {&device, nullptr, product.sm_limit});
      const auto [m, n, k, products] = design->blocking.tile;
      EXPECT_TRUE(testbed.verify())
          << ticket_of(*kernel, number) << ": tiles of " << m << 'x' << n << 'x' << k << " of "
          << products << " products, in " << design->parts << " parts";
    }
  }
}

}  // namespace
}  // namespace tilewright::test
