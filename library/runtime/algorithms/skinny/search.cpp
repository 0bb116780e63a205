#include "runtime/algorithms/skinny/search.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "runtime/algorithms/skinny/cost.hpp"
#include "runtime/algorithms/tiled/can_implement.hpp"
#include "runtime/support/error.hpp"

namespace tilewright::skinny {
namespace {

constexpr int kLeastStageBytes = 512;

// A kernel whose first design is this much slower than the best so far is taken no further.
constexpr float kHopeless = 1.25F;

// Each doubles or halves a choice's threads, teams along k, and stage.
struct Move {
  int threads;
  int k_teams;
  int stage_bytes;
};

constexpr std::array kMoves{Move{0, 1, 0}, Move{0, 0, 1}, Move{1, 0, 1}, Move{1, 1, 0}};

Choice moved(Choice choice, Move move, int direction) {
  const auto scaled = [&](int value, int moves) { return moves == 0 ? value : (direction > 0 ? 2 * value : value / 2); };
  return {scaled(choice.threads, move.threads), scaled(choice.k_teams, move.k_teams),
          scaled(choice.stage_bytes, move.stage_bytes), choice.k_tiles};
}

// One kernel has thousands of designs. This starts from a likely one, and follows each move for as
// long as that gains.
class Descent {
 public:
  Descent(const KernelEntry& entry, const Problem& problem, const Operands& operands, Split wanted,
          const Device& device, std::vector<EstimatedDesign>* estimated)
      : entry_(entry), problem_(problem), operands_(operands), wanted_(wanted), device_(device), estimated_(estimated) {
    // Smaller blocks need less shared memory, and have fewer vectors to share out.
    for (Choice choice = first_choice(); !try_choice(choice);) {
      if (choice.stage_bytes < kLeastStageBytes) {
        fail(TW_UNSUPPORTED, kernel().name, " has no block that fits this GPU's shared memory");
      }
      choice = {std::max(choice.threads / 2, kWarpThreads), 1, choice.stage_bytes / 2, choice.k_tiles};
    }
  }

  void descend() {
    for (const Move move : kMoves) {
      for (const int direction : {1, -1}) {
        bool gained = false;
        while (try_choice(moved(choice_, move, direction))) gained = true;
        if (gained) break;
      }
    }
  }

  [[nodiscard]] const EstimatedDesign& best() const { return *best_; }

  // The least is the best.
  [[nodiscard]] std::pair<int, float> rank(const EstimatedDesign& one) const {
    return {std::max(forced_slices() - one.design.slices(), 0), one.cycles};
  }

 private:
  [[nodiscard]] const tw_kernel& kernel() const { return entry_.description; }

  [[nodiscard]] int forced_slices() const { return std::max(wanted_.count, wanted_.mode > TW_SPLIT_NONE ? 2 : 1); }

  // Its teams divide k if D alone cannot give each of them a tile.
  [[nodiscard]] Choice first_choice() const {
    constexpr int kThreads = 256;
    constexpr int kStageBytes = 24 << 10;
    const int teams = kThreads / team_threads(kernel());
    const double tiles = 1.0 * ceil_div<int64_t>(operands_.a.rows, kernel().tile.m) *
                         ceil_div<int64_t>(operands_.b.rows, kernel().tile.n) * problem_.batches();
    const double spare = teams * device_.sm_count / tiles;
    const double most = std::min<int64_t>(teams, problem_.k() / kernel().tile.k / forced_slices());
    const auto k_teams = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(std::min(spare, most), 1.0))));
    return {kThreads, k_teams, kStageBytes, forced_slices()};
  }

  // Whether it has a design that is the best so far.
  bool try_choice(Choice choice) {
    if (choice.threads < kWarpThreads || choice.k_teams < 1 || choice.stage_bytes < kLeastStageBytes ||
        choice.k_teams * team_threads(kernel()) > choice.threads) {
      return false;
    }
    const std::optional<Design> whole = Design::of(entry_, problem_, operands_, choice);
    if (!whole) return false;
    const CostModel model(*whole, problem_, operands_, device_);
    bool gained = false;
    for_each_division(*whole, [&](int64_t parts, tw_split mode) {
      const std::optional<Design> design = whole->in_parts(parts, mode, problem_, operands_);
      if (!design || design->shared_bytes() > device_.shared_bytes) return;
      const EstimatedDesign one{*design, model.estimate(*design)};
      if (estimated_) estimated_->push_back(one);
      if (best_ && rank(*best_) <= rank(one)) return;
      best_ = one;
      gained = true;
    });
    if (gained) choice_ = choice;
    return gained;
  }

  // The ways to divide the streamed side among blocks that could be the fastest.
  void for_each_division(const Design& whole, auto visit) const {
    const int64_t limit = problem_.resources.sm_limit;
    const int64_t rows = whole.cover.rows();
    const int64_t sms = device_.resident_clusters(1, limit);
    const int64_t places = sms * (limit == 0 ? std::max(whole.blocks_per_sm(device_), 1) : 1);
    if (!whole.streams_k()) {
      visit(whole.cover.streamed_tiles(), TW_SPLIT_NONE);
      if (whole.cover.streamed_tiles() * rows > places) visit(places / rows, TW_SPLIT_NONE);
      return;
    }
    if (forced_slices() > 1) {
      const bool in_cluster = wanted_.mode == TW_SPLIT_CLUSTER;
      return visit(in_cluster ? forced_slices() : std::max<int64_t>(forced_slices(), wanted_.count == 0 ? std::min(sms / rows, affordable_slices(whole)) : 0),
                   in_cluster ? TW_SPLIT_CLUSTER : TW_SPLIT_PARALLEL);
    }
    visit(1, TW_SPLIT_NONE);
    if (wanted_.mode == TW_SPLIT_NONE) return;
    for (const int64_t blocks : {sms, std::min(2 * sms, places)}) {
      const int64_t slices = blocks / rows;
      if (slices > 1) {
        // Under an SM limit the GPU is shared, and a cluster may wait long for room.
        const auto cluster = static_cast<int>(std::min<int64_t>(slices, kLargestCluster));
        if (limit == 0 && can_split_in_cluster(entry_, cluster, problem_, device_)) visit(cluster, TW_SPLIT_CLUSTER);
        visit(std::min(slices, affordable_slices(whole)), TW_SPLIT_PARALLEL);
      }
      if (places == sms) break;
    }
  }

  [[nodiscard]] int64_t affordable_slices(const Design& whole) const {
    return static_cast<int64_t>(problem_.resources.scratch_budget() / slice_bytes(whole.panel, kernel()));
  }

  const KernelEntry& entry_;
  const Problem& problem_;
  const Operands& operands_;
  Split wanted_;
  const Device& device_;
  std::vector<EstimatedDesign>* estimated_;
  std::optional<EstimatedDesign> best_;
  Choice choice_{};  // Of the best.
};

}  // namespace

EstimatedDesign search(Registry kernels, const Problem& problem, Split wanted, const Device& device,
                       std::vector<EstimatedDesign>* estimated) {
  const Operands operands(problem);
  std::vector<Descent> descents;
  descents.reserve(kernels.size());
  for (const KernelEntry* entry : kernels) descents.emplace_back(*entry, problem, operands, wanted, device, estimated);
  const auto rank = [](const Descent& descent) { return descent.rank(descent.best()); };
  const float likeliest = std::ranges::min_element(descents, {}, rank)->best().cycles;
  for (Descent& descent : descents) {
    if (descent.best().cycles <= kHopeless * likeliest) descent.descend();
  }
  return std::ranges::min_element(descents, {}, rank)->best();
}

}  // namespace tilewright::skinny
