// A bar on the terminal's last line, with the time left.
#pragma once

#include <chrono>
#include <ostream>
#include <string>
#include <vector>

namespace tilewright::profiler {

// The first `done` of `efforts` took `seconds`, and the rest go at that rate.
std::string progress_line(const std::vector<double>& efforts, size_t done, double seconds);

class Progress {
 public:
  // With no terminal it draws nothing. `efforts` has one for each problem.
  Progress(std::ostream* terminal, std::vector<double> efforts);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { hide(); }

  void show(size_t done) const;
  void hide() const;  // Before anything else is printed.

 private:
  std::ostream* terminal_;
  std::vector<double> efforts_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace tilewright::profiler
