#include "verifier.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "saved_matrices.hpp"
#include "tilewright/util/guard.hpp"
#include "tilewright/util/norms.hpp"
#include "tilewright/util/reference.hpp"

namespace tilewright::profiler {
namespace {

constexpr const char* kDriftNote =
    "rounding alone may spoil so long a sum of terms of one sign; choose a --dist whose mean is 0";
constexpr const char* kOverflowNote =
    "the product overflows; choose smaller values with --dist, --alpha or --beta";
constexpr const char* kApproximateNote =
    "cuBLASLt's epilogue misses our bound, but is as near as an approximate one, so its time "
    "counts";

using Matrices = std::vector<Output>;

struct Verdict : util::Comparison {
  bool can_acquit = true;  // If not, passing proves nothing.
};

using Verdicts = std::vector<Verdict>;

util::MatrixView d_of(const Gemm& product) { return util::operands_of(product).d; }

Verdicts compare_each(const Matrices& outputs, const util::MatrixView& expected,
                      const OperandSets& sets, const Checks& checks,
                      Epilogue epilogue = Epilogue::kExact) {
  const util::Closeness closeness = checks.closeness(sets.problem(), epilogue);
  Verdicts found;
  for (const util::DeviceMatrix& output : outputs) {
    util::MatrixView got = {output.data, output.layout};
    got.layout.batches = expected.layout.batches;  // The first sets, if not all are expected.
    found.push_back({util::compare(got, expected, closeness, sets.stream()),
                     !checks.proves_little(sets.problem())});
  }
  return found;
}

Epilogue peers_epilogue(const Problem& problem) {
  const bool may_round = problem.extras.bias.exists() || problem.extras.activation == TW_GELU_TANH;
  return may_round ? Epilogue::kApproximate : Epilogue::kExact;
}

Output stored_reference(const OperandSets& sets) {
  Output expected = sets.make_output();
  for (const Gemm& product : sets.all_products(expected)) util::reference_gemm(product);
  return expected;
}

Verdicts against_stored_reference(const Matrices& outputs, const OperandSets& sets,
                                  const Checks& checks) {
  return compare_each(outputs, stored_reference(sets), sets, checks);
}

// Of the first of all_products() that each output gets wrong, if any.
Verdicts within_bounds(const Matrices& outputs, const OperandSets& sets) {
  Verdicts found(outputs.size());
  int64_t set = 0;
  for (const Gemm& product : sets.all_products(outputs.front())) {
    std::vector<tw_matrix> results;
    for (const Output& output : outputs) results.push_back(sets.product(set, output).d);
    const auto outcomes = util::compare_with_reference(product, results, util::Tolerance::kBounded);
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!found[i].passed() || outcomes[i].passed()) continue;
      found[i] = {outcomes[i]};
      for (util::Mismatch* wrong : {&found[i].first, &found[i].worst}) {
        // Batches count on through the sets. A group's token already tells which group it is.
        wrong->batch =
            sets.problem().is_grouped() ? set : wrong->batch + set * sets.problem().batches;
      }
    }
    ++set;
  }
  return found;
}

Verdicts against_device(const Matrices& outputs, const OperandSets& sets, const Checks& checks) {
  if (checks.epsilon || checks.nonzero_floor)
    return against_stored_reference(outputs, sets, checks);
  Verdicts found = within_bounds(outputs, sets);
  // That bound is not meant for biased terms, so for them it can only acquit.
  if (has_biased_terms(sets.problem().fill) &&
      !std::ranges::all_of(found, &util::Comparison::passed)) {
    const Verdicts relative = against_stored_reference(outputs, sets, checks);
    for (size_t i = 0; i < found.size(); ++i) {
      if (!found[i].passed()) found[i] = relative[i];
    }
  }
  return found;
}

// The first set alone, because the host is slow.
Verdicts against_host(const Matrices& outputs, const OperandSets& sets, const Checks& checks) {
  const Output expected = sets.make_output();
  const Gemm product = sets.product(0, expected);
  const util::MatrixView d = d_of(product);
  util::upload(d, util::host_reference_gemm(product));
  return compare_each(outputs, d, sets, checks);
}

Verdicts against_peer(const Contender& peer, const Matrices& outputs, const OperandSets& sets,
                      const Checks& checks) {
  const Output expected = sets.make_output();
  for (int64_t set = 0; set < sets.count(); ++set) peer.launch(sets.call(set, expected));
  return compare_each(outputs, expected, sets, checks, peers_epilogue(sets.problem()));
}

// On a corner of the first product, for which the host's long doubles are quick enough.
void measure_errors(const Matrices& outputs, const OperandSets& sets,
                    std::vector<Measurement>& measurements) {
  constexpr int64_t kCornerSide = 128;
  if (util::is_integer(sets.problem().a_type)) return;
  const auto corner_of = [&](const Output& output) {
    Gemm corner = sets.product(0, output);
    const auto [a, b, d] = sets.problem().storage();
    corner.a.ld = a.ld;
    corner.b.ld = b.ld;
    corner.c.ld = corner.d.ld = d.ld;
    corner.m = std::min(corner.m, kCornerSide);
    corner.n = std::min(corner.n, kCornerSide);
    corner.batch_count = std::min<int64_t>(corner.batch_count, 1);
    // The rounding of the inputs is part of the error.
    if (corner.a.type == TW_TF32) corner.a.type = corner.b.type = TW_F32;
    return corner;
  };
  const util::HostMatrix exact = util::host_reference_gemm(corner_of(outputs.front()));
  const double size = util::norms(exact).frobenius;
  if (size == 0) return;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const util::HostMatrix got = util::download(d_of(corner_of(outputs[i])));
    measurements[i].error = util::norms_of_difference(got, exact).frobenius / size;
  }
}

