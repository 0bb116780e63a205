#include "runtime/problem/types.hpp"

const char* tw_type_name(tw_type type) { return tilewright::facts_of(type).name; }

int32_t tw_type_bits(tw_type type) { return tilewright::facts_of(type).bits; }

const tw_type_info* tw_type_describe(tw_type type) {
  return tw_type_name(type) ? &tilewright::facts_of(type) : nullptr;
}

const char* tw_arithmetic_name(tw_arithmetic arithmetic) {
  return tilewright::facts_of(arithmetic).name;
}

const char* tw_activation_name(tw_activation activation) {
  constexpr std::array kNames{"none", "relu", "gelu", "gelu_tanh", "silu", "clamp"};
  return activation >= 0 && activation < std::ssize(kNames) ? kNames.at(activation) : nullptr;
}

const char* tw_span_name(tw_span span) {
  constexpr std::array kNames{"tensor", "row", "column", "element", "1x128", "128x128"};
  return span >= 1 && span <= std::ssize(kNames) ? kNames.at(span - 1) : nullptr;
}
