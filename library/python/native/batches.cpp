#include "batches.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace tilewright::python {
namespace {

// A product with fewer rows or columns reads its other operand more often than a large one would.
constexpr int64_t kTileSide = 128;

// The unit of cost is the time in which a framework copies one byte: about a picosecond on an H100.
constexpr double kLaunchCost = 2e6;
constexpr double kCachedReadCost = 0.25;

void erase_batch(Operands& operands, size_t batch) {
  const auto place = static_cast<ptrdiff_t>(batch);
  operands.batches.erase(operands.batches.begin() + place);
  for (Operand& one : operands.all) one.batch_steps.erase(one.batch_steps.begin() + place);
}

bool merge_into_another(Operands& operands, size_t outer) {
  Sides& batches = operands.batches;
  for (size_t inner = 0; inner < batches.size(); ++inner) {
    const auto continues = [&](const Operand& one) {
      return one.batch_steps[outer] == one.batch_steps[inner] * batches[inner];
    };
    if (inner == outer || !std::ranges::all_of(operands.all, continues)) continue;
    batches[inner] *= std::exchange(batches[outer], 1);
    return true;
  }
  return false;
}

// The product's m or n, and where the operands have it.
struct Axis {
  [[nodiscard]] int64_t step(const Operand& one) const {
    return one.axes == lacking ? 0 : (one.lines.*side).step;
  }

  int64_t Operands::* length;
  Side Lines::* side;
  Axes lacking;
};

constexpr Axis kM{&Operands::m, &Lines::rows, Axes::kKN};
constexpr Axis kN{&Operands::n, &Lines::columns, Axes::kMK};

// Whether the C API could describe every operand, if the axis had this length and these steps.
bool can_have(const Operands& operands, tw_order order, const Axis& axis, int64_t length,
              const auto& step_of) {
  return std::ranges::all_of(operands.all, [&](const Operand& one) {
    if (one.form.lie == Form::Lie::kBlocks && &axis == &kN) return false;  // Each spans 128 of n.
    Lines lines = one.lines;
    if (one.axes != axis.lacking) lines.*axis.side = {length, step_of(one)};
    return (one.axes != axis.lacking || step_of(one) == 0) && lines.have(one.form, order);
  });
}

// Makes the axis run along a batch dimension too, outside or inside it. Failing that, a short axis
// changes places with a longer dimension, which is how a batch of vectors becomes a matrix.
bool fold(Operands& operands, const Axis& axis, size_t batch, tw_order order) {
  int64_t& length = operands.*axis.length;
  int64_t& count = operands.batches[batch];
  const bool is_outside = std::ranges::all_of(operands.all, [&](const Operand& one) {
    return one.batch_steps[batch] == length * axis.step(one);
  });
  const bool merges = is_outside || std::ranges::all_of(operands.all, [&](const Operand& one) {
                        return axis.step(one) == count * one.batch_steps[batch];
                      });
  if (!merges && length >= std::min(count, kTileSide)) return false;
  const int64_t folded = merges ? length * count : count;
  const auto step_of = [&](const Operand& one) {
    return is_outside ? axis.step(one) : one.batch_steps[batch];
  };
  if (!can_have(operands, order, axis, folded, step_of)) return false;

  for (Operand& one : operands.all) {
    const Side side{folded, step_of(one)};
    one.batch_steps[batch] = axis.step(one);
    if (one.axes != axis.lacking) one.lines.*axis.side = side;
  }
  count = merges ? 1 : length;
  length = folded;
  operands.order = order;
  return true;
}

// False if there is nothing left to do.
bool simplify_once(Operands& operands) {
  const size_t rank = operands.batches.size();
  for (size_t batch = rank; batch-- > 0;) {
    if (operands.batches[batch] > 1) continue;
    erase_batch(operands, batch);
    return true;
  }
  for (size_t batch = 0; batch < rank; ++batch) {
    if (merge_into_another(operands, batch)) return true;
  }
  // A result of one row or one column lies in either order.
  const tw_order other = operands.order == TW_ROW_MAJOR ? TW_COLUMN_MAJOR : TW_ROW_MAJOR;
  for (const tw_order order : {operands.order, other}) {
    for (size_t batch = 0; batch < rank; ++batch) {
      if (fold(operands, kM, batch, order) || fold(operands, kN, batch, order)) return true;
    }
    if (operands.keeps_order) break;
  }
  return false;
}

// Leaves out what every arrangement of a product has, such as the arithmetic.
double cost_of(Operands operands) {
  simplify_batches(operands);
  const auto tiles = [](int64_t length) { return std::ceil(1.0 * length / kTileSide); };
  const double lines = tiles(operands.m) * operands.n + tiles(operands.n) * operands.m;
  const double line_bytes = 1.0 * operands.k * operands.find("a")->array.element_bytes;
  return kLaunchCost * operands.call_count() +
         kCachedReadCost * operands.batches.product() * lines * line_bytes;
}

// Gives it the steps of a packed copy with all the batches, and returns that copy's bytes.
double assume_packed(Operand& operand, const Sides& batches) {
  Side* inner = &operand.lines.columns;
  Side* outer = &operand.lines.rows;
  if (!operand.lines.lie_in(TW_ROW_MAJOR)) std::swap(inner, outer);
  int64_t elements = 1;
  for (Side* side : {inner, outer}) {
    if (side->step != 0) side->step = std::exchange(elements, elements * side->count);
  }
  operand.batch_steps = batches.with(1, elements).packed_steps().without_last(2);
  return 1.0 * batches.product() * elements * operand.array.element_bytes;
}

}  // namespace

void simplify_batches(Operands& operands) {
  while (simplify_once(operands)) {
  }
  Sides& batches = operands.batches;
  if (batches.empty()) return;
  const auto longest = std::ranges::max_element(batches) - batches.begin();
  std::swap(batches[longest], batches.back());
  for (Operand& one : operands.all) std::swap(one.batch_steps[longest], one.batch_steps.back());
}

bool is_scattered(const Operands& operands, const Operand& operand) {
  const Sides& of_b = operands.find("b")->batch_steps;
  std::optional<int64_t> next;
  if (operands.m > 1 && std::ranges::count(of_b, 0) == std::ssize(of_b)) {
    next = operands.m * kM.step(operand);
  }
  for (size_t batch = operands.batches.size(); batch-- > 0;) {
    if (operands.batches[batch] == 1) continue;
    if (next && *next != operand.batch_steps[batch]) return true;
    next = operand.batch_steps[batch] * operands.batches[batch];
  }
  return false;
}

bool packing_pays(const Operands& operands) {
  Operands packed = operands;
  double copying = 0;
  for (size_t i = 0; i < operands.all.size(); ++i) {
    if (!is_scattered(operands, operands.all[i])) continue;
    copying += kLaunchCost + assume_packed(packed.all[i], operands.batches);
  }
  return copying + cost_of(std::move(packed)) < cost_of(operands);
}

}  // namespace tilewright::python
