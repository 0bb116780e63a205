// What is printed as the results come, and the verdict on the whole run.
#pragma once

#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "measure/result.hpp"
#include "problem/roofline.hpp"
#include "report/summary.hpp"

namespace tilewright::profiler {

// For a terminal: the problem, then every side with the fastest first.
Lines ranked_table(const Result& result, const Roofline& roofline);

class Report {
 public:
  struct Widths {
    size_t label;
    size_t type;
  };

  // Whether the summary begins with all the timed rows again, and in which order.
  struct Sorting {
    bool by_speed;
    bool by_intensity;
  };

  // Prints the heading. With a roofline the tables are ranked ones, and without it flat.
  Report(std::ostream& out, std::string title, const std::vector<Problem>& problems,
         std::optional<Roofline> roofline, Sorting sorting = {});

  void add(const Result& result);
  void print_summary();

  // Why the run has failed; nothing if something ran and all was right.
  [[nodiscard]] Lines failures(bool every_problem_must_run = false) const;

 private:
  struct TimedRow {
    double speed;
    double intensity;
    std::string line;
  };

  struct Outcome {
    Disposition gravest = Disposition::kNotSupported;  // Among the sides of a problem.
    std::string cause;
  };

  // One for each problem that ended so.
  [[nodiscard]] Lines causes_of(const std::vector<Disposition>& dispositions) const;

  std::ostream& out_;
  std::string title_;
  Widths widths_;
  std::optional<Roofline> roofline_;
  Sorting sorting_;
  std::vector<TimedRow> timed_rows_;
  Summary summary_;
  Summary errors_{Summary::Form::kErrorRatio};
  Summary overheads_{Summary::Form::kOverhead};
  std::map<int, Outcome> outcomes_;  // By the number of the problem.
};

}  // namespace tilewright::profiler
