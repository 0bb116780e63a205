// Gives problems the extras that flags ask for and that kernels require.
#pragma once

#include <string>
#include <vector>

#include "options.hpp"
#include "problem.hpp"

namespace tilewright::profiler {

// Each problem with each value of each flag whose field it leaves open. They are not yet settled.
std::vector<Problem> with_extras(std::vector<Problem> problems, const Options& options);

// Adds the gate, the groups and the formula that the kernel requires, unless a flag decides them.
void adopt_variants(const tw_kernel& kernel, const Options& options, Problem& problem);

// What the kernel requires or offers, to follow its other flags in a message.
std::string variants_in_words(const tw_kernel& kernel);

// Settles the problem's extras. Returns the problem and its contradiction, or nothing.
std::string settle(Problem& problem);

// Settles each, and removes those that contradict themselves. Returns the first contradiction.
std::string drop_contradictions(std::vector<Problem>& problems);

}  // namespace tilewright::profiler
