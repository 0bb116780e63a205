#include "measure/measure.hpp"

#include <algorithm>

#include "measure/timing.hpp"
#include "tilewright/util/cuda_error.hpp"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/reference.hpp"

namespace tilewright::profiler {
namespace {

// Enough to reach every SM, yet too little to dilute the ratio or to disturb the cache.
constexpr util::Layout kElementwiseShape = {.rows = 256, .columns = 256};

Disposition disposition_of(const Verdict& verdict) {
  if (verdict.is_wrong()) return Disposition::kIncorrect;
  return verdict.outcome == Verdict::Outcome::kPassed ? Disposition::kPassed
                                                      : Disposition::kNotVerified;
}

void copy_c_to_d(const OperandSets& sets, const Output& output) {
  for (Gemm product : sets.all_products(output)) {
    product.alpha = tw_complex(0, 0);
    product.beta = tw_complex(1, 0);
    util::reference_gemm(product);
  }
}

// Replays have updated D many times over, so what is checked is one more launch on each set.
void redo_in_place(const Candidate& candidate, const OperandSets& sets, const Output& output) {
  copy_c_to_d(sets, output);
  for (int64_t set = 0; set < sets.count(); ++set) candidate.launch(sets.call(set, output));
}

// Adds the candidate's replay or, if nothing is timed, runs it on each set.
void prepare(const Candidate& candidate, const OperandSets& sets, const Output& output,
             const util::MatrixView& bystander, const Method& method,
             std::vector<Replay>& replays) {
  const auto launch = [&](int64_t set) {
    candidate.launch(sets.call(set, output));
    if (method.elementwise) {
      util::fill(bystander, util::Distribution::constant(1), /*seed=*/0, sets.stream());
    }
  };
  try {
    if (method.timed) replays.emplace_back(sets, launch);
    output.erase_results();  // From here on, only what is measured writes it.
    if (candidate.is_in_place) copy_c_to_d(sets, output);
    if (!method.timed) {
      for (int64_t set = 0; set < sets.count(); ++set) launch(set);
      util::check_cuda(cudaStreamSynchronize(sets.stream()), "cudaStreamSynchronize");
    }
  } catch (const Error& error) {
    throw Error(error.status(), candidate.name + ": " + error.what());
  }
}

}  // namespace

std::vector<std::vector<Measurement>> measure(const std::vector<CandidateSet>& candidate_sets,
                                              const Method& method) {
  const util::DeviceMatrix bystander(kElementwiseShape);
  std::vector<std::vector<Output>> outputs(candidate_sets.size());
  std::vector<Replay> replays;
  for (size_t i = 0; i < candidate_sets.size(); ++i) {
    const OperandSets& sets = candidate_sets[i].sets;
    for (const Candidate& candidate : candidate_sets[i].candidates) {
      prepare(candidate, sets, outputs[i].emplace_back(sets.make_output()), bystander, method,
              replays);
    }
  }

  std::vector<double> times;
  if (method.timed) times = time_interleaved(replays, method, candidate_sets.front().sets.stream());
  auto time = times.begin();
  std::vector<std::vector<Measurement>> measurements(candidate_sets.size());
  for (size_t i = 0; i < candidate_sets.size(); ++i) {
    const auto& [candidates, sets, verifier] = candidate_sets[i];
    for (size_t j = 0; j < candidates.size(); ++j) {
      if (candidates[j].is_in_place) redo_in_place(candidates[j], sets, outputs[i][j]);
    }
    std::vector<std::string> names(candidates.size());
    std::ranges::transform(candidates, names.begin(), &Candidate::series);
    const std::vector<Verdict> verdicts = verifier.verify(sets, outputs[i], names);
    for (size_t j = 0; j < candidates.size(); ++j) {
      measurements[i].push_back({.series = candidates[j].series,
                                 .name = candidates[j].name,
                                 .milliseconds = method.timed ? *time++ : 0,
                                 .fault = verdicts[j].fault,
                                 .disposition = disposition_of(verdicts[j]),
                                 .plan = candidates[j].plan,
                                 .error = verdicts[j].error});
    }
  }
  return measurements;
}

std::vector<Measurement> measure(const std::vector<Candidate>& candidates, const OperandSets& sets,
                                 const Method& method, const Verifier& verifier) {
  return measure({CandidateSet{candidates, sets, verifier}}, method).front();
}

}  // namespace tilewright::profiler
