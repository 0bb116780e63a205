// The routines of cuBLAS that a user would call in place of cuBLASLt: gemv, dot, ger and the
// batched forms.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "measure/result.hpp"
#include "tilewright/util/matrix.hpp"

struct cublasContext;

namespace tilewright::profiler {

// A product with one row or one column, as y = op(matrix) x.
struct Gemv {
  util::MatrixView matrix;  // The lines of its layout are the columns that gemv sees.
  tw_op op;
  util::MatrixView x;
  int64_t x_step;
  int64_t y_step;
};

// Nothing unless gemv can express the product, whatever its types.
std::optional<Gemv> as_gemv(const tw_gemm_args& product);

// Replaces `peer` by a routine that is right and faster. A wrong cuBLASLt stays, to be reported.
void keep_faster_peer(std::optional<Measurement>& peer, const Measurement& routine);

class CublasRoutines {
 public:
  // For the current GPU.
  CublasRoutines();

  // Those that compute this product, which has no epilogue arguments, and that a graph can capture.
  // Each is queued once. There are none in a build without cuBLAS.
  [[nodiscard]] std::vector<Candidate> tried_candidates(const tw_gemm_args& product) const;

 private:
  std::shared_ptr<cublasContext> handle_;
};

}  // namespace tilewright::profiler
