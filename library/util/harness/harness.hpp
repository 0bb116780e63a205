// The device memory of a call, for the profiler and the tests alike. They choose the data.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tilewright/util/compare.hpp"
#include "tilewright/util/guard.hpp"
#include "util/harness/tensors.hpp"

namespace tilewright::harness {

// How a tensor lies in its allocation.
struct Placement {
  size_t margin = 0;           // Bytes on either side; a multiple of 256 keeps the alignment.
  size_t offset = 0;           // Further bytes before it.
  size_t least_capacity = 0;   // Unless 0, an earlier allocation is used again if it is enough.
  bool starts_as_nan = false;  // Every byte is 0xff, in the margins too.
};

// A tensor with its memory. Its sets lie in one long batch, so one launch fills or checks them all.
struct Operand : Tensor {
  int64_t sets = 1;           // If there is only one, every set of the call shares it.
  util::Region region = {};   // With the margins.
  void** pointers = nullptr;  // On the device, to each of its matrices.

  [[nodiscard]] util::MatrixView of_set(int64_t set) const;
};

class Harness {
 public:
  explicit Harness(tw_stream stream) : stream_(stream) {}

  // Forgets the operands, but keeps their memory: the same additions get the same addresses.
  void clear();

  // Allocates `sets` times the tensor's batches. The reference lasts until the next addition.
  Operand& add(const Tensor& tensor, const Placement& placement = {}, int64_t sets = 1);

  // Adds an array of pointers to the operand's matrices. Entry i leads to number `order(i)`.
  void add_pointers(Operand& operand, const Placement& placement = {},
                    const std::function<int64_t(int64_t)>& order = std::identity());

  // These two copy to the device, and return what a call then takes. `output` is D's type.
  const int32_t* add_ends(std::span<const int32_t> ends, const Placement& placement = {});
  tw_scalar add_scalar(const char* name, const tw_scalar& scalar, tw_type output,
                       const Placement& placement = {});

  [[nodiscard]] std::span<Operand> operands() { return operands_; }
  [[nodiscard]] std::span<const Operand> operands() const { return operands_; }

  // Gives the call the addresses of one set. It writes to `args.inputs` too.
  void point(tw_gemm_args& args, int64_t set = 0) const;

  // After point(): the matrices are given by their arrays of pointers instead.
  void point_at_arrays(tw_gemm_args& args, int64_t set = 0) const;

  // Queues poison for D, guard bytes around it, and zeros for the floats that the call writes.
  void erase_results() const;

  // Empty if those floats are within the bounds that `reference` has. It waits for the stream.
  [[nodiscard]] std::string fault_in_received(const util::Comparison& reference, int64_t set = 0,
                                              float before = 0) const;

  // Empty if the guard bytes are as erase_results() left them. It waits, and erases D.
  [[nodiscard]] std::string fault_in_guards() const;

 private:
  util::Region allocate(size_t bytes, const Placement& placement);
  void upload(void* to, const void* from, size_t bytes) const;

  tw_stream stream_;
  std::vector<Operand> operands_;
  std::vector<util::device_memory::allocation<std::byte>> allocations_;
  size_t used_allocations_ = 0;
};

}  // namespace tilewright::harness
