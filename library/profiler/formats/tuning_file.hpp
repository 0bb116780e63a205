// What --tune writes and configure.py --tuned reads. docs/tuning.md has the format.
#pragma once

#include <string>
#include <vector>

#include "problem/problem.hpp"
#include "tilewright/tilewright.hpp"
#include "tune/set_cover.hpp"

namespace tilewright::profiler {

struct TunedRow {
  Problem problem;
  Plan plan;  // Complete, and in the problem's own terms.
  double milliseconds = 0;
  double automatic_milliseconds = 0;
};

struct Tuning {
  std::string gpu;
  int architecture = 0;
  int sm_count = 0;
  KernelNames kernels;
  std::vector<TunedRow> rows;
};

// The first of each set of problems that a tuned library cannot tell apart.
std::vector<Problem> distinct_for_tuning(const std::vector<Problem>& problems);

std::string to_json(const Tuning& tuning);

}  // namespace tilewright::profiler
