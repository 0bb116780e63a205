#include <algorithm>

#include "checks.hpp"
#include "comparison.cuh"
#include "elements.hpp"
#include "findings.hpp"
#include "grid.cuh"
#include "places.hpp"
#include "scalars.hpp"
#include "tile_product.cuh"
#include "tilewright/util/cuda_error.hpp"
#include "tilewright/util/reference.hpp"

namespace tilewright::util {
namespace {

constexpr int kMostResults = 16;  // In one launch.

// From here on, the worst that a run's own rounding can do is an eighth of the bound.
constexpr int64_t kLeastDepthForRuns = 1024;

__device__ Comparison findings[kMostResults * kMostBlocks];  // Of each block in each result.

struct Problem {
  Factor a, b;
  MatrixView c;
  MatrixView results[kMostResults];
  int result_count;
  bool compare;  // Or else the results are written.
  int64_t down, across, tiles;
  Value alpha, beta;
  Tolerance tolerance;
  SumErrors errors;
};

// An element of D.
struct Expected {
  PairSum real, imag;
  double doubt;  // What a kernel's arithmetic may cost it, before it is rounded.
};

__device__ double size_of(const Value& value) { return fabs(value.real) + fabs(value.imag); }

__device__ Expected of_integers(const Problem& problem, double sum, double c) {
  const tw_type output = problem.results[0].layout.type;
  const double alpha = problem.alpha.real;
  const double beta = problem.beta.real;
  if (problem.a.as_signs) sum = (static_cast<double>(problem.a.matrix.layout.columns) - sum) / 2;
  const double doubt = 4 * precision_of(TW_F32).roundoff * (fabs(alpha * sum) + fabs(beta * c));
  return {{0, scale_integers(output, alpha, sum, beta, c)}, {}, output == TW_S32 ? 0 : doubt};
}

// One part of `alpha * sum + beta * c`; `turned` is that of the same times i.
__device__ PairSum combine(const Problem& problem, const PairSum& sum, const PairSum& turned_sum,
                           double c, double turned_c) {
  PairSum value;
  value.add(problem.alpha.real, sum);
  value.add(problem.beta.real, c);
  if (problem.alpha.imag != 0) value.add(problem.alpha.imag, turned_sum);
  if (problem.beta.imag != 0) value.add(problem.beta.imag, turned_c);
  value.normalise();
  return value;
}

__device__ Expected expect(const Problem& problem, const Product& real, const Product& imag,
                           const Place& at) {
  const Value c = is_zero(problem.beta) ? Value{} : load(problem.c, at);
  if (is_integer(problem.a.matrix.layout.type)) return of_integers(problem, real.sum.high, c.real);
  const double magnitude = size_of(problem.alpha) * (real.magnitude + imag.magnitude) +
                           size_of(problem.beta) * size_of(c);
  return {combine(problem, real.sum, {-imag.sum.low, -imag.sum.high}, c.real, -c.imag),
          combine(problem, imag.sum, real.sum, c.imag, c.real),
          problem.errors.relative * magnitude + size_of(problem.alpha) * problem.errors.absolute};
}

__device__ Comparison judge(const Problem& problem, const PairSum& expected, double doubt,
                            double got, const Place& at, bool imaginary) {
  const tw_type type = problem.results[0].layout.type;
  const double exact = expected.high;
  Mismatch wrong{at.batch, at.row, at.column, got, round_to(type, exact), 0, imaginary};
  if (got == wrong.expected || (isnan(got) && isnan(exact))) return {};
  if (problem.tolerance == Tolerance::kExact || !isfinite(exact)) return {1, wrong, wrong};
  if (is_integer(type)) {
    if (round_to(type, exact - doubt) <= got && got <= round_to(type, exact + doubt)) return {};
  } else {
    const Precision output = precision_of(type);
    wrong.expected = exact;
    wrong.bound = doubt + output.roundoff * fabs(exact) + output.tiny;
    if (fabs(got - exact - expected.low) <= wrong.bound) return {};
  }
  return {1, wrong, wrong};
}

__device__ void finish(const Problem& problem, int index, const Place& tile,
                       const Product* products) {
  const MatrixView& d = problem.results[index];
  const tw_type input = problem.a.matrix.layout.type;
  Comparison found{};
#pragma unroll 1
  for (int own = 0; own < kOwn * kOwn; ++own) {
    const Place at{tile.row + own_row(own), tile.column + own_column(own), tile.batch};
    if (own_row(own) >= tile_rows(input)) continue;
    if (at.row >= d.layout.rows || at.column >= d.layout.columns) continue;
    const Product imag = is_complex(input) ? products[own + kOwn / 2] : Product{};
    const Expected expected = expect(problem, products[own], imag, at);
    if (!problem.compare) {
      store(d, at, {expected.real.high, expected.imag.high});
      continue;
    }
    const Value got = load(d, at);
    Comparison outcome = judge(problem, expected.real, expected.doubt, got.real, at, false);
    if (is_complex(input)) {
      outcome =
          worse_part(outcome, judge(problem, expected.imag, expected.doubt, got.imag, at, true));
    }
    join(found, outcome);
  }
  report(findings[index * gridDim.x + blockIdx.x], found);
}

template <class Sum>
__global__ void __launch_bounds__(kThreads) reference(const Problem problem) {
  for (int64_t index = blockIdx.x; index < problem.tiles; index += gridDim.x) {
    const Place tile{index % problem.down * tile_rows(problem.a.matrix.layout.type),
                     index / problem.down % problem.across * kTile,
                     index / problem.down / problem.across};
    Product products[kOwn * kOwn];
    multiply<Sum>(problem.a, problem.b, tile, products);
    for (int result = 0; result < problem.result_count; ++result) {
      finish(problem, result, tile, products);
    }
  }
}

MatrixView checked(const MatrixView& matrix) {
  static_cast<void>(matrix.layout.bytes());  // Refuses unknown types and impossible sizes.
  return matrix;
}

Problem problem_of(const tw_gemm_args& args) {
  const auto [a, b, c, d] = operands_of(args);
  const auto [alpha, beta] = scalars_of(args);
  const tw_type input = a.layout.type;
  require(elements_per_byte(d.layout.type) == 1, "the elements of D must be whole bytes");
  require(input != TW_S32 || is_zero(alpha), "s32 is a type of results, not of A and B");
  require(is_complex(input) == is_complex(b.layout.type) &&
              is_complex(input) == is_complex(d.layout.type),
          "A, B and D must be all real or all complex");

  const bool by_xor = input == TW_B1 && args.arithmetic != TW_ARITHMETIC_AND;
  Problem problem{};
  problem.a = {checked(a), true, by_xor};
  problem.b = {checked(b), false, by_xor};
  Layout& transposed = problem.b.matrix.layout;
  std::swap(transposed.rows, transposed.columns);
  transposed.order = order_of(TW_OP_T, transposed.order);
  if (is_zero(alpha)) problem.a.matrix.layout.columns = 0;
  if (!is_zero(beta)) problem.c = checked(c);  // Or else it may be anything.
  problem.down = divide_up(args.m, tile_rows(input));
  problem.across = divide_up(args.n, kTile);
  problem.tiles = problem.down * problem.across * d.layout.batches;
  problem.alpha = alpha;
  problem.beta = beta;
  problem.errors = errors_of_sums(args);
  return problem;
}

void launch(const Problem& problem, tw_stream stream) {
  const Layout& a = problem.a.matrix.layout;
  const bool wide = part_of(a.type) == TW_F64 || problem.b.matrix.layout.type == TW_F64;
  const auto of_wide = a.columns < kLeastDepthForRuns ? reference<PairSum> : reference<RunSum>;
  const auto kernel = wide ? of_wide : reference<PlainSum>;
  kernel<<<blocks_for(problem.tiles, 1), kThreads, 0, stream>>>(problem);
  check_cuda(cudaGetLastError(), "the reference product");
}

void launch_and_gather(const Problem& problem, tw_stream stream, Comparison* outcomes) {
  const size_t blocks = blocks_for(problem.tiles, 1);
  const std::vector<Comparison> parts =
      gather(findings, problem.result_count * blocks, stream, [&] { launch(problem, stream); });
  for (size_t i = 0; i < parts.size(); ++i) join(outcomes[i / blocks], parts[i]);
}

}  // namespace

std::vector<Comparison> compare_with_reference(const tw_gemm_args& args,
                                               const std::vector<tw_matrix>& results,
                                               Tolerance tolerance) {
  Problem problem = problem_of(args);
  problem.compare = true;
  problem.tolerance = tolerance;
  std::vector<Comparison> outcomes(results.size());
  MatrixView d = operands_of(args).d;
  for (size_t first = 0; first < results.size() && problem.tiles != 0; first += kMostResults) {
    problem.result_count = static_cast<int>(std::min<size_t>(results.size() - first, kMostResults));
    for (int i = 0; i < problem.result_count; ++i) {
      const tw_matrix& result = results[first + i];
      d.data = result.data;
      d.layout.ld = result.ld;
      d.layout.batch_stride = d.indirect ? 0 : result.batch_stride;
      problem.results[i] = checked(d);
    }
    launch_and_gather(problem, args.stream, &outcomes[first]);
  }
  return outcomes;
}

Comparison compare_with_reference(const tw_gemm_args& args, Tolerance tolerance) {
  return compare_with_reference(args, {args.d}, tolerance).front();
}

void reference_gemm(const tw_gemm_args& args) {
  Problem problem = problem_of(args);
  problem.results[0] = checked(operands_of(args).d);
  problem.result_count = 1;
  if (problem.tiles != 0) launch(problem, args.stream);
}

}  // namespace tilewright::util
