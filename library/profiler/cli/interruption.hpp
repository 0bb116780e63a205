// While it lives, Ctrl-C only asks to stop, so that a run can finish its files. A second one kills.
#pragma once

#include <atomic>
#include <csignal>

namespace tilewright::profiler {

inline std::atomic<bool> stop_was_asked = false;

class Interruption {
 public:
  Interruption() {
    stop_was_asked = false;
    sigaction(SIGINT, nullptr, &former_);
    if (former_.sa_handler == SIG_IGN) return;  // As for a shell's background jobs.
    struct sigaction action = {};
    action.sa_handler = [](int) { stop_was_asked = true; };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    sigaction(SIGINT, &action, nullptr);
  }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() { sigaction(SIGINT, &former_, nullptr); }

  [[nodiscard]] bool was_asked() const { return stop_was_asked; }

 private:
  struct sigaction former_ = {};
};

}  // namespace tilewright::profiler
