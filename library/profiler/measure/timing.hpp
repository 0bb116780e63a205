// Interleaved timing: every round takes one sample of each candidate, so that the GPU's changing
// clock treats all alike.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "operands/operand_sets.hpp"
#include "tilewright/util/graph.hpp"

namespace tilewright::profiler {

// How launches are timed. docs/profiler.md gives the reasons.
struct Method {
  int rounds = 21;
  bool elementwise = false;    // Whether an ordinary kernel follows every call.
  double sustain_seconds = 0;  // The length of a sample; 0: one replay.
  bool timed = true;           // If not, each side runs once, to be checked.
  std::optional<int64_t> warm_up_launches = std::nullopt;  // Of each side, at least.
  std::optional<int64_t> timed_launches = std::nullopt;
  int64_t sleep_milliseconds = 0;  // Before a problem's warm-up.
};

constexpr double kReplayMilliseconds = 3;

// About kReplayMilliseconds of launches in a CUDA graph.
class Replay {
 public:
  // `launch` queues the product of one set. The graph holds whole passes over the sets, so that
  // the rotation runs on from one replay into the next, and every set's D is written.
  Replay(const OperandSets& sets, const std::function<void(int64_t set)>& launch);

  void queue(tw_stream stream) const { graph_.launch(stream); }
  [[nodiscard]] int launches() const { return launches_; }

 private:
  util::Graph graph_;
  int launches_ = 0;
};

struct Schedule {
  int rounds;
  std::vector<int> repeats;  // How often each replay runs in a row, in each round.
};

// `rounds` of one replay each. Or, to give every side the launches that are `wanted`: fewer rounds
// if those are enough, and longer samples if they are not. `launches` are those of each replay.
Schedule schedule_for(const std::vector<int>& launches, std::optional<int64_t> wanted, int rounds);

// The median milliseconds of one launch of each replay.
std::vector<double> time_interleaved(const std::vector<Replay>& replays, const Method& method,
                                     tw_stream stream);

// The order of the sides in each round. Under a power cap the clock swings, and a fixed rotation
// can fall in step with it. Every other round mirrors the last, which cancels a steady drift.
std::vector<std::vector<size_t>> interleaved_orders(size_t sides, size_t rounds);

double median(std::vector<double> values);

}  // namespace tilewright::profiler
