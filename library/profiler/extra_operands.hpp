// The device memory of a problem's scales, biases, named inputs, scalars and groups.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "problem.hpp"
#include "tilewright/util/matrix.hpp"
#include "value_arrays.hpp"

namespace tilewright::profiler {

using NamedViews = std::vector<std::pair<std::string, util::MatrixView>>;

// The layout with each of its matrices on a multiple of 256 bytes.
util::Layout spaced(util::Layout layout);

class ExtraOperands {
 public:
  // Queues the fills. With no sets there is no memory, and calls can only be planned.
  explicit ExtraOperands(const Problem& problem, int64_t sets = 0, tw_stream stream = nullptr);

  // Turns the plain, strided call into the problem's, which is valid while this object lives.
  // The addresses of the gate's weights and of amax are left to their owners.
  void add_to(Gemm& args, int64_t set = 0) const;

  [[nodiscard]] NamedViews views(int64_t set) const;

 private:
  struct Array {
    ValueArray shape;
    util::DeviceMatrix memory;  // Of every set.

    [[nodiscard]] util::MatrixView view(int64_t set) const;
    [[nodiscard]] tw_values values(int64_t set) const;
  };

  [[nodiscard]] std::vector<tw_input> inputs_of(int64_t set) const;

  Problem problem_;
  std::vector<Array> arrays_;
  std::vector<std::vector<tw_input>> inputs_;   // Of each set.
  util::DeviceMatrix scalars_{util::Layout{}};  // Alpha and beta, as a batch of two.
  util::DeviceMatrix ends_{util::Layout{}};
};

}  // namespace tilewright::profiler
