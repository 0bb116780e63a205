#include "gpu_bench.hpp"

#include "plans.hpp"
#include "tilewright/util/gpu_timer.hpp"
#include "turns.hpp"

namespace tilewright::profiler {
namespace {

// Untimed turns that let the host get ahead, so that no timer includes its delay.
constexpr int kLeadInTurns = 2;

struct Turn {
  size_t plan;
  Graph graph;
  util::GpuTimer timer;
};

}  // namespace

GpuBench::GpuBench(const OperandSets& sets, const Gpu& gpu)
    : sets_(sets), output_(sets.make_output()), sm_count_(gpu.properties.multiProcessorCount) {}

std::optional<Plan> GpuBench::complete(const Plan& wanted) const {
  try {
    return product().select(wanted);
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
    return std::nullopt;
  }
}

std::vector<std::vector<double>> GpuBench::time(const std::vector<Plan>& plans, int launches,
                                                int rounds) {
  // Every turn has a graph of its own, which takes up the rotation of sets where the last left it.
  const Graph lead_in = capture_turn(plans.front(), launches);
  std::vector<Turn> turns;
  for (const std::vector<size_t>& order : shuffled_turns(plans.size(), rounds)) {
    for (const size_t i : order) turns.push_back({i, capture_turn(plans[i], launches), {}});
  }

  tw_stream stream = sets_.stream();
  for (int i = 0; i < kLeadInTurns; ++i) lead_in.queue(stream);
  for (Turn& turn : turns) {
    turn.timer.start(stream);
    turn.graph.queue(stream);
    turn.timer.stop(stream);
  }
  std::vector<std::vector<double>> times(plans.size());
  for (const Turn& turn : turns) times[turn.plan].push_back(turn.timer.duration(launches));
  return times;
}

Graph GpuBench::capture_turn(const Plan& plan, int launches) {
  try {
    Graph graph(sets_.stream(), [&] {
      for (int i = 0; i < launches; ++i) {
        sets_.call(next_set_++ % sets_.count(), output_).run(plan);
      }
    });
    graph.upload(sets_.stream());
    return graph;
  } catch (const Error& error) {
    throw Error(error.status(), describe(plan) + ": " + error.what());
  }
}

}  // namespace tilewright::profiler
