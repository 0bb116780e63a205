// One way of computing a product: a plan of the library's, or a peer.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tilewright/tilewright.hpp"

namespace tilewright::profiler {

struct Candidate {
  std::string series;  // What was asked for. It is the same on every row, and keys the summary.
  std::string name;    // What runs on this row.
  std::function<void(const tw_gemm_args&)> launch;  // Queues the product on its stream.
  std::optional<Plan> plan = std::nullopt;          // With all its choices made; the peer has none.
  bool is_in_place = false;                         // Whether it reads C from D, as the BLAS do.
};

}  // namespace tilewright::profiler
