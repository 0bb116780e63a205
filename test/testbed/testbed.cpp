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

constexpr size_t kInputMargin = 4096;
constexpr size_t kLeastGuard = 4096;
constexpr size_t kMostGuard = size_t{1} << 20;
constexpr size_t kLeastCapacity = size_t{4} << 20;  // Few cases need more, so few reallocate.
constexpr int kNanByte = 0xff;                      // Repeated, it is NaN in every float.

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

}  // namespace

MatrixView Testbed::Buffer::place(const util::Layout& layout, int64_t offset, size_t margin) {
  const size_t before = margin + static_cast<size_t>(offset * layout.bytes_of(1));
  const size_t bytes = before + layout.bytes() + margin;
  if (margin == 0) {
    memory.reset(bytes);
  } else {
    memory.resize(std::max(bytes, kLeastCapacity));
  }
  used = {memory.get(), bytes};
  return {memory.get() + before, layout};
}

MatrixView Testbed::place_input(Buffer& buffer, const util::Layout& layout,
                                const Storage& storage) {
  const MatrixView view = buffer.place(layout, storage.offset, case_.tight ? 0 : kInputMargin);
  const auto [begin, bytes] = buffer.used;
  if (util::is_integer(layout.type) &&
      &buffer != &c_) {  // Equal junk in A and B would cancel in xor.
    util::fill({begin, {TW_U8, static_cast<int64_t>(bytes), 1}}, Distribution::all_of(TW_U8),
               ~(2 * case_.seed + (&buffer == &a_ ? 0 : 1)), stream_);
  } else {
    util::check_cuda(cudaMemsetAsync(begin, kNanByte, bytes, stream_), "cudaMemsetAsync");
  }
  return view;
}

// Backwards, so that no stride leads from one batch to the next.
void* Testbed::point_at(Buffer& buffer, const MatrixView& matrices, int64_t rotation) {
  if (!case_.pointers) return matrices.data;
  const int64_t count = matrices.layout.batches;
  std::vector<void*> starts(count);
  for (int64_t batch = 0; batch < count; ++batch) {
    starts[batch] = matrices.batches((count - batch + rotation) % count).data;
  }
  buffer.pointers.resize(starts.size());
  void* array = static_cast<void*>(buffer.pointers.get());
  util::check_cuda(cudaMemcpyAsync(array, static_cast<void*>(starts.data()),
                                   buffer.pointers.bytes(), cudaMemcpyHostToDevice, stream_),
                   "cudaMemcpyAsync");
  return array;
}

Gemm Testbed::prepare(const tw_kernel* kernel, const Case& product) {
  case_ = product;
  if (product.in_place) case_.c = product.d;
  plan_ = plan_of(kernel, product);
  lent_.reset();

  args_ = arguments_of(*kernel, case_);
  args_.stream = stream_;
  Case strided = case_;
  strided.pointers = false;
  operands_ = util::operands_of(arguments_of(*kernel, strided));
  auto& [a, b, c, d] = operands_;
  a.data = place_input(a_, a.layout, case_.a).data;
  b.data = place_input(b_, b.layout, case_.b).data;
  c.data = place_input(c_, c.layout, case_.c).data;
  d.data = d_.place(d.layout, case_.d.offset, guard_bytes(d.layout)).data;
  args_.a.data = point_at(a_, a, 0);
  args_.b.data = point_at(b_, b, 1);
  args_.c.data = point_at(c_, c, product.in_place ? 2 : 1);
  args_.d.data = point_at(d_, d, 2);

  const Distributions values = distributions_of(args_, product.data);
  const uint64_t seed = 3 * product.seed;
  util::poison(d, d_.used, stream_);
  if (!is_zero(args_.alpha)) {
    util::fill(a, values.a, seed, stream_);
    util::fill(b, values.b, seed + 1, stream_);
  }
  if (product.constant != TW_CONSTANT_NONE) {  // Nothing that is queued may write them.
    util::check_cuda(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
  }
  if (!is_zero(args_.beta)) {
    util::fill(c, values.c, seed + 2, stream_);
    if (product.in_place) util::fill(d, values.c, seed + 2, stream_);
  }

  Gemm args = args_;
  if (product.in_place) args.c.data = args.d.data;
  if (product.workspace) lend_workspace(args, args.select(plan_).workspace_bytes);
  return args;
}

void Testbed::lend_workspace(Gemm& args, size_t bytes) {
  args.scratch = TW_SCRATCH_NONE;
  if (bytes == 0) return;
  lent_ = workspace_.place({TW_F16, static_cast<int64_t>(bytes / 2), 1}, 8, kLeastGuard);
  util::poison(*lent_, workspace_.used, stream_);
  args.scratch = TW_SCRATCH_DEFAULT;
  args.workspace = lent_->data;
  args.workspace_bytes = bytes;
}

testing::AssertionResult Testbed::run(const tw_kernel* kernel, const Case& product) {
  const std::string description = describe(product, arguments_of(*kernel, product));
  watch(description);
  try {
    prepare(kernel, product).run(plan());
    return verify();
  } catch (const Error& error) {
    const std::string message =
        description + "\n  " + tw_status_name(error.status()) + ": " + error.what();
    // After a fault on the GPU every later case would fail too.
    if (error.status() == TW_CUDA_ERROR) throw Error(error.status(), message);
    return testing::AssertionFailure() << message;
  }
}

testing::AssertionResult Testbed::verify() {
  const util::Comparison comparison =
      util::compare_with_reference(args_, tolerance_of(args_, case_.data));
  return judge(comparison.passed() ? "" : util::to_string(comparison));
}

testing::AssertionResult Testbed::untouched() {
  const testing::AssertionResult poisoned =
      all_equal(operands_.d, util::poison_of(args_.d.type), stream_);
  return judge(poisoned ? "" : poisoned.message());
}

testing::AssertionResult Testbed::judge(const std::string& fault_in_elements) {
  const MatrixView d = operands().d;
  const std::optional<int64_t> stray = util::find_stray_write(d, d_.used, stream_);
  const std::optional<int64_t> overrun =
      lent_ ? util::find_stray_write(*lent_, workspace_.used, stream_) : std::nullopt;
  if (fault_in_elements.empty() && !stray && !overrun) return testing::AssertionSuccess();
  testing::AssertionResult failure = testing::AssertionFailure() << describe(case_, args_);
  if (!fault_in_elements.empty()) failure << "\n  " << fault_in_elements;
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
