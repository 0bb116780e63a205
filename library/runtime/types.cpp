#include "runtime/types.hpp"

const char* tw_type_name(tw_type type) { return tilewright::facts_of(type).name; }

int32_t tw_type_bits(tw_type type) { return tilewright::facts_of(type).bits; }

const char* tw_arithmetic_name(tw_arithmetic arithmetic) {
  constexpr std::array kNames{"default", "fastacc", "tf32x3", "and"};
  return arithmetic >= 0 && arithmetic < std::ssize(kNames) ? kNames.at(arithmetic) : nullptr;
}
