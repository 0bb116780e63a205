#include "runtime/algorithms/tiled/panel_plan.hpp"

#include <algorithm>

#include "runtime/families/family.hpp"

namespace tilewright {
namespace {

template <class Visit>
void for_each_range(int64_t whole, int64_t part, Visit visit) {
  for (int64_t start = 0; start < whole; start += part) {
    visit(Range{start, std::min(part, whole - start)});
  }
}

// An operand's place in scratch memory, which remembers what it holds.
class OperandCopy {
 public:
  // `transposed` says that k runs along the operand's rows, as it does in B.
  OperandCopy(Arena& arena, size_t bytes, bool transposed)
      : data_(bytes > 0 ? arena.take(bytes) : nullptr), transposed_(transposed) {}

  // Points `operand` at its copy, if it needs one, and returns the copying that is left to do.
  Repack redirect(Matrix& operand, const tw_kernel& kernel) {
    if (!data_) return {};
    const bool held = operand == source_;
    source_ = operand;
    const auto turned = [&](const Matrix& matrix) {
      return transposed_ ? matrix.transposed() : matrix;
    };
    const size_t pointers = pointer_bytes(turned(source_), kernel);
    const Repack repack{source_, turned(packed(turned(source_), kernel, data_ + pointers)),
                        pointers > 0 ? data_ : nullptr};
    operand = repack.to;
    if (repack.pointers) {
      operand.data = repack.pointers;
      operand.batch_stride = 0;
      operand.indirect = operand.realigned = true;
    }
    return held ? Repack{} : repack;
  }

 private:
  std::byte* data_;
  bool transposed_;
  Matrix source_{};
};

}  // namespace

void PanelPlan::run(const Problem& problem, Arena arena, const Queue& queue) const {
  const tw_kernel& kernel = entry_->description;
  const size_t of_weights = panel_.a_bytes / problem.products();
  OperandCopy a(arena, of_weights, false);
  OperandCopy gate(arena, panel_.a_bytes - of_weights, false);
  OperandCopy b(arena, panel_.b_bytes, true);
  const auto repack_and_multiply = [&](Problem part) {
    const Repack of_a = a.redirect(part.a, kernel);
    const Repack of_b = b.redirect(part.b, kernel);
    if (of_a.to.data || of_b.to.data) entry_->family->repack(of_a, of_b, queue);
    const Repack of_gate = gate.redirect(part.gate, kernel);
    if (of_gate.to.data) entry_->family->repack(of_gate, {}, queue);
    child_->run(part, arena, queue);
  };

  for_each_range(problem.a.batches, panel_.batches, [&](Range batches) {
    for_each_range(problem.m(), panel_.m / problem.products(), [&](Range rows) {
      for_each_range(problem.n(), panel_.n, [&](Range columns) {
        const Problem part = problem.part(rows, columns, batches);
        for (int64_t index = 0; index < panel_.k_ranges; ++index) {
          repack_and_multiply(part.along_k(panel_.k_range(index, problem.k(), kernel)));
        }
      });
    });
  });
}

}  // namespace tilewright
