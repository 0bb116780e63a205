#include "sweep.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <stdexcept>

#include "extra_sweep.hpp"
#include "random_problems.hpp"
#include "text.hpp"
#include "tilewright/util/matrix.hpp"
#include "workload.hpp"

namespace tilewright::profiler {
namespace {

// Each problem with each value of one field. The values change more slowly than the problems.
template <class Value>
void multiply_by(const std::vector<Value>& values, Value Problem::* field,
                 std::vector<Problem>& problems) {
  std::vector<Problem> product;
  for (const Value value : values) {
    for (const Problem& problem : problems) product.emplace_back(problem).*field = value;
  }
  problems = std::move(product);
}

// Those of --arithmetic that the type has, each once.
std::vector<tw_arithmetic> arithmetics_for(tw_type input, const Options& options) {
  std::vector<tw_arithmetic> suited;
  for (const tw_arithmetic one : options.arithmetics) {
    if (suits(one, input) && !contains(suited, one)) suited.push_back(one);
  }
  return suited;
}

bool allows(const OperandFilters& filters, tw_type type, tw_order order) {
  return filters.empty() || std::ranges::any_of(filters, [&](const OperandFilter& filter) {
           return filter.type.value_or(type) == type && filter.order.value_or(order) == order;
         });
}

// The kernel's types and layout, with no sizes yet. A row-major D swaps the roles of A and B.
Problem kind_of(const tw_kernel& kernel, tw_order order) {
  Problem kind = {"",          0,          0, 0, kernel.a_type, kernel.b_type, kernel.d_type,
                  kernel.op_a, kernel.op_b};
  kind.order = order;
  if (order == TW_ROW_MAJOR) {
    std::swap(kind.a_type, kind.b_type);
    std::swap(kind.op_a, kind.op_b);
  }
  kind.sum_in(kernel.accumulator);
  kind.arithmetic = kernel.arithmetic;
  return kind;
}

bool names(const OperandFilters& filters, tw_order order) {
  return std::ranges::any_of(filters, [&](const OperandFilter& one) { return one.order == order; });
}

// The kernel's own, and the other too if a flag names it.
std::vector<tw_op> ops_asked_for(tw_op own, const OperandFilters& filters, tw_order order) {
  const tw_op other = op_that(!transposes(own), false);
  if (names(filters, util::order_of(other, order))) return {own, other};
  return {own};
}

// Whether problems take on the gate, groups, block scales or formula that a kernel requires.
enum class Variants { kAsFlagsSay, kAsKernelsNeed };

// Those that the kernel serves, of its own kind and the others that are asked for.
std::vector<Problem> kinds_served_by(const tw_kernel& kernel, tw_order order,
                                     const Options& options, Variants variants) {
  Problem own = kind_of(kernel, order);
  if (variants == Variants::kAsFlagsSay) own = own.plain();
  std::vector<Problem> kinds = {own};
  multiply_by(ops_asked_for(own.op_a, options.a, order), &Problem::op_a, kinds);
  multiply_by(ops_asked_for(own.op_b, options.b, order), &Problem::op_b, kinds);
  const std::vector<tw_arithmetic> arithmetics = arithmetics_for(own.a_type, options);
  if (!arithmetics.empty()) multiply_by(arithmetics, &Problem::arithmetic, kinds);
  kinds = with_extras(kinds, options);
  for (Problem& kind : kinds) {
    if (variants == Variants::kAsKernelsNeed) adopt_variants(kernel, options, kind);
  }
  drop_contradictions(kinds);
  std::erase_if(kinds, [&](const Problem& kind) { return !kind.fits(kernel); });
  return kinds;
}

std::vector<tw_order> orders_of_d(const Options& options) {
  if (names(options.c, TW_ROW_MAJOR) || names(options.d, TW_ROW_MAJOR)) {
    return {TW_COLUMN_MAJOR, TW_ROW_MAJOR};
  }
  return {TW_COLUMN_MAJOR};
}

bool is_allowed(const Problem& kind, const Options& options) {
  return allows(options.a, kind.a_type, util::order_of(kind.op_a, kind.order)) &&
         allows(options.b, kind.b_type, util::order_of(kind.op_b, kind.order)) &&
         allows(options.c, kind.d_type, kind.order) && allows(options.d, kind.d_type, kind.order);
}

std::vector<Problem> kinds_of(const Kernels& kernels, const Options& options, Variants variants) {
  std::vector<Problem> kinds;
  std::set<std::string> offered;
  for (const tw_order order : orders_of_d(options)) {
    for (const tw_kernel* kernel : kernels) {
      for (const Problem& kind : kinds_served_by(*kernel, order, options, variants)) {
        if (is_allowed(kind, options) && !contains(kinds, kind)) kinds.push_back(kind);
      }
      const auto [a, b, d] = kind_of(*kernel, order).operand_names();
      std::string flags = fmt::format("--A={} --B={} --D={}", a, b, d);
      if (kernel->arithmetic != TW_ARITHMETIC_DEFAULT) {
        flags += fmt::format(" --arithmetic={}", tw_arithmetic_name(kernel->arithmetic));
      }
      offered.insert(flags + variants_in_words(*kernel));
    }
  }
  if (kinds.empty() && variants == Variants::kAsFlagsSay) {
    return kinds_of(kernels, options, Variants::kAsKernelsNeed);
  }
  if (kinds.empty()) {
    std::string extras;
    for (const ExtraFlag& flag : options.extras) extras += fmt::format("--{}, ", flag.field->name);
    throw std::runtime_error(
        fmt::format("{}--A, --B, --C, --D and --arithmetic fit none of the chosen kernels. C is "
                    "always like D, and they have:\n  {}",
                    extras, fmt::join(offered, "\n  ")));
  }
  return kinds;
}

// The problems that leave the arithmetic open get each one that is asked for.
std::vector<Problem> in_arithmetics(const std::vector<Problem>& problems, const Options& options) {
  std::vector<Problem> all;
  for (const Problem& problem : problems) {
    const std::vector<tw_arithmetic> asked = arithmetics_for(problem.a_type, options);
    std::vector<Problem> own = {problem};
    if (problem.arithmetic == TW_ARITHMETIC_DEFAULT && !asked.empty()) {
      multiply_by(asked, &Problem::arithmetic, own);
    }
    std::ranges::copy(own, std::back_inserter(all));
  }
  return all;
}

// Whoever chooses only kernels with unusual sums or variants for a problem means it to have them.
void adapt_to(const Kernels& chosen, const Options& options, Problem& problem) {
  if (std::ranges::any_of(chosen, [&](auto* kernel) { return problem.fits(*kernel); })) return;
  for (const tw_kernel* kernel : chosen) {
    Problem adapted = problem;
    if (options.arithmetics.empty()) {
      if (adapted.accumulator == TW_TYPE_DEFAULT) adapted.sum_in(kernel->accumulator);
      if (adapted.arithmetic == TW_ARITHMETIC_DEFAULT) adapted.arithmetic = kernel->arithmetic;
    }
    adopt_variants(*kernel, options, adapted);
    if (!settle(adapted).empty() || !adapted.fits(*kernel)) continue;
    problem = adapted;
    return;
  }
}

std::vector<Problem> conjugated(const std::vector<Problem>& problems, const Options& options) {
  std::vector<Problem> all;
  for (const Problem& problem : problems) {
    if (!util::is_complex(problem.a_type)) {
      all.push_back(problem);
      continue;
    }
    for (const Conjugation which : options.conjugations) {
      Problem& one = all.emplace_back(problem);
      one.op_a = op_that(transposes(one.op_a), conjugates_a(which));
      one.op_b = op_that(transposes(one.op_b), conjugates_b(which));
    }
  }
  return all;
}

std::vector<Problem> swept_problems(const Kernels& kernels, const Options& options) {
  const bool random = options.random_count > 0;
  const Variants variants =
      options.kernels.narrows() ? Variants::kAsKernelsNeed : Variants::kAsFlagsSay;
  std::vector<Problem> problems =
      conjugated(random ? with_extras(in_arithmetics(random_problems(options), options), options)
                        : kinds_of(kernels, options, variants),
                 options);
  double count = static_cast<double>(problems.size());
  for (const size_t length :
       {options.m.size(), options.n.size(), options.k.size(), options.alphas.size(),
        options.betas.size(), options.batch_counts.size(), options.batchings.size()}) {
    count *= static_cast<double>(length);
  }
  if (count > kMostProblems) {
    throw std::runtime_error(
        fmt::format("the sweep has {:.0f} problems, and the limit is {}", count, kMostProblems));
  }
  if (!random) {
    multiply_by(options.m, &Problem::m, problems);
    multiply_by(options.n, &Problem::n, problems);
    multiply_by(options.k, &Problem::k, problems);
  }
  multiply_by(options.alphas, &Problem::alpha, problems);
  multiply_by(options.betas, &Problem::beta, problems);
  multiply_by(options.batch_counts, &Problem::batches, problems);
  multiply_by(options.batchings, &Problem::batching, problems);
  return problems;
}

}  // namespace

Kernels kernels_for_operands(const Kernels& kernels, const Options& options) {
  const std::vector<Problem> kinds = options.workloads.empty() && options.random_count == 0
                                         ? kinds_of(kernels, options, Variants::kAsKernelsNeed)
                                         : gather_problems(kernels, options);
  Kernels serving = kernels;
  std::erase_if(serving, [&](const tw_kernel* kernel) {
    return std::ranges::none_of(kinds, [&](const Problem& kind) { return kind.fits(*kernel); });
  });
  if (serving.empty()) {
    throw std::runtime_error("none of the chosen kernels has the types and layout of a problem");
  }
  return serving;
}

std::vector<Problem> gather_problems(const Kernels& kernels, const Options& options) {
  std::vector<Problem> problems;
  for (const std::string& path : options.workloads) {
    std::ranges::copy(in_arithmetics(read_workload(path), options), std::back_inserter(problems));
  }
  problems =
      options.workloads.empty() ? swept_problems(kernels, options) : with_extras(problems, options);
  const std::string contradiction = drop_contradictions(problems);
  // A sweep multiplies lists blindly, but every row of a workload is meant.
  if (!contradiction.empty() && (problems.empty() || !options.workloads.empty())) {
    throw std::runtime_error(contradiction);
  }
  for (Problem& problem : problems) {
    if (options.kernels.narrows()) adapt_to(kernels, options, problem);
    problem.without_c = options.without_c;
    problem.constant = options.constant;
    problem.determinism = options.batch_invariant ? TW_BATCH_INVARIANT : TW_REPEATABLE;
    problem.sm_limit = options.sm_limit;
    problem.fill = {options.distribution, options.seed};
  }
  return problems;
}

}  // namespace tilewright::profiler
