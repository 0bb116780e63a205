#include "operands.hpp"

#include <algorithm>

namespace tilewright::python {

Operand::Operand(Array source, Form wanted, bool rows_along_m, const Sides& whole)
    : array(std::move(source)),
      form(wanted),
      has_m(rows_along_m),
      batch_steps(array.steps_within(whole)),
      rows{whole.rbegin()[1], batch_steps.rbegin()[1]},
      columns{whole.back(), batch_steps.back()} {
  batch_steps.resize(whole.size() - 2);
  if (array.size() > 0) return;
  rows.step = columns.step = 0;
  std::ranges::fill(batch_steps, 0);
}

bool Operand::lies_in(tw_order order) const {
  const auto [lines, along] =
      order == TW_ROW_MAJOR ? std::pair(rows, columns) : std::pair(columns, rows);
  return lines.count == 0 || along.count == 0 ||
         ((along.count == 1 || along.step == 1) && (lines.count == 1 || lines.step >= along.count));
}

bool Operand::is_readable(tw_order of_result) const {
  if (form == Form::kFactor) return lies_in(TW_ROW_MAJOR) || lies_in(TW_COLUMN_MAJOR);
  if (array.conjugated) return false;
  if (form == Form::kLikeResult) return lies_in(of_result);
  if (is_vector()) {
    return std::min(rows.step, columns.step) == 0 && std::max(rows.step, columns.step) <= 1;
  }
  const auto advances = [](Side side) { return side.count == 1 || side.step > 0; };
  return array.size() == 0 || (advances(rows) && advances(columns));
}

int64_t Operand::ld(tw_order order) const {
  return order == TW_ROW_MAJOR ? rows.step : columns.step;
}

const Operand* Operands::find(std::string_view name) const {
  const auto found = std::ranges::find(
      all, name, [](const Operand& one) -> std::string_view { return one.array.name; });
  return found == all.end() ? nullptr : &*found;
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
  const auto fold = [&](Operand& one) {
    one.rows = {m * batches.back(), m == 1 ? one.batch_steps.back() : one.rows.step};
  };
  const auto can_fold = [&](Operand& one) {
    if (!one.has_m) return one.batch_steps.back() == 0;
    if (one.form == Form::kRow && one.batch_steps.back() != 0) return false;
    if (m > 1 && one.batch_steps.back() != m * one.rows.step) return false;
    const Side before = one.rows;
    fold(one);
    const bool is_readable = one.is_readable(order);
    one.rows = before;
    return is_readable;
  };
  if (!std::ranges::all_of(all, can_fold)) return false;
  for (Operand& one : all) {
    if (one.has_m) fold(one);
  }
  m *= batches.back();
  return true;
}

}  // namespace tilewright::python
