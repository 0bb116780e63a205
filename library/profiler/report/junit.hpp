// The results as JUnit XML, a test case for each measurement.
#pragma once

#include <string>
#include <vector>

#include "cli/options.hpp"
#include "measure/result.hpp"

namespace tilewright::profiler {

std::string to_junit(const std::vector<Result>& results, const std::vector<Tag>& tags);

}  // namespace tilewright::profiler
