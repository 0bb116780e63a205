#include "report/progress.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <utility>

namespace tilewright::profiler {
namespace {

constexpr int kBarWidth = 30;
constexpr const char* kEraseLine = "\r\033[K";

std::string clock_time(double seconds) {
  const int64_t whole = std::llround(std::ceil(seconds));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

std::string progress_line(const std::vector<double>& efforts, size_t done, double seconds) {
  const auto next = efforts.begin() + static_cast<ptrdiff_t>(done);
  const double spent = std::accumulate(efforts.begin(), next, 0.0);
  const double ahead = std::accumulate(next, efforts.end(), 0.0);
  const auto filled = static_cast<size_t>(kBarWidth * spent / (spent + ahead));
  return fmt::format("[{:-<{}}] {}/{}, {} left", std::string(filled, '#'), kBarWidth, done,
                     efforts.size(), done > 0 ? clock_time(seconds * ahead / spent) : "-:--");
}

Progress::Progress(std::ostream* terminal, std::vector<double> efforts)
    : terminal_(terminal), efforts_(std::move(efforts)) {}

void Progress::show(size_t done) const {
  if (terminal_ == nullptr) return;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  *terminal_ << kEraseLine + progress_line(efforts_, done, elapsed.count()) << std::flush;
}

void Progress::hide() const {
  if (terminal_ != nullptr) *terminal_ << kEraseLine << std::flush;
}

}  // namespace tilewright::profiler
