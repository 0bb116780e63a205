// Times candidates against each other on one problem, and checks what the timed launches wrote.
#pragma once

#include <vector>

#include "measure/candidate.hpp"
#include "measure/result.hpp"
#include "measure/timing.hpp"
#include "operands/operand_sets.hpp"
#include "operands/verifier.hpp"

namespace tilewright::profiler {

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
std::vector<Measurement> measure(const std::vector<Candidate>& candidates, const OperandSets& sets,
                                 const Method& method, const Verifier& verifier = Verifier());

}  // namespace tilewright::profiler
