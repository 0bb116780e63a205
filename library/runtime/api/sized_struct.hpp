// Reads and writes the public structs that start with their size, as any version laid them out.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "runtime/support/error.hpp"

namespace tilewright {

// The size of each struct in the first release. These never change.
template <class Struct>
constexpr size_t kFirstSize = 0;
template <>
inline constexpr size_t kFirstSize<tw_gemm_args> = 552;
template <>
inline constexpr size_t kFirstSize<tw_plan> = 40;

template <class Struct>
size_t validate_size(const char* name, const Struct* given) {
  constexpr size_t kLargestSize = 4096;  // Anything more is a field that was never set.
  require(given != nullptr, name, " is null");
  require(given->size >= kFirstSize<Struct> && given->size <= kLargestSize, name, "->size is ",
          given->size, ": set it to the sizeof its struct");
  return given->size;
}

[[noreturn]] inline void refuse_unknown_field(const char* name) {
  fail(TW_UNSUPPORTED, name, " sets a field that tilewright ", tw_version(), " does not know");
}

// Fields that an older caller lacks become zero. Fields that only a newer caller has must be zero.
template <class Struct>
Struct read_sized(const char* name, const Struct* given) {
  const size_t size = validate_size(name, given);
  const size_t known = std::min(size, sizeof(Struct));
  const auto* bytes = reinterpret_cast<const unsigned char*>(given);
  if (!std::all_of(bytes + known, bytes + size, [](unsigned char byte) { return byte == 0; })) {
    refuse_unknown_field(name);
  }
  Struct result{};
  std::memcpy(&result, given, known);
  return result;
}

template <class Struct>
void write_sized(const char* name, Struct* to, Struct value) {
  value.size = validate_size(name, to);
  std::memset(to, 0, value.size);
  std::memcpy(to, &value, std::min(value.size, sizeof(Struct)));
}

}  // namespace tilewright
