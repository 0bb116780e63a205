// A problem in words, for messages.
#pragma once

#include <string>

#include "runtime/problem/problem.hpp"

namespace tilewright {

// Its sizes in the caller's terms, and its signature.
std::string describe(const Problem& problem);

// Parts of a kernel's name that the problem fixes, such as "bf16_f32_bf16" and "bf16_f32_bf16_tn".
std::string types_of(const Problem& problem);
std::string signature_of(const Problem& problem);

// The variants that it cannot do without, such as "_grouped_epi_fused".
std::string variants_of(const Problem& problem);

}  // namespace tilewright
