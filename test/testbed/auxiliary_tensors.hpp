// What a call reads beside its matrices: scales, biases, named inputs, ends and device scalars.
#pragma once

#include <string>
#include <vector>

#include "testbed/buffer.hpp"
#include "testbed/case.hpp"
#include "tilewright/util/compare.hpp"
#include "tilewright/util/fill.hpp"

namespace tilewright::test {

class AuxiliaryTensors {
 public:
  explicit AuxiliaryTensors(tw_stream stream) : stream_(stream) {}

  // Queues the fills, and sets the fields of `args`, whose C is a copy of D if the case is in
  // place.
  void provide(Gemm& args, const tw_kernel& kernel, const Case& product);

  // Changes those arguments in the ways that must not change the result: scalars move to the
  // device, and inputs from C to D.
  void redirect(Gemm& args, const Case& product);

  // Empty if `amax` is within the bounds, or if the call has none. It waits for the stream.
  [[nodiscard]] std::string fault_in_amax(const Gemm& args, const Case& product,
                                          const util::AmaxBounds& bounds) const;

  // The memory of all that was provided or redirected.
  [[nodiscard]] const std::vector<util::Region>& regions() const { return regions_; }

 private:
  enum class Role { kScale, kTerm, kUnread };

  Buffer& next_buffer();
  void* hold(const void* from, size_t bytes, const Case& product);
  tw_values provide(const Values& values, tw_span span, Role role, const Case& product);
  void provide_steps(Gemm& args, const Case& product);
  void provide_inputs(Gemm& args, const tw_epilogue& formula, const Case& product);
  tw_scalar on_device(const tw_scalar& scalar, tw_type output, const Case& product);

  tw_stream stream_;
  std::vector<Buffer> buffers_;  // In the order of their use, so that a case keeps its addresses.
  std::vector<util::Region> regions_;
  std::vector<tw_input> inputs_, redirected_inputs_;
};

}  // namespace tilewright::test
