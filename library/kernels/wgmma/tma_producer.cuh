// The producer's half of the mainloop: a warp for each operand keeps the ring full through TMA.
#pragma once

#include "kernels/wgmma/ring.cuh"
#include "kernels/wgmma/tma_feed.cuh"
#include "kernels/wgmma/traits.cuh"

namespace tilewright::wgmma {

template <class T>
class TmaProducer {
 public:
  using AllParams = typename T::AllParams;

  __device__ TmaProducer(const AllParams& params, uint32_t shared, int warp)
      : params_(params),
        start_(shared + (warp % 2 == 0 ? 0 : params.stages.b_start)),
        operand_(warp % 2),
        ring_(params.stages, shared) {
    const Cluster cluster = T::cluster(params);
    if (of_a() && cluster.has_diagonals()) ring_.join_diagonals(cluster.blocks());
  }

  // Whether this warp may load while the previous kernel still writes.
  [[nodiscard]] __device__ bool loads_constants() const {
    return params_.loading[operand_].use.constant;
  }

  [[nodiscard]] __device__ Feed job_at(const Corner& tile) const {
    const Cluster cluster = T::cluster(params_);
    const Loading& loading = params_.loading[operand_];
    const int side = of_a() ? tile.at.m : tile.at.n;
    const TensorMap* maps = params_.maps[operand_].of;
    Portion portion = Feed::portion_at(side, loading);
    if constexpr (T::kGrouped) {
      if (!of_a()) {
        maps = params_.token_maps;
        portion = params_.token_portions[max(tile.end_n - side - 1, 0) >> params_.token_shift];
      }
    }
    return {maps,        portion,
            loading.use, side,
            tile.batch,  of_a() ? cluster.sharing_a(blockIdx.x) : cluster.sharing_b(blockIdx.x)};
  }

  // Safe while the previous kernel still writes: L2 sees all writes, so what it holds is never
  // stale. The clusters that read one tile take turns, and none fetches more than two steps.
  __device__ void warm_caches(const Work& first, const Feed& feed) const {
    if (feed.bytes() == 0) return;
    if (elect_one()) feed.prefetch_maps();
    const int turns = params_.loading[operand_].turns;
    const int reader = of_a() ? first.tile.cluster.n : first.tile.cluster.m;
    const int end = lesser(lesser(2 * turns, +kPrefetchedKTiles), first.steps);
    with_operand([&](auto operand) {
#pragma unroll 1
      for (int step = reader & (turns - 1); step < end; step += turns) {
        if (!elect_one()) continue;
        operand.for_each_box(feed, first.first_step + step,
                             [&](const TensorMap& map, tma::Box box, uint32_t) {
                               tma::prefetch_to_l2(map, box, feed.policy());
                             });
      }
    });
  }

  // The choices are made outside the loops, whose every branch delays a stage.
  __device__ void load(const Work& work, const Feed& feed) {
    const auto fill_stages = [&](bool announces, auto start_loads) {
      int step = work.first_step;
#pragma unroll 1
      do {
        ring_.await_empty();
        if (elect_one()) {
          start_loads(step, start_ + ring_.offset(), ring_.full());
          // The bytes may come first; the phase cannot end without this.
          ring_.full().arrive_and_expect(of_a() ? T::kProducts * feed.bytes() : feed.bytes());
        }
        if (announces) ring_.announce();
        ring_.advance();
      } while (++step != work.first_step + work.steps);
    };
    const auto load_by = [&](auto operand, bool announces, auto load_box) {
      fill_stages(announces, [&](int step, uint32_t stage, Barrier full) {
        operand.for_each_box(feed, step, [&](const TensorMap& map, tma::Box box, uint32_t offset) {
          load_box(stage + offset, map, box, full);
        });
      });
    };
    if (feed.bytes() == 0) return fill_stages(true, [](int, uint32_t, Barrier) {});
    with_operand([&](auto operand) {
      // Nearby SMs' requests for one line are merged, unless they are multicast.
      if (feed.sharers().several) {
        load_by(operand, true, [&](uint32_t to, const TensorMap& map, tma::Box box, Barrier full) {
          tma::multicast(to, map, box, full, feed.policy(), feed.sharers().mask);
        });
      } else {
        load_by(operand, false, [&](uint32_t to, const TensorMap& map, tma::Box box, Barrier full) {
          tma::load(to, map, box, full, feed.policy());
        });
      }
    });
  }

  __device__ void finish() {
    if (of_a() && T::cluster(params_).blocks() > 1) ring_.drain();
  }

 private:
  template <OperandTile kTile, int kBoxes, bool kHasGate = false>
  struct Operand {
    const AllParams& params;

    template <class Visit>
    __device__ void for_each_box(const Feed& feed, int step, Visit visit) const {
      feed.for_each_box<kTile, kBoxes>(step * T::kPolicy.depth, visit);
      if constexpr (kHasGate) {
        constexpr uint32_t kGateStart = kTile.plain_offset(kTile.side / 2, 0);
        const Feed of_gate = feed.through(params.gate_maps.of);
        of_gate.for_each_box<kTile, kBoxes>(
            step * T::kPolicy.depth, [&](const TensorMap& map, tma::Box box, uint32_t offset) {
              visit(map, box, kGateStart + offset);
            });
      }
    }
  };

  [[nodiscard]] __device__ bool of_a() const { return operand_ == 0; }

  template <class Visit>
  __device__ void with_operand(Visit visit) const {
    if (of_a()) return visit(Operand<T::kA, T::kPolicy.a_boxes, T::kProducts == 2>{params_});
    visit(Operand<T::kB, T::kPolicy.b_boxes>{params_});
  }

  const AllParams& params_;
  uint32_t start_;  // Of this warp's operand, in the first stage.
  int operand_;
  Ring<T> ring_;
};

}  // namespace tilewright::wgmma
