#include "saved_matrices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tilewright/util/npy.hpp"
#include "tilewright/util/reference.hpp"

namespace tilewright::profiler {

void SavedMatrices::add_inputs(int64_t set) {
  if (!saved_sets_.insert(set).second) return;
  const Output expected = sets_.make_output();
  const Gemm product = sets_.product(set, expected);
  util::reference_gemm(product);
  for (const auto& [name, matrix] : sets_.inputs(set)) save(set, name, matrix);
  save(set, "Reference", util::operands_of(product).d);
}

void SavedMatrices::add_result(int64_t set, std::string side, const util::MatrixView& d) {
  add_inputs(set);
  std::ranges::replace_if(side, [](char c) { return c == ' ' || c == ':' || c == '='; }, '-');
  save(set, "D." + side, d);
}

void SavedMatrices::save(int64_t set, const std::string& name,
                         const util::MatrixView& matrix) const {
  util::save_npy(fmt::format("{}.set{}.{}.npy", prefix_, set, name), util::download(matrix));
}

}  // namespace tilewright::profiler
