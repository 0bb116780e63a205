#include "runtime/algorithms/skinny/search.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/algorithms/skinny/cost.hpp"
#include "runtime/algorithms/skinny/divisions.hpp"
#include "runtime/support/error.hpp"

namespace tilewright::skinny {
namespace {

constexpr int kLeastStageBytes = 512;
constexpr int kFirstStageBytes = 24 << 10;
constexpr int kLongLineBytes = 1024;  // Memory gives longer parts of a line no faster.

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
          const Device& device)
      : entry_(entry), problem_(problem), operands_(operands), wanted_(wanted), device_(device) {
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
        while (try_choice(moved(best_->choice, move, direction))) gained = true;
        if (gained) break;
      }
    }
  }

  [[nodiscard]] const EstimatedDesign& best() const { return *best_; }

  // The least is the best.
  [[nodiscard]] std::pair<int, float> rank(const EstimatedDesign& one) const {
    return {std::max(wanted_.forced_parts() - one.design.slices(), 0), one.cycles};
  }

 private:
  [[nodiscard]] const tw_kernel& kernel() const { return entry_.description; }

  [[nodiscard]] Choice first_choice() const {
    const Matrix& a = operands_.a;
    const int64_t along_m = ceil_div<int64_t>(a.rows, kernel().tile.m);
    const int64_t along_n = ceil_div<int64_t>(operands_.b.rows, kernel().tile.n);
    const double tiles = 1.0 * along_m * along_n * problem_.batches();
    const int threads = a.bytes(problem_.k()) > 2 * kLongLineBytes ? 256 : 128;
    const int teams = threads / team_threads(kernel());

    // Teams divide k if D cannot give each of them a tile, or if a stage could otherwise hold
    // only short parts of a's lines.
    double k_teams = teams * device_.sm_count / tiles;
    if (a.row_major) {
      const double line = std::min<int64_t>(a.bytes(problem_.k()), kLongLineBytes);
      k_teams = std::max(k_teams, line * teams * kernel().tile.m / (1.0 * along_n * kFirstStageBytes));
    }
    const double most = std::min<int64_t>(teams, problem_.k() / kernel().tile.k / wanted_.forced_parts() / 2);
    const auto whole = static_cast<unsigned>(std::max(std::min(k_teams, most), 1.0));
    return {threads, static_cast<int>(std::bit_floor(whole)), kFirstStageBytes, wanted_.forced_parts()};
  }

  // Whether it has a design that is the best so far.
  bool try_choice(Choice choice) {
    if (choice.threads < kWarpThreads || choice.k_teams < 1 || choice.stage_bytes < kLeastStageBytes) return false;
    const std::optional<Design> whole = Design::of(entry_, problem_, operands_, choice);
    if (!whole) return false;
    const CostModel model(*whole, problem_, operands_, device_);
    bool gained = false;
    for (const auto [mode, parts] : Divisions(*whole, problem_, wanted_, device_)) {
      const std::optional<Design> design = whole->in_parts(parts, mode, problem_, operands_);
      if (!design || design->shared_bytes() > device_.shared_bytes) continue;
      const EstimatedDesign one{choice, *design, model.estimate(*design)};
      if (best_ && rank(*best_) <= rank(one)) continue;
      best_ = one;
      gained = true;
    }
    return gained;
  }

  const KernelEntry& entry_;
  const Problem& problem_;
  const Operands& operands_;
  Split wanted_;
  const Device& device_;
  std::optional<EstimatedDesign> best_;
};

}  // namespace

EstimatedDesign search(Registry kernels, const Problem& problem, Split wanted, const Device& device) {
  const Operands operands(problem);
  // Taking more than the likeliest kernel further gains under 1%, and doubles the host's time.
  std::optional<Descent> likeliest;
  for (const KernelEntry* entry : kernels) {
    const Descent descent(*entry, problem, operands, wanted, device);
    if (!likeliest || descent.rank(descent.best()) < likeliest->rank(likeliest->best())) likeliest.emplace(descent);
  }
  likeliest->descend();
  return likeliest->best();
}

}  // namespace tilewright::skinny
