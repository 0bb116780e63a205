#include "testbed/random/tally.hpp"

#include <algorithm>
#include <iomanip>

#include "testbed/cases/case_parts.hpp"
#include "testbed/variants.hpp"

namespace tilewright::test {
namespace {

// A case that multiplied something.
struct Ran {
  const Case& product;
  const Plan& plan;
  size_t copied;        // Bytes of scratch memory that held copies of A and B.
  size_t whole_copies;  // What they would have taken without a limit.
};

struct Trait {
  const char* name;
  bool (*is_open_to)(const tw_kernel&);
  bool (*is_of)(const Ran&);
};

bool any_kernel(const tw_kernel& /*kernel*/) { return true; }
bool splits(const tw_kernel& kernel) { return !is_grouped(kernel); }

bool has_counters(const tw_kernel& kernel) { return splits(kernel) && is_tiled(kernel); }

template <tw_split kSplit>
bool is_split(const Ran& ran) {
  return ran.plan.split == kSplit;
}

constexpr auto kTraits = std::to_array<Trait>({
    {"k in one part", any_kernel, is_split<TW_SPLIT_NONE>},
    {"serial split", has_counters, is_split<TW_SPLIT_SERIAL>},
    {"parallel split", splits, is_split<TW_SPLIT_PARALLEL>},
    {"stream split", has_counters, is_split<TW_SPLIT_STREAM>},
    {"cluster split", must_split_in_cluster, is_split<TW_SPLIT_CLUSTER>},
    {"cluster", [](const tw_kernel& k) { return k.most_cluster.m * k.most_cluster.n > 1; },
     [](const Ran& ran) { return ran.plan.cluster.m * ran.plan.cluster.n > 1; }},
    {"narrowed tile", [](const tw_kernel& k) { return whole_width(k) != 0; },
     [](const Ran& ran) { return ran.plan.tile_width < whole_width(*ran.plan.kernel); }},
    {"repack", repacks_odd_lines, [](const Ran& ran) { return ran.copied > 0; }},
    {"panels", repacks_odd_lines, [](const Ran& ran) { return ran.copied < ran.whole_copies; }},
    {"automatic", any_kernel, [](const Ran& ran) { return ran.product.automatic; }},
    {"skinny", is_skinny, [](const Ran& ran) { return is_skinny(*ran.plan.kernel); }},
    {"own workspace", any_kernel, [](const Ran& ran) { return ran.product.workspace; }},
    {"SM limit", any_kernel, [](const Ran& ran) { return ran.product.sm_limit != 0; }},
    {"batches", splits, [](const Ran& ran) { return ran.product.batches > 1; }},
    {"steps", has_steps,
     [](const Ran& ran) { return has_steps(*ran.plan.kernel) && ran.product.steps.any(); }},
    {"gate", is_gated, [](const Ran& ran) { return is_gated(*ran.plan.kernel); }},
    {"formula", has_formula, [](const Ran& ran) { return has_formula(*ran.plan.kernel); }},
    {"block scales", has_block_scales,
     [](const Ran& ran) { return has_block_scales(*ran.plan.kernel); }},
    {"groups", is_grouped, [](const Ran& ran) { return is_grouped(*ran.plan.kernel); }},
});

// Without a split, copies are all that takes scratch memory. If they fit only in panels that divide
// k, this counts the partial sums too.
size_t bytes_of_copies(const Gemm& args, const Plan& plan) {
  Plan unsplit(plan.kernel);
  unsplit.split = TW_SPLIT_NONE;
  Plan chosen;
  return (tw_select(&args, &unsplit, &chosen) == TW_SUCCESS ? chosen : plan).workspace_bytes;
}

int64_t sum_of(const auto& counts) {
  int64_t sum = 0;
  for (const auto& [key, count] : counts) sum += count;
  return sum;
}

}  // namespace

void Tally::add(const Case& product, const Gemm& args, const Plan& plan) {
  ++of_kernels_[plan.kernel];
  if (plan.kernel == nullptr) return;
  const Ran ran{product, plan, bytes_of_copies(args, plan),
                bytes_of_copies(with_any_workspace(args), plan)};
  for (const Trait& trait : kTraits) {
    if (trait.is_of(ran)) ++of_traits_[trait.name][plan.kernel];
  }
}

void Tally::print(std::ostream& out, const std::vector<const tw_kernel*>& kernels) const {
  const auto row = [&](int64_t count, const std::string& what) -> std::ostream& {
    return out << std::setw(9) << count << "  " << what;
  };
  const auto cases_of = [&](const tw_kernel* kernel) {
    return of_kernels_.contains(kernel) ? of_kernels_.at(kernel) : 0;
  };
  row(sum_of(of_kernels_), "cases, at least ") << cases_of(std::ranges::min(kernels, {}, cases_of))
                                               << " on each of " << kernels.size() << " kernels\n";
  row(cases_of(nullptr), "with nothing to multiply\n");
  for (const Trait& trait : kTraits) {
    if (!of_traits_.contains(trait.name)) continue;
    const Counts& counts = of_traits_.at(trait.name);
    row(sum_of(counts), trait.name) << ", on " << counts.size() << " kernels\n";
  }
  for (const auto& [reason, count] : refusals_) row(count, "more were refused: " + reason + "\n");
}

testing::AssertionResult Tally::reached_all(const std::vector<const tw_kernel*>& kernels) const {
  std::string missed;
  for (const tw_kernel* kernel : kernels) {
    if (!of_kernels_.contains(kernel)) missed.append("\n  ").append(kernel->name);
  }
  for (const Trait& trait : kTraits) {
    const auto is_open = [&](const tw_kernel* kernel) { return trait.is_open_to(*kernel); };
    if (std::ranges::any_of(kernels, is_open) && !of_traits_.contains(trait.name)) {
      missed.append("\n  ").append(trait.name);
    }
  }
  return testing::AssertionResult(missed.empty()) << "no case reached:" << missed;
}

}  // namespace tilewright::test
