#include "runtime/problem/problem.hpp"

#include <utility>

namespace tilewright {
namespace {

Scalar scalar_for(tw_type output, Complex<double> value) {
  switch (facts_of(output).scalar) {
    case TW_F64:
    case TW_CF64: return {.wide = value};
    case TW_S32: return {.whole = static_cast<int32_t>(value.real)};
    default: return {.narrow = {static_cast<float>(value.real), static_cast<float>(value.imag)}};
  }
}

void move(BlockScales& scales, int64_t lines, int64_t blocks, int64_t batches) {
  if (scales.data) scales.data += scales.index(lines, blocks, batches);
}

// A matrix lies in the order of D, and so already has the strides of the flipped problem.
void flip_vectors(epilogue::Arguments& epilogue_args, const tw_epilogue& definition) {
  auto& inputs = epilogue_args.inputs;
  for (size_t slot = 0; slot < epilogue::kMostInputs; ++slot) {
    if (is_matrix(definition, slot)) continue;
    epilogue::Input& input = inputs[slot];
    input.step_n = std::exchange(input.step_m, static_cast<int>(input.step_n));
  }
  if (definition.formula) return;
  std::swap(inputs[epilogue::kScaleOfA], inputs[epilogue::kScaleOfB]);
}

}  // namespace

Problem Problem::part(Range rows, Range columns, Range batch) const {
  Problem result = *this;
  const Range of_tokens = grouped ? Range{0, 1} : batch;
  result.a = a.block(rows, {0, k()}, batch);
  result.b = b.block({0, k()}, columns, of_tokens);
  result.c = c.block(rows, columns, of_tokens);
  result.d = d.block(rows, columns, of_tokens);
  if (gated()) result.gate = gate.block(rows, {0, k()}, batch);
  if (grouped) {
    result.groups.first_token += static_cast<int>(columns.start);
    result.groups.first_group += static_cast<int>(batch.start);
    result.groups.count = result.groups.first_group + static_cast<int>(batch.count);
  }
  move(result.a_blocks, rows.start / BlockScales::kSide, 0, batch.start);
  move(result.gate_blocks, rows.start / BlockScales::kSide, 0, batch.start);
  move(result.b_blocks, columns.start, 0, batch.start);
  if (!epilogue) return result;
  for (epilogue::Input& input : result.epilogue_args.inputs) {
    if (!input.data) continue;
    const int64_t index = input.index(rows.start, columns.start, batch.start);
    input.data = static_cast<const std::byte*>(input.data) + index * (input.is_wide() ? 4 : 2);
  }
  return result;
}

Problem Problem::along_k(Range range) const {
  Problem result = *this;
  result.has_earlier_k = range.start > 0;
  result.has_later_k = range.start + range.count < k();
  result.a = a.block({0, m()}, range, {0, a.batches});
  result.b = b.block(range, {0, n()}, {0, b.batches});
  if (gated()) result.gate = gate.block({0, m()}, range, {0, gate.batches});
  for (BlockScales* scales : {&result.a_blocks, &result.gate_blocks, &result.b_blocks}) {
    move(*scales, 0, range.start / BlockScales::kSide, 0);
  }
  return result;
}

Problem Problem::stacked() const {
  Problem result = *this;
  result.a.data = reinterpret_cast<std::byte*>(a.address() | gate.address());
  result.a.rows = result.c.rows = result.d.rows = 2 * m();
  return result;
}

Output Problem::output() const {
  return {.c = c.view(),
          .d = d.view(),
          .alpha = scalar_for(d.type, alpha),
          .beta = scalar_for(d.type, beta),
          .m = static_cast<int>(m()),
          .n = static_cast<int>(n()),
          .alpha_on_device = alpha_on_device,
          .beta_on_device = beta_on_device};
}

Problem flip(const Problem& problem) {
  Problem result = problem;
  result.a = problem.b.transposed();
  result.b = problem.a.transposed();
  result.c = problem.c.transposed();
  result.d = problem.d.transposed();
  if (problem.gated()) result.gate = problem.gate.transposed();
  std::swap(result.a_blocks, result.b_blocks);
  if (problem.epilogue) flip_vectors(result.epilogue_args, *problem.epilogue);
  result.flipped = !problem.flipped;
  return result;
}

}  // namespace tilewright
