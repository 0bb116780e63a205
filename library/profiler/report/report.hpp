// What is printed as the results come, and the verdict on the whole run.
#pragma once

#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "measure/result.hpp"
#include "report/summary.hpp"
#include "report/tables.hpp"

namespace tilewright::profiler {

class Report {
 public:
  // Whether the summary begins with all the timed rows again, and in which order.
  struct Sorting {
    bool by_speed;
    bool by_intensity;
  };

  // Prints the heading. With a roofline the tables are ranked ones, and without it flat.
  Report(std::ostream& out, std::string title, const std::vector<Problem>& problems,
         std::optional<Roofline> roofline, Sorting sorting = {});

  void add(const Result& result);
  void print_summary() const;

  // Why the run has failed; nothing if something ran and all was right.
  [[nodiscard]] Lines failures(bool every_problem_must_run = false) const;

 private:
  struct TimedRow {
    double speed;
    double intensity;
    std::string line;
  };

  void print_sorted_rows() const;
  [[nodiscard]] size_t count(Disposition disposition) const;

  std::ostream& out_;
  std::string title_;
  FlatTable flat_table_;
  std::optional<Roofline> roofline_;
  Sorting sorting_;
  std::vector<TimedRow> timed_rows_;
  Summary summary_;
  Summary errors_{Summary::Form::kErrorRatio};
  Summary overheads_{Summary::Form::kOverhead};
  std::map<int, Disposition> problems_;  // The gravest of each one's sides, by its number.
  std::string first_fault_;
  std::map<int, std::string> refusals_;  // The first of each problem.
};

}  // namespace tilewright::profiler
