// The regression gate: our times beside those of an earlier --output.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "measure/result.hpp"

namespace tilewright::profiler {

class Baseline {
 public:
  // Throws std::runtime_error, as "file:line: cause", unless the file is right and has a time.
  Baseline(const std::string& path, double margin_percent);

  // Marks our sides that are slower by more than the margin, or that ran then and cannot now.
  void judge(Result& result);

  [[nodiscard]] std::string summary() const;
  [[nodiscard]] std::vector<std::string> failures() const;

 private:
  std::string path_;
  double margin_percent_;
  std::map<std::string, double> milliseconds_;  // The least, by problem, request and method.
  std::set<std::string> met_;
  int compared_ = 0;
  int unknown_ = 0;
  int regressions_ = 0;
};

}  // namespace tilewright::profiler
