// The checks at the door.
#include <algorithm>

#include "runtime/error.hpp"
#include "runtime/overlap.hpp"
#include "runtime/problem.hpp"
#include "runtime/types.hpp"

namespace tilewright {
namespace {

// Far beyond any memory, and small enough that offsets in bits cannot overflow.
constexpr double kMostElements = 0x1p52;

void require_count(const char* name, int64_t value) {
  require(value >= 0, name, " is ", value, ", and must not be negative");
}

void require_enum(const char* name, int value, int last) {
  require(value >= 0 && value <= last, name, " is ", value, ", which is not one of its values");
}

tw_type admit_type(const char* name, tw_type type, tw_type otherwise) {
  if (type == TW_TYPE_DEFAULT) type = otherwise;
  require(type != TW_TYPE_DEFAULT, name, " is required");
  require(tw_type_name(type) != nullptr, name, " is ", type, ", which is not a tw_type");
  return type;
}

double admit_scalar(const char* name, const tw_scalar& scalar, double otherwise, tw_type sums) {
  if (scalar.source == TW_SCALAR_DEFAULT) {
    require(scalar.real == 0 && scalar.imag == 0, name,
            " has a value but no source: set it with tw_real()");
    return otherwise;
  }
  require(scalar.source == TW_SCALAR_VALUE, name, ".source is ", scalar.source,
          ", which is not one of its values");
  require(scalar.imag == 0, name, ".imag is ", scalar.imag, ", and must be 0 for real types");
  return sums == TW_F32 ? static_cast<float>(scalar.real) : scalar.real;
}

int64_t admit_batches(const tw_gemm_args& args) {
  require_enum("batching", args.batching, TW_BATCH_STRIDED);
  require_count("batch_count", args.batch_count);
  if (args.batching == TW_BATCH_STRIDED) return args.batch_count;
  require(args.batch_count <= 1, "batch_count is ", args.batch_count,
          ", but batching is not TW_BATCH_STRIDED");
  return 1;
}

Resources admit_resources(const tw_gemm_args& args, Purpose purpose) {
  require_enum("scratch", args.scratch, TW_SCRATCH_NONE);
  require_count("sm_limit", args.sm_limit);
  Resources resources{.scratch_limit = {},
                      .workspace = static_cast<std::byte*>(args.workspace),
                      .sm_limit = args.sm_limit,
                      .stream = args.stream};
  if (args.scratch == TW_SCRATCH_NONE) {
    resources.scratch_limit = 0;
  } else if (args.scratch == TW_SCRATCH_CALLER || args.workspace) {
    require(reinterpret_cast<uintptr_t>(args.workspace) % 16 == 0,
            "workspace is not aligned to 16 bytes");
    require(args.workspace || args.workspace_bytes == 0 || purpose == Purpose::kPlanning,
            "workspace is null, but workspace_bytes is ", args.workspace_bytes);
    resources.scratch_limit = args.workspace_bytes;
  }
  return resources;
}

// Adds the caller's pointer and strides to a matrix of which only the shape is known.
void locate(Matrix& matrix, const char* name, const tw_const_matrix& given, Purpose purpose) {
  const int64_t length = matrix.line_length();
  require(given.ld == 0 || given.ld >= length, name, ".ld is ", given.ld, ", less than the ",
          length, " elements that it must step over");
  require(given.batch_stride >= 0, name, ".batch_stride is ", given.batch_stride,
          ", and must not be negative");
  require(given.data || purpose == Purpose::kPlanning, name, ".data is null");
  const int64_t element = std::max<int64_t>(matrix.bytes(1), 1);
  require(reinterpret_cast<uintptr_t>(given.data) % element == 0, name,
          ".data is not aligned to its elements of ", element, " bytes");

  matrix.data = static_cast<std::byte*>(const_cast<void*>(given.data));
  matrix.ld = matrix.line_count() == 1 ? 0 : std::max(given.ld, length);
  matrix.batch_stride = matrix.batches == 1 ? 0 : given.batch_stride;
  const auto span = [](int64_t count, int64_t stride) {
    return static_cast<double>(count - 1) * static_cast<double>(stride);
  };
  const double one = span(matrix.line_count(), matrix.ld) + static_cast<double>(length);
  // Batches that overlap count in full, because their repacked copies would not overlap.
  const double apart = static_cast<double>(matrix.distinct_batches()) *
                       static_cast<double>(matrix.line_count()) * static_cast<double>(length);
  const double elements = std::max(span(matrix.batches, matrix.batch_stride) + one, apart);
  require(elements <= kMostElements, name, " spans ", elements, " elements, and the limit is 2^52");
}

void require_separate_output(const Problem& problem) {
  const Matrix& d = problem.d;
  require(!provably_overlap(d, problem.a), "d shares an element with a");
  require(!provably_overlap(d, problem.b), "d shares an element with b");
  require(problem.c == d || !provably_overlap(d, problem.c),
          "d shares an element with c, but is not the same matrix with the same strides");
  if (d.batches == 1) return;
  const auto batches = [&](Range range) { return d.block({0, d.rows}, {0, d.columns}, range); };
  require(d.batch_stride != 0 && !provably_overlap(batches({0, 1}), batches({1, d.batches - 1})),
          "d.batch_stride is ", d.batch_stride, ", so the batches of d share elements");
}

}  // namespace

Problem admit(const tw_gemm_args& args, Purpose purpose) {
  require_count("m", args.m);
  require_count("n", args.n);
  require_count("k", args.k);
  require_enum("order", args.order, TW_ROW_MAJOR);
  require_enum("op_a", args.op_a, TW_OP_C);
  require_enum("op_b", args.op_b, TW_OP_C);
  require_enum("constant", args.constant, TW_CONSTANT_BOTH);
  require_enum("determinism", args.determinism, TW_BATCH_INVARIANT);
  const int64_t batches = admit_batches(args);
  const auto shape = [&](tw_type type, int64_t rows, int64_t columns, tw_op op) {
    const bool row_major = (args.order == TW_ROW_MAJOR) == (op == TW_OP_N);
    return Matrix{nullptr, type, rows, columns, batches, row_major, 0, 0};
  };

  const tw_type input = admit_type("a.type", args.a.type, TW_TYPE_DEFAULT);
  const tw_type output = admit_type("d.type", args.d.type, input);
  const tw_type sums = admit_type("accumulator", args.accumulator, facts_of(input).accumulator);
  Problem problem{.a = shape(input, args.m, args.k, args.op_a),
                  .b = shape(admit_type("b.type", args.b.type, input), args.k, args.n, args.op_b),
                  .c = shape(output, args.m, args.n, TW_OP_N),
                  .d = shape(output, args.m, args.n, TW_OP_N),
                  .accumulator = sums,
                  .arithmetic = args.arithmetic,
                  .alpha = {admit_scalar("alpha", args.alpha, 1, sums), 0},
                  .beta = {admit_scalar("beta", args.beta, 0, sums), 0},
                  .flipped = false,
                  .batch_invariant = args.determinism == TW_BATCH_INVARIANT,
                  .resources = admit_resources(args, purpose)};
  if (args.k == 0) problem.alpha = {};  // Or a NaN in it would reach D.

  if (problem.multiplies()) {
    locate(problem.a, "a", args.a, purpose);
    locate(problem.b, "b", args.b, purpose);
    problem.a.constant = (args.constant & TW_CONSTANT_A) != 0;
    problem.b.constant = (args.constant & TW_CONSTANT_B) != 0;
  }
  if (!problem.d.empty()) {
    if (problem.beta != 0) {
      require(admit_type("c.type", args.c.type, output) == output, "c.type must be d's type, ",
              tw_type_name(output));
      locate(problem.c, "c", args.c, purpose);
    }
    locate(problem.d, "d", {args.d.data, output, args.d.ld, args.d.batch_stride}, purpose);
    require_separate_output(problem);
  }
  return problem.d.row_major ? flip(problem) : problem;
}

}  // namespace tilewright
