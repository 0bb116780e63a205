#pragma once

#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace tilewright::test {

// Empty if the variable is not set.
inline std::string setting(const std::string& variable) {
  const char* text = std::getenv(variable.c_str());  // NOLINT(concurrency-mt-unsafe)
  return text == nullptr ? "" : text;
}

// The number in an environment variable. A typo fails the test, rather than being taken for 0.
inline uint64_t setting(const std::string& variable, uint64_t by_default) {
  const std::string text = setting(variable);
  if (text.empty()) return by_default;
  if (text.find_first_not_of("0123456789") != std::string::npos) {
    throw std::invalid_argument(variable + " is '" + text + "', not a whole number");
  }
  return std::stoull(text);
}

}  // namespace tilewright::test