// Then no result is the right one: an infinite part times alpha's other part, 0, may make a NaN.
bool overflows_as_complex(const Matrices& outputs, const OperandSets& sets) {
  const auto is_finite = [&](const Output& d) { return util::is_finite(d, sets.stream()); };
  if (!util::is_complex(sets.problem().d_type) || std::ranges::all_of(outputs, is_finite))
    return false;
  return !is_finite(stored_reference(sets));
}

void convict(Measurement& measurement, const std::string& fault) {
  measurement.disposition = Disposition::kIncorrect;
  measurement.fault = fault;
}

// Only the device's reference bounds it, and not for biased terms.
void check_amax(const Matrices& outputs, const OperandSets& sets,
                std::vector<Measurement>& measurements) {
  if (!sets.problem().extras.amax || has_biased_terms(sets.problem().fill)) return;
  for (int64_t set = 0; set < sets.count(); ++set) {
    const util::AmaxBounds bounds =
        util::compare_with_reference(sets.product(set, outputs.front()), util::Tolerance::kBounded)
            .amax;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto got = static_cast<float>(util::download(outputs[i].amax.batches(set)).at(0, 0));
      if (measurements[i].is_bad() || bounds.admit(got)) continue;
      convict(measurements[i],
              fmt::format("amax is {}, and must be from {} to {}", got, bounds.least, bounds.most));
    }
  }
}

// The peer's time is of use even if it trades accuracy for speed. Ours is never excused.
void excuse_approximation(const Output& output, const OperandSets& sets, const Checks& checks,
                          Measurement& peer) {
  if (!peer.is_bad() || peers_epilogue(sets.problem()) != Epilogue::kApproximate) return;
  const util::Closeness closeness = checks.closeness(sets.problem(), Epilogue::kApproximate);
  if (!util::compare(output, stored_reference(sets), closeness, sets.stream()).passed()) return;
  peer.disposition = Disposition::kNotVerified;
  peer.fault = kApproximateNote;
}

}  // namespace

void Verifier::judge(const OperandSets& sets, const Matrices& outputs,
                     std::vector<Measurement>& measurements) const {
  const bool has_no_answer = checks.enabled && overflows_as_complex(outputs, sets);
  const bool compares = checks.enabled && !has_no_answer;
  for (Measurement& one : measurements) {
    one.disposition = Disposition::kNotVerified;
    if (has_no_answer) one.fault = kOverflowNote;
  }
  std::vector<int64_t> telling_set(outputs.size());  // The first that is wrong, if any is.
  const auto note = [&](const std::string& reference, const Verdicts& found) {
    for (size_t i = 0; i < found.size(); ++i) {
      Measurement& one = measurements[i];
      if (one.is_bad() || one.name == reference) continue;  // The peer cannot vouch for itself.
      if (found[i].passed()) {
        if (found[i].can_acquit) one.disposition = Disposition::kPassed;
        one.fault = one.disposition == Disposition::kPassed ? "" : kDriftNote;
        continue;
      }
      convict(one, fmt::format("against {}, {}", reference, util::to_string(found[i])));
      telling_set[i] = found[i].first.batch / sets.problem().batches;
    }
  };
  if (compares && checks.against_device) {
    note("the device's reference", against_device(outputs, sets, checks));
  }
  if (compares && checks.against_host) {
    note("the host's reference", against_host(outputs, sets, checks));
  }
  if (compares && checks.against_cublas && cublas) {
    note(cublas->name, against_peer(*cublas, outputs, sets, checks));
  }
  if (compares) check_amax(outputs, sets, measurements);
  if (checks.measures_errors) measure_errors(outputs, sets, measurements);

  SavedMatrices saved(sets, saved_prefix);
  for (size_t i = 0; i < outputs.size(); ++i) {
    Measurement& one = measurements[i];
    if (cublas && one.name == cublas->name) excuse_approximation(outputs[i], sets, checks, one);
    if (checks.save == Save::kAlways || (checks.save == Save::kIncorrect && one.is_bad())) {
      saved.add_result(telling_set[i], one.series, d_of(sets.product(telling_set[i], outputs[i])));
    }
    if (!checks.enabled || one.is_bad()) continue;
    // Wrong sums overflow as right ones do, so agreeing on that proves nothing.
    if (one.disposition == Disposition::kPassed && !util::is_finite(outputs[i], sets.stream())) {
      one.disposition = Disposition::kNotVerified;
      one.fault = kOverflowNote;
    }
    if (const auto stray = util::find_stray_write(outputs[i], sets.stream())) {
      convict(one, "wrote outside D, at byte " + std::to_string(*stray));
      if (checks.save == Save::kIncorrect) saved.add_inputs(0);  // D was right, and is erased.
    }
  }
}

}  // namespace tilewright::profiler
