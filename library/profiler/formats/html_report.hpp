// The results as one page that needs no network. The folder page/ holds what draws it.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace tilewright::profiler {

// The columns and cells of the CSV file, unquoted. A row that did not run has empty figures.
struct Table {
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;
};

struct PageFacts {
  std::string gpu;
  std::string command;
  double peak_gb_per_s = 0;
  std::map<std::string, double> peak_gflops;  // A roof for each kind of arithmetic, by its name.
};

// Throws std::runtime_error, which says what to install, if this build cannot make the page.
void require_html_report();

std::string html_report(const Table& table, const PageFacts& facts);

}  // namespace tilewright::profiler
