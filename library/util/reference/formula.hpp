// The formula of a manifest's epilogue, as a program for a stack.
#pragma once

#include <cstdint>
#include <string_view>

#include "util/reference/estimate.hpp"

namespace tilewright::util {

struct Formula {
  static constexpr int kMostInputs = 8;
  static constexpr int kMostNumbers = 128;
  static constexpr int kMostWords = 256;
  static constexpr int kMostDepth = 32;

  enum class Kind : uint8_t { kAcc, kInput, kNumber, kUnary, kBinary, kSelect, kClamp };

  struct Word {
    Kind kind;
    uint8_t index;  // Of the input, the number or the Operation.
  };

  int length;  // 0 if there is no formula.
  Word words[kMostWords];
  float numbers[kMostNumbers];
};

// Reads tw_epilogue::postfix. Throws if that is malformed, or beyond the limits above.
Formula parse_formula(std::string_view postfix);

// `input(i)` gives the value of input number i.
template <class Input>
__host__ __device__ Estimate evaluate(const Formula& formula, const Estimate& acc,
                                      const Input& input) {
  Estimate stack[Formula::kMostDepth];
  Estimate* end = stack;
  for (int i = 0; i < formula.length; ++i) {
    const auto [kind, index] = formula.words[i];
    const auto operation = static_cast<Operation>(index);
    switch (kind) {
      case Formula::Kind::kAcc: *end++ = acc; break;
      case Formula::Kind::kInput: *end++ = input(index); break;
      case Formula::Kind::kNumber: *end++ = exactly(formula.numbers[index]); break;
      case Formula::Kind::kUnary: end[-1] = apply(operation, end[-1]); break;
      case Formula::Kind::kBinary:
        end -= 1;
        end[-1] = apply(operation, end[-1], end[0]);
        break;
      case Formula::Kind::kSelect:
        end -= 2;
        end[-1] = selected(end[-1], end[0], end[1]);
        break;
      case Formula::Kind::kClamp:
        end -= 2;
        end[-1] = clamped(end[-1], end[0], end[1]);
        break;
    }
  }
  return stack[0];
}

}  // namespace tilewright::util
