// A bar on the terminal's last line, with the time left.
#pragma once

#include <fmt/format.h>
#include <chrono>
#include <cmath>
#include <numeric>
#include <ostream>
#include <string>
#include <vector>

namespace tilewright::profiler {

inline std::string clock_time(double seconds) {
  const int64_t whole = std::llround(std::ceil(seconds));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

// The first `done` of `efforts` took `seconds`, and the rest go at that rate.
inline std::string progress_line(const std::vector<double>& efforts, size_t done, double seconds) {
  constexpr int kBarWidth = 30;
  const auto next = efforts.begin() + static_cast<ptrdiff_t>(done);
  const double spent = std::accumulate(efforts.begin(), next, 0.0);
  const double ahead = std::accumulate(next, efforts.end(), 0.0);
  const auto filled = static_cast<size_t>(kBarWidth * spent / (spent + ahead));
  return fmt::format("[{:-<{}}] {}/{}, {} left", std::string(filled, '#'), kBarWidth, done,
                     efforts.size(), done > 0 ? clock_time(seconds * ahead / spent) : "-:--");
}

struct Progress {
  std::ostream* terminal;       // With none it draws nothing.
  std::vector<double> efforts;  // One for each problem.
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

  ~Progress() { hide(); }

  void show(size_t done) const {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (terminal != nullptr) replace_line(progress_line(efforts, done, elapsed.count()));
  }

  // Before anything else is printed.
  void hide() const {
    if (terminal != nullptr) replace_line("");
  }

 private:
  void replace_line(const std::string& line) const { *terminal << "\r\033[K" + line << std::flush; }
};

}  // namespace tilewright::profiler
