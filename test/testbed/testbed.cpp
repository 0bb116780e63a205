#include "testbed/testbed.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "testbed/data.hpp"
#include "testbed/watchdog.hpp"
#include "tilewright/util/cuda_error.hpp"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/reference.hpp"

namespace tilewright::test {
namespace {

using util::Distribution;
using util::MatrixView;

constexpr size_t kLeastGuard = 4096;
constexpr size_t kMostGuard = size_t{1} << 20;

// Room for a stray line of D, in a size that keeps D aligned.
size_t guard_bytes(const util::Layout& d) {
  const auto line = static_cast<size_t>(d.line_stride() * d.element_bytes());
  return std::min((line / kLeastGuard + 1) * kLeastGuard, kMostGuard);
}

bool is_zero(const tw_scalar& scalar) { return scalar.real == 0 && scalar.imag == 0; }

testing::AssertionResult result_of(const util::Comparison& comparison) {
  return testing::AssertionResult(comparison.passed()) << util::to_string(comparison);
}

std::string describe_stray(const util::Layout& d, int64_t byte) {
  std::ostringstream out;
  out << "a write outside D, at byte " << byte << " from its first element";
  if (byte < 0) return out.str();
  const int64_t element = byte / d.element_bytes();
  const int64_t batch = d.batch_stride == 0 ? 0 : element / d.batch_stride;
  const int64_t line = (element - batch * d.batch_stride) / d.line_stride();
  const int64_t along = (element - batch * d.batch_stride) % d.line_stride();
  const bool by_rows = d.order == TW_ROW_MAJOR;
  out << ", as if row " << (by_rows ? line : along) << ", column " << (by_rows ? along : line)
      << ", batch " << batch;
  return out.str();
}

void keep_tokens(int64_t count, tw_order order, util::Operands& operands) {
  auto& [a, b, c, d] = operands;
  const bool by_rows = order == TW_ROW_MAJOR;
  for (MatrixView* matrix : {by_rows ? &a : &b, &c, &d}) {
    const util::Layout& whole = matrix->layout;
    *matrix = matrix->block(0, 0, by_rows ? count : whole.rows, by_rows ? whole.columns : count);
  }
}

}  // namespace

MatrixView Testbed::place_input(Operand& operand, const util::Layout& layout, int64_t offset) {
  const MatrixView view = operand.elements.place_input(layout, offset, case_.tight, stream_);
  if (util::is_integer(layout.type) && &operand != &c_) {
    const auto [begin, bytes] = operand.elements.used();
    // Equal junk in A and B would cancel in xor.
    util::fill({begin, {TW_U8, static_cast<int64_t>(bytes), 1}}, Distribution::all_of(TW_U8),
               ~(2 * case_.seed + (&operand == &a_ ? 0 : 1)), stream_);
  }
  return view;
}

// Backwards, so that no stride leads from one batch to the next.
void* Testbed::point_at(Operand& operand, const MatrixView& matrices, int64_t rotation) {
  if (!case_.pointers) return matrices.data;
  const int64_t count = matrices.layout.batches;
  std::vector<void*> starts(count);
  for (int64_t batch = 0; batch < count; ++batch) {
    starts[batch] = matrices.batches((count - batch + rotation) % count).data;
  }
  return operand.pointers.hold(static_cast<void*>(starts.data()), count * sizeof(void*),
                               case_.tight, stream_);
}

// Places the other weights too, since the two may share a buffer.
void Testbed::place_gate(Operand& operand, MatrixView& weights, int64_t offset) {
  const Gate gate = case_.gate.value_or(Gate::kApart);
  util::Layout both = weights.layout;
  gate_weights_ = weights;
  if (gate < Gate::kBefore) {
    weights.data = place_input(operand, both, offset).data;
    gate_weights_.data = place_input(gate_, both, gate == Gate::kMisaligned ? 1 : 0).data;
    return;
  }
  const int64_t lines = gate == Gate::kInterleaved ? 1 : both.line_count();
  if (gate == Gate::kInterleaved) both.ld /= 2;
  (both.order == TW_ROW_MAJOR ? both.rows : both.columns) *= 2;
  auto* first = static_cast<std::byte*>(place_input(operand, both, offset).data);
  std::byte* second = first + both.bytes_of(lines * both.line_stride());
  weights.data = gate == Gate::kAfter ? first : second;
  gate_weights_.data = gate == Gate::kAfter ? second : first;
}

void Testbed::place_matrices(const tw_kernel& kernel) {
  Case strided = case_;
  strided.pointers = false;
  operands_ = util::operands_of(arguments_of(kernel, strided));
  auto& [a, b, c, d] = operands_;
  const auto place_factor = [&](tw_operand which, Operand& operand, MatrixView& factor,
                                const Storage& storage) {
    if (which == args_.gate.weights) return place_gate(operand, factor, storage.offset);
    factor.data = place_input(operand, factor.layout, storage.offset).data;
  };
  place_factor(TW_OPERAND_A, a_, a, case_.a);
  place_factor(TW_OPERAND_B, b_, b, case_.b);
  c.data = place_input(c_, c.layout, case_.c.offset).data;
  d.data = d_.elements.place(d.layout, case_.d.offset, guard_bytes(d.layout)).data;
  args_.a.data = point_at(a_, a, 0);
  args_.b.data = point_at(b_, b, 1);
  args_.c.data = point_at(c_, c, case_.in_place ? 2 : 1);
  args_.d.data = point_at(d_, d, 2);
  if (case_.gate) args_.gate.data = point_at(gate_, gate_weights_, 2);
  // Other tokens then stay NaN in the inputs, and guard bytes in D.
  if (!case_.ends.empty()) keep_tokens(case_.written_tokens(), case_.order, operands_);
}

void Testbed::fill_matrices() {
  const auto& [a, b, c, d] = operands_;
  const Distributions values = distributions_of(args_, case_.data);
  const uint64_t seed = 4 * case_.seed;
  util::poison(d, d_.elements.used(), stream_);
  if (!is_zero(args_.alpha)) {
    util::fill(a, values.a, seed, stream_);
    util::fill(b, values.b, seed + 1, stream_);
    const bool by_rows = case_.order == TW_ROW_MAJOR;
    if (case_.gate) util::fill(gate_weights_, by_rows ? values.b : values.a, seed + 3, stream_);
  }
  if (case_.constant != TW_CONSTANT_NONE) {  // Nothing that is queued may write them.
    util::check_cuda(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
  }
  if (!is_zero(args_.beta) || (case_.inputs && case_.inputs->matrices_are_d)) {
    util::fill(c, values.c, seed + 2, stream_);
    if (case_.in_place) util::fill(d, values.c, seed + 2, stream_);
  }
}

Gemm Testbed::prepare(const tw_kernel* kernel, const Case& product) {
  case_ = fitted(*kernel, product);
  if (case_.in_place) case_.c = case_.d;
  plan_ = plan_of(kernel, case_);
  lent_.reset();

  args_ = arguments_of(*kernel, case_);
  args_.stream = stream_;
  place_matrices(*kernel);
  fill_matrices();
  auxiliary_.provide(args_, *kernel, case_);

  Gemm args = args_;
  auxiliary_.redirect(args, case_);
  if (case_.workspace) {
    const auto whole = static_cast<double>(with_any_workspace(args).select(plan_).workspace_bytes);
    lend_workspace(args, static_cast<size_t>(whole * case_.workspace_share));
  }
  return args;
}

void Testbed::lend_workspace(Gemm& args, size_t bytes) {
  args.scratch = TW_SCRATCH_NONE;
  if (bytes == 0) return;
  lent_ = workspace_.place({TW_F16, static_cast<int64_t>(bytes / 2), 1}, 8, kLeastGuard);
  util::poison(*lent_, workspace_.used(), stream_);
  args.scratch = TW_SCRATCH_DEFAULT;
  args.workspace = lent_->data;
  args.workspace_bytes = bytes;
}

testing::AssertionResult Testbed::run(const tw_kernel* kernel, const Case& product) {
  try {
    const Gemm args = prepare(kernel, product);
    watch(description());
    args.run(plan());
    return verify();
  } catch (const Error& error) {
    const std::string message =
        description() + "\n  " + tw_status_name(error.status()) + ": " + error.what();
    // After a fault on the GPU every later case would fail too.
    if (error.status() == TW_CUDA_ERROR) throw Error(error.status(), message);
    return testing::AssertionFailure() << message;
  }
}

testing::AssertionResult Testbed::verify() {
  const util::Comparison comparison =
      util::compare_with_reference(args_, tolerance_of(args_, case_.data));
  const std::string in_amax = auxiliary_.fault_in_amax(args_, case_, comparison.amax);
  if (comparison.passed()) return judge(in_amax);
  return judge(util::to_string(comparison) + (in_amax.empty() ? "" : "; " + in_amax));
}

testing::AssertionResult Testbed::untouched() {
  const testing::AssertionResult poisoned =
      all_equal(operands_.d, util::poison_of(args_.d.type), stream_);
  return judge(poisoned ? "" : poisoned.message());
}

testing::AssertionResult Testbed::judge(const std::string& fault_in_results) {
  const MatrixView d = operands().d;
  const std::optional<int64_t> stray = util::find_stray_write(d, d_.elements.used(), stream_);
  const std::optional<int64_t> overrun =
      lent_ ? util::find_stray_write(*lent_, workspace_.used(), stream_) : std::nullopt;
  if (fault_in_results.empty() && !stray && !overrun) return testing::AssertionSuccess();
  testing::AssertionResult failure = testing::AssertionFailure() << description();
  if (!fault_in_results.empty()) failure << "\n  " << fault_in_results;
  if (stray) failure << "\n  " << describe_stray(d.layout, *stray);
  if (overrun) failure << "\n  a write outside the workspace, at byte " << *overrun;
  return failure;
}

testing::AssertionResult same_elements(const MatrixView& got, const MatrixView& expected,
                                       tw_stream stream) {
  return result_of(util::compare(got, expected, {.nan_matches_nan = true}, stream));
}

testing::AssertionResult all_equal(const MatrixView& got, double value, tw_stream stream) {
  const util::Layout& shape = got.layout;
  const tw_type wide = util::is_complex(shape.type) ? TW_CF64 : TW_F64;
  const util::DeviceMatrix expected(
      {wide, shape.rows, shape.columns, shape.order, 0, shape.batches});
  util::fill(expected, Distribution::constant(value), 0, stream);
  return same_elements(got, expected, stream);
}

}  // namespace tilewright::test
