#include "measure.hpp"

#include "replay.hpp"
#include "tilewright/util/cuda_error.hpp"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/guard.hpp"
#include "turns.hpp"

namespace tilewright::profiler {
namespace {

// Enough to reach every SM, yet too little to dilute the ratio or to disturb the cache.
constexpr util::Layout kElementwiseShape = {.rows = 256, .columns = 256};

}  // namespace

std::vector<Measurement> measure(const std::vector<Contender>& contenders, const OperandSets& sets,
                                 const Method& method, const Verifier& verifier) {
  const util::DeviceMatrix bystander(kElementwiseShape);
  std::vector<SetMatrix> outputs;
  std::vector<Replay> replays;
  std::vector<Measurement> measurements;
  for (const Contender& contender : contenders) {
    const SetMatrix& output = outputs.emplace_back(sets.make_output());
    const auto launch = [&](int64_t set) {
      contender.launch(sets.call(set, output));
      if (method.elementwise) {
        util::fill(bystander, util::Distribution::constant(1), /*seed=*/0, sets.stream());
      }
    };
    try {
      if (method.timed) replays.emplace_back(sets, launch);
      util::poison(output, sets.stream());  // From here on, only what is measured writes it.
      if (!method.timed) {
        for (int64_t set = 0; set < sets.count(); ++set) launch(set);
        util::check_cuda(cudaStreamSynchronize(sets.stream()), "cudaStreamSynchronize");
      }
    } catch (const Error& error) {
      throw Error(error.status(), contender.name + ": " + error.what());
    }
    measurements.push_back(
        {.series = contender.series, .name = contender.name, .plan = contender.plan});
  }

  if (method.timed) {
    const std::vector<double> times = time_in_turns(replays, method, sets.stream());
    for (size_t i = 0; i < times.size(); ++i) measurements[i].milliseconds = times[i];
  }
  verifier.judge(sets, outputs, measurements);
  return measurements;
}

}  // namespace tilewright::profiler
