/** @file
 * Reference products, and the comparison of a result with one.
 *
 * The references share no code with the library's kernels. The one on the device sums in f64, or in
 * pairs of f64 for f64 and cf64 inputs. It honours every field and default of tw_gemm_args, has no
 * limit on sizes, and assumes that the arguments are valid.
 *
 * Both round tf32 inputs to the nearest, ties away from zero, and wrap integer sums modulo 2^32. An
 * s32 result wraps likewise. A plain s8 or u8 one is `fma(beta, c, alpha * float(sum))`, rounded().
 * Results in fp8 saturate.
 *
 * Scalars on the device and the ends of groups are read first, which waits for `args.stream`.
 * Tokens from the last end on are neither judged nor written.
 */
#pragma once

#include <complex>
#include <vector>

#include "tilewright/util/compare.hpp"
#include "tilewright/util/matrix.hpp"

namespace tilewright::util {

/** How near an element d must be to the reference r. NaN matches NaN, and nothing else.
 *
 * With an epilogue, an fp8 result or a float result of integers, the tolerance says only how far
 * the sum may be off. That interval is carried through the f32 steps, each of which may round once,
 * and d must lie between its rounded ends. Smooth activations may add their stated error, a
 * formula's other functions 2^-20 of their result, and a quotient 2^-22. Steps that are exact add
 * nothing.
 *
 * The bias and the activation of an f64 product are f64 steps. The bound of the product grows by
 * their roundings, and by twice the stated error of a smooth activation, because the reference
 * computes that in f64 too.
 */
enum class Tolerance {
  /** d is r rounded once to D's type; +0 and -0 are alike. For data whose sums are exact. */
  kExact,

  /** d is exact, or within the rounding error of a sum of terms whose mean is zero:
   *
   *     |d - r| <= relative (|alpha| sum|a||b| + |beta||c|) + |alpha| absolute + u |r| + tiny
   *
   * `relative` and `absolute` are those of errors_of_sums(), and u and tiny are the precision_of()
   * D's type. Errors in terms of one sign grow faster with k: those need kWorstCase.
   *
   * Each part of a complex element is judged so, with |x| as |real| + |imaginary|. An s32 result
   * must be exact. An 8-bit one may round either way where f32's own errors leave that in doubt.
   */
  kBounded,

  /** The same with worst_relative_error() as `relative`, which holds for terms of any sign and
     size. Subnormal inputs may pass it. */
  kWorstCase
};

/** What the arithmetic of a product may cost. All are 0 for integers. */
struct SumErrors {
  double roundoff; /**< Of one addition, where sums are shortest: 2^-13 for fp8's tensor cores. */
  double inputs; /**< Of one product, from rounding its inputs: 2^-9 for tf32, 2^-20 for tf32x3. */

  /** `(4 sqrt(k) + 4) u + inputs`, where u is the unit roundoff of f32 or f64, whichever adds last.
   * Sums in f16, and of fp8, add `16 roundoff`.
   */
  double relative;
  double absolute; /**< From underflow: k times the accumulator's smallest subnormal. */
};

/** The errors that the types, the arithmetic and the k of `args` allow. */
SumErrors errors_of_sums(const tw_gemm_args& args);

/** What takes the place of SumErrors::relative if every addition errs as much as it can. */
double worst_relative_error(const tw_gemm_args& args);

/** Compares `args.d` with the reference, on `args.stream`, and waits for the outcome.
 *
 * The reference is never stored, so it takes no memory. `args.c` must still hold what the product
 * read: after a product in place, point it at a copy, and likewise an input that is D.
 * What the call writes beside D is not read: the Comparison has bounds to judge it by.
 */
Comparison compare_with_reference(const tw_gemm_args& args, Tolerance tolerance);

/** Compares several results, each standing for `args.d` and of its type, with one reference. */
std::vector<Comparison> compare_with_reference(const tw_gemm_args& args,
                                               const std::vector<tw_matrix>& results,
                                               Tolerance tolerance);

/** Queues the reference on `args.stream`, and writes all that the call would. D is rounded once. */
void reference_gemm(const tw_gemm_args& args);

/** `alpha * a * b + beta * c` by three plain loops in long double. `c` is unused if beta is 0.
 *
 * The types of `a` and `b` say how they multiply. `output` matters only to integers, for which it
 * is s32 by default; other results are left unrounded.
 */
HostMatrix host_reference_gemm(std::complex<double> alpha, const HostMatrix& a, const HostMatrix& b,
                               std::complex<double> beta = 0, const HostMatrix& c = {},
                               tw_type output = TW_TYPE_DEFAULT,
                               tw_arithmetic arithmetic = TW_ARITHMETIC_DEFAULT);

/** The same for the product that `args` describes, with its epilogue.
 *
 * It downloads the operands, and writes nothing on the device. Tokens in no group give NaN.
 */
HostMatrix host_reference_gemm(const tw_gemm_args& args);

}  // namespace tilewright::util
