#include "measure/timing.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <random>
#include <thread>

#include "tilewright/util/gpu_timer.hpp"

namespace tilewright::profiler {
namespace {

constexpr int kWarmUpRounds = 4;

std::vector<double> take_samples(const std::vector<Replay>& replays, const Schedule& schedule,
                                 tw_stream stream) {
  const size_t rounds = schedule.rounds;
  const std::vector<int>& repeats = schedule.repeats;
  std::vector<std::vector<util::GpuTimer>> timers(replays.size());
  for (auto& own : timers) own.resize(rounds);

  // Nothing waits until all is queued, so the GPU neither idles nor cools between samples.
  const std::vector<std::vector<size_t>> orders = interleaved_orders(replays.size(), rounds);
  for (size_t round = 0; round < rounds; ++round) {
    for (const size_t i : orders[round]) {
      timers[i][round].start(stream);
      for (int repeat = 0; repeat < repeats[i]; ++repeat) replays[i].queue(stream);
      timers[i][round].stop(stream);
    }
  }

  std::vector<double> medians(replays.size());
  for (size_t i = 0; i < replays.size(); ++i) {
    std::vector<double> times(rounds);
    for (size_t round = 0; round < rounds; ++round) times[round] = timers[i][round].duration();
    medians[i] = median(times) / repeats[i] / replays[i].launches();
  }
  return medians;
}

}  // namespace

Replay::Replay(const OperandSets& sets, const std::function<void(int64_t set)>& launch) {
  const auto record = [&](int64_t passes) {
    launches_ = static_cast<int>(passes * sets.count());
    graph_ = util::Graph(sets.stream(), [&] {
      for (int i = 0; i < launches_; ++i) launch(i % sets.count());
    });
  };
  launch(0);  // A first call may set things up in ways that a capture forbids.
  record(1);

  util::GpuTimer timer;
  queue(sets.stream());  // A graph's first launch also uploads it.
  timer.start(sets.stream());
  queue(sets.stream());
  timer.stop(sets.stream());
  constexpr double kShortestPass = 1e-3;  // The timer may read 0 if a launch queues nothing.
  const int64_t passes = std::min<int64_t>(
      std::llround(kReplayMilliseconds / std::max(timer.duration(), kShortestPass)),
      kMaxLaunches / sets.count());
  if (passes > 1) {
    record(passes);
    graph_.keep_only_instance();
    graph_.upload(sets.stream());
  }
}

Schedule schedule_for(const std::vector<int>& launches, std::optional<int64_t> wanted, int rounds) {
  Schedule schedule = {rounds, std::vector<int>(launches.size(), 1)};
  if (!wanted) return schedule;
  const auto share_of = [&](int64_t parts) { return (*wanted + parts - 1) / parts; };
  schedule.rounds =
      static_cast<int>(std::min<int64_t>(rounds, share_of(std::ranges::min(launches))));
  for (size_t i = 0; i < launches.size() && schedule.rounds > 0; ++i) {
    schedule.repeats[i] = static_cast<int>(share_of(int64_t{schedule.rounds} * launches[i]));
  }
  return schedule;
}

std::vector<double> time_interleaved(const std::vector<Replay>& replays, const Method& method,
                                     tw_stream stream) {
  std::vector<int> launches(replays.size());
  std::ranges::transform(replays, launches.begin(), &Replay::launches);
  std::this_thread::sleep_for(std::chrono::milliseconds(method.sleep_milliseconds));

  Schedule timed = schedule_for(launches, method.timed_launches, method.rounds);
  const Schedule warm_up = schedule_for(launches, method.warm_up_launches, kWarmUpRounds);
  if (warm_up.rounds > 0) {
    const std::vector<double> estimates = take_samples(replays, warm_up, stream);
    for (size_t i = 0; i < replays.size() && method.sustain_seconds > 0; ++i) {
      const double replay_seconds = estimates[i] * launches[i] / 1e3;
      timed.repeats[i] = static_cast<int>(std::ceil(method.sustain_seconds / replay_seconds));
    }
  }
  return take_samples(replays, timed, stream);
}

std::vector<std::vector<size_t>> interleaved_orders(size_t sides, size_t rounds) {
  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed): runs should repeat.
  std::vector<size_t> order(sides);
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::vector<size_t>> orders(rounds);
  for (size_t round = 0; round < rounds; ++round) {
    if (round % 2 == 0) {
      std::ranges::shuffle(order, engine);
    } else {
      std::ranges::reverse(order);
    }
    orders[round] = order;
  }
  return orders;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace tilewright::profiler
