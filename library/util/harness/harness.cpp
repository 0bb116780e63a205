#include "util/harness/harness.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <iomanip>
#include <sstream>

#include "tilewright/util/fill.hpp"
#include "util/cuda/findings.hpp"
#include "util/matrix/elements.hpp"

namespace tilewright::harness {
namespace {

void set_address(tw_gemm_args& args, const Tensor& tensor, const void* address) {
  if (tensor.use == Use::kFormulaInput) {
    const_cast<tw_input&>(args.inputs[tensor.field]).values.data = address;
  } else if (tensor.use != Use::kCopy) {
    std::memcpy(reinterpret_cast<std::byte*>(&args) + tensor.field,
                static_cast<const void*>(&address), sizeof address);
  }
}

std::string describe_stray(const Tensor& tensor, int64_t byte) {
  std::ostringstream out;
  out << "a write outside " << tensor.name << ", at byte " << byte << " from its first element";
  const util::Layout& layout = tensor.layout;
  if (byte < 0 || layout.line_stride() == 0) return out.str();
  const int64_t element = byte / layout.element_bytes();
  const int64_t batch = layout.batch_stride == 0 ? 0 : element / layout.batch_stride;
  const auto [line, along] = std::div(element - batch * layout.batch_stride, layout.line_stride());
  const bool by_rows = layout.order == TW_ROW_MAJOR;
  out << ", as if row " << (by_rows ? line : along) << ", column " << (by_rows ? along : line)
      << ", batch " << batch;
  return out.str();
}

}  // namespace

util::MatrixView Operand::of_set(int64_t set) const {
  if (sets == 1 || data == nullptr) return *this;
  const int64_t count = layout.batches / sets;
  return batches(set * count, count);
}

void Harness::clear() {
  operands_.clear();
  used_allocations_ = 0;
}

util::Region Harness::allocate(size_t bytes, const Placement& placement) {
  if (used_allocations_ == allocations_.size()) allocations_.emplace_back();
  auto& memory = allocations_[used_allocations_++];
  bytes += placement.offset + 2 * placement.margin;
  if (placement.least_capacity == 0) {
    memory.reset(bytes);
  } else {
    memory.resize(std::max(bytes, placement.least_capacity));
  }
  if (placement.starts_as_nan) {
    util::check_cuda(cudaMemsetAsync(memory.get(), 0xff, bytes, stream_), "cudaMemsetAsync");
  }
  return {memory.get(), bytes};
}

// CUDA has read pageable memory by the time that this returns.
void Harness::upload(void* to, const void* from, size_t bytes) const {
  util::check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream_),
                   "cudaMemcpyAsync");
}

Operand& Harness::add(const Tensor& tensor, const Placement& placement, int64_t sets) {
  Operand operand = {tensor, sets};
  operand.layout.batches *= sets;
  operand.region = allocate(operand.layout.bytes(), placement);
  operand.data = operand.region.begin + placement.margin + placement.offset;
  return operands_.emplace_back(operand);
}

void Harness::add_pointers(Operand& operand, const Placement& placement,
                           const std::function<int64_t(int64_t)>& order) {
  std::vector<void*> starts(operand.layout.batches);
  for (int64_t i = 0; i < std::ssize(starts); ++i) starts[i] = operand.batches(order(i)).data;
  const size_t bytes = starts.size() * sizeof(void*);
  std::byte* array = allocate(bytes, placement).begin + placement.margin + placement.offset;
  upload(array, static_cast<const void*>(starts.data()), bytes);
  operand.pointers = reinterpret_cast<void**>(array);
}

const int32_t* Harness::add_ends(std::span<const int32_t> ends, const Placement& placement) {
  const util::Layout layout = {TW_S32, std::ssize(ends), 1};
  void* data = add({{nullptr, layout}, "groups.ends", Use::kCopy}, placement).data;
  upload(data, ends.data(), ends.size_bytes());
  return static_cast<const int32_t*>(data);
}

tw_scalar Harness::add_scalar(const char* name, const tw_scalar& scalar, tw_type output,
                              const Placement& placement) {
  const tw_type type = tw_type_describe(output)->scalar;
  const util::Layout layout = {type != TW_TYPE_DEFAULT ? type : TW_F32, 1, 1};
  alignas(double) std::array<std::byte, 2 * sizeof(double)> encoded{};
  util::store({encoded.data(), layout}, {}, {scalar.real, scalar.imag});
  void* data = add({{nullptr, layout}, name, Use::kCopy}, placement).data;
  upload(data, encoded.data(), layout.bytes());
  return tw_on_device(data);
}

void Harness::point(tw_gemm_args& args, int64_t set) const {
  for (const Operand& operand : operands_) set_address(args, operand, operand.of_set(set).data);
}

void Harness::point_at_arrays(tw_gemm_args& args, int64_t set) const {
  use_pointer_arrays(args);
  for (const Operand& operand : operands_) {
    if (operand.pointers == nullptr) continue;
    set_address(args, operand, static_cast<void*>(operand.pointers + set * args.batch_count));
  }
}

void Harness::erase_results() const {
  for (const Operand& operand : operands_) {
    if (operand.use == Use::kResult) util::poison(operand, operand.region, stream_);
    if (operand.use == Use::kReceived) {
      util::fill(operand, util::Distribution::constant(0), 0, stream_);
    }
  }
}

std::string Harness::fault_in_received(const util::Comparison& reference, int64_t set,
                                       float before) const {
  for (const Operand& operand : operands_) {
    if (operand.use != Use::kReceived) continue;
    if (operand.name != "amax") {
      throw Error(TW_UNSUPPORTED, "the reference cannot check " + operand.name);
    }
    const float after = util::fetched(static_cast<float*>(operand.of_set(set).data), 1, stream_)[0];
    if (reference.amax.admit(after, before)) continue;
    std::ostringstream out;
    out << std::setprecision(9) << "amax is " << after << ", and the largest magnitude is from "
        << reference.amax.least << " to " << reference.amax.most;
    return out.str();
  }
  return "";
}

std::string Harness::fault_in_guards() const {
  for (const Operand& operand : operands_) {
    if (operand.use != Use::kResult) continue;
    const auto stray = util::find_stray_write(operand, operand.region, stream_);
    if (stray) return describe_stray(operand, *stray);
  }
  return "";
}

}  // namespace tilewright::harness
