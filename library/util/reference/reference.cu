#include <algorithm>

#include "tilewright/util/cuda_error.hpp"
#include "tilewright/util/reference.hpp"
#include "util/compare/comparison.cuh"
#include "util/cuda/findings.hpp"
#include "util/cuda/grid.cuh"
#include "util/matrix/checks.hpp"
#include "util/matrix/elements.hpp"
#include "util/reference/call.hpp"
#include "util/reference/epilogue.hpp"
#include "util/reference/tile_product.cuh"

namespace tilewright::util {
namespace {

constexpr int kMostResults = 16;  // In one launch.

// From here on, the worst that a run's own rounding can do is an eighth of the bound.
constexpr int64_t kLeastDepthForRuns = 1024;

__device__ Comparison findings[kMostResults * kMostBlocks];  // Of each block in each result.

struct Problem {
  Factor a[2], b[2];  // For each branch of the epilogue.
  MatrixView c;
  MatrixView results[kMostResults];
  int result_count;
  bool compare;  // Or else the results are written.
  Part part;
  int64_t down, across, tiles;  // Of the part.
  unsigned blocks;              // Of the largest part's launch.
  Value alpha, beta;
  Tolerance tolerance;
  SumErrors errors;
  Epilogue epilogue;
  float* amax;
};
static_assert(sizeof(Problem) <= 4096, "older GPUs take no more parameters");

// An element of D.
struct Expected {
  PairSum real, imag;
  double doubt;  // What a kernel's arithmetic may cost it, before it is rounded.
};

constexpr tw_type input_of(const Problem& problem) { return problem.a[0].matrix.layout.type; }

__device__ double size_of(const Value& value) { return fabs(value.real) + fabs(value.imag); }

// Bits that were multiplied as signs give k, less twice the count of those that differ.
__device__ double integer_sum(const Problem& problem, double sum) {
  const Factor& a = problem.a[0];
  return a.as_signs ? (static_cast<double>(a.matrix.layout.columns) - sum) / 2 : sum;
}

__device__ Expected of_integers(const Problem& problem, double sum, double c) {
  const tw_type output = problem.results[0].layout.type;
  const double alpha = problem.alpha.real;
  const double beta = problem.beta.real;
  sum = integer_sum(problem, sum);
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
                           const Value& c) {
  if (is_integer(input_of(problem))) return of_integers(problem, real.sum.high, c.real);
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
  const bool must_be_exact =
      problem.tolerance == Tolerance::kExact && !is_smooth(problem.epilogue.activation);
  if (must_be_exact || !isfinite(exact)) return {1, wrong, wrong, {}};
  if (is_integer(type)) {
    if (round_to(type, exact - doubt) <= got && got <= round_to(type, exact + doubt)) return {};
  } else {
    const Precision output = precision_of(type);
    wrong.expected = exact;
    wrong.bound = doubt + output.roundoff * fabs(exact) + output.tiny;
    if (fabs(got - exact - expected.low) <= wrong.bound) return {};
  }
  return {1, wrong, wrong, {}};
}

using Products = Product[2][kOwn * kOwn];  // A thread's, for each branch.

__device__ Finished through_epilogue(const Problem& problem, const Products& products, int own,
                                     double c, const Place& at) {
  const auto sum_of = [&](int branch) {
    const auto [sum, magnitude] = products[branch][own];
    if (is_integer(input_of(problem))) return of_integer_sum(integer_sum(problem, sum.high));
    const double doubt = problem.errors.relative * magnitude + problem.errors.absolute;
    return within(problem.tolerance == Tolerance::kExact || magnitude == 0 ? 0 : doubt, sum.high);
  };
  return finish_element(problem.epilogue, sum_of, c, at);
}

__device__ Expected through_f64_epilogue(const Problem& problem, const Expected& product,
                                         const Place& at) {
  const double doubt = problem.tolerance == Tolerance::kExact ? 0 : product.doubt;
  const InF64 result = finish_in_f64(problem.epilogue, {product.real.high, doubt}, at);
  return {{0, result.value}, {}, result.doubt};
}

// Magnitudes are in the order of these numbers, with NaN last.
__host__ __device__ unsigned rank_of(float magnitude) {
  return std::isnan(magnitude) ? 0x7fffffffU : reinterpreted<unsigned>(fabsf(magnitude));
}

__host__ __device__ float larger(float magnitude, float other) {
  return rank_of(magnitude) < rank_of(other) ? other : magnitude;
}

__host__ __device__ void raise_bounds(AmaxBounds& whole, const AmaxBounds& part) {
  whole = {larger(whole.least, part.least), larger(whole.most, part.most)};
}

__device__ void raise_to(float& largest, float magnitude) {
  atomicMax(reinterpret_cast<unsigned*>(&largest), rank_of(magnitude));
}

template <class Sum>
__device__ void finish(const Problem& problem, int index, const Place& tile,
                       const Products& products) {
  const MatrixView& d = problem.results[index];
  const tw_type input = input_of(problem);
  const auto [first, size] = problem.part;
  const bool has_epilogue = kTakesEpilogues<Sum> && problem.epilogue.applies;
  Comparison found{};
#pragma unroll 1
  for (int own = 0; own < kOwn * kOwn; ++own) {
    const Place at{tile.row + own_row(own), tile.column + own_column(own), tile.batch};
    if (own_row(own) >= tile_rows(input)) continue;
    if (at.row >= first.row + size.row || at.column >= first.column + size.column) continue;
    const Value c = is_zero(problem.beta) ? Value{} : load(problem.c, at);
    Expected expected{};
    Finished finished{};
    if (has_epilogue) {
      finished = through_epilogue(problem, products, own, c.real, at);
      expected.real.high = saturated(d.layout.type, finished.result.value);
      const auto [value, low, high, may_be_nan] = finished.magnitude;
      raise_bounds(found.amax,
                   {problem.compare ? low : static_cast<float>(value), may_be_nan ? NAN : high});
    } else {
      const Product imag = is_complex(input) ? products[0][own + kOwn / 2] : Product{};
      expected = expect(problem, products[0][own], imag, c);
      if (!kTakesEpilogues<Sum> && problem.epilogue.applies_in_f64) {
        expected = through_f64_epilogue(problem, expected, at);
      }
    }
    if (!problem.compare) {
      store(d, at, {expected.real.high, expected.imag.high});
      continue;
    }
    const Value got = load(d, at);
    Comparison outcome = has_epilogue
                             ? compare_result(got.real, finished.result, d.layout.type, at)
                             : judge(problem, expected.real, expected.doubt, got.real, at, false);
    if (is_complex(input)) {
      outcome =
          worse_part(outcome, judge(problem, expected.imag, expected.doubt, got.imag, at, true));
    }
    join(found, outcome);
  }
  Comparison& of_block = findings[index * problem.blocks + blockIdx.x];
  if (has_epilogue && problem.amax != nullptr) {
    raise_to(problem.compare ? of_block.amax.least : *problem.amax, found.amax.least);
    if (problem.compare) raise_to(of_block.amax.most, found.amax.most);
  }
  report(of_block, found);
}

template <class Sum>
__global__ void __launch_bounds__(kThreads) reference(const Problem problem) {
  const Place first = problem.part.first;
  const int branches = kTakesEpilogues<Sum> ? problem.epilogue.branch_count : 1;
  for (int64_t index = blockIdx.x; index < problem.tiles; index += gridDim.x) {
    const Place tile{first.row + index % problem.down * tile_rows(input_of(problem)),
                     first.column + index / problem.down % problem.across * kTile,
                     first.batch + index / problem.down / problem.across};
    Products products;
#pragma unroll 1
    for (int branch = 0; branch < branches; ++branch) {
      multiply<Sum>(problem.a[branch], problem.b[branch], tile, products[branch]);
    }
    for (int result = 0; result < problem.result_count; ++result) {
      finish<Sum>(problem, result, tile, products);
    }
  }
}

MatrixView checked(const MatrixView& matrix) {
  static_cast<void>(matrix.layout.bytes());  // Refuses unknown types and impossible sizes.
  return matrix;
}

void set_factors(Problem& problem, int branch, const tw_gemm_args& args) {
  const Operands operands = operands_of(args);
  const bool by_xor = args.a.type == TW_B1 && args.arithmetic != TW_ARITHMETIC_AND;
  const Branch& own = problem.epilogue.branches[branch];
  problem.a[branch] = {checked(operands.a), true, by_xor, own.a_blocks};
  problem.b[branch] = {checked(operands.b), false, by_xor, own.b_blocks};
  Layout& transposed = problem.b[branch].matrix.layout;
  std::swap(transposed.rows, transposed.columns);
  transposed.order = order_of(TW_OP_T, transposed.order);
  if (is_zero(problem.alpha)) problem.a[branch].matrix.layout.columns = 0;
}

Problem problem_of(const tw_gemm_args& args) {
  const auto [a, b, c, d] = operands_of(args);
  const Scalars scalars = scalars_of(args);
  const tw_type input = a.layout.type;
  require(elements_per_byte(d.layout.type) == 1, "the elements of D must be whole bytes");
  require(input != TW_S32 || is_zero(scalars.alpha), "s32 is a type of results, not of A and B");
  require(is_complex(input) == is_complex(b.layout.type) &&
              is_complex(input) == is_complex(d.layout.type),
          "A, B and D must be all real or all complex");

  Problem problem{};
  problem.alpha = scalars.alpha;
  problem.beta = scalars.beta;
  problem.errors = errors_of_sums(args);
  problem.epilogue = epilogue_of(args, scalars);
  problem.amax = args.amax;
  set_factors(problem, 0, args);
  if (problem.epilogue.branch_count == 2) set_factors(problem, 1, gate_product(args));
  if (!is_zero(problem.beta)) problem.c = checked(c);  // Or else it may be anything.
  return problem;
}

void set_part(Problem& problem, const Part& part) {
  problem.part = part;
  problem.down = divide_up(part.size.row, tile_rows(input_of(problem)));
  problem.across = divide_up(part.size.column, kTile);
  problem.tiles = problem.down * problem.across * part.size.batch;
}

void launch(Problem problem, const std::vector<Part>& parts, tw_stream stream) {
  const Layout& a = problem.a[0].matrix.layout;
  const bool wide = part_of(a.type) == TW_F64 || problem.b[0].matrix.layout.type == TW_F64;
  const auto of_wide = a.columns < kLeastDepthForRuns ? reference<PairSum> : reference<RunSum>;
  const auto kernel = wide ? of_wide : reference<PlainSum>;
  for (const Part& part : parts) {
    set_part(problem, part);
    kernel<<<blocks_for(problem.tiles, 1), kThreads, 0, stream>>>(problem);
    check_cuda(cudaGetLastError(), "the reference product");
  }
}

void launch_and_gather(Problem problem, const std::vector<Part>& parts, tw_stream stream,
                       Comparison* outcomes) {
  for (const Part& part : parts) {
    set_part(problem, part);
    problem.blocks = std::max(problem.blocks, blocks_for(problem.tiles, 1));
  }
  const size_t blocks = problem.blocks;
  const std::vector<Comparison> found =
      gather("the reference product", findings, problem.result_count * blocks, stream,
             [&] { launch(problem, parts, stream); });
  for (size_t i = 0; i < found.size(); ++i) {
    join(outcomes[i / blocks], found[i]);
    raise_bounds(outcomes[i / blocks].amax, found[i].amax);
  }
}

}  // namespace

bool AmaxBounds::admit(float after, float before) const {
  return !(after < 0) && rank_of(larger(least, before)) <= rank_of(after) &&
         rank_of(after) <= rank_of(larger(most, before));
}

std::vector<Comparison> compare_with_reference(const tw_gemm_args& args,
                                               const std::vector<tw_matrix>& results,
                                               Tolerance tolerance) {
  Problem problem = problem_of(args);
  problem.compare = true;
  problem.tolerance = tolerance;
  if (tolerance == Tolerance::kWorstCase) problem.errors.relative = worst_relative_error(args);
  std::vector<Comparison> outcomes(results.size());
  MatrixView d = operands_of(args).d;
  const std::vector<Part> parts = parts_of(args);
  for (size_t first = 0; first < results.size() && !parts.empty(); first += kMostResults) {
    problem.result_count = static_cast<int>(std::min<size_t>(results.size() - first, kMostResults));
    for (int i = 0; i < problem.result_count; ++i) {
      const tw_matrix& result = results[first + i];
      d.data = result.data;
      d.layout.ld = result.ld;
      d.layout.batch_stride = d.indirect ? 0 : result.batch_stride;
      problem.results[i] = checked(d);
    }
    launch_and_gather(problem, parts, args.stream, &outcomes[first]);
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
  launch(problem, parts_of(args), args.stream);
}

}  // namespace tilewright::util
