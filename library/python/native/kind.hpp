// What decides which kernels can serve a product.
#pragma once

#include <string>
#include <string_view>

#include "tilewright/tilewright.h"

namespace tilewright::python {

// In the order of tw_arithmetic; those that have no name cannot be asked for. tf32 is a type there.
inline constexpr std::string_view kArithmetics[] = {"", "fastacc",    "tf32x3",
                                                    "", "blockscale", "tf32"};

// Of the scalars that go with this result, and of the sums of any such input but integers.
tw_type arithmetic_type(tw_type type);

class Kind {
 public:
  explicit Kind(const tw_gemm_args& args);

  // As a filter spells it, such as "bf16_f32_bf16_tn_epi_fused".
  [[nodiscard]] std::string text() const;

  bool operator==(const Kind&) const = default;

 private:
  struct Factor {
    Factor(tw_type its_type, tw_op op)
        : type(its_type), layout(op == TW_OP_T || op == TW_OP_C ? 't' : 'n') {}

    bool operator==(const Factor&) const = default;

    tw_type type;
    char layout;
  };

  Factor first_;  // In column-major terms.
  Factor second_;
  tw_type result_;
  tw_arithmetic arithmetic_;
  bool is_grouped_;
  std::string epilogue_;
};

}  // namespace tilewright::python
