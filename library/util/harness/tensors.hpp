// The arrays in device memory that a call names, and their shapes. Nothing here needs a GPU.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tilewright/util/matrix.hpp"

namespace tilewright::harness {

enum class Use {
  kFactor,  // A, B or the gate's weights.
  kSource,  // C.
  kResult,  // D.
  kOperandScale,
  kResultScale,
  kBias,
  kFormulaInput,
  kReceived,  // A float that the call writes.
  kCopy       // Of something on the host: a scalar, or the groups' ends.
};

struct Tensor : util::MatrixView {
  std::string name;
  Use use;
  size_t field = 0;  // The offset of its address in tw_gemm_args, or its index among the inputs.

  [[nodiscard]] bool is_matrix() const { return use <= Use::kResult; }
  [[nodiscard]] bool is_written() const { return use == Use::kResult || use == Use::kReceived; }
};

// A vector is one column. Block scales have a row for each token or block of features, and are
// column-major if they have a k_stride.
util::Layout layout_of(const tw_values& values, const tw_gemm_args& args);

// Those of a call with strided batches: A, B, C and D, and then whichever others it has. It needs
// no addresses, but a tw_values must have its type and span, and a received float any address.
std::vector<Tensor> tensors_of(tw_gemm_args args);

// Makes a call with strided batches one that takes arrays of pointers, but for the addresses.
void use_pointer_arrays(tw_gemm_args& args);

}  // namespace tilewright::harness
