// The API's names for the parts of a plan.
#include <array>

#include "tilewright/tilewright.h"

const char* tw_algorithm_name(tw_algorithm algorithm) {
  constexpr std::array kNames{"auto", "tiled", "scale", "skinny"};
  return algorithm >= 0 && algorithm < std::ssize(kNames) ? kNames.at(algorithm) : nullptr;
}

const char* tw_split_name(tw_split split) {
  constexpr std::array kNames{"auto", "none", "serial", "parallel", "stream", "cluster"};
  return split >= 0 && split < std::ssize(kNames) ? kNames.at(split) : nullptr;
}
