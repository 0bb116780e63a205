#include "runtime/problem/fold.hpp"

#include <utility>

namespace tilewright {
namespace {

// Makes one side of a problem's tensors run through their batches too. Each fold() tells whether
// the tensor can be described so, and if not, leaves it unusable.
class BatchFolder {
 public:
  BatchFolder(const Matrix& d, bool into_n) : d_(d), into_n_(into_n) {}

  bool fold(Matrix& matrix) const {
    const bool along_lines = matrix.row_major == into_n_;
    const int64_t step = fold_step(along_lines ? 1 : matrix.ld, matrix.batch_stride);
    (into_n_ ? matrix.columns : matrix.rows) *= d_.batches;
    matrix.batches = 1;
    if (!along_lines) matrix.ld = step;
    return (!along_lines || step == 1) &&
           (matrix.line_count() == 1 || matrix.ld >= matrix.line_length());
  }

  // The kernels know how an input is broadcast, so only a matrix may change its step.
  bool fold(epilogue::Input& input, bool is_matrix) const {
    if (!is_matrix) {
      const int64_t step = into_n_ ? input.step_n : input.step_m;
      return fold_step(step, input.batch_stride) == step;
    }
    Matrix matrix = d_;
    matrix.ld = input.step_n;
    matrix.batch_stride = std::exchange(input.batch_stride, 0);
    const bool folds = fold(matrix);
    input.step_n = matrix.ld;
    return folds;
  }

  // Only tokens fold, because a block of the weights could come to lie in two batches.
  bool fold(BlockScales& of_tokens, const BlockScales& of_weights) const {
    of_tokens.ld = fold_step(of_tokens.ld, of_tokens.batch_stride);
    return into_n_ && of_weights.batch_stride == 0 && of_tokens.ld > 0;
  }

 private:
  // The step along the folded side, or -1 if it would be uneven. It clears the batch stride.
  int64_t fold_step(int64_t step, int64_t& batch_stride) const {
    const int64_t stride = std::exchange(batch_stride, 0);
    const int64_t length = into_n_ ? d_.columns : d_.rows;
    if (length == 1) return stride;
    // D decides the order for all: batch after batch, or the first column of every batch first.
    if (into_n_ && d_.batch_stride < d_.ld) return step == d_.batches * stride ? stride : -1;
    return stride == length * step ? step : -1;
  }

  Matrix d_;  // Before folding.
  bool into_n_;
};

}  // namespace

std::optional<Problem> fold_batches(const Problem& problem) {
  const bool into_n = problem.a.is_shared();
  if (problem.batches() == 1 || into_n == problem.b.is_shared() || !problem.multiplies()) {
    return std::nullopt;
  }
  const BatchFolder folder(problem.d, into_n);
  Problem one = problem;
  const auto fold_operand = [&](Matrix& operand) {
    if (!operand.is_shared()) return folder.fold(operand);
    operand.batches = 1;
    return true;
  };
  bool folds = folder.fold(one.d) && (folder.fold(one.c) || one.beta == 0) && fold_operand(one.a) &&
               fold_operand(one.b) && (!one.gated() || fold_operand(one.gate));
  if (one.arithmetic == TW_ARITHMETIC_BLOCKSCALE) {
    folds = folds && folder.fold(one.b_blocks, one.a_blocks);
  }
  for (size_t slot = 0; one.epilogue && slot < epilogue::kMostInputs; ++slot) {
    folds = folds && folder.fold(one.epilogue_args.inputs[slot], is_matrix(*one.epilogue, slot));
  }
  return folds ? std::optional(one) : std::nullopt;
}

}  // namespace tilewright
