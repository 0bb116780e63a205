#include "testbed/testbed.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "testbed/data.hpp"
#include "testbed/watchdog.hpp"
#include "tilewright/util/cuda_error.hpp"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/reference.hpp"

namespace tilewright::test {
namespace {

using harness::Operand;
using harness::Placement;
using harness::Tensor;
using harness::Use;
using util::Distribution;
using util::MatrixView;

enum MatrixIndex : uint8_t { kA, kB, kC, kD, kGate };  // Among the harness's tensors.

constexpr size_t kLeastCapacity = size_t{4} << 20;  // Few cases need more, so few reallocate.
constexpr size_t kInputMargin = 4096;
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

// Of an offset of Storage.
size_t in_bytes(const Tensor& tensor, int64_t offset) { return offset * tensor.layout.bytes_of(1); }

// The matrix that holds both the weights and the gate's, which make_room() has spaced for that.
util::Layout joined(util::Layout weights, Gate gate) {
  if (gate == Gate::kInterleaved) weights.ld /= 2;
  (weights.order == TW_ROW_MAJOR ? weights.rows : weights.columns) *= 2;
  return weights;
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

Placement Testbed::input_placement(size_t offset) const {
  if (case_.tight) return {.offset = offset, .starts_as_nan = true};
  return {kInputMargin, offset, kLeastCapacity, /*starts_as_nan=*/true};
}

Operand& Testbed::add_factor(const Tensor& tensor, int64_t offset) {
  Operand& factor = harness_.add(tensor, input_placement(in_bytes(tensor, offset)));
  if (util::is_integer(tensor.layout.type)) {
    const auto [begin, bytes] = factor.region;
    // Equal junk in A and B would cancel in xor.
    util::fill({begin, {TW_U8, static_cast<int64_t>(bytes), 1}}, Distribution::all_of(TW_U8),
               ~(2 * case_.seed + (tensor.name == "A" ? 0 : 1)), stream_);
  }
  return factor;
}

void Testbed::add_tensors() {
  std::vector<Tensor> tensors = harness::tensors_of(args_);
  const Gate gate = case_.gate.value_or(Gate::kApart);
  const MatrixIndex weights = case_.order == TW_ROW_MAJOR ? kB : kA;
  const util::Layout of_weights = tensors[weights].layout;
  if (gate >= Gate::kBefore) {
    tensors[weights].layout = joined(of_weights, gate);
    tensors[kGate].layout.batches = 0;  // It needs no memory of its own.
  }

  harness_.clear();
  add_factor(tensors[kA], case_.a.offset);
  add_factor(tensors[kB], case_.b.offset);
  harness_.add(tensors[kC], input_placement(in_bytes(tensors[kC], case_.c.offset)));
  harness_.add(tensors[kD], {guard_bytes(tensors[kD].layout), in_bytes(tensors[kD], case_.d.offset),
                             kLeastCapacity});
  if (case_.gate) add_factor(tensors[kGate], gate == Gate::kMisaligned ? 1 : 0);
  for (const Tensor& tensor : tensors) {
    if (tensor.is_matrix()) continue;
    harness_.add(tensor, input_placement(in_bytes(tensor, auxiliary_.offset_of(tensor))));
  }
  if (!case_.ends.empty()) args_.groups.ends = harness_.add_ends(case_.ends, input_placement());

  const std::span<Operand> added = harness_.operands();
  if (gate >= Gate::kBefore) {
    const util::Layout both = added[weights].layout;
    const int64_t lines = gate == Gate::kInterleaved ? 1 : of_weights.line_count();
    auto* first = static_cast<std::byte*>(added[weights].data);
    std::byte* second = first + both.bytes_of(lines * both.line_stride());
    added[weights].layout = added[kGate].layout = of_weights;
    added[weights].data = gate == Gate::kAfter ? first : second;
    added[kGate].data = gate == Gate::kAfter ? second : first;
  }
  operands_ = {added[kA], added[kB], added[kC], added[kD]};
  if (!case_.ends.empty()) {  // Other tokens then stay NaN in the inputs, and guard bytes in D.
    keep_tokens(case_.written_tokens(), case_.order, operands_);
    added[kD].layout = operands_.d.layout;
  }
}

// Backwards, so that no stride leads from one batch to the next, and from different batches.
void Testbed::add_pointers() {
  const std::array rotations = {0, 1, case_.in_place ? 2 : 1, 2, 2};
  for (int index = kA; index <= (case_.gate ? kGate : kD); ++index) {
    harness_.add_pointers(harness_.operands()[index], input_placement(), [&](int64_t batch) {
      return (case_.batches - batch + rotations.at(index)) % case_.batches;
    });
  }
}

void Testbed::fill_tensors() {
  const auto& [a, b, c, d] = operands_;
  const Distributions values = distributions_of(args_, case_.data);
  const uint64_t seed = 4 * case_.seed;
  harness_.erase_results();
  if (!is_zero(args_.alpha)) {
    util::fill(a, values.a, seed, stream_);
    util::fill(b, values.b, seed + 1, stream_);
    if (case_.gate) {
      const bool by_rows = case_.order == TW_ROW_MAJOR;
      util::fill(harness_.operands()[kGate], by_rows ? values.b : values.a, seed + 3, stream_);
    }
  }
  if (case_.constant != TW_CONSTANT_NONE) {  // Nothing that is queued may write them.
    util::check_cuda(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
  }
  if (!is_zero(args_.beta) || (case_.inputs && case_.inputs->matrices_are_d)) {
    util::fill(c, values.c, seed + 2, stream_);
    if (case_.in_place) util::fill(d, values.c, seed + 2, stream_);
  }
  for (const Operand& operand : harness_.operands()) auxiliary_.fill(operand, case_, stream_);
}

Gemm Testbed::prepare(const tw_kernel* kernel, const Case& product) {
  case_ = fitted(*kernel, product);
  if (case_.in_place) case_.c = case_.d;
  plan_ = plan_of(kernel, case_);
  workspace_.clear();

  Case strided = case_;
  strided.pointers = false;
  args_ = arguments_of(*kernel, strided);
  args_.stream = stream_;
  auxiliary_.describe(args_, *kernel, case_);
  add_tensors();
  harness_.point(args_);
  if (case_.pointers) {
    add_pointers();
    harness_.point_at_arrays(args_);
  }
  auxiliary_.finish_inputs(args_, *kernel, case_);
  fill_tensors();

  // These changes must not change the result, so the reference does not see them.
  Gemm args = args_;
  if (case_.in_place) auxiliary_.read_d_for_c(args);
  if (case_.alpha_on_device) {
    args.alpha = harness_.add_scalar("alpha", args.alpha, args.d.type, input_placement());
  }
  if (case_.beta_on_device) {
    args.beta = harness_.add_scalar("beta", args.beta, args.d.type, input_placement());
  }
  if (case_.workspace) {
    const auto whole = static_cast<double>(with_any_workspace(args).select(plan_).workspace_bytes);
    lend_workspace(args, static_cast<size_t>(whole * case_.workspace_share));
  }
  return args;
}

void Testbed::lend_workspace(Gemm& args, size_t bytes) {
  args.scratch = TW_SCRATCH_NONE;
  if (bytes == 0) return;
  const util::Layout halves = {TW_F16, static_cast<int64_t>(bytes / 2), 1};
  workspace_.clear();
  const Operand& lent = workspace_.add({{nullptr, halves}, "the workspace", Use::kResult},
                                       {kLeastGuard, /*offset=*/16, kLeastCapacity});
  workspace_.erase_results();
  args.scratch = TW_SCRATCH_DEFAULT;
  args.workspace = lent.data;
  args.workspace_bytes = bytes;
}

std::vector<util::Region> Testbed::auxiliary_regions() const {
  std::vector<util::Region> regions;
  for (const Operand& operand : harness_.operands()) {
    if (operand.is_matrix()) continue;
    regions.push_back({static_cast<std::byte*>(operand.data), operand.layout.bytes()});
  }
  return regions;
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
  const std::string in_amax =
      harness_.fault_in_received(comparison, 0, case_.steps.amax.value_or(0));
  if (comparison.passed()) return judge(in_amax);
  return judge(util::to_string(comparison) + (in_amax.empty() ? "" : "; " + in_amax));
}

testing::AssertionResult Testbed::untouched() {
  const testing::AssertionResult poisoned =
      all_equal(operands_.d, util::poison_of(args_.d.type), stream_);
  return judge(poisoned ? "" : poisoned.message());
}

testing::AssertionResult Testbed::judge(const std::string& fault_in_results) {
  std::string faults;
  for (const std::string& fault :
       {fault_in_results, harness_.fault_in_guards(), workspace_.fault_in_guards()}) {
    if (!fault.empty()) faults += "\n  " + fault;
  }
  if (faults.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << description() << faults;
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
