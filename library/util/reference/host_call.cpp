// The host reference of a whole call: it downloads what the call names, part by part.
#include <cmath>
#include <vector>

#include "tilewright/util/reference.hpp"
#include "util/cuda/findings.hpp"
#include "util/matrix/checks.hpp"
#include "util/reference/call.hpp"
#include "util/reference/epilogue.hpp"

namespace tilewright::util {
namespace {

class HostCall {
 public:
  explicit HostCall(const tw_gemm_args& args)
      : args_(args), scalars_(scalars_of(args)), epilogue_(epilogue_of(args, scalars_)) {
    const int64_t batches = is_grouped() ? args.groups.count : operands_of(args).d.layout.batches;
    if (args.m == 0 || args.n == 0 || batches == 0) return;
    const Place last{args.m - 1, args.n - 1, batches - 1};
    for_each_values(epilogue_, [&](Values& values) { bring(values, last); });
    for (Branch& branch : epilogue_.branches) {
      bring(branch.a_blocks, {last.row, args.k - 1, last.batch});
      bring(branch.b_blocks, {last.column, args.k - 1, last.batch});
    }
  }

  [[nodiscard]] HostMatrix result_of(const Part& part) const {
    const Value beta = scalars_.beta;
    const tw_type output = operands_of(args_).d.layout.type;
    const HostMatrix c = is_zero(beta) ? HostMatrix() : download(operands_in(part, args_).c);
    if (!epilogue_.applies) {
      HostMatrix d = product(part, 0, scalars_, c, output);
      for (int64_t index = 0; epilogue_.applies_in_f64 && index < std::ssize(d.values); ++index) {
        double& x = d.values[index];
        x = finish_in_f64(epilogue_, {x, 0}, place_in(part, d, index)).value;
      }
      return d;
    }

    std::vector<HostMatrix> sums(epilogue_.branch_count);
    for (int i = 0; i < epilogue_.branch_count; ++i) {
      sums[i] = product(part, i, {{1, 0}, {}}, {}, TW_S32);
    }
    HostMatrix d = sums.front();
    d.type = is_integer(output) ? output : TW_F64;
    for (int64_t index = 0; index < std::ssize(d.values); ++index) {
      const auto sum_of = [&](int branch) {
        const double sum = sums[branch].values[index];
        return is_integer(args_.a.type) ? of_integer_sum(sum) : within(0, sum);
      };
      const double old = is_zero(beta) ? 0 : c.values[index];
      const Finished finished = finish_element(epilogue_, sum_of, old, place_in(part, d, index));
      d.values[index] = round_to(d.type, saturated(output, finished.result.value));
    }
    return d;
  }

  // Where in the call an element of a part's matrix lies.
  static Place place_in(const Part& part, const HostMatrix& matrix, int64_t index) {
    const Place at = place_of({.rows = matrix.rows, .columns = matrix.columns}, index);
    return {part.first.row + at.row, part.first.column + at.column, part.first.batch + at.batch};
  }

  [[nodiscard]] bool is_grouped() const { return args_.groups.weights != TW_OPERAND_NONE; }

 private:
  void bring(Values& values, const Place& last) {
    if (values.data == nullptr) return;
    const size_t bytes = (values.index_of(last) + 1) * bits_of(values.type) / 8;
    copies_.push_back(fetched(static_cast<const std::byte*>(values.data), bytes, args_.stream));
    values.data = copies_.back().data();
  }

  void bring(BlockScales& blocks, const Place& last) {
    if (blocks.values.exist()) bring(blocks.values, blocks.block_of(last));
  }

  [[nodiscard]] Operands operands_in(const Part& part, const tw_gemm_args& args) const {
    auto [a, b, c, d] = operands_of(args);
    if (is_zero(scalars_.alpha)) a.layout.columns = b.layout.rows = 0;  // Then they may be null.
    if (!is_grouped()) return {a, b, c, d};
    const auto [first, size] = part;
    MatrixView& weights = args.groups.weights == TW_OPERAND_A ? a : b;
    weights = weights.batches(first.batch);
    return {a.block(first.row, 0, size.row, a.layout.columns),
            b.block(0, first.column, b.layout.rows, size.column),
            c.block(first.row, first.column, size.row, size.column), d};
  }

  [[nodiscard]] HostMatrix product(const Part& part, int branch, const Scalars& scalars,
                                   const HostMatrix& c, tw_type output) const {
    const Operands operands = operands_in(part, branch == 0 ? args_ : gate_product(args_));
    HostMatrix a = download(operands.a);
    HostMatrix b = download(operands.b);
    if (const Branch& own = epilogue_.branches[branch]; own.a_blocks.values.exist()) {
      const auto [row, column, batch] = part.first;
      for (int64_t i = 0; i < std::ssize(a.values); ++i) {
        const Place at = place_in({{row, 0, batch}, {}}, a, i);
        a.values[i] *= value_of(own.a_blocks.values, own.a_blocks.block_of(at));
      }
      for (int64_t i = 0; i < std::ssize(b.values); ++i) {
        const Place at = place_in({{0, column, batch}, {}}, b, i);
        const Place turned{at.column, at.row, at.batch};
        b.values[i] *= value_of(own.b_blocks.values, own.b_blocks.block_of(turned));
      }
    }
    const auto [alpha, beta] = scalars;
    return host_reference_gemm({alpha.real, alpha.imag}, a, b, {beta.real, beta.imag}, c, output,
                               args_.arithmetic);
  }

  const tw_gemm_args& args_;
  Scalars scalars_;
  Epilogue epilogue_;  // Its values lie in `copies_`.
  std::vector<std::vector<std::byte>> copies_;
};

}  // namespace

HostMatrix host_reference_gemm(const tw_gemm_args& args) {
  const HostCall call(args);
  const Layout shape = operands_of(args).d.layout;
  if (!call.is_grouped()) return call.result_of({{}, {args.m, args.n, shape.batches}});

  HostMatrix d{args.m, args.n, 1, std::vector<double>(element_count(shape), NAN)};
  for (const Part& part : parts_of(args)) {
    const HostMatrix own = call.result_of(part);
    d.type = own.type;
    for (int64_t index = 0; index < std::ssize(own.values); ++index) {
      const Place at = HostCall::place_in(part, own, index);
      const auto [real, imag] = value_at(own, index);
      d.set(at.row, at.column, 0, real, imag);
    }
  }
  return d;
}

}  // namespace tilewright::util
