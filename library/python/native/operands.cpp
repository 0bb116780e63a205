#include "operands.hpp"

#include <algorithm>

namespace tilewright::python {

bool Lines::lie_in(tw_order order) const {
  const auto [across, along] =
      order == TW_ROW_MAJOR ? std::pair(rows, columns) : std::pair(columns, rows);
  return across.count == 0 || along.count == 0 ||
         ((along.count == 1 || along.step == 1) &&
          (across.count == 1 || across.step >= along.count));
}

int64_t Lines::ld(tw_order order) const { return order == TW_ROW_MAJOR ? rows.step : columns.step; }

tw_span Lines::span_among(const Form& form) const {
  const auto has = [](Side side, bool varies) {
    return side.count <= 1 || side.step == (varies ? 1 : 0);
  };
  for (const tw_span span : kVectorSpans) {
    if (!form.allows(span)) continue;
    if (has(rows, span == TW_PER_ROW) && has(columns, span == TW_PER_COLUMN)) return span;
  }
  return TW_SPAN_DEFAULT;
}

bool Lines::have(const Form& form, tw_order of_result) const {
  const auto advances = [](Side side) { return side.count == 1 || side.step > 0; };
  switch (form.lie) {
    case Form::Lie::kFactor: return lie_in(TW_ROW_MAJOR) || lie_in(TW_COLUMN_MAJOR);
    case Form::Lie::kLikeResult: return lie_in(of_result);
    case Form::Lie::kVector: return span_among(form) != TW_SPAN_DEFAULT;
    default: return rows.count == 0 || columns.count == 0 || (advances(rows) && advances(columns));
  }
}

Operand::Operand(Array source, Form wanted, Axes its_axes, const Sides& whole)
    : array(std::move(source)),
      form(wanted),
      axes(its_axes),
      batch_steps(array.steps_within(whole)),
      lines{{whole.rbegin()[1], batch_steps.rbegin()[1]}, {whole.back(), batch_steps.back()}} {
  batch_steps.resize(whole.size() - 2);
}

bool Operand::is_readable(tw_order of_result) const {
  const bool is_conjugable = form.lie == Form::Lie::kFactor;
  return array.size() == 0 || (lines.have(form, of_result) && (is_conjugable || !array.conjugated));
}

const Operand* Operands::find(std::string_view name) const {
  const auto found = std::ranges::find(
      all, name, [](const Operand& one) -> std::string_view { return one.array.name; });
  return found == all.end() ? nullptr : &*found;
}

void Operands::go_to_call(int64_t number) {
  for (Operand& one : all) one.data = one.array.data;
  for (size_t side = 0; side + 1 < batches.size(); number /= batches[side++]) {
    for (Operand& one : all) {
      one.data += number % batches[side] * one.batch_steps[side] * one.array.element_bytes;
    }
  }
}

void Operands::require_separate_result() const {
  const Operand& d = *find("out");
  const auto require_apart = [&](const Array& other) {
    require(other.end() <= d.array.data || d.array.end() <= other.data,
            "out lies among the elements of ", other.name,
            ", which it may not in a batch of these strides");
  };
  for (const Operand& one : all) {
    const bool is_same = one.form.lie == Form::Lie::kLikeResult && one.array.data == d.array.data &&
                         one.lines == d.lines && one.batch_steps == d.batch_steps;
    if (!is_same) require_apart(one.array);
  }
  std::ranges::for_each(shared, require_apart);
}

}  // namespace tilewright::python
