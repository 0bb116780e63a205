// The sides that compute a problem, and what was learnt about them.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "problem/problem.hpp"
#include "tilewright/tilewright.hpp"

namespace tilewright::profiler {

// One way of computing a product: a plan of the library's, or a peer.
struct Candidate {
  std::string series;  // What was asked for. It is the same on every row, and keys the summary.
  std::string name;    // What runs on this row.
  std::function<void(const tw_gemm_args&)> launch;  // Queues the product on its stream.
  std::optional<Plan> plan = std::nullopt;          // With all its choices made; the peer has none.
  bool is_in_place = false;                         // Whether it reads C from D, as the BLAS do.
};

// Empty unless the plan is complete.
inline const char* algorithm_of(const Plan& plan) {
  return plan.algorithm == TW_ALGORITHM_AUTO ? "" : tw_algorithm_name(plan.algorithm);
}

// From the least that can be said to the worst news.
enum class Disposition { kNotSupported, kNotRun, kNotVerified, kPassed, kIncorrect, kFailed };

inline const char* disposition_name(Disposition disposition) {
  constexpr const char* kNames[] = {"not_supported", "not_run",   "not_verified",
                                    "passed",        "incorrect", "failed"};
  return kNames[static_cast<int>(disposition)];
}

// Of one side.
struct Measurement {
  std::string series;       // What was asked for. It is the same for every problem.
  std::string name;         // What ran.
  double milliseconds = 0;  // 0 if it was not timed.
  std::string fault = "";   // Why it is wrong, failed, could not run or cannot be checked.
  Disposition disposition = Disposition::kPassed;
  tw_status status = TW_SUCCESS;
  std::optional<Plan> plan = std::nullopt;     // The peer has none.
  bool is_librarys_choice = false;             // Marked only among named kernels.
  std::string regression = "";                 // How it fell short of the baseline.
  std::optional<double> error = std::nullopt;  // |D - exact| / |exact|, if it was measured.

  [[nodiscard]] const char* algorithm() const { return plan ? algorithm_of(*plan) : ""; }
  [[nodiscard]] bool is_bad() const { return disposition >= Disposition::kIncorrect; }
  [[nodiscard]] bool has_valid_time() const { return milliseconds > 0 && !is_bad(); }
};

inline double overhead_percent(double ratio_to_plain) { return 100 / ratio_to_plain - 100; }

// Sides whose timing was interleaved. A problem has several if memory cannot hold all their Ds.
struct Result {
  int number;  // Of the problem, from 1.
  Problem problem;
  std::vector<Measurement> ours;
  std::optional<Measurement> peer = std::nullopt;
  std::string method = "";  // What the flags changed of the call, the data and the timing.
  std::string note = "";    // What was asked for and is not done.
  std::optional<Measurement> plain = std::nullopt;  // Of problem.plain(), in the same rounds.

  [[nodiscard]] std::vector<Measurement> sides() const {
    std::vector<Measurement> all = ours;
    if (peer) all.push_back(*peer);
    return all;
  }

  // Ours, or the peer if it ran alone.
  [[nodiscard]] std::vector<Measurement> leading_sides() const {
    return ours.empty() ? sides() : ours;
  }

  // The peer's time divided by this side's, if both can be trusted.
  [[nodiscard]] std::optional<double> ratio(const Measurement& side) const {
    if (!peer || !peer->has_valid_time() || !side.has_valid_time()) return std::nullopt;
    return peer->milliseconds / side.milliseconds;
  }

  // The plain product's time divided by that of one of our sides.
  [[nodiscard]] std::optional<double> ratio_to_plain(const Measurement& side) const {
    if (!plain || !side.plan || !side.has_valid_time()) return std::nullopt;
    return plain->milliseconds / side.milliseconds;
  }

  // The peer's error divided by this side's, if both have one.
  [[nodiscard]] std::optional<double> error_ratio(const Measurement& side) const {
    const double ratio = (peer ? peer->error : std::nullopt).value_or(0) / side.error.value_or(0);
    return std::isnormal(ratio) ? std::optional(ratio) : std::nullopt;
  }
};

}  // namespace tilewright::profiler
