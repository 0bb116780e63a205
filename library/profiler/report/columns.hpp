// A measurement as a row of cells, under the names and in the order of CUTLASS's profiler.
#pragma once

#include <vector>

#include "cli/options.hpp"
#include "formats/csv.hpp"
#include "measure/result.hpp"

namespace tilewright::profiler {

constexpr const char* kPeerProvider = "cuBLAS";
constexpr const char* kMethodColumn = "Method";

using NamedCells = std::vector<std::pair<std::string, std::string>>;

NamedCells named_cells(const Result& result, const Measurement& side,
                       const std::vector<Tag>& tags = {});

// The flags that make times unlike those of a plain run, for which it is empty.
std::string method_cell(const Options& options);

// The columns that older files lack, and without which this run's rows still mean the same.
Fields dispensable_columns(const Options& options, const std::vector<Problem>& problems);

// Throws std::runtime_error if a tag takes the name of another column.
Fields result_columns(const std::vector<Tag>& tags = {});

Fields result_cells(const Result& result, const Measurement& side,
                    const std::vector<Tag>& tags = {});

}  // namespace tilewright::profiler
