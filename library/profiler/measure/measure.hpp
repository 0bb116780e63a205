// Times candidates against each other on one problem, and checks what the timed launches wrote.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>
#include "measure/result.hpp"
#include "operands/operand_sets.hpp"
#include "operands/verifier.hpp"

namespace tilewright::profiler {

// How launches are timed. They are interleaved: every round takes one sample of each candidate, so
// that the GPU's changing clock treats all alike. docs/profiler.md gives the reasons.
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

struct Schedule {
  int rounds;
  std::vector<int> repeats;  // How often each replay runs in a row, in each round.
};

// `rounds` of one replay each. Or, to give every side the launches that are `wanted`: fewer rounds
// if those are enough, and longer samples if they are not. `launches` are those of each replay.
Schedule schedule_for(const std::vector<int>& launches, std::optional<int64_t> wanted, int rounds);

// The order of the sides in each round. Under a power cap the clock swings, and a fixed rotation
// can fall in step with it. Every other round mirrors the last, which cancels a steady drift.
std::vector<std::vector<size_t>> interleaved_orders(size_t sides, size_t rounds);

double median(std::vector<double> values);

// Candidates that compute one problem.
struct CandidateSet {
  std::vector<Candidate> candidates;
  const OperandSets& sets;
  Verifier verifier = {};
};

// A measurement for each candidate of each set, none of which may be empty. All are interleaved, on
// the stream that their operands share.
std::vector<std::vector<Measurement>> measure(const std::vector<CandidateSet>& candidate_sets,
                                              const Method& method);

// The same for one set.
inline std::vector<Measurement> measure(const std::vector<Candidate>& candidates,
                                        const OperandSets& sets, const Method& method,
                                        const Verifier& verifier = Verifier()) {
  return measure({CandidateSet{candidates, sets, verifier}}, method).front();
}

}  // namespace tilewright::profiler
