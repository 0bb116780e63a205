// Turns a consumer's sums into results in their own registers: alpha, C and the epilogue.
#pragma once

#include <type_traits>

#include "kernels/epilogue/linear_combination.cuh"
#include "kernels/wgmma/part_piece.cuh"

namespace tilewright::wgmma {

template <class T>
class Finisher {
 public:
  using Combination = LinearCombination<T::kKernel.accumulator, T::kKernel.d_type>;
  using Wide = typename Combination::Wide;
  using Results = Wide[T::kResults];

  __device__ explicit Finisher(const typename T::AllParams& params) : params_(params) {}

  [[nodiscard]] __device__ bool has_c() const {
    return T::kProducts == 1 && Combination::may_read_c(params_.output);
  }

  // Whether there is more to do than to multiply by an alpha that the host knows.
  [[nodiscard]] __device__ bool is_needed() const {
    return has_extras() || has_c() || params_.output.alpha_on_device || !std::is_same_v<Wide, Sum>;
  }

  [[nodiscard]] __device__ Wide scale_left() const {
    return is_needed() ? 1 : static_cast<Wide>(params_.output.alpha);
  }

  // Vectors are loaded before a tile's first step if there are registers for them. Otherwise they
  // are prefetched during it, and loaded during the last, when the stores have freed some.
  __device__ void before_first_step(const Corner& part) {
    if constexpr (T::kHasEpilogue && kLoadsEarly) {
      if (!has_extras()) return;
      vectors_.load(params_, part);
      Vectors::prefetch(params_, part, true);
    }
  }

  [[nodiscard]] __device__ bool needs_first_step() const { return !kLoadsEarly && has_extras(); }

  __device__ void during_first_step(const Corner& part) const {
    if constexpr (T::kHasEpilogue) Vectors::prefetch(params_, part, false);
  }

  __device__ void during_last_step(const Corner& part) {
    if constexpr (T::kHasEpilogue && !kLoadsEarly) {
      vectors_ = {};
      if (has_extras()) vectors_.load(params_, part);
    }
  }

  // Leaves the bits of each result, not yet rounded, in place of its sum. It calls
  // `add_c(combination, results)` once if there is a C.
  template <class AddC>
  __device__ __forceinline__ void finish(const Corner& part, Position room, ChunkSet stored,
                                         typename T::Sums& sums, AddC add_c) const {
    const Combination combination(params_.output);
    Results products[T::kProducts];
    const auto take = [&](auto map) {
#pragma unroll
      for (int i = 0; i < T::kSums; ++i)
        products[i / kResults][i % kResults] = map(sums[T::sum_of_result(i)]);
    };
    if (std::is_same_v<Wide, Sum> && combination(1) == 1) {
      take([](Sum sum) { return static_cast<Wide>(sum); });
    } else {
      take(combination);
      if (!combination.multiplies()) take([](Sum) { return Wide{}; });
    }
    const auto add_any_c = [&](Results& x) {
      if (has_c()) add_c(combination, x);
    };
    if constexpr (T::kHasEpilogue) {
      typename T::Arithmetic arithmetic(params_.epilogue_args);
      PartPiece piece(params_, vectors_, part, room, stored, combination.multiplies(), add_any_c);
      arithmetic.apply(piece, products);
      arithmetic.finish();
    } else {
      add_any_c(products[0]);
    }
    // A gate's too, or its sums would keep their registers beside the products.
#pragma unroll
    for (int i = 0; i < T::kSums; ++i) {
      sums[T::sum_of_result(i)] = __builtin_bit_cast(Sum, products[i / kResults][i % kResults]);
    }
  }

 private:
  using Sum = typename T::Sum;
  using Vectors = std::conditional_t<T::kHasEpilogue, PartVectors<T>, epilogue::None>;
  static constexpr bool kLoadsEarly = T::kPolicy.early_vectors;
  static constexpr int kResults = T::kResults;

  [[nodiscard]] __device__ bool has_extras() const {
    if constexpr (T::kHasEpilogue) {
      return params_.epilogue_args.any;
    } else {
      return false;
    }
  }

  const typename T::AllParams& params_;
  Vectors vectors_;
};

}  // namespace tilewright::wgmma
