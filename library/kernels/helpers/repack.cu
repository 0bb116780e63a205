#include "kernels/dependent_launch.cuh"
#include "kernels/helpers/repack.hpp"
#include "kernels/unaligned_vectors.cuh"

namespace tilewright::helpers {
namespace {

__device__ void copy_piece(const RepackJob& job, int64_t piece) {
  const int64_t first = piece * kRepackThreads * kRepackVectors + threadIdx.x;
  const uint8_t* from[kRepackVectors];
  int wanted[kRepackVectors];
#pragma unroll
  for (int i = 0; i < kRepackVectors; ++i) {
    const int64_t index = first + i * kRepackThreads;
    const int64_t line = index / job.vectors_in_line;
    const int64_t batch = line < job.lines ? 0 : line / job.lines;
    const int64_t start = (index - line * job.vectors_in_line) * kVectorBytes;
    const int64_t left = index < job.vectors ? job.line_bytes - start : 0;
    from[i] = job.from.bytes.at<uint8_t>(start, line - batch * job.lines, batch);
    wanted[i] = static_cast<int>(lesser<int64_t>(left, kVectorBytes));
    // Safe while the previous kernel still writes: L2 sees all writes, so it is never stale.
    if (left > 0) prefetch_to_l2(from[i]);
  }

  await_previous_kernel();  // After the divisions, which are much of a small copy's time.
  admit_next_kernel();
  UnalignedVectors<1> vectors[kRepackVectors];
#pragma unroll
  for (int i = 0; i < kRepackVectors; ++i) vectors[i].start(job.from, from[i], 0, 1, wanted[i]);
#pragma unroll
  for (int i = 0; i < kRepackVectors; ++i) {
    const int64_t index = first + i * kRepackThreads;
    if (index >= job.vectors) break;
    vectors[i].finish([&](int, uint4 vector) { static_cast<uint4*>(job.to)[index] = vector; });
  }
}

__global__ void __launch_bounds__(kRepackThreads) tilewright_repack(const RepackParams params) {
  const int64_t of_a = params.a.pieces();
#pragma unroll 1
  for (int64_t piece = blockIdx.x; piece < of_a + params.b.pieces(); piece += gridDim.x) {
    if (piece < of_a) {
      copy_piece(params.a, piece);
    } else {
      copy_piece(params.b, piece - of_a);
    }
  }
}

}  // namespace

const void* repack_kernel() { return reinterpret_cast<const void*>(tilewright_repack); }

}  // namespace tilewright::helpers
