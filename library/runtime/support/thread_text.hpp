// Text that the C API hands to a thread, such as the message of its last failure.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace tilewright {

// A thread_local std::string would be destroyed before the program's exit handlers run, and its
// destructor would keep the library from being unloaded. This has none.
class ThreadText {
 public:
  // A text that is too long loses its middle, because a message gives the cause last.
  const char* keep(std::string_view text) {
    constexpr std::string_view kGap = "...";
    constexpr size_t kHalf = (kCapacity - kGap.size()) / 2;
    auto* end = characters_.data();
    if (text.size() > kCapacity) {
      end = std::ranges::copy(text.substr(0, kHalf), end).out;
      end = std::ranges::copy(kGap, end).out;
      text.remove_prefix(text.size() - kHalf);
    }
    *std::ranges::copy(text, end).out = '\0';
    return c_str();
  }

  [[nodiscard]] const char* c_str() const { return characters_.data(); }

 private:
  static constexpr size_t kCapacity = 2047;

  std::array<char, kCapacity + 1> characters_{};
};

}  // namespace tilewright
