// Times contenders against each other on one problem, and checks what the timed launches wrote.
#pragma once

#include <vector>

#include "contender.hpp"
#include "method.hpp"
#include "operand_sets.hpp"
#include "result.hpp"
#include "verifier.hpp"

namespace tilewright::profiler {

// Contenders that compute one problem.
struct Team {
  std::vector<Contender> contenders;
  const OperandSets& sets;
  Verifier verifier = {};
};

// For each team, a measurement for each contender. All take turns, on the stream that their sets
// share. Every team must have a contender.
std::vector<std::vector<Measurement>> measure(const std::vector<Team>& teams, const Method& method);

// The same for one team.
std::vector<Measurement> measure(const std::vector<Contender>& contenders, const OperandSets& sets,
                                 const Method& method, const Verifier& verifier = Verifier());

}  // namespace tilewright::profiler
