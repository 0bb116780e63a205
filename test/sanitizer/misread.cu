// Two kernels that are correct by the PTX ISA, and in which racecheck 2025.3 finds races.
//   nvcc -arch=sm_90 misread.cu -o misread && compute-sanitizer --tool racecheck ./misread
#include <cstdint>

namespace {

constexpr int kLaps = 16;
constexpr int kBlocks = 16;

__device__ uint32_t address_of(const void* shared) { return __cvta_generic_to_shared(shared); }

__device__ void copy(int* to, const int* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(address_of(to)), "l"(from)
               : "memory");
}

__device__ void wait(uint32_t barrier, int parity) {
  asm volatile(
      "{ .reg .pred done;\n"
      "  retry: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;\n"
      "  @!done bra retry; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

// As with block scales, a warp meets and then one lane frees the stage. The tool does not carry the
// other lanes' reads through the meeting: if they all arrive, it reports nothing.
__global__ void one_lane_frees(const int* in, int* out) {
  __shared__ int stage[32];
  __shared__ uint64_t barriers[2];
  const uint32_t full = address_of(&barriers[0]);
  const uint32_t empty = address_of(&barriers[1]);
  const unsigned lane = threadIdx.x % 32;
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 32;" ::"r"(full) : "memory");
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(empty) : "memory");
  }
  __syncthreads();
#pragma unroll 1
  for (int lap = 0; lap < kLaps; ++lap) {
    if (threadIdx.x < 32) {
      wait(empty, lap % 2 ^ 1);
      copy(&stage[lane], &in[lane]);
      asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(full) : "memory");
    } else {
      wait(full, lap % 2);
      out[lane] += stage[31 - lane];
      __syncwarp();
      if (lane == 0) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(empty) : "memory");
    }
  }
  asm volatile("cp.async.wait_all;" ::: "memory");
}

// As in a sliced kernel's split, half of a block votes while the other half waits at the block's
// barrier. The tool then sometimes misses that barrier: without the vote, it reports nothing.
__global__ void half_votes(const int* in, int* out, int laps) {
  __shared__ int stage[128];
  const unsigned thread = threadIdx.x;
  for (int lap = 0; lap < laps; ++lap) {
    copy(&stage[thread], &in[thread]);
    asm volatile("cp.async.commit_group; cp.async.wait_group 0;" ::: "memory");
    __syncthreads();
    out[128 * blockIdx.x + thread] += stage[127 - thread];
    __syncthreads();
    if (thread < 64) {
      asm volatile("{ .reg .pred p; setp.eq.u32 p, 0, 1; bar.red.or.pred p, 1, 64, p; }" ::
                       : "memory");
      __syncwarp();
      static_cast<volatile int*>(stage)[127 - thread] = lap;
      __syncwarp();
    }
    __syncthreads();
  }
}

}  // namespace

int main() {
  constexpr int kBytes = sizeof(int) * 128 * (1 + kBlocks);
  int* memory = nullptr;
  cudaMalloc(&memory, kBytes);
  cudaMemset(memory, 0, kBytes);
  one_lane_frees<<<1, 64>>>(memory, memory + 128);
  half_votes<<<kBlocks, 128>>>(memory, memory + 128, kLaps);
  return cudaDeviceSynchronize();
}
