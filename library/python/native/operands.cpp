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

Operand::Operand(Array source, Form wanted, bool rows_along_m, const Sides& whole)
    : array(std::move(source)),
      form(wanted),
      has_m(rows_along_m),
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

void Operands::simplify() {
  for (size_t side = batches.size(); side-- > 0;) {
    const auto continues_next = [&](const Operand& one) {
      return one.batch_steps[side] == one.batch_steps[side + 1] * batches[side + 1];
    };
    if (batches[side] == 1) {
      erase_side(side);
    } else if (side + 1 < batches.size() && std::ranges::all_of(all, continues_next)) {
      batches[side + 1] *= batches[side];
      erase_side(side);
    }
  }
  if (!batches.empty() && fold_last_into_m()) erase_side(batches.size() - 1);
  if (batches.empty()) return;
  const auto longest = std::ranges::max_element(batches) - batches.begin();
  std::swap(batches[longest], batches.back());
  for (Operand& one : all) std::swap(one.batch_steps[longest], one.batch_steps.back());
}

void Operands::erase_side(size_t side) {
  const auto place = static_cast<ptrdiff_t>(side);
  batches.erase(batches.begin() + place);
  for (Operand& one : all) one.batch_steps.erase(one.batch_steps.begin() + place);
}

bool Operands::fold_last_into_m() {
  const auto folded = [&](const Operand& one) {
    return Lines{{m * batches.back(), m == 1 ? one.batch_steps.back() : one.lines.rows.step},
                 one.lines.columns};
  };
  const auto can_fold = [&](const Operand& one) {
    if (!one.has_m) return one.batch_steps.back() == 0;
    return one.batch_steps.back() == m * folded(one).rows.step && folded(one).have(one.form, order);
  };
  if (!std::ranges::all_of(all, can_fold)) return false;
  for (Operand& one : all) {
    if (one.has_m) one.lines = folded(one);
  }
  m *= batches.back();
  return true;
}

}  // namespace tilewright::python
