// A problem in words, for messages.
#pragma once

#include <string>

#include "runtime/problem/problem.hpp"

namespace tilewright {

// Its sizes in the caller's terms, and its signature.
std::string describe(const Problem& problem);

}  // namespace tilewright
