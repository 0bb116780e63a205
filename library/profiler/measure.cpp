#include "measure.hpp"

#include "replay.hpp"
#include "tilewright/util/cuda_error.hpp"
#include "tilewright/util/fill.hpp"
#include "turns.hpp"

namespace tilewright::profiler {
namespace {

// Enough to reach every SM, yet too little to dilute the ratio or to disturb the cache.
constexpr util::Layout kElementwiseShape = {.rows = 256, .columns = 256};

// Adds the contender's replay or, if nothing is timed, runs it on each set.
void prepare(const Contender& contender, const OperandSets& sets, const Output& output,
             const util::MatrixView& bystander, const Method& method,
             std::vector<Replay>& replays) {
  const auto launch = [&](int64_t set) {
    contender.launch(sets.call(set, output));
    if (method.elementwise) {
      util::fill(bystander, util::Distribution::constant(1), /*seed=*/0, sets.stream());
    }
  };
  try {
    if (method.timed) replays.emplace_back(sets, launch);
    output.erase(sets.stream());  // From here on, only what is measured writes it.
    if (!method.timed) {
      for (int64_t set = 0; set < sets.count(); ++set) launch(set);
      util::check_cuda(cudaStreamSynchronize(sets.stream()), "cudaStreamSynchronize");
    }
  } catch (const Error& error) {
    throw Error(error.status(), contender.name + ": " + error.what());
  }
}

}  // namespace

std::vector<std::vector<Measurement>> measure(const std::vector<Team>& teams,
                                              const Method& method) {
  const util::DeviceMatrix bystander(kElementwiseShape);
  std::vector<std::vector<Output>> outputs(teams.size());
  std::vector<Replay> replays;
  for (size_t i = 0; i < teams.size(); ++i) {
    const OperandSets& sets = teams[i].sets;
    for (const Contender& contender : teams[i].contenders) {
      prepare(contender, sets, outputs[i].emplace_back(sets.make_output()), bystander, method,
              replays);
    }
  }

  std::vector<double> times;
  if (method.timed) times = time_in_turns(replays, method, teams.front().sets.stream());
  auto time = times.begin();
  std::vector<std::vector<Measurement>> measurements(teams.size());
  for (size_t i = 0; i < teams.size(); ++i) {
    for (const Contender& contender : teams[i].contenders) {
      measurements[i].push_back({.series = contender.series,
                                 .name = contender.name,
                                 .milliseconds = method.timed ? *time++ : 0,
                                 .plan = contender.plan});
    }
    teams[i].verifier.judge(teams[i].sets, outputs[i], measurements[i]);
  }
  return measurements;
}

std::vector<Measurement> measure(const std::vector<Contender>& contenders, const OperandSets& sets,
                                 const Method& method, const Verifier& verifier) {
  return measure({Team{contenders, sets, verifier}}, method).front();
}

}  // namespace tilewright::profiler
