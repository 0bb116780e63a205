// Describes matrices to the Tensor Memory Accelerator.
#pragma once

#include "kernels/wgmma/layout.hpp"
#include "kernels/wgmma/params.hpp"
#include "runtime/problem/matrix.hpp"

namespace tilewright::wgmma {

// The first rows of a column-major matrix. A store of any more would spill into the padding.
Matrix storable_part(const Matrix& matrix);

// Makes a map whose boxes are the first `line_bytes` of the rows of a panel, unless the matrix is
// null or TMA cannot address it. The device's context must be current.
MapUse encode(TensorMap& map, const Matrix& matrix, Panels box, int line_bytes);

}  // namespace tilewright::wgmma
