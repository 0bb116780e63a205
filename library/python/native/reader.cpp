#include "reader.hpp"

#include <algorithm>
#include <tuple>

#include "batches.hpp"
#include "runtime/problem/types.hpp"

namespace tilewright::python {
namespace {

constexpr int64_t kBlockSide = 128;
constexpr size_t kUsualOperands = 4;
constexpr Form kBias = Form::vector(TW_PER_TENSOR, TW_PER_ROW, TW_PER_COLUMN);

Sides broadcast_batches(const Array& a, const Array& b) {
  Sides batches = a.shape.without_last(2);
  Sides others = b.shape.without_last(2);
  if (batches.size() < others.size()) std::swap(batches, others);
  auto side = batches.end() - std::ssize(others);
  for (const int64_t other : others) {
    require(*side == other || *side == 1 || other == 1, "the batches of a, ",
            a.shape.without_last(2), ", do not broadcast with those of b, ",
            b.shape.without_last(2));
    if (other != 1) *side = other;
    ++side;
  }
  return batches;
}

// Those of the first of its spans that it broadcasts to.
std::pair<int64_t, int64_t> sides_of_vector(const Operand& vector) {
  const Sides& shape = vector.array.shape;
  const auto side = [&](size_t from_end) {
    return from_end < shape.size() ? shape.rbegin()[from_end] : 1;
  };
  std::string allowed;
  for (const tw_span span : kVectorSpans) {
    if (!vector.form.allows(span)) continue;
    const int64_t rows = span == TW_PER_ROW ? vector.lines.rows.count : 1;
    const int64_t columns = span == TW_PER_COLUMN ? vector.lines.columns.count : 1;
    if (side(1) <= rows && side(0) <= columns) return {rows, columns};
    allowed += allowed.empty() ? "" : " or ";
    allowed += span == TW_PER_ROW ? "(m, 1)" : (span == TW_PER_COLUMN ? "(n,)" : "()");
  }
  refuse(nb::exception_type::value_error, vector.array.name, " has the shape ", shape,
         ", but for each batch it must be ", allowed);
}

}  // namespace

Reader::Reader(nb::handle framework, nb::handle given_a, const Request& request)
    : framework_(framework),
      a_(given_a),
      is_layer_(request["layer"].is_valid()),
      is_grouped_(request["group_ends"].is_valid()) {
  Array a(framework, "a", a_);
  device_ = a.device;
  Array b = open_weights("b", request.or_none("b"));
  operands.all.reserve(kUsualOperands);
  read_sizes(a, b);
  add_result(request);
  // Groups need contiguous tokens. A layer takes them so that its weights alone decide its kernels.
  add(std::move(a), is_grouped_ || is_layer_ ? kLikeResult : kFactor, Axes::kMK, operands.m,
      operands.k);
  add(std::move(b), kFactor, Axes::kKN, operands.k, operands.n);
  if (request["gate"]) add_gate(request["gate"]);
  add_scales(request);
  add_biases(request);
}

void Reader::add_values(std::string name, nb::handle given, Form form) {
  add(as_matrices(open(std::move(name), given)), form, Axes::kMN, operands.m, operands.n);
}

void* Reader::address_of(const char* name, nb::handle given, tw_type type, int64_t count) {
  Array array = open(name, given);
  const bool is_right = array.type == type && array.size() == count && !array.conjugated &&
                        (count <= 1 || array.steps == Sides{1});
  require(is_right, name, " must hold ", count, " of ", facts_of(type).name,
          count > 1 ? " side by side" : "", ", but has the shape ", array.shape, " and the type ",
          facts_of(array.type).name);
  operands.shared.push_back(std::move(array));
  return operands.shared.back().data;
}

void Reader::arrange_batches(bool may_pack) {
  if (is_grouped_ || operands.batches.empty()) return;
  const auto is_in_the_way = [&](const Operand& one) { return is_scattered(operands, one); };
  if (std::ranges::any_of(operands.all, is_in_the_way)) {
    Operands given = operands;
    if (may_pack && packing_pays(given)) {
      for (Operand& one : operands.all) {
        if (is_scattered(given, one)) one = with_packed_batches(one);
      }
    }
    simplify_batches(given);  // Whether an overlap is refused must not depend on an estimate.
    if (given.call_count() > 1) given.require_separate_result();
  }
  simplify_batches(operands);
}

void Reader::finish() const {
  if (!packed_result_) return;
  framework_.attr("assign")(result, packed_result_.attr("reshape")(result.attr("shape")));
}

Array Reader::open(std::string name, nb::handle given, nb::handle its_export) const {
  Array array(framework_, std::move(name), given, its_export);
  if (array.device != device_) {
    refuse(nb::exception_type::value_error, array.name, " is on ", text_of(given, "device"),
           ", and a is on ", text_of(a_, "device"));
  }
  return array;
}

// For what lies as `b` does.
Array Reader::open_weights(const char* name, nb::handle given) const {
  Array array = open(name, given);
  if (is_layer_) array.transpose();
  return array;
}

// A new array of its type, with a copy of `source` broadcast into it if that is given.
Array Reader::packed(const Array& like, Sides shape, bool by_columns, nb::handle source) const {
  if (by_columns) std::swap(shape.rbegin()[0], shape.rbegin()[1]);
  nb::object copy =
      new_array(framework_, like.object, shape, nb::getattr(like.object, "dtype")).first;
  if (by_columns) copy = transposed(copy);
  if (source) framework_.attr("assign")(copy, source);
  return open(like.name, copy);
}

// The result is written to its packed copy, and finish() copies it from there.
Operand Reader::with_packed_batches(const Operand& operand) {
  const auto [rows, columns] = operand.lines;
  const auto stored = [](Side side) { return side.step == 0 ? 1 : side.count; };
  const bool is_result = operand.array.name == "out";
  nb::object source;
  if (!is_result) {
    source = operand.array.view()[nb::make_tuple(nb::ellipsis(), nb::slice(stored(rows)),
                                                 nb::slice(stored(columns)))];
  }
  Array copy = packed(operand.array, operands.batches.with(stored(rows), stored(columns)),
                      !operand.lines.lie_in(TW_ROW_MAJOR), source);
  if (is_result) packed_result_ = copy.object;
  return {std::move(copy), operand.form, operand.axes,
          operands.batches.with(rows.count, columns.count)};
}

// Gives an array like the result the sides that a vector's product lacks.
Array Reader::as_matrices(Array array) const {
  if (b_is_vector_) array.add_side(0);
  if (a_is_vector_) array.add_side(1);
  return array;
}

void Reader::read_sizes(Array& a, Array& b) {
  const auto refuse_shapes = [&](const char* cause) {
    refuse(nb::exception_type::value_error, "a has the shape ", a.shape, " and b has ", b.shape,
           ": ", cause);
  };
  if (a.shape.empty() || b.shape.empty()) refuse_shapes("each needs at least one side");
  if (is_grouped_ && (a.shape.size() != 2 || b.shape.size() != 3)) {
    refuse_shapes("with group_ends, they must be (tokens, k) and (groups, k, n)");
  }
  a_is_vector_ = a.shape.size() == 1;
  b_is_vector_ = b.shape.size() == 1;
  operands.k = a.shape.back();
  if (b.shape.rbegin()[b_is_vector_ ? 0 : 1] != operands.k) {
    refuse_shapes("a must have as many columns as b has rows");
  }
  if (a_is_vector_) a.add_side(1);
  if (b_is_vector_) b.add_side(0);
  operands.m = a.shape.rbegin()[1];
  operands.n = b.shape.back();
  operands.batches = broadcast_batches(a, b);
}

void Reader::add_result(const Request& request) {
  Sides shape = is_grouped_ ? Sides{} : operands.batches;
  if (!a_is_vector_) shape.push_back(operands.m);
  if (!b_is_vector_) shape.push_back(operands.n);
  const nb::handle out = request["out"];
  require(!out || !request["out_dtype"], "give out or out_dtype, not both");
  nb::object exported;
  std::tie(result, exported) =
      out ? std::pair(nb::borrow(out), framework_.attr("to_overwrite")("out", out))
          : new_array(framework_, a_, shape, request.or_none("out_dtype"));
  Array array = open("out", result, exported);
  require(array.shape == shape, "out has the shape ", array.shape, ", and the result has ", shape);
  Operand d(as_matrices(std::move(array)), kLikeResult, Axes::kMN,
            operands.batches.with(operands.m, operands.n));
  if (!d.lines.lie_in(TW_ROW_MAJOR)) operands.order = TW_COLUMN_MAJOR;
  require(!out || d.array.size() == 0 || (d.is_readable(operands.order) && d.array.is_nested()),
          "out has the strides ", d.array.steps,
          ", but its rows or its columns must be contiguous, and no elements may coincide");
  operands.all.push_back(std::move(d));
}

void Reader::add_gate(nb::handle given) {
  Array gate = open_weights("gate", given);
  if (b_is_vector_) gate.add_side(0);
  const Sides& of_b = operands.find("b")->array.shape;
  require(gate.shape == of_b, "gate has the shape ", gate.shape, ", and b has ", of_b);
  operands.keeps_order = true;  // The weights are B only in a row-major call.
  add(std::move(gate), kFactor, Axes::kKN, operands.k, operands.n);
}

void Reader::add_scales(const Request& request) {
  const bool in_blocks =
      request["arithmetic"] && request["arithmetic"].equal(nb::str("blockscale"));
  operands.keeps_order |= in_blocks;
  const auto blocks = [](int64_t count) { return (count + kBlockSide - 1) / kBlockSide; };
  for (const char* name : {"a_scale", "b_scale", "gate_scale"}) {
    const nb::handle given = request[name];
    if (!given) continue;
    const bool of_a = *name == 'a';
    Array scale = of_a ? open(name, given) : open_weights(name, given);
    if (!in_blocks) {
      // That of a layer's weights has their sides, even where the result lacks one.
      if (of_a || !is_layer_) scale = as_matrices(std::move(scale));
      const Form form = Form::vector(TW_PER_TENSOR, of_a ? TW_PER_ROW : TW_PER_COLUMN);
      add(std::move(scale), form, Axes::kMN, operands.m, operands.n);
    } else if (of_a) {
      add(std::move(scale), kBlocks, Axes::kMK, operands.m, blocks(operands.k));
    } else {
      if (b_is_vector_) scale.add_side(0);
      add(std::move(scale), kBlocks, Axes::kKN, blocks(operands.k), blocks(operands.n));
    }
  }
}

void Reader::add_biases(const Request& request) {
  for (const char* name : {"bias", "gate_bias"}) {
    const nb::handle given = request[name];
    if (!given) continue;
    Array bias = as_matrices(open(name, given));
    if (is_layer_ && is_grouped_) bias.add_side(1);
    add(std::move(bias), kBias, Axes::kMN, operands.m, operands.n);
  }
}

// What the C API cannot read where it lies, such as every other column, is copied first.
void Reader::add(Array array, Form form, Axes axes, int64_t rows, int64_t columns) {
  const Sides whole = operands.batches.with(rows, columns);
  Operand operand(std::move(array), form, axes, whole);
  if (!operand.is_readable(operands.order)) {
    const Array& own = operand.array;
    if (form.lie == Form::Lie::kVector) std::tie(rows, columns) = sides_of_vector(operand);
    const Sides shape = own.shape.without_last(2).with(rows, columns);
    const bool by_columns = form.lie == Form::Lie::kLikeResult && operands.order == TW_COLUMN_MAJOR;
    operand = Operand(packed(own, shape, by_columns, own.view()), form, axes, whole);
  }
  operands.all.push_back(std::move(operand));
}

}  // namespace tilewright::python
