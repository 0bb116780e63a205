// The skinny kernel's loader. It copies aligned vectors of 16 bytes whatever an operand's
// alignment, because each line keeps, in shared memory, the low four bits of its address. A line's
// first vector may therefore begin before the line. Its last is cut where the line ends.
#pragma once

#include <type_traits>

#include "kernels/arch/compiler_hints.cuh"
#include "kernels/arch/cp_async.cuh"
#include "kernels/arch/memory.cuh"
#include "kernels/skinny/params.hpp"

namespace tilewright::skinny {

// `kSide` is the operand's side other than k.
template <int kElementBytes, int Coord::* kSide>
class BoxLoader {
 public:
  // It reads no global memory. `own_product` is the one of a tile that this thread multiplies.
  __device__ BoxLoader(const Walk& walk, const OperandLayout& layout, const TileStream& tiles,
                       Coord origin, int own_product)
      : walk_(walk), layout_(layout), tiles_(tiles), own_product_(origin.product + own_product) {
    const BoxCoord place = box().place_of(this_thread(), kVectorBytes);
    const BoxCoord first = in_box(origin);
    const int64_t along = int64_t{first.along} * kElementBytes;
    product_ = first.product + place.product;
    from_ = walk.address(along + place.along, first.line + place.line, product_);
    to_ = layout.start + box().offset_of(place);
    own_from_ = static_cast<uint32_t>(walk.address(along, first.line, own_product_));
    own_to_ = layout.start + own_product * box().batch_pitch;
    resize(tiles.extent_at(origin));
  }

  // For the next tile and all after it.
  __device__ void resize(Coord extent) {
    BoxCoord size = in_box(extent);
    size = box().joins.apply(
        {size.along * kElementBytes, size.line, layout_.shared ? 1 : size.product});
    remaining_ = box().remaining(size, box().place_of(this_thread(), kVectorBytes),
                                 layout_.aligned ? 0 : kVectorBytes - 1);
    is_whole_vectors_ = layout_.aligned && !walk_.bytes.addresses && size.along % kVectorBytes == 0;
  }

  // Whether all of the block's tiles need the same box.
  [[nodiscard]] __device__ bool stands_still() const {
    return walk_.tile_step == 0 && !walk_.bytes.addresses;
  }

  // Starts to copy the next tile. `pointers_are_aligned` is of its matrices, if they have pointers.
  __device__ void load(uint32_t stage, bool pointers_are_aligned) {
    uintptr_t from = from_;
    uint32_t to = stage + to_;
    const auto for_each_vector = [&](auto copy) {
#pragma unroll 1
      for (Remaining left = remaining_; left.to_go > 0; left = box().after_step(left)) {
        copy(left.in_line);
        from += walk_.vector_step;
        to += box().step_pitch;
      }
    };
    int product = product_;
    if (is_whole_vectors_) {
      for_each_vector([&](int /*in_line*/) { copy_first(to, from, kVectorBytes); });
    } else if (layout_.aligned && walk_.bytes.addresses) {
      // The plan has only guessed that the pointers are aligned.
      for_each_vector([&](int in_line) {
        const uintptr_t address = from + walk_.bytes.addresses[product];
        if (pointers_are_aligned) {
          copy_first(to, address, min(in_line, kVectorBytes));
        } else {
          copy_elements(to, address, min(in_line, kVectorBytes));
        }
        product += box().step.product;
      });
    } else {
      for_each_vector([&](int in_line) {
        const uintptr_t address = from + walk_.bytes.displacement(product);
        const auto lead = static_cast<int>(address % kVectorBytes);
        if (in_line + lead > 0) {
          copy_first((to + kVectorBytes - 1 - lead) / kVectorBytes * kVectorBytes, address - lead,
                     min(in_line + lead, kVectorBytes));
        }
        product += box().step.product;
      });
    }
    from_ += walk_.tile_step;
    product_ += tiles_.advance.product;
  }

  // Brings the next tile into L2. That is safe before the previous kernel has ended, but not
  // through an array of pointers, which that kernel may write. More tiles gained nothing.
  __device__ void prefetch() const {
    if (walk_.bytes.addresses) return;
    uintptr_t from = from_;
#pragma unroll 1
    for (Remaining left = remaining_; left.to_go > 0; left = box().after_step(left)) {
      if (left.in_line > 0) prefetch_to_l2(reinterpret_cast<const void*>(from));
      from += walk_.vector_step;
    }
  }

  [[nodiscard]] __device__ int own_product() const { return own_product_; }  // In the first tile.

  // Where the first element of the thread's own product lies in a stage, in the block's `tile`th.
  [[nodiscard]] __device__ uint32_t own_start(int tile) const {
    if (layout_.aligned) return own_to_;
    const int product = min(own_product_ + tile * tiles_.advance.product, tiles_.size.product - 1);
    const auto from = static_cast<uint32_t>(own_from_ + tile * walk_.tile_step +
                                            walk_.bytes.displacement(product));
    return own_to_ + (from - own_to_) % kVectorBytes;
  }

 private:
  [[nodiscard]] __device__ const Box& box() const { return layout_.box; }

  [[nodiscard]] __device__ BoxCoord in_box(Coord coord) const {
    return layout_.k_major ? BoxCoord{coord.k, coord.*kSide, coord.product}
                           : BoxCoord{coord.*kSide, coord.k, coord.product};
  }

  static __device__ void copy_elements(uint32_t to, uintptr_t address, int bytes) {
    constexpr int kUnit = kElementBytes < kWordBytes ? kElementBytes : kWordBytes;
    using Unit =
        std::conditional_t<kUnit == 1, uint8_t, std::conditional_t<kUnit == 2, uint16_t, uint32_t>>;
#pragma unroll 1
    for (int at = 0; at < bytes; at += kUnit) {
      const auto* from = reinterpret_cast<const Unit*>(address + at);
#if __CUDA_ARCH__ >= 800
      if constexpr (kUnit == kWordBytes) {
        cp_async::copy_word(to + at, from, true);
        continue;
      }
#endif
      *in_shared<Unit>(to + at) = *in_global(from);
    }
  }

  static __device__ void copy_first(uint32_t to, uintptr_t address, int bytes) {
    const auto* from = reinterpret_cast<const uint8_t*>(address);
#if __CUDA_ARCH__ >= 800
    cp_async::stream_first(to, from, bytes);
#else
    if (bytes == kVectorBytes) {
      *in_shared<uint4>(to) = __ldcg(reinterpret_cast<const uint4*>(from));
    } else {
      copy_elements(to, address, bytes);
    }
#endif
  }

  const Walk& walk_;
  const OperandLayout& layout_;
  const TileStream& tiles_;

  // Of the thread's first vector in the next tile.
  uintptr_t from_;
  uint32_t to_;
  int product_;
  Remaining remaining_;
  bool is_whole_vectors_;

  // Of the first element of its own product in the first tile.
  int own_product_;
  uint32_t own_from_;  // The low bits.
  uint32_t own_to_;
};

}  // namespace tilewright::skinny
